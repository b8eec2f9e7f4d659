"""A joint as the nearest D6 joint that COLLADA can hold, with a report of each setting that differs."""

import copy
import dataclasses
import math
from collections.abc import Iterable, Iterator

from ....model.asset import Joint
from ....model.d6 import D6_BLOCK, as_d6
from ....model.joint_axes import AT_ZERO, moving_axes, posed_positions
from ....model.report import Report
from ....model.settings import JointSettings
from ....model.settings.declaration import blocks_of, changed_settings, get_value, same_value, settings_of
from ....model.settings.joint import (
    ANGULAR_AXES,
    AXIS_FRICTION,
    BLOCKS_IN_USE,
    D6_AXES,
    DRIVE_ENVELOPE,
    LINEAR_AXES,
    AngularAxis,
    LinearAxis,
    RotationDrive,
)
from ..mapping import JOINT_CORE, JOINT_EXTRAS, LIMIT_AXES, PX_JOINT, PX_LIMIT, SPRING
from .output import Output

_RESPONSE = tuple(row.setting for row in (*PX_LIMIT, *SPRING))
_GAINS = tuple(settings_of(RotationDrive))
_UNCHANGED = JointSettings()


def fit_joint(output: Output, joint: Joint) -> Joint:
    """What a reader will make of the joint once it is written. Its twist axis is X."""
    name, kind = joint.node.name, joint.settings.kind
    exact = as_d6(_distance_as_d6(joint) if kind == "DISTANCE" else joint)
    fitted = dataclasses.replace(
        exact.settings, **{each: _copy_axis(getattr(exact.settings, each)) for each in D6_AXES}
    )
    fitted.slerp = copy.copy(fitted.slerp)
    _fold_distance(output.report, name, fitted, kind)
    posed = posed_positions(exact)
    for block, axis in moving_axes(fitted).items() if kind != "SPHERICAL" else ():
        # A start that the frames tell is not lost. A ball has a switch instead, which is.
        if axis.start_position is not None and abs(axis.start_position - posed.get(block, 0)) <= AT_ZERO:
            axis.start_position = None
    wanted = dataclasses.replace(fitted, **{each: _copy_axis(getattr(fitted, each)) for each in D6_AXES})
    wanted.slerp = exact.settings.slerp
    (_fit_physx if output.extras else _fit_core)(fitted)
    _fit_swing_shape(output, name, fitted, kind)

    for path, lost in _differences(wanted, fitted):
        own = _own_path(kind, path)
        if lost:
            why = "COLLADA cannot hold it here" if output.extras else "the core schema cannot hold it"
            output.report.dropped(name, own, why)
        else:
            output.report.approximated(name, own, "it takes the value of another axis, with which it shares an element")
    _report_unused(output, joint)
    return dataclasses.replace(exact, settings=fitted)


def _copy_axis(axis: LinearAxis | AngularAxis) -> LinearAxis | AngularAxis:
    return dataclasses.replace(axis, drive=dataclasses.replace(axis.drive))


def _distance_as_d6(joint: Joint) -> Joint:
    free = {name: type(getattr(joint.settings, name))() for name in (*D6_AXES, "slerp")}
    return dataclasses.replace(
        joint, settings=dataclasses.replace(joint.settings, kind="D6", swing_shape="PYRAMID", **free)
    )


def _fold_distance(report: Report, name: str, settings: JointSettings, kind: str) -> None:
    """A greatest distance becomes equal limits on the free linear axes, which PhysX 3 takes as a ball."""
    distance = settings.distance
    free = [axis for axis in (getattr(settings, each) for each in LINEAR_AXES) if axis.motion == "FREE"]
    folded = distance.maximum is not None and bool(free)
    reach = distance.maximum or 0.0
    for axis in free if folded else ():
        axis.motion, axis.lower, axis.upper = "LIMITED", -reach, reach
        for each in _RESPONSE:
            setattr(axis, each, getattr(distance, each))
        if distance.spring and kind == "DISTANCE":
            axis.stiffness, axis.damping = distance.spring_stiffness, distance.spring_damping
    if kind == "DISTANCE":
        report.approximated(name, "kind", "a distance joint is written as a D6 joint")
    for path in _changed_in(settings, "distance"):
        if folded and path != "distance.minimum":
            report.approximated(name, path, "it becomes equal linear limits: a ball in PhysX 3, and a box elsewhere")
        else:
            report.dropped(name, path, "COLLADA cannot hold it here")


def _fit_physx(settings: JointSettings) -> None:
    for names in LIMIT_AXES.values():
        axes = [getattr(settings, name) for name in names]
        leader = max(axes, key=lambda axis: (axis.motion == "LIMITED", any(getattr(axis, each) for each in _RESPONSE)))
        for axis in axes:
            _copy_values(leader, axis, _RESPONSE)
    swings = [settings.angular_y, settings.angular_z]
    movable = [axis for axis in swings if axis.motion != "LOCKED"] or swings
    leader = copy.copy(max(movable, key=lambda axis: axis.drive.enabled).drive)
    for axis in swings:
        _copy_values(leader if any(axis is each for each in movable) else RotationDrive(), axis.drive, _GAINS)
    for drive in (*(getattr(settings, name).drive for name in D6_AXES), settings.slerp):
        if not drive.enabled:  # A PhysX 3 drive has no switch but its gains.
            drive.stiffness = drive.damping = 0.0
        drive.enabled = bool(drive.stiffness or drive.damping)
    for axis in (getattr(settings, name) for name in D6_AXES):
        plain = type(axis)()
        _copy_values(plain, axis, ("start_position", "start_velocity", "armature", *AXIS_FRICTION))
        _copy_values(plain.drive, axis.drive, DRIVE_ENVELOPE)


def _fit_core(settings: JointSettings) -> None:
    """The core has hard limits, and one rest spring for all the linear axes and one for the angular ones."""
    settings.slerp = RotationDrive()
    for names in (LINEAR_AXES, ANGULAR_AXES):
        drives = [axis.drive for axis in (getattr(settings, name) for name in names) if axis.motion != "LOCKED"]
        # A motor without its speed would be a brake.
        pulling = [drive for drive in drives if drive.stiffness or (drive.damping and not drive.target_velocity)]
        springs = [drive for drive in pulling if drive.enabled and drive.mode == "FORCE"]
        shared = springs[0] if springs and len(springs) == len(drives) else None
        for name in names:
            axis = getattr(settings, name)
            plain = type(axis)(motion=axis.motion, lower=axis.lower, upper=axis.upper)
            if shared and axis.motion != "LOCKED":
                _copy_values(shared, plain.drive, ("enabled", "stiffness", "damping", "target_position"))
            setattr(settings, name, plain)


def _fit_swing_shape(output: Output, name: str, settings: JointSettings, kind: str) -> None:
    swings, cone = (settings.angular_y, settings.angular_z), settings.swing_shape == "CONE"
    limited = all(axis.motion == "LIMITED" for axis in swings)
    for axis in swings if cone and limited else ():
        axis.lower = -axis.upper
    symmetric = limited and all(math.isclose(-axis.lower, axis.upper, rel_tol=1e-6) for axis in swings)
    field = "cone" if kind == "SPHERICAL" else "swing_shape"
    if symmetric and output.extras and not cone:
        output.report.approximated(name, field, "to PhysX 3, two symmetric swing limits are a cone")
    elif cone and limited and not output.extras:
        output.report.approximated(name, field, "without the PhysX extras, the cone is read as a pyramid")
        if kind == "SPHERICAL":
            output.report.approximated(name, "kind", "with that pyramid, it is read as a D6 joint")
    elif cone and not limited and kind == "D6":
        output.report.dropped(name, field, "a cone needs both swing axes limited")


def _copy_values(source: object, target: object, names: tuple[str, ...]) -> None:
    for name in names:
        setattr(target, name, getattr(source, name))


def _differences(wanted: JointSettings, fitted: JointSettings) -> Iterator[tuple[str, bool]]:
    """The paths that differ and matter, and for each whether it fell back to its default."""
    for block in (*D6_AXES, "slerp"):
        before, after = getattr(wanted, block), getattr(fitted, block)
        if before == after:
            continue
        set_before, set_after = list(changed_settings(before)), list(changed_settings(after))
        for path in dict.fromkeys(set_before + set_after):
            # What an axis gains from another matters only where it acts.
            acts = block != "slerp" and (path.startswith("drive.") or before.motion == "LIMITED")
            if (path in set_before or acts) and not same_value(get_value(before, path), get_value(after, path)):
                yield f"{block}.{path}", path not in set_after


def _own_path(kind: str, path: str) -> str:
    """The path that a setting of the D6 form has on a joint of this kind."""
    block, rest = path.split(".", 1)
    if kind == "SPHERICAL" and rest == "start_position":
        return "cone.starts_at_zero"
    if kind in ("SPHERICAL", "DISTANCE") or (kind != "D6" and block in D6_BLOCK.values()):
        return f"{BLOCKS_IN_USE[kind][0]}.{rest}"
    return path


def _report_unused(output: Output, joint: Joint) -> None:
    settings, name = joint.settings, joint.node.name
    half_cone = settings.kind == "SPHERICAL" and None in (settings.cone.angle0, settings.cone.angle1)
    for block in blocks_of(JointSettings):
        if block == "mimic":
            if settings.mimic != _UNCHANGED.mimic or joint.leader:
                output.report.dropped(name, block, "COLLADA has no mimic joints")
        elif block not in BLOCKS_IN_USE[settings.kind] or half_cone:
            for path in _changed_in(settings, block):
                output.report.dropped(name, path, "it has no effect on this joint")
        elif settings.kind != "D6" and getattr(getattr(settings, block), "motion", "") == "LOCKED":
            output.report.approximated(name, f"{block}.motion", "with its one axis locked, it is a fixed joint")
    if joint.tendons:
        output.report.dropped(name, "tendons", "COLLADA has no tendons")
    written = {*JOINT_CORE, *(JOINT_EXTRAS if settings.kind == "D6" else ())}
    output.report_unwritten(name, settings, written, PX_JOINT)


def _changed_in(settings: JointSettings, block: str) -> Iterable[str]:
    values = getattr(settings, block)
    return () if values == getattr(_UNCHANGED, block) else changed_settings(values, f"{block}.")
