import sys

import numpy as np
import pytest

from physics_assets.model.asset import Asset, Material
from physics_assets.model.geometry import distance_field
from physics_assets.model.geometry.cache import Cache, slow_cooks
from physics_assets.model.geometry.cooking import cook, slow_cooks_of
from physics_assets.model.geometry.hull import Hull
from physics_assets.model.geometry.triangles import TriangleMesh, area_normals, is_closed, signed_volume, welded
from physics_assets.model.report import Report
from physics_assets.model.shapes import Mesh
from physics_assets.model.transforms import compose
from support.shapes import add, box_mesh, cloud, cup, random_rotation, sheet, torus


def cooked(shape, mesh, dynamic=True, **settings):
    report = Report()
    return cook(add(Asset(), shape, mesh=mesh, **settings), dynamic, report), str(report)


def node_positions(field):
    return np.indices(field.values.shape).reshape(3, -1).T * field.cell + field.origin


@pytest.mark.parametrize("flaw", ["none", "inside out", "hole"])
def test_the_field_of_a_turned_box_is_its_signed_distance(flaw):
    turn, half = random_rotation(np.random.default_rng(3)), np.array([0.5, 0.3, 0.2])
    mesh = box_mesh(2 * half).transformed(compose(rotation=turn))
    triangles = {"none": mesh.triangles, "inside out": mesh.triangles[:, ::-1], "hole": mesh.triangles[1:]}[flaw]
    (piece,), report = cooked("SDF", Mesh(mesh.vertices, triangles), sdf_resolution=40)
    field = piece.geometry
    beyond = np.abs(node_positions(field) @ turn) - half
    exact = np.linalg.norm(np.maximum(beyond, 0), axis=1) + np.minimum(beyond.max(1), 0)
    assert field.cell == pytest.approx(np.ptp(mesh.vertices, axis=0).max() / 40)
    assert ("not closed" in report) == (flaw == "hole")
    if flaw == "hole":
        assert not (field.values.ravel()[exact > 0] < 0).any()
        assert (field.values.ravel()[exact < 0] < 0).mean() > 0.85
    else:
        assert signed_volume(field.mesh) > 0
        assert np.abs(field.values.ravel() - exact).max() < 0.25 * field.cell


def test_the_field_of_a_ring_is_open_in_the_middle():
    field = cooked("SDF", torus(segments=64, sides=24), sdf_resolution=48)[0][0].geometry
    x, y, z = node_positions(field).T
    assert np.abs(field.values.ravel() - (np.hypot(np.hypot(x, y) - 0.3, z) - 0.08)).max() < 0.3 * field.cell


def test_a_capped_resolution_is_reported(monkeypatch):
    monkeypatch.setattr(distance_field, "MAX_CELLS", 20_000)
    (piece,), report = cooked("SDF", box_mesh(), sdf_resolution=1000)
    assert piece.geometry.values.size < 25_000
    assert "sdf_resolution: the preview bakes 21 cells" in report


def slow_colliders(asset):
    return [collider for slow, collider in slow_cooks_of(asset).items() if slow.key not in slow_cooks]


def test_the_cache_forgets_the_least_recently_used():
    cache = Cache(max_bytes=3000)
    for key in ("first", "second", "third", "first", "fourth"):
        cache.get(key, lambda: np.zeros(100))
    assert [key in cache for key in ("first", "second", "third", "fourth")] == [True, False, True, True]


def test_slow_cooks_are_found_by_content_and_done_once():
    asset = Asset()
    first = add(asset, "SDF", mesh=torus(0.31), sdf_resolution=12)
    twin = add(asset, "SDF", (1, 2, 3), random_rotation(np.random.default_rng(0)), mesh=torus(0.31), sdf_resolution=12)
    finer = add(asset, "SDF", mesh=torus(0.31), sdf_resolution=13)
    add(asset, "SDF", body=None, mesh=torus(0.32))
    add(asset, "CONVEX_HULL", mesh=torus(0.33))
    assert slow_colliders(asset) == [first, finer]
    cook(first, True, Report())
    assert slow_colliders(asset) == [finer]
    assert cook(first, True, Report())[0].geometry is cook(twin, True, Report())[0].geometry


def test_without_coacd_a_decomposition_is_one_hull_and_a_warning(monkeypatch):
    monkeypatch.setitem(sys.modules, "coacd", None)
    (piece,), report = cooked("CONVEX_DECOMPOSITION", cup())
    assert isinstance(piece.geometry, Hull)
    assert "coacd" in report


def test_a_sphere_fill_stays_inside_and_covers_most():
    pieces, _ = cooked("SPHERE_FILL", box_mesh((1, 0.5, 0.5)), max_spheres=60)
    centers, radii = (
        np.array([each.pose[:3, 3] for each in pieces]),
        np.array([each.geometry.radius for each in pieces]),
    )
    assert len(pieces) == 60
    assert (np.abs(centers) + radii[:, None] < np.array([0.5, 0.25, 0.25]) + 2e-3).all()
    points = np.random.default_rng(0).uniform(-1, 1, (2000, 3)) * (0.5, 0.25, 0.25)
    assert (np.linalg.norm(points[:, None] - centers, axis=2) < radii).any(1).mean() > 0.75


def test_welding_joins_seams_and_keeps_each_faces_material():
    assert not is_closed(cup())
    assert is_closed(welded(cup()))
    vertices = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (1.002, 0, 0), (1, 1, 0), (np.nan, 0, 0)])
    mesh = Mesh(vertices, np.array([(0, 1, 1), (0, 1, 2), (0, 1, 5), (3, 4, 2)]), np.array([5, 6, 7, 8]))
    for tolerance, count in ((None, 5), (0.01, 4)):
        surface = cooked("TRIANGLE_MESH", mesh, dynamic=False, weld_tolerance=tolerance)[0][0].geometry.mesh
        assert (len(surface.vertices), surface.material_slots.tolist()) == (count, [6, 8])


def test_simplification_follows_its_accuracy_and_keeps_the_outline():
    hill = sheet(2, 150, lambda x, y: 0.2 * np.cos(x) * np.cos(y))
    meshes = [cooked("SIMPLIFIED_MESH", hill, False, simplification=each)[0][0].geometry.mesh for each in (1, 0.55, 0)]
    counts = [len(mesh.triangles) for mesh in meshes]
    assert counts[0] == 45000 > 5 * counts[1] > 5 * counts[2]
    for mesh in meshes:
        x, y, z = mesh.vertices[mesh.triangles].mean(1).T
        assert np.abs(z - 0.2 * np.cos(x) * np.cos(y)).max() < 3e-3
        assert area_normals(mesh)[:, 2].sum() / 2 == pytest.approx(4)


@pytest.mark.parametrize(
    ("shape", "mesh", "settings", "words"),
    [
        ("TRIANGLE_MESH", cup(), {}, "collides as its convex hull"),
        ("SDF", cup(), {"sdf_resolution": 0}, "resolution is 0"),
        ("SDF", sheet(1, 2), {}, "the mesh is flat"),
        ("CONVEX_DECOMPOSITION", cloud(cup().vertices), {}, "no faces"),
        ("SPHERE_FILL", sheet(1, 4, lambda x, y: x * y), {"fill_voxel_resolution": 500}, "no inside"),
    ],
)
def test_what_becomes_a_hull_says_why(shape, mesh, settings, words):
    (piece,), report = cooked(shape, mesh, **settings)
    assert isinstance(piece.geometry, Hull)
    assert words in report


def test_what_cannot_collide_is_reported():
    for shape, dynamic, mesh in (
        ("PLANE", True, None),
        ("SDF", True, None),
        ("TRIANGLE_MESH", False, cloud([(0, 0, 0)])),
    ):
        pieces, report = cooked(shape, mesh, dynamic)
        assert not pieces
        assert "touches nothing" in report


def test_face_materials_that_are_not_used_are_reported():
    for shape, reported in (("TRIANGLE_MESH", 0), ("SIMPLIFIED_MESH", 1)):
        collider, report = add(Asset(), shape, mesh=cup()), Report()
        collider.face_materials = [Material("Ice")]
        assert isinstance(cook(collider, False, report)[0].geometry, TriangleMesh)
        assert len(report) == reported


def test_turning_an_object_in_single_precision_recooks_nothing():
    asset, rng = Asset(), np.random.default_rng(0)
    collider = add(asset, "SDF", mesh=torus(), sdf_resolution=8)
    for turn in range(50):
        collider.node.matrix = compose((1, 2, 3), random_rotation(rng), (0.3, 1, 25)).astype(np.float32).astype(float)
        assert len(slow_colliders(asset)) == (turn == 0)
        cook(collider, True, Report())
