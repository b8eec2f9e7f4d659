"""The switches of the viewport's overlays."""

import bpy


class PhysicsAssetsOverlays(bpy.types.PropertyGroup):
    """`scene.physics_assets.overlays`"""


CLASSES = (PhysicsAssetsOverlays,)
