"""The switches of the viewport's overlays. They change what is drawn, never the model."""

from collections.abc import Callable

import bpy

from ...model.settings.declaration import AXES
from ..runtime import redraw


def _shown(kind: Callable[..., object], label: str, description: str, default: object, **details: object) -> object:
    return kind(
        name=label,
        description=description,
        default=default,
        options=set(),
        update=lambda _self, _context: redraw(),
        **details,
    )


def _switch(label: str, description: str, default: bool) -> object:
    return _shown(bpy.props.BoolProperty, label, description, default)


def _share(label: str, description: str, default: float) -> object:
    return _shown(bpy.props.FloatProperty, label, description, default, min=0, max=1, subtype="FACTOR")


def _color(label: str, description: str, default: tuple[float, float, float]) -> object:
    return _shown(bpy.props.FloatVectorProperty, label, description, default, min=0, max=1, subtype="COLOR_GAMMA")


class PhysicsAssetsOverlays(bpy.types.PropertyGroup):
    """`scene.physics_assets.overlays`"""

    show: _switch("Physics", "Draw colliders, joints and other physics in the viewport", True)
    only_selected: _switch("Only Selected", "Draw only the selected objects, with their colliders and joints", False)
    show_gizmos: _switch(
        "Gizmos", "Handles that drag the active object's limits, drive targets and collider size", True
    )

    show_colliders: _switch("Colliders", "The shapes that collide, as they are simulated", True)
    show_normals: _switch("Mesh Normals", "The side on which each face of a triangle mesh collides", False)
    show_sdf_slice: _switch(
        "SDF Slice", "A cut through each dynamic SDF collider's distances: orange inside and blue outside", False
    )
    show_mass_centers: _switch("Center of Mass", "A checkered ball on each dynamic body's center of mass", False)
    show_velocities: _switch("Initial Velocity", "Arrows for the speed and spin that each body starts with", True)
    show_contacts: _switch(
        "Contacts", "The points where bodies touch while the preview runs, with their normals", False
    )
    show_joints: _switch("Joint Frames", "The axes of both frames of each joint, and lines to its bodies", True)
    show_limits: _switch("Limits", "Where each joint may go, with a white mark where it is", True)
    show_drives: _switch("Drive Targets", "Where each drive pulls to, and which way each motor runs", True)
    show_ghosts: _switch("Ghosts", "Where the other engine of the last comparison has the bodies", True)

    opacity: _share("Opacity", "Opacity of all physics overlays", 1.0)
    hidden_opacity: _share("X-Ray", "Opacity of collider lines that lie behind a surface", 0.2)
    joint_size: _shown(
        bpy.props.FloatProperty,
        "Joint Size",
        "Radius of arcs and cones, as a multiple of the display size of each joint's empty",
        1.0,
        min=0.01,
        soft_max=10,
    )
    normal_length: _shown(
        bpy.props.FloatProperty,
        "Normal Length",
        "Length of mesh normals and contact normals",
        0.05,
        min=0,
        step=1,
        precision=3,
        unit="LENGTH",
    )
    velocity_time: _shown(
        bpy.props.FloatProperty,
        "Arrow Time",
        "A velocity arrow shows how far its body would move or turn in this time",
        0.25,
        min=0,
        soft_max=2,
        step=1,
        unit="TIME_ABSOLUTE",
    )
    slice_axis: _shown(
        bpy.props.EnumProperty,
        "Slice Axis",
        "The collider's own axis that the SDF slice cuts across",
        "Y",
        items=[(key, *texts) for key, texts in AXES.items()],
    )
    slice_position: _share("Position", "How far through the collider the SDF slice lies", 0.5)

    color_dynamic: _color("Dynamic", "Colliders of dynamic bodies that are awake", (0.3, 1.0, 0.4))
    color_asleep: _color("Asleep", "Colliders of dynamic bodies that sleep", (0.0, 0.65, 0.7))
    color_kinematic: _color("Kinematic", "Colliders of kinematic bodies", (0.8, 0.4, 1.0))
    color_static: _color("Static", "Colliders of static bodies, and those with no body", (0.3, 0.55, 1.0))
    color_inactive: _color(
        "Inactive",
        "Triggers, colliders that touch nothing or are still being cooked, and broken or inactive joints",
        (0.85, 0.8, 0.72),
    )


CLASSES = (PhysicsAssetsOverlays,)
