"""A joint's friction, armature, top speed and motor envelope, from the three schemas that say them."""

import math

from ....model.joint_axes import Axis
from ....model.settings import JointSettings
from ....model.settings.declaration import changed_settings, same_value
from ....model.settings.joint import AXIS_FRICTION, BLOCKS_IN_USE, AngularAxis, ConeLimit
from .. import tables
from .context import PrimReader


def read_joint_friction(settings: JointSettings, prim: PrimReader) -> None:
    _read_armature(settings, prim)
    for name in BLOCKS_IN_USE[settings.kind]:
        block = getattr(settings, name)
        if isinstance(block, ConeLimit):
            _read_ball(settings, prim)
        elif isinstance(block, Axis) and tables.axis_instances(name):
            if block.motion != "LOCKED" or settings.kind != "D6":
                _read_newton(block, prim)
            for instance in tables.axis_instances(name):
                _outrank(block, own := _read_axis(type(block), instance, prim), prim)
                block.armature = own.armature or block.armature
                if block.drive.enabled:
                    prim.read(tables.DRIVE_ENVELOPE, block.drive, instance)


def _read_armature(settings: JointSettings, prim: PrimReader) -> None:
    """And the rest of the older schema."""
    older, newton = JointSettings(), JointSettings()
    for schema in tables.older_schemas(settings.kind):
        prim.read(schema, older)
    prim.read(tables.NEWTON_ARMATURE, newton)
    for name in changed_settings(older):
        if name != "armature":
            setattr(settings, name, getattr(older, name))
    if newton.armature and older.armature and not same_value(newton.armature, older.armature):
        prim.warn("physxJoint:armature", "PhysX obeys newton:armature instead, and an export writes that value here")
    if armature := newton.armature or older.armature:
        # On a slider it is a mass.
        settings.armature = armature / (prim.units.metres**2 if settings.kind == "PRISMATIC" else 1)
        settings.older_armature = not newton.armature


def _read_newton(block: Axis | ConeLimit, prim: PrimReader) -> None:
    prim.read(tables.NEWTON_AXES, block)
    block.static_friction = max(block.static_friction, block.dynamic_friction)


def _read_axis(kind: type[Axis], instance: str, prim: PrimReader) -> Axis:
    axis = kind()
    prim.read(tables.AXIS_FRICTION, axis, instance)
    prim.read(tables.AXIS_ARMATURE, axis, instance)
    return axis


def _outrank(block: Axis | ConeLimit, own: Axis, prim: PrimReader) -> None:
    """PhysX takes a zero on an axis for no opinion, and takes the two dry frictions as a pair."""
    if own.dynamic_friction > own.static_friction:
        prim.error("PhysxJointAxisAPI", "its dynamic friction is above its static, so PhysX gives it no friction")
        block.static_friction = block.dynamic_friction = block.viscous_friction = 0.0
    else:
        if own.static_friction:
            block.static_friction, block.dynamic_friction = own.static_friction, own.dynamic_friction
        block.viscous_friction = own.viscous_friction or block.viscous_friction
    if own.max_velocity < math.inf:
        block.max_velocity = own.max_velocity


def _read_ball(settings: JointSettings, prim: PrimReader) -> None:
    """A ball has one value for its three axes. Where the file's differ, they stay as text, which a check names."""
    _read_newton(settings.cone, prim)
    before = set(prim.understood)
    first, *others = (_read_axis(AngularAxis, instance, prim) for instance in tables.axis_instances("cone"))
    if any(getattr(first, name) != getattr(other, name) for other in others for name in (*AXIS_FRICTION, "armature")):
        prim.understood = before
        return
    _outrank(settings.cone, first, prim)
    if first.armature:
        settings.armature, settings.older_armature = first.armature, False
