"""What the Robot panel stores: each joint's home, and the panel's own options."""

import math
from typing import Any

import bpy

from ..blender_types import Context
from ..runtime import redraw, state
from .generated import OVERRIDABLE

_KEPT: dict[str, Any] = {"options": {"HIDDEN"}, "override": OVERRIDABLE}


def _redraw(_group: object, _context: Context) -> None:
    redraw()


class JointNames(list[str]):
    """Those of the rig that the panel shows, which it offers in its search field."""


def _joint_names(_group: object, _context: object, _text: str) -> list[str]:
    return list(state(JointNames))


_OPTION: dict[str, Any] = {"options": set(), "override": OVERRIDABLE, "update": _redraw}


class PhysicsAssetsHome(bpy.types.PropertyGroup):
    """`object.physics_assets.home`, on a joint. Each list has the six axes of a D6 joint; a hinge or slider is on X."""

    is_known: bpy.props.BoolProperty(name="Known", description="The joint has home positions", **_KEPT)
    is_set: bpy.props.BoolProperty(
        name="Set", description="Set Home Pose gave them; else they are from before the joint was first posed", **_KEPT
    )
    positions: bpy.props.FloatVectorProperty(name="Positions", description="Where Go Home leads", size=6, **_KEPT)
    posed: bpy.props.FloatVectorProperty(
        name="Posed", description="Where the joint was last posed, for the whole turns of a hinge", size=6, **_KEPT
    )


class PhysicsAssetsRobotOptions(bpy.types.PropertyGroup):
    """`scene.physics_assets.robot`"""

    frequency: bpy.props.FloatProperty(
        name="Frequency (Hz)",
        description="How many times a second each joint would swing without damping; higher is stiffer",
        default=5,
        min=1e-3,
        soft_max=50,
        **_OPTION,
    )
    damping_ratio: bpy.props.FloatProperty(
        name="Damping Ratio",
        description="0 swings for ever; 1 is the quickest return that does not overshoot",
        default=1,
        min=0,
        soft_max=2,
        **_OPTION,
    )
    show_plot: bpy.props.BoolProperty(
        name="Plot", description="Draw the chosen joint's position, target and effort in the viewport", **_OPTION
    )
    joint: bpy.props.StringProperty(
        name="Joint",
        description="The joint to plot and test. Moving a slider chooses its joint",
        search=_joint_names,
        search_options={"SUGGESTION"},
        **_OPTION,
    )
    step_angle: bpy.props.FloatProperty(
        name="Step",
        description="How far the step test moves a hinge's target",
        default=math.radians(10),
        unit="ROTATION",
        step=100,
        precision=1,
        **_OPTION,
    )
    step_length: bpy.props.FloatProperty(
        name="Step",
        description="How far the step test moves a slider's target",
        default=0.01,
        unit="LENGTH",
        step=1,
        precision=3,
        **_OPTION,
    )
    step_seconds: bpy.props.FloatProperty(
        name="Time",
        description="How long the step test follows the joint",
        default=1,
        min=0.1,
        max=600,
        soft_max=10,
        unit="TIME_ABSOLUTE",
        **_OPTION,
    )
    samples: bpy.props.IntProperty(
        name="Poses",
        description="How many random poses the search for self-collisions tries",
        default=500,
        min=10,
        max=100_000,
        soft_max=5000,
        **_OPTION,
    )


CLASSES = (PhysicsAssetsHome, PhysicsAssetsRobotOptions)
