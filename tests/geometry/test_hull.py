import numpy as np
import pytest

from physics_assets.model.geometry.bounds import bounding_box, bounding_sphere
from physics_assets.model.geometry.hull import convex_hull
from physics_assets.model.geometry.triangles import is_closed, signed_volume
from physics_assets.model.transforms import compose
from support.shapes import box_mesh, lathe, random_rotation, spiral_sphere


def awkward_cloud(seed):
    rng = np.random.default_rng(seed)
    points = [
        rng.normal(size=(200, 3)),
        rng.integers(0, 4, (200, 3)),
        lathe([(1, 0), (1, 1), (1, 2), (0, 2)], 24).vertices,
        np.repeat(rng.normal(size=(8, 3)), 5, axis=0),
        rng.normal(size=(100, 3)) * (1, 1, 1e-3),
    ][seed % 5]
    return ((points @ random_rotation(rng) + rng.normal(size=3)) * 10.0 ** rng.integers(-2, 3)).astype(np.float32)


@pytest.mark.parametrize("seed", range(40))
def test_a_hull_is_closed_holds_its_points_and_is_made_of_them(seed):
    points = awkward_cloud(seed).astype(float)
    hull = convex_hull(points)
    vertices, tolerance = hull.mesh.vertices, 5e-5 * np.ptp(points, axis=0).max()
    assert is_closed(hull.mesh)
    assert signed_volume(hull.mesh) > 0
    assert (points @ hull.planes[:, :3].T - hull.planes[:, 3]).max() < tolerance
    assert set(map(tuple, vertices)) <= set(map(tuple, points))
    assert len(vertices) - len(hull.edges) + len(hull.faces) == 2
    for face, plane in zip(hull.faces, hull.planes, strict=True):
        assert np.abs(vertices[face] @ plane[:3] - plane[3]).max() < tolerance
        assert np.cross(vertices[face], np.roll(vertices[face], -1, axis=0)).sum(0) @ plane[:3] > 0


def test_points_on_faces_and_edges_are_no_corners():
    hull = convex_hull(np.indices((9, 9, 9)).reshape(3, -1).T @ random_rotation(np.random.default_rng(0)))
    assert (len(hull.mesh.vertices), len(hull.edges), len(hull.faces)) == (8, 12, 6)


@pytest.mark.parametrize(
    ("points", "volume"),
    [
        ([], 1e-3),
        ([(1, 2, 3), (np.nan, 0, 0)], 1e-3),
        ([(0, 0, 0), (0, 3, 4)], 0.05),
        (box_mesh((2, 3, 0)).vertices, 0.6),
    ],
)
def test_a_flat_cloud_is_thickened(points, volume):
    assert signed_volume(convex_hull(points, min_thickness=0.1).mesh) == pytest.approx(volume, rel=1e-3)
    assert signed_volume(convex_hull(points).mesh) > 0


def test_a_point_far_from_the_origin_still_has_a_hull():
    assert is_closed(convex_hull(np.full((5, 3), 1e14)).mesh)


@pytest.mark.parametrize(("limit", "physx", "share"), [(64, 3.447008, 1e-3), (255, 3.447008, 1e-3), (32, 4.0955, 0.06)])
def test_a_reduced_ball_has_the_volume_that_physx_gives_it(limit, physx, share):
    assert signed_volume(convex_hull(spiral_sphere(500), limit).mesh) == pytest.approx(physx, rel=share)


@pytest.mark.parametrize("seed", range(20))
def test_the_vertex_limit_holds(seed):
    limit = 8 + 3 * seed
    hull = convex_hull(awkward_cloud(seed), limit)
    assert len(hull.mesh.vertices) <= limit
    assert is_closed(hull.mesh)


def test_a_mirrored_and_stretched_hull_keeps_its_planes_outward():
    hull = convex_hull(awkward_cloud(0)).transformed(compose((1, 2, 3), scale=(-1, 2, 0.5)))
    assert signed_volume(hull.mesh) > 0
    assert np.allclose((hull.mesh.vertices @ hull.planes[:, :3].T).max(0), hull.planes[:, 3])


def test_a_bounding_box_turns_to_fit():
    turned = box_mesh((2, 1, 0.5)).transformed(compose((3, 0, 1), random_rotation(np.random.default_rng(1))))
    box, pose = bounding_box(turned)
    assert sorted(box.half_extents) == pytest.approx([0.25, 0.5, 1])
    assert pose[:3, 3] == pytest.approx([3, 0, 1])


@pytest.mark.parametrize("seed", range(5))
def test_a_bounding_sphere_is_the_smallest(seed):
    rng = np.random.default_rng(seed)
    tetrahedron = box_mesh((2, 2, 2)).vertices[[0, 3, 5, 6]] @ random_rotation(rng)
    sphere, pose = bounding_sphere(np.vstack([rng.uniform(-0.9, 0.9, (50, 3)), tetrahedron]) + 7)
    assert sphere.radius == pytest.approx(3**0.5)
    assert pose[:3, 3] == pytest.approx([7, 7, 7])
