"""The computed values that the panels show."""

import math

import bpy
import pytest

from physics_assets.addon.checking.inspection import computed
from support.showroom import part


def test_a_fitted_size_has_the_objects_scale_and_follows_it(scene):
    obj = part("Crate", (0, 0, 0), scale=(1, 2, 3))
    assert computed(bpy.context, obj).shape.half_extents == pytest.approx((1, 2, 3))
    obj.scale.z = 0.5
    bpy.context.view_layer.update()
    result = computed(bpy.context, obj)
    assert result.shape.half_extents == pytest.approx((1, 2, 0.5))
    assert result.mass == pytest.approx(8000)


def test_a_given_size_is_in_metres_and_follows_an_edit(scene):
    scene.unit_settings.scale_length = 0.1
    obj = part("Ball", (0, 0, 0), "SPHERE", scale=(2, 2, 2), fit=False, radius=1)
    assert computed(bpy.context, obj).shape.radius == pytest.approx(0.2)
    obj.physics_assets.collider.radius = 5
    assert computed(bpy.context, obj).mass == pytest.approx(1000 * 4 / 3 * math.pi)
    obj.physics_assets.collider.shape = "CONVEX_HULL"
    assert computed(bpy.context, obj).shape is None
