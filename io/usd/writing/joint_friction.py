"""A joint's friction, armature, top speed and motor envelope.

Each axis gets `PhysxJointAxisAPI`. What all the axes share is also written as `NewtonJointAPI`, for other engines.
PhysX lets the first outrank the second, so nothing counts twice.
"""

import math
from dataclasses import replace

from ....model.joint_axes import Axis
from ....model.settings import JointSettings
from ....model.settings.joint import (
    AXIS_FRICTION,
    BLOCKS_IN_USE,
    DRIVE_ENVELOPE,
    AngularDrive,
    ConeLimit,
    LinearAxis,
    LinearDrive,
)
from ....model.settings.units import Unit
from .. import tables
from .context import WriteContext
from .prims import PrimWriter

STEEPEST_ENVELOPE = 1e6
"""The max force over the no-load speed, in the stage's units and radians. PhysX holds 5e4, and not 5e7."""
LEAST_DROP = 1e-3


def write_joint_friction(subject: str, settings: JointSettings, prim: PrimWriter, context: WriteContext) -> None:
    blocks: dict[str, Axis | ConeLimit] = {}
    for name in BLOCKS_IN_USE[settings.kind]:
        block = getattr(settings, name)
        if isinstance(block, Axis | ConeLimit) and tables.axis_instances(name):
            # PhysX gives no friction at all where the dynamic is above the static.
            blocks[name] = replace(block, static_friction=max(block.static_friction, block.dynamic_friction))
        elif isinstance(block, Axis):
            context.report_unsaid(subject, block, (*AXIS_FRICTION, "armature"), f"{name}.")
            context.report_unsaid(subject, block.drive, DRIVE_ENVELOPE, f"{name}.drive.")
    _write_armature(settings, [block for block in blocks.values() if isinstance(block, Axis)], prim, context)
    for name, block in blocks.items():
        for instance in tables.axis_instances(name):
            prim.write(tables.AXIS_FRICTION, block, instance)
            if isinstance(block, Axis):
                if block.armature:
                    prim.write(tables.AXIS_ARMATURE, block, instance)
                if block.drive.enabled:
                    prim.write(tables.DRIVE_ENVELOPE, _held_envelope(subject, name, block, context), instance)
    moving = [each for each in blocks.values() if isinstance(each, ConeLimit) or each.motion != "LOCKED"]
    if len({tuple(getattr(each, name) for name in AXIS_FRICTION) for each in moving}) == 1:
        prim.write(tables.NEWTON_AXES, moving[0])


def _held_envelope(subject: str, name: str, axis: Axis, context: WriteContext) -> LinearDrive | AngularDrive:
    """PhysX loses a level no-load speed in single precision beside a huge force, as in centimetres and grams."""
    drive, units = axis.drive, context.units
    if drive.speed_drop or not (0 < drive.no_load_speed < math.inf and 0 < drive.max_force < math.inf):
        return drive
    unit = units.factor(Unit.DAMPING if isinstance(axis, LinearAxis) else Unit.ANGULAR_DAMPING, in_radians=True)
    if drive.max_force / drive.no_load_speed / unit < STEEPEST_ENVELOPE:
        return drive
    message = f"PhysX needs a slope here, so the speed drops by {LEAST_DROP:.1%} at the drive's max force"
    context.report.approximated(subject, f"{name}.drive.speed_drop", message)
    return replace(drive, speed_drop=LEAST_DROP * drive.no_load_speed / drive.max_force)


def _write_armature(settings: JointSettings, axes: list[Axis], prim: PrimWriter, context: WriteContext) -> None:
    """The joint's own armature, and the rest of the older schema. This may change the axes, which are copies."""
    armature = settings.armature
    if not settings.older_armature and any(axis.armature == 0 for axis in axes):
        # To PhysX a zero on an axis is no opinion, so the joint's armature goes onto the other axes instead.
        for axis in axes:
            axis.armature = armature if axis.armature is None else axis.armature
        armature = 0.0
    # On a slider it is a mass.
    stored = replace(settings, armature=armature * (context.units.metres**2 if settings.kind == "PRISMATIC" else 1))
    for schema in tables.older_schemas(settings.kind):
        prim.write(schema, stored)
    if not settings.older_armature:
        prim.write(tables.NEWTON_ARMATURE, stored)
