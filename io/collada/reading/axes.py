"""A constraint's six axes: limits, springs and drives, in the model's order with the twist about X."""

import dataclasses
import math

from ....model.d6 import target_angles
from ....model.settings import JointSettings
from ....model.settings.declaration import get_value, set_value
from ....model.settings.joint import ANGULAR_AXES, LINEAR_AXES, AngularAxis
from ...common.xml_tree import Element, find_first
from ..bounds import set_axis_bounds
from ..mapping import DRIVE_BLOCKS, LIMIT_AXES, PX_DRIVE, PX_LIMIT, SPRING, TRIPLES
from .document import Document
from .rows import read_pairs, read_rows
from .transforms import read_transform

_ZEROS = [0.0, 0.0, 0.0]


def read_limits(document: Document, common: Element | None, settings: JointSettings, slots: str, px: bool) -> None:
    for tag, names in TRIPLES[slots].items():
        bounds = [find_first([common], f"limits/{tag}/{end}") for end in ("min", "max")]
        lower, upper = (document.numbers(each, (3,), _ZEROS, infinite=True) for each in bounds)
        factor = document.metres if tag == "linear" else _radians_in_unit(document, lower + upper, px)
        for name, least, most in zip(names, lower, upper, strict=True):
            set_axis_bounds(getattr(settings, name), least * factor, most * factor)
    swings = settings.angular_y, settings.angular_z
    if px and all(axis.motion == "LIMITED" and math.isclose(-axis.lower, axis.upper, rel_tol=1e-6) for axis in swings):
        settings.swing_shape = "CONE"


def _radians_in_unit(document: Document, bounds: list[float], px: bool) -> float:
    unit = "degrees" if px else document.habits.limit_unit
    if unit == "either":
        unit = "degrees" if any(2 * math.pi + 0.01 < abs(bound) < math.inf for bound in bounds) else "radians"
    return math.pi / 180 if unit == "degrees" else 1.0


def read_rest_springs(document: Document, common: Element | None, settings: JointSettings) -> None:
    """The specification's springs, which pull every axis that can move toward one rest value."""
    habits = document.habits
    for tag, names in (("linear", LINEAR_AXES), ("angular", ANGULAR_AXES)):
        if not (spring := find_first([common], f"spring/{tag}")):
            continue
        drive = type(getattr(settings, names[0]).drive)()
        read_rows(document, [spring], SPRING, drive)
        target = 0.0 if habits.spring_target_misused else document.number(spring.find("target_value"), 0.0)
        stamped = document.number(spring.find("stiffness"), 1.0) == 1 and not drive.damping and not target
        if (habits.stamps_default_springs and stamped) or not (drive.stiffness or drive.damping):
            continue
        drive.enabled, drive.target_position = True, target * document.metres
        if tag == "angular":  # Per degree.
            drive.stiffness, drive.damping = math.degrees(drive.stiffness), math.degrees(drive.damping)
            drive.target_position = math.radians(target)
        for axis in (getattr(settings, name) for name in names):
            if axis.motion != "LOCKED":
                axis.drive = dataclasses.replace(drive)


def read_px_limits(document: Document, common: Element | None, px: Element, settings: JointSettings) -> None:
    """What happens at the three limits of PhysX 3. With these extras, the core's springs are their softness."""
    springs = {
        "linear": find_first([common], "spring/linear"),
        "swing": find_first([common], "spring/angular"),
        "twist": px.find("spring_extra/angular_extra"),
    }
    leaders = {limit: getattr(settings, names[0]) for limit, names in LIMIT_AXES.items()}
    read_rows(document, px.find_all("limits_extra/linear_extra")[:1], PX_LIMIT, leaders["linear"])
    pairs = px.find("limits_extra/swing_cone_and_twist_extra")
    read_pairs(document, pairs, PX_LIMIT, (leaders["swing"], leaders["twist"]))
    for limit, names in LIMIT_AXES.items():
        if (spring := springs[limit]) or document.habits.omits_default_springs:
            read_rows(document, [spring] if spring else [], SPRING, leaders[limit])
        for name in names[1:]:
            for row in (*PX_LIMIT, *SPRING):
                setattr(getattr(settings, name), row.setting, getattr(leaders[limit], row.setting))


def read_px_drives(document: Document, px: Element, settings: JointSettings, steps_per_second: int) -> None:
    holder = px.find("drive")
    for tag, paths in DRIVE_BLOCKS.items():
        block = find_first([holder], tag)
        if not block and not document.habits.omits_default_springs:
            continue
        drive = type(get_value(settings, paths[0]))()
        flags = read_rows(document, [block] if block else [], PX_DRIVE, drive)
        drive.mode = "ACCELERATION" if "ACCELERATION" in flags else "FORCE"
        if drive.mode == "ACCELERATION" and not tag.startswith("linear"):  # These gains have no length in them.
            drive.stiffness, drive.damping = (gain / document.metres**2 for gain in (drive.stiffness, drive.damping))
        if not settings.drive_limits_are_forces:
            drive.max_force *= steps_per_second
        drive.enabled = bool(drive.stiffness or drive.damping)
        # The swing drive stands for two axes; where just one can move, it is that one's.
        movable = [path for path in paths[: 2 * (tag == "swing")] if _axis_of(settings, path).motion != "LOCKED"]
        for path in movable or paths:
            set_value(settings, path, dataclasses.replace(drive))
    if holder:
        _read_targets(document, holder, settings)


def _axis_of(settings: JointSettings, drive_path: str) -> AngularAxis:
    return getattr(settings, drive_path.removesuffix(".drive"))


def _read_targets(document: Document, holder: Element, settings: JointSettings) -> None:
    pose = read_transform(document, holder)
    positions = [*pose[:3, 3].tolist(), *(_literal_angles(document, holder) or target_angles(pose))]
    linear = [each * document.metres for each in document.numbers(holder.find("linear_velocity"), (3,), _ZEROS)]
    velocities = linear + document.numbers(holder.find("angular_velocity"), (3,), _ZEROS)
    for name, position, velocity in zip(LINEAR_AXES + ANGULAR_AXES, positions, velocities, strict=True):
        drive = getattr(settings, name).drive
        drive.target_position, drive.target_velocity = position + 0.0, velocity


def _literal_angles(document: Document, holder: Element) -> list[float] | None:
    """The angles of rotations about Z, Y and X in that order, as written: a matrix would forget whole turns."""
    angles, last = [0.0, 0.0, 0.0], 2
    for element in holder.find_all("rotate"):
        *axis, angle = document.numbers(element, (4,), [1.0, 0.0, 0.0, 0.0])
        used = [index for index in range(3) if axis[index]]
        if angle:
            if len(used) != 1 or used[0] > last:
                return None
            last = used[0]
            angles[last] += math.radians(angle) * math.copysign(1, axis[last])
    return angles
