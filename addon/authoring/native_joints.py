"""Blender's own rigid body constraints, converted to joints on the same objects.

Blender measures angles, and a motor's speed, from the second body to the first, so these change sign. Only a piston's
angle runs our way.
"""

import numpy as np
from bpy.types import Object, RigidBodyConstraint

from ...model.report import Report
from ...model.transforms import decompose
from ..properties.access import physics_of
from ..scene.placement import unit_scale
from ..scene.timeline import frames_per_second
from .objects import Geometry, current_scene, lineage, new_object, set_parent
from .settings import assign

KINDS = {"FIXED": "FIXED", "POINT": "SPHERICAL", "HINGE": "REVOLUTE", "SLIDER": "PRISMATIC"}
"""The others become D6 joints."""
PREFIXES = {"linear": "lin", "angular": "ang"}
LOCKED: dict[str, object] = {"motion": "LOCKED"}
MOTOR_GAIN = 1e3
"""A motor reaches its full force when it is 1 / this, in m/s or rad/s, short of its speed."""


def native_constraint(obj: Object) -> RigidBodyConstraint:
    assert obj.rigid_body_constraint is not None
    return obj.rigid_body_constraint


def convert_constraint(obj: Object, converted: list[Object], geometry: Geometry, report: Report) -> None:
    native = native_constraint(obj)
    if native.object1 is None or native.object2 is None:
        report.dropped(obj.name, "", "Blender's constraint names fewer than two bodies, and held nothing")
        return
    if native.type == "MOTOR" and _drive_existing(obj, converted, geometry):
        return
    holder = obj
    if obj.rigid_body or obj.type != "EMPTY":
        holder = new_object(f"{obj.name} Joint", None, decompose(geometry.matrix(obj))[0], native.object1, obj)
    elif obj.parent is None and obj not in lineage(native.object1):
        set_parent(obj, native.object1, geometry)
    settings = {"kind": KINDS.get(native.type, "D6"), "body0": native.object1, "body1": native.object2}
    settings |= {"active": native.enabled, "collide": not native.disable_collisions, "enabled": True}
    assign(physics_of(holder).joint, settings | _axes(native))
    if native.use_breaking and native.type != "MOTOR":
        physics_of(holder).joint.break_force = _force(native.breaking_threshold, "linear")
        physics_of(holder).joint.break_torque = _force(native.breaking_threshold, "angular")
        report.approximated(obj.name, "break_force", "Blender's breaking impulse is now a force over one of its steps")


def _axes(native: RigidBodyConstraint) -> dict[str, object]:
    match native.type:
        case "HINGE":
            return {"axis": "Z", "angular": _limit(native, "angular", "z")}
        case "SLIDER":
            return {"axis": "X", "linear": _limit(native, "linear", "x")}
        case "PISTON":
            locked = dict.fromkeys(("linear_y", "linear_z", "angular_y", "angular_z"), LOCKED)
            return {**locked, **{f"{kind}_x": _limit(native, kind, "x") for kind in PREFIXES}}
        case "GENERIC" | "GENERIC_SPRING":
            return {f"{kind}_{axis}": _generic(native, kind, axis) for kind in PREFIXES for axis in "xyz"}
        case "MOTOR":
            return {f"{kind}_x": {"drive": motor} for kind in PREFIXES if (motor := _motor(native, kind, 1))}
    return {}


def _limit(native: RigidBodyConstraint, kind: str, axis: str) -> dict[str, object]:
    name = f"limit_{PREFIXES[kind]}_{axis}"
    lower, upper = getattr(native, f"{name}_lower"), getattr(native, f"{name}_upper")
    if not getattr(native, f"use_{name}") or lower > upper:
        return {"motion": "FREE"}
    if kind == "angular" and native.type != "PISTON":
        lower, upper = -upper, -lower
    return {"motion": "LIMITED", "lower": lower, "upper": upper}


def _generic(native: RigidBodyConstraint, kind: str, axis: str) -> dict[str, object]:
    block = _limit(native, kind, axis)
    if block.get("lower") == block.get("upper") == 0:
        return LOCKED
    suffix = f"ang_{axis}" if kind == "angular" else axis
    if native.type == "GENERIC_SPRING" and getattr(native, f"use_spring_{suffix}"):
        factor = unit_scale(current_scene()) ** 2 if kind == "angular" else 1
        gains = {name: getattr(native, f"spring_{name}_{suffix}") * factor for name in ("stiffness", "damping")}
        block["drive"] = {"enabled": True, **gains}
    return block


def _motor(native: RigidBodyConstraint, kind: str, direction: float) -> dict[str, object]:
    prefix = PREFIXES[kind]
    if not getattr(native, f"use_motor_{prefix}"):
        return {}
    speed = -getattr(native, f"motor_{prefix}_target_velocity") * direction
    # Despite its name, Blender applies it as a force.
    force = _in_si(getattr(native, f"motor_{prefix}_max_impulse"), kind)
    return {"enabled": True, "target_velocity": speed, "max_force": force, "damping": MOTOR_GAIN * force}


def _drive_existing(obj: Object, converted: list[Object], geometry: Geometry) -> bool:
    """Make a motor the drive of a hinge or slider between the same bodies and on the same axis, if there is one."""
    native, along = native_constraint(obj), decompose(geometry.matrix(obj))[0][:3, 0]
    kinds = [kind for kind, prefix in PREFIXES.items() if getattr(native, f"use_motor_{prefix}")]
    for other in converted if len(kinds) == 1 and native.enabled else ():
        joint = physics_of(other).joint
        if not joint.enabled or joint.kind != {"angular": "REVOLUTE", "linear": "PRISMATIC"}[kinds[0]]:
            continue
        cosine = float(decompose(geometry.matrix(other))[0][:3, "XYZ".index(joint.axis)] @ along)
        if {joint.body0, joint.body1} == {native.object1, native.object2} and abs(cosine) > 0.999:
            direction = np.sign(cosine) * (1 if joint.body0 == native.object1 else -1)
            assign(getattr(joint, kinds[0]).drive, _motor(native, kinds[0], direction))
            return True
    return False


def _force(impulse: float, kind: str) -> float:
    """The force or torque, in SI, that gives this impulse in one of Blender's steps."""
    scene = current_scene()
    substeps = scene.rigidbody_world.substeps_per_frame if scene.rigidbody_world else 10
    return _in_si(impulse * substeps * frames_per_second(scene), kind)


def _in_si(effort: float, kind: str) -> float:
    """A force or a torque that is given in kilograms and Blender units."""
    return effort * unit_scale(current_scene()) ** (1 + (kind == "angular"))
