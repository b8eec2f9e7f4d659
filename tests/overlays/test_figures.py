"""The line geometry, against closed forms."""

import math

import numpy as np
import pytest

from physics_assets.addon.overlays import body_figures
from physics_assets.addon.overlays.collider_figures import face_normals, outline
from physics_assets.addon.overlays.field_slice import field_slice
from physics_assets.addon.overlays.figures import Figure, Style, segments
from physics_assets.addon.overlays.joint_layout import swung_frames
from physics_assets.addon.overlays.layers import LAYER_POINTS, make_layers
from physics_assets.model.geometry.distance_field import DistanceField
from physics_assets.model.geometry.hull import convex_hull
from physics_assets.model.geometry.triangles import TriangleMesh
from physics_assets.model.mass import MassProperties
from physics_assets.model.shapes import Box, Capsule, Cone, Cylinder, Mesh, Sphere
from physics_assets.model.transforms import compose, rotation_about

CUBE = convex_hull(outline(Box((1, 1, 1))).points)


def radial(points):
    return np.hypot(points[:, 0], points[:, 1])


@pytest.mark.parametrize(
    ("shape", "distance", "half_extents"),
    [
        (Box((1, 2, 3)), lambda p: (np.abs(p) - (1, 2, 3)).max(1), (1, 2, 3)),
        (Sphere(2), lambda p: np.linalg.norm(p, axis=1) - 2, (2, 2, 2)),
        (Capsule(1, 4), lambda p: np.hypot(radial(p), p[:, 2] - p[:, 2].clip(-2, 2)) - 1, (1, 1, 3)),
        (Cylinder(1, 4), lambda p: np.maximum(radial(p) - 1, np.abs(p[:, 2]) - 2), (1, 1, 2)),
        (Cone(1, 4), lambda p: radial(p) - (2 - p[:, 2]) / 4, (1, 1, 2)),
    ],
)
def test_an_outline_lies_on_its_shape_and_spans_it(shape, distance, half_extents):
    points = outline(shape).points
    assert distance(points) == pytest.approx(0, abs=1e-12)
    assert points.max(0) == pytest.approx(half_extents)
    assert -points.min(0) == pytest.approx(half_extents)


def test_a_hull_shows_its_polygons_and_a_mesh_its_triangles():
    assert len(outline(CUBE).cells) == 12
    assert len(outline(TriangleMesh(CUBE.mesh)).cells) == 18


def test_normals_leave_the_front_of_each_face():
    starts, ends = face_normals(CUBE.mesh, 0.5).points.reshape(-1, 2, 3).swapaxes(0, 1)
    assert np.abs(starts).max(1) == pytest.approx(1)
    assert np.abs(ends).max(1) == pytest.approx(1.5)


@pytest.mark.parametrize("axis", range(3))
def test_a_slice_of_a_balls_field_shows_its_circle_and_its_area(axis):
    center, cell = np.array([3.0, 4, 5]), 0.04
    origin = center - 1.2
    nodes = origin + cell * np.moveaxis(np.indices((61, 61, 61)), 0, -1)
    mesh = Mesh(CUBE.mesh.vertices + center, CUBE.mesh.triangles)
    field = DistanceField(mesh, origin, cell, np.linalg.norm(nodes - center, axis=-1) - 1)
    cells, inside, outside, surface = field_slice(field, axis, 0.8)
    assert surface.points[:, axis] == pytest.approx(center[axis] + 0.6)
    assert np.linalg.norm(surface.points - center, axis=1) == pytest.approx(1, abs=1e-3)
    assert (
        np.linalg.norm(inside.points - center, axis=1).max() < 1 < np.linalg.norm(outside.points - center, axis=1).min()
    )
    a, b, c = cells.points[cells.cells].swapaxes(0, 1)
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == pytest.approx(math.pi * 0.8**2, rel=0.02)


def test_the_mass_ball_is_centred_and_faces_outward():
    center = np.array([1.0, 2, 3])
    for half in body_figures.mass_center(MassProperties(2.0, center, np.diag([1.0, 2, 2.5]))):
        a, b, c = half.points[half.cells].swapaxes(0, 1)
        assert half.points.mean(0) == pytest.approx(center)
        assert ((np.cross(b - a, c - a) * (a - center)).sum(1) > 0).all()


def test_the_spin_arrow_curls_by_the_right_hand():
    curl, _axis = body_figures.velocity(np.zeros(3), np.zeros(3), np.array([0, 0, -1.0]), 2.0)
    assert np.cross(curl.points[0], curl.points[1])[2] < 0


def test_the_swung_frame_has_the_swing_and_none_of_the_twist():
    first = compose((1, 2, 3), rotation_about((1, 2, 3), 0.7))
    swung = first @ compose((0.1, 0, 0), rotation_about((0, 1, -2), 1.9))
    second = swung @ compose(rotation=rotation_about((1, 0, 0), 1.1))
    assert swung_frames(first[None], second[None])[0] == pytest.approx(swung)


def test_a_layer_moves_each_point_with_its_own_frame():
    line = segments(np.zeros(3), np.ones(3))
    [layer] = make_layers([(0, line.drawn("X")), (1, line.drawn("X", frame=np.array([0, 1])))])
    frames = np.array([[compose((10 * part + frame, 0, 0)) for frame in range(3)] for part in range(2)])
    layer.place(frames)
    assert layer.points[:, 0].tolist() == [0, 1, 10, 12]
    assert layer.cells(np.array([False, True])).tolist() == [[2, 3]]


def test_a_large_mesh_that_stands_still_is_not_moved_with_the_rest():
    large = Figure(np.zeros((LAYER_POINTS, 3)), np.array([[0, 1]]), "static", Style.WIRE)
    still, moving = make_layers([(0, large), (1, outline(CUBE).drawn("static", Style.WIRE))])
    frames = np.tile(np.eye(4), (2, 3, 1, 1))
    for layer in (still, moving):
        layer.place(frames)
    before = still.points, moving.points
    frames[1, :, 0, 3] = 1
    for layer in (still, moving):
        layer.place(frames)
    assert still.points is before[0]
    assert moving.points[:, 0] == pytest.approx(before[1][:, 0] + 1)
