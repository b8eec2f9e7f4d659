"""What the preview stores, and what it shows."""

import bpy


class PhysicsAssetsAuthoredPose(bpy.types.PropertyGroup):
    """`object.physics_assets.authored`"""

    previewing: bpy.props.BoolProperty(name="Previewing", description="The preview has moved this object")


class PhysicsAssetsLiveState(bpy.types.PropertyGroup):
    """`object.physics_assets.state`"""


class PhysicsAssetsPreview(bpy.types.PropertyGroup):
    """`scene.physics_assets.preview`"""


CLASSES = (PhysicsAssetsAuthoredPose, PhysicsAssetsLiveState, PhysicsAssetsPreview)
