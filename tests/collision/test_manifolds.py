import numpy as np
import pytest

from physics_assets.model.asset import Asset, Material
from physics_assets.model.settings.collider import MESH_SHAPES, PRIMITIVE_SHAPES
from physics_assets.model.shapes import Mesh
from physics_assets.model.transforms import compose, rotation_from_euler
from physics_assets.stepper.collision import boxes
from support.shapes import Probe, add, box_mesh, cup, random_rotation, sheet, torus

LYING = rotation_from_euler((np.pi / 2, 0, 0))
FLOORS = {
    "plane": {"shape": "PLANE"},
    "thin box": {"shape": "BOX", "size": (9, 9, 0)},
    "hull": {"shape": "CONVEX_HULL", "mesh": box_mesh((9, 9, 1)), "position": (0, 0, -0.5)},
    "cylinder": {"shape": "CYLINDER", "radius": 5, "position": (0, 0, -0.5)},
    "mesh": {"shape": "TRIANGLE_MESH", "mesh": sheet(9, 30)},
}
CONVEX = ["BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE", "CONVEX_HULL"]


def on_floor(floor):
    asset = Asset()
    add(asset, body=None, **FLOORS[floor])
    return asset


def least(found):
    return found.separation[found.valid].min()


@pytest.mark.parametrize("floor", FLOORS)
@pytest.mark.parametrize("shape", ["BOX", "CONVEX_HULL", "SDF"])
def test_a_sliding_block_stands_on_its_corners_which_keep_their_slots(floor, shape):
    asset = on_floor(floor)
    add(asset, shape, (0, 0, 0.5), mesh=box_mesh(), sdf_resolution=8)
    probe, rng, corners = Probe(asset), np.random.default_rng(0), []
    for step in range(25):
        probe.position[:2, 1] += (0.043, 0.017)
        probe.rotation[..., 1] = rotation_from_euler((*rng.normal(size=2) * 1e-5, 0.1 * step))
        found = probe.detect()
        assert len(found) == 1
        assert found.valid.all()
        assert abs(found.normal[2, 0]) == pytest.approx(1)
        points = found.point_b if found.body_b[0] else found.point_a
        corners.append(probe.rotation[..., 1].T @ (points[..., 0] - probe.position[:, 1:]))
    assert np.abs(corners) == pytest.approx(0.5, abs=0.04)
    assert np.ptp(corners, axis=0).max() < 0.04


@pytest.mark.parametrize("floor", FLOORS)
@pytest.mark.parametrize(("shape", "points"), [("SPHERE", 1), ("CAPSULE", 2), ("CYLINDER", 2)])
def test_a_round_shape_rolls_about_its_axis(floor, shape, points):
    asset = on_floor(floor)
    add(asset, shape, (0.9, 0.31, 0.25), LYING, radius=0.25)
    probe = Probe(asset)
    # The second turn is too small for the contacts to be found anew.
    for angle in (0, 5e-4):
        probe.rotation[..., 1] = rotation_from_euler((0, angle, 0)) @ LYING
        found = probe.detect()
        touching = found.point_b[:, found.valid]
        assert pytest.approx(np.tile([0.9, 0], (points, 1)), abs=1e-6) == touching[[0, 2]].T
        assert np.ptp(touching[1]) == pytest.approx(points - 1, abs=1e-3)


def test_a_small_box_near_the_rim_of_a_round_table_stands_on_four_corners():
    asset = on_floor("cylinder")
    add(asset, "BOX", (4.9 * np.cos(0.4), 4.9 * np.sin(0.4), 0.05), size=(0.1, 0.1, 0.1))
    assert Probe(asset).detect().valid.sum() == 4


@pytest.mark.parametrize(("shape", "rim_angle"), [("CYLINDER", np.pi / 2), ("CONE", np.arctan(2))])
def test_a_margin_rounds_the_rim_and_keeps_the_faces(shape, rim_angle):
    core_radius = 0.5 - 0.1 / np.tan(rim_angle / 2)
    for tilt in (0, 0.7):
        height = core_radius * np.sin(tilt) + 0.4 * np.cos(tilt) + 0.1
        asset = on_floor("plane")
        add(asset, shape, (0, 0, height), rotation_from_euler((tilt, 0, 0)), margin=0.1)
        assert least(Probe(asset).detect()) == pytest.approx(0, abs=1e-9)


def test_offsets():
    for contact_offset, expected in ((None, []), (0.2, [0.1 - 0.03])):
        asset = on_floor("plane")
        add(asset, "SPHERE", (0, 0, 0.6), contact_offset=contact_offset, rest_offset=0.03)
        found = Probe(asset).detect()
        assert found.separation[found.valid] == pytest.approx(expected)


@pytest.mark.parametrize("shape", CONVEX)
@pytest.mark.parametrize("wall", ["BOX", "CONVEX_HULL", "TRIANGLE_MESH"])
def test_a_bullet_is_stopped_by_what_it_will_hit_and_not_by_what_it_will_miss(shape, wall):
    for aside, hits in ((0.3, True), (0.58, False)):
        asset = Asset()
        add(asset, wall, (1.2, 0, 0), body=None, size=(0.01, 1, 1), mesh=box_mesh((0.01, 1, 1)))
        add(asset, shape, (0, aside, 0.1), size=(0.1,) * 3, radius=0.05, height=0.1, mesh=box_mesh((0.1,) * 3))
        probe = Probe(asset)
        probe.travel[0, 1] = 100 / 60
        found = probe.detect()
        approach = found.normal[0] * np.where(found.body_a == 1, 1, -1) * 100 / 60
        assert (found.valid & (found.separation < approach)).any() == hits
        if hits:
            assert least(found) == pytest.approx(1.2 - 0.005 - 0.05, abs=1e-3)


def test_a_glancing_blow_has_the_normal_and_points_of_the_impact():
    asset = Asset()
    add(asset, "SPHERE", (1, 0.12, 0), radius=0.1)
    add(asset, "SPHERE", radius=0.1)
    probe = Probe(asset)
    probe.travel[0, 2] = 1
    found = probe.detect()
    assert -found.normal[:, 0] == pytest.approx([0.8, 0.6, 0], abs=0.025)
    assert found.point_a[:, found.valid] == pytest.approx(probe.position[:, 1:2] + 0.1 * found.normal)
    assert found.point_b[:, found.valid] == pytest.approx(-0.1 * found.normal)


def test_a_mesh_has_one_side_and_a_material_for_each_face():
    asset, floor = Asset(), sheet(4, 2)
    floor = Mesh(floor.vertices, floor.triangles, np.repeat([0, 1], 4))
    ground = add(asset, "TRIANGLE_MESH", body="KINEMATIC", mesh=floor)
    ground.material, ground.face_materials = Material("Sand"), [Material("Ice"), None]
    add(asset, "BOX", (0, 0, 0.5))
    add(asset, "SPHERE", (1, 1, -0.4), radius=0.45, contact_offset=1e-3)
    asset.filtered_pairs.append((asset.nodes[1], asset.nodes[2]))
    probe = Probe(asset)
    found = probe.detect()
    assert found.body_b.tolist() == [2, 2]
    for index, material in enumerate(found.material_a):
        side = found.point_b[0, found.valid[:, index], index].mean()
        assert (
            probe.detector.materials[material] is (ground.material if side > 0 else ground.face_materials[0]).settings
        )
    assert probe.detector.materials[found.material_b[0]] is asset.default_material


def test_the_two_sides_of_a_valley_keep_their_keys():
    asset = Asset()
    add(asset, "TRIANGLE_MESH", body=None, mesh=sheet(8, 16, lambda x, y: np.abs(x)))
    add(asset, "SPHERE", (0, 0, 0.5 * 2**0.5))
    probe, seen = Probe(asset), set()
    for step in range(12):
        probe.position[:2, 1] = 0.002 * (-1) ** step, 0.13 * step
        found = probe.detect()
        seen |= set(zip(found.key.tolist(), found.normal[0].round(3).tolist(), strict=True))
    assert sorted(side for _, side in seen) == [-0.707, 0.707]


def test_a_rod_that_reaches_over_a_thin_wall_is_not_pulled_through_it():
    asset = Asset()
    add(asset, "TRIANGLE_MESH", body=None, mesh=cup())
    add(asset, "CAPSULE", (0.33, 0, 0.6), rotation_from_euler((0, 0.6, 0)), radius=0.01, height=0.9)
    assert not len(Probe(asset).detect())


@pytest.mark.parametrize("other", [*CONVEX, "SDF", "TRIANGLE_MESH", "PLANE"])
def test_a_field_against_each_shape_at_random_poses(other):
    """A ring is a circle grown by its minor radius, so its gap is the circle's least distance, less that radius."""
    rng, circle = np.random.default_rng(2), np.exp(1j * np.linspace(0, 2 * np.pi, 720))
    circle = 0.3 * np.column_stack([circle.real, circle.imag, 0 * circle.real])

    def distance(points):
        out, z = np.hypot(points[:, 0], points[:, 1]), points[:, 2]
        if other == "CONE":
            from_rim, ends = out + 1j * z - (0.5 - 0.5j), np.array([[-0.5], [-0.5 + 1j]])
            return np.abs(from_rim - ends * (from_rim / ends).real.clip(0, 1)).min(0)
        return {
            "SPHERE": np.hypot(out, z) - 0.5,
            "CAPSULE": np.hypot(out, np.maximum(abs(z) - 0.5, 0)) - 0.5,
            "CYLINDER": np.hypot(np.maximum(out - 0.5, 0), np.maximum(abs(z) - 0.5, 0)),
            "PLANE": z,
        }.get(other, np.linalg.norm(np.maximum(abs(points) - 0.5, 0), axis=1))

    asset = Asset()
    add(asset, other, body="DYNAMIC" if other == "SDF" else "STATIC", mesh=box_mesh(), sdf_resolution=64)
    add(asset, "SDF", mesh=torus(segments=48, sides=20), sdf_resolution=64)
    probe = Probe(asset)
    for _ in range(12):
        turn, way, gap = random_rotation(rng), random_rotation(rng)[0], rng.uniform(-0.015, 0)
        center = 2 * way * np.sign(way[2])
        for _ in range(25):
            center = center - center / np.linalg.norm(center) * (distance(center + circle @ turn.T).min() - 0.08 - gap)
        probe.position[:, 2], probe.rotation[..., 2] = center, turn
        assert least(probe.detect()) == pytest.approx(distance(center + circle @ turn.T).min() - 0.08, abs=5e-3)


def test_a_shape_sunk_in_a_field_is_led_out():
    asset = Asset()
    add(asset, "SDF", mesh=box_mesh(), sdf_resolution=16)
    add(asset, "SPHERE", (0, 0.3, 0), radius=0.05)
    found = Probe(asset).detect()
    assert found.normal[:, 0] == pytest.approx([0, 1, 0], abs=1e-3)
    assert least(found) == pytest.approx(-0.25, abs=1e-3)


@pytest.mark.parametrize("floor", FLOORS)
def test_colliders_can_be_moved_by_hand(floor):
    asset = on_floor(floor)
    hand = add(asset, "SPHERE", (0, 0, 3), body=None, parent=add(asset, "SPHERE", (0, 0, 5)).node, offset=(0, 0, -1))
    probe, ground = Probe(asset), asset.colliders[0]
    assert not len(probe.detect())
    probe.detector.move_collider(hand, compose((0, 0, -3.51)))
    assert least(probe.detect()) == pytest.approx(-0.01)
    probe.detector.move_collider(ground, compose((0, 0, 0.02)) @ ground.node.pose)
    assert least(probe.detect()) == pytest.approx(-0.03)


def test_no_collider_and_degenerate_colliders_give_finite_manifolds():
    assert not len(Probe(Asset()).detect())
    asset = Asset()
    for shape in {**PRIMITIVE_SHAPES, **MESH_SHAPES}:
        for body in ("DYNAMIC", None):
            for size in ((0, 0, 0), (1, 0, 0), (1, 1, 0), (-1, 1, np.nan)):
                add(asset, shape, body=body, size=size, radius=size[0], height=size[1], mesh=box_mesh(size))
    found = Probe(asset).detect()
    assert np.isfinite([found.point_a, found.point_b]).all()
    assert np.linalg.norm(found.normal, axis=0) == pytest.approx(1)


@pytest.mark.parametrize("shape", ["BOX", "CYLINDER"])
def test_a_shape_that_overhangs_a_mesh_table_does_not_catch_on_its_side(shape):
    asset, rng = Asset(), np.random.default_rng(0)
    add(asset, "TRIANGLE_MESH", (0, 0, -0.5), body=None, mesh=box_mesh())
    add(asset, shape, size=(0.8, 0.8, 0.1), radius=0.4, height=0.1)
    probe = Probe(asset)
    for _ in range(60):
        probe.position[:, 1] = *rng.uniform(-0.65, 0.65, 2), 0.05 - rng.uniform(0, 1e-3)
        probe.rotation[..., 1] = rotation_from_euler((*rng.normal(size=2) * 1e-4, rng.uniform(0, 6)))
        assert probe.detect().normal[2].min() > 0.999


@pytest.mark.parametrize("largest", [1, 400])
def test_many_boxes_touch_as_few_would_even_far_from_the_origin(largest, monkeypatch):
    """Many pairs are tested in single precision. Here one box hangs over the edge of another, square or tilted."""
    rng, asset = np.random.default_rng(2), Asset()
    for index in range(400):
        width, frame = largest if index % 8 < 2 else 1, random_rotation(rng)
        centre = np.array((1000.0 * (index % 20), 1000.0 * (index // 20), 0))
        tilt = rotation_from_euler(rng.normal(size=3) * (0, 0.011, 0.3, 1e-5)[index % 4])
        offset = (width / 2 + rng.uniform(-0.3, 0.1), rng.uniform(-0.3, 0.3), rng.uniform(0.47, 0.5))
        add(asset, "BOX", centre, frame, size=(width, width, 0.5))
        add(asset, "BOX", centre + frame @ offset, frame @ tilt, size=(0.5, 0.5, 0.5))
    many = Probe(asset).detect()
    monkeypatch.setattr(boxes, "MANY_PAIRS", 10_000)
    few = Probe(asset).detect()
    assert len(few) > 350 and np.array_equal(many.key, few.key)
    assert np.abs(many.normal - few.normal).max() < 1e-4
    depths = [np.where(each.valid, each.separation, 1).min(0) for each in (many, few)]
    assert np.abs(depths[0] - depths[1]).max() < 1e-5
    assert np.array_equal(many.valid.sum(0), few.valid.sum(0))
