"""Colliders are fitted to the mesh's bounds and lie along it. The meshes are Blender's own."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix

from physics_assets.addon import api
from physics_assets.model.shapes import Box, Capsule, Cone, Cylinder, Sphere
from support.props import asset, box, empty, mass_of, primitive, select

ops = bpy.ops.physics_assets
ASKEW = Matrix.LocRotScale((1, -2, 3), Euler((0.4, -0.9, 2.1)), None)


def capsule(radius, height):
    obj = primitive("uv_sphere", radius=radius, ring_count=15)
    for vertex in obj.data.vertices:
        vertex.co.z += math.copysign(height / 2, vertex.co.z)
    return obj


def test_a_box_is_fitted_to_the_bounds_and_not_about_the_origin(scene):
    obj = box("Crate", size=(1, 1, 2))
    obj.data.transform(Matrix.Translation((0, 0, 1)))
    ops.add_body()
    ops.add_collider(shape="BOX")
    settings = asset().colliders[0].settings
    assert settings.size == pytest.approx((1, 1, 2))
    assert settings.offset == pytest.approx((0, 0, 1))
    assert mass_of("Crate").center == pytest.approx((0, 0, 1))


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: primitive("cylinder", radius=0.02, depth=2), Cylinder(0.02, 2)),
        (lambda: primitive("cylinder", radius=1, depth=0.05), Cylinder(1, 0.05)),
        (lambda: primitive("cylinder", radius=1, depth=math.sqrt(3)), Cylinder(1, math.sqrt(3))),
        (lambda: primitive("cone", radius1=0.3, depth=1), Cone(0.3, 1)),
        (lambda: primitive("cone", radius1=0, radius2=0.3, depth=1), Cone(0.3, 1)),
        (lambda: primitive("uv_sphere", radius=0.4), Sphere(0.4)),
        (lambda: capsule(0.2, 1), Capsule(0.2, 1)),
    ],
)
@pytest.mark.parametrize("inside", [Matrix(), ASKEW], ids=["upright", "askew"])
def test_round_shapes_are_recognised_however_they_lie_in_their_object(scene, make, expected, inside):
    obj = make()
    obj.data.transform(inside)
    ops.fit_collider()
    shape, pose = asset().colliders[0].placed()
    assert type(shape) is type(expected)
    assert shape.radius == pytest.approx(expected.radius, rel=0.01)
    assert getattr(shape, "height", 0) == pytest.approx(getattr(expected, "height", 0), rel=0.01)
    assert pose[:3, 3] == pytest.approx(np.array(inside.translation), abs=0.004)
    if isinstance(shape, Cone):
        corners = np.array([vertex.co for vertex in obj.data.vertices])
        assert np.linalg.norm(corners - (pose @ [0, 0, 0.5, 1])[:3], axis=1).min() < 0.004


@pytest.mark.parametrize("size", [(1, 1, 1), (0.1, 0.5, 3), (2, 2, 0.01)])
def test_a_box_is_turned_to_lie_along_its_mesh(scene, size):
    box("Plank", size=size).data.transform(ASKEW)
    ops.fit_collider()
    shape = asset().colliders[0].placed()[0]
    assert isinstance(shape, Box)
    assert sorted(shape.half_extents) == pytest.approx(np.sort(size) / 2, rel=1e-3)


def test_an_uneven_scale_never_gets_a_sheared_fit(scene):
    box("Plank", size=(0.1, 0.5, 3), scale=(1, 2, 3)).data.transform(ASKEW)
    ops.fit_collider()
    assert api.check() == []


@pytest.mark.parametrize(
    ("kind", "scale", "static", "dynamic"),
    [
        ("cube", (1, 2, 3), "BOX", "BOX"),
        ("cylinder", (0.1, 0.1, 2), "CYLINDER", "CYLINDER"),
        ("uv_sphere", (2, 2, 2), "SPHERE", "SPHERE"),
        ("uv_sphere", (1, 2, 0.5), "TRIANGLE_MESH", "CONVEX_HULL"),
        ("torus", (1, 1, 1), "TRIANGLE_MESH", "CONVEX_DECOMPOSITION"),
        ("plane", (1, 1, 1), "TRIANGLE_MESH", "BOX"),
    ],
)
def test_the_automatic_shape_suits_mesh_and_body_and_passes_the_checks(scene, kind, scale, static, dynamic):
    obj = primitive(kind, scale=scale)
    assert api.add_collider(obj).shape == static
    assert api.check() == []
    api.add_body(obj)
    assert api.add_collider(obj).shape == dynamic
    assert api.check() == []


def test_a_tube_is_no_cylinder(scene):
    obj = primitive("cylinder", end_fill_type="NOTHING")
    obj.modifiers.new("Wall", "SOLIDIFY").thickness = 0.1
    api.add_body(obj, colliders=True)
    assert obj.physics_assets.collider.shape == "CONVEX_DECOMPOSITION"


def test_a_fit_follows_later_edits_unless_a_size_was_given(scene):
    follows, stays = box("Follows"), box("Stays", (3, 0, 0))
    api.add_collider(follows)
    api.add_collider(stays, "BOX", size=(1, 1, 1))
    for obj in (follows, stays):
        obj.data.transform(Matrix.Scale(2, 4))
    assert [each.settings.size for each in asset().colliders] == [(2, 2, 2), (1, 1, 1)]


def test_an_empty_takes_a_primitive_but_no_mesh_shape(scene):
    select(empty("Marker"))
    ops.add_collider(shape="SPHERE")
    assert asset().colliders[0].placed()[0] == Sphere(0.5)
    for attempt in (ops.fit_collider, lambda: ops.add_collider(shape="CONVEX_HULL")):
        with pytest.raises(RuntimeError, match="Marker: it has no mesh"):
            attempt()


@pytest.mark.parametrize("points", [[(1, 2, 3)], [(0, 0, 0), (0, 0, 1)], [(0, 0, 0), (1, 0, 0), (0, 1, 1)]])
def test_a_point_a_line_and_a_triangle_can_be_fitted(scene, points):
    obj = box("Scrap")
    obj.data.clear_geometry()
    obj.data.from_pydata(points, [], [])
    ops.add_body_with_colliders()
    ops.fit_collider()
    assert [each.code for each in api.check()] == ["flat-collider"] * (len(points) == 1)
