"""What the preview stores, and what it shows."""

from collections.abc import Callable
from typing import Any, cast

import bpy
from bpy.types import Object

from ...model.settings.scene import ENGINES, PREVIEW_QUALITIES
from ..blender_types import PropertyGroup
from . import live_state
from .generated import OVERRIDABLE, shared_details

_KEPT: dict[str, Any] = {"options": {"HIDDEN"}, "override": OVERRIDABLE}


class PhysicsAssetsAuthoredPose(bpy.types.PropertyGroup):
    """`object.physics_assets.authored`: see `addon.scene.authored`."""

    previewing: bpy.props.BoolProperty(name="Previewing", description="The preview has moved this object", **_KEPT)
    original: bpy.props.IntProperty(
        name="Original", description="Tells a duplicate which object it was copied from", **_KEPT
    )
    location: bpy.props.FloatVectorProperty(name="Location", description="The location as authored", **_KEPT)
    rotation: bpy.props.FloatVectorProperty(name="Rotation", description="The rotation as authored", size=4, **_KEPT)
    rotation_mode: bpy.props.StringProperty(name="Rotation Mode", description="The mode of that rotation", **_KEPT)
    has_parent_inverse: bpy.props.BoolProperty(
        name="Has Parent Inverse", description="The preview has changed the parent inverse too", **_KEPT
    )
    parent_inverse: bpy.props.FloatVectorProperty(
        name="Parent Inverse", description="The parent inverse as authored, row by row", size=16, **_KEPT
    )


def _reading(
    kind: Callable[..., object], name: str, label: str, description: str, default: object, **details: object
) -> object:
    def get(state: PropertyGroup) -> object:
        return live_state.read(cast(Object, state.id_data), name, default)

    return kind(name=label, description=description, get=get, **details)


def _vector(name: str, label: str, description: str, subtype: str = "XYZ", size: int = 3, **details: object) -> object:
    kind = bpy.props.FloatVectorProperty
    return _reading(kind, name, label, description, (0,) * size, subtype=subtype, size=size, precision=3, **details)


class PhysicsAssetsLiveState(bpy.types.PropertyGroup):
    """`object.physics_assets.state`: read-only, never stored, and in world space."""

    position: _vector("position", "Position", "Where the body's origin is in the simulation", "TRANSLATION")
    rotation: _vector("rotation", "Rotation", "How the body is turned in the simulation (XYZ Euler)", "EULER")
    orientation: _vector("orientation", "Orientation", "The same rotation as a quaternion (WXYZ)", "QUATERNION", 4)
    linear_velocity: _vector("linear_velocity", "Velocity", "Velocity of the center of mass", "VELOCITY")
    angular_velocity: _vector("angular_velocity", "Spin", "Angular velocity (per second)", unit="ROTATION")
    drag_offset: _vector("drag_offset", "Drag Offset", "How far the body is being dragged", "TRANSLATION")
    asleep: _reading(bpy.props.BoolProperty, "asleep", "Asleep", "The body rests until something touches it", False)

    joint_position: _reading(
        bpy.props.FloatProperty,
        "joint_position",
        "Position",
        "A hinge's angle (rad, counting whole turns), a slider's travel, or else the distance between the frames",
        0.0,
    )
    joint_velocity: _reading(
        bpy.props.FloatProperty, "joint_velocity", "Speed", "How much the joint's position changes in a second", 0.0
    )
    joint_offset: _vector(
        "joint_offset", "Offset", "The second frame's origin along the first's axes; a slider is on X", "TRANSLATION"
    )
    joint_angles: _vector(
        "joint_angles", "Angles", "The second frame's twist and swings; a hinge is on X", unit="ROTATION"
    )
    joint_force: _vector("joint_force", "Force", "What the joint exerts on its second body (N)")
    joint_torque: _vector("joint_torque", "Torque", "What the joint exerts on its second body, about its frame (N·m)")
    joint_broken: _reading(bpy.props.BoolProperty, "joint_broken", "Broken", "The joint has broken", False)


class PhysicsAssetsPreview(bpy.types.PropertyGroup):
    """`scene.physics_assets.preview`"""

    has_locked_interface: bpy.props.BoolProperty(
        name="Has Locked Interface", description="The preview has switched Lock Interface on for renders", **_KEPT
    )
    quality: bpy.props.EnumProperty(
        name="Quality",
        description="Which bodies the preview solves exactly. The notes name those that it does not",
        items=[(key, *texts) for key, texts in PREVIEW_QUALITIES.items()],
        default="BALANCED",
        **shared_details("quality"),
    )
    engine: bpy.props.EnumProperty(
        name="Engine",
        description="What simulates the preview, and what is baked",
        items=[(key, *texts) for key, texts in ENGINES.items()],
        **shared_details("engine"),
    )
    compare_time: bpy.props.FloatProperty(
        name="Time",
        description="How long the Compare panel simulates",
        default=2,
        min=0,
        max=600,
        unit="TIME_ABSOLUTE",
        options=set(),
        override=OVERRIDABLE,
    )
    cache_size: bpy.props.IntProperty(
        name="Cache (MB)",
        description="Memory for scrubbing, in megabytes. When it is full fewer frames are kept, and the rest are "
        "simulated again when they are shown",
        default=512,
        min=0,
        soft_max=8192,
        options=set(),
        override=OVERRIDABLE,
    )


CLASSES = (PhysicsAssetsAuthoredPose, PhysicsAssetsLiveState, PhysicsAssetsPreview)
