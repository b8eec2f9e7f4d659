"""The limits, springs and drives of a fitted D6 joint."""

import dataclasses
import math
from collections.abc import Sequence

from ....model.report import Report
from ....model.settings import JointSettings
from ....model.settings.declaration import get_value
from ....model.settings.joint import ANGULAR_AXES, LINEAR_AXES, AngularDrive, LinearDrive
from ...common.numbers import format_number, format_numbers
from ...common.xml_tree import Element
from ..bounds import axis_bounds
from ..mapping import DRIVE_BLOCKS, LIMIT_AXES, PX_DRIVE, PX_LIMIT, SPRING, TRIPLES
from .elements import add_rows


def add_limits(common: Element, settings: JointSettings, slots: str) -> None:
    limits = common.add("limits")
    for tag, names in TRIPLES[slots].items():
        factor = 1.0 if tag == "linear" else 180 / math.pi
        element, bounds = limits.add(tag), [axis_bounds(getattr(settings, name)) for name in names]
        element.add("min", format_numbers(lower * factor for lower, _ in bounds))
        element.add("max", format_numbers(upper * factor for _, upper in bounds))


def add_rest_springs(common: Element, settings: JointSettings) -> None:
    """Always both, since readers differ on what a missing one means. The angular one is per degree."""
    springs = common.add("spring")
    for tag, names, unit in (("angular", ANGULAR_AXES, math.pi / 180), ("linear", LINEAR_AXES, 1.0)):
        drive = max((getattr(settings, name).drive for name in names), key=lambda each: each.enabled)
        element = springs.add(tag)
        element.add("stiffness", format_number(drive.stiffness * unit))
        element.add("damping", format_number(drive.damping * unit))
        element.add("target_value", format_number(drive.target_position / unit))


def add_px_limits(common: Element, px: Element, settings: JointSettings) -> None:
    linear, swing, twist = (getattr(settings, names[0]) for names in LIMIT_AXES.values())
    springs = common.add("spring")
    add_rows(springs.add("angular"), SPRING, swing, prefix="", keep=True)
    add_rows(springs.add("linear"), SPRING, linear, prefix="", keep=True)
    if any(getattr(limit, row.setting) for limit in (linear, swing, twist) for row in PX_LIMIT):
        extra = px.add("px:limits_extra")
        add_rows(extra.add("px:linear_extra"), PX_LIMIT, linear)
        angular = extra.add("px:swing_cone_and_twist_extra")
        for row in PX_LIMIT:
            angular.add(f"px:{row.element}", format_numbers(getattr(limit, row.setting) for limit in (swing, twist)))
    add_rows(px.add("px:spring_extra").add("px:angular_extra"), SPRING, twist, keep=True)


def add_px_drives(px: Element, settings: JointSettings, steps_per_second: int) -> None:
    holder = px.add("px:drive")
    for tag, paths in DRIVE_BLOCKS.items():
        # Of the two swing drives, one that is unlike the other is at its defaults.
        drive = max((get_value(settings, path) for path in paths), key=_gains)
        if not settings.drive_limits_are_forces:
            drive = dataclasses.replace(drive, max_force=drive.max_force / steps_per_second)
        block = holder.add(f"px:{tag}")
        add_rows(block, PX_DRIVE[:1], drive, keep=True)
        add_rows(block, PX_DRIVE[1:], drive, flags=[drive.mode])

    linear, angular = ([getattr(settings, name).drive for name in names] for names in (LINEAR_AXES, ANGULAR_AXES))
    if any(drive.target_position for drive in linear):
        holder.add("translate", format_numbers(drive.target_position for drive in linear))
    for axis, drive in zip(("0 0 1", "0 1 0", "1 0 0"), reversed(angular), strict=True):
        if drive.target_position:
            holder.add("rotate", f"{axis} {format_number(math.degrees(drive.target_position))}")
    for tag, drives in (("px:linear_velocity", linear), ("px:angular_velocity", angular)):
        if any(drive.target_velocity for drive in drives):
            holder.add(tag, format_numbers(drive.target_velocity for drive in drives))


def _gains(drive: LinearDrive | AngularDrive) -> tuple[bool, ...]:
    return drive.enabled, math.isfinite(drive.max_force), drive.mode != "FORCE"


def warn_of_physx3_limits(report: Report, name: str, settings: JointSettings) -> None:
    """PhysX 3 has symmetric swing limits, and one distance for all the limited linear axes."""

    def limited(names: Sequence[str]) -> list[tuple[float, float]]:
        bounds = (axis_bounds(getattr(settings, each)) for each in names)
        return [pair for pair in bounds if pair not in ((0, 0), (-math.inf, math.inf))]

    if any(not math.isclose(-lower, upper, rel_tol=1e-6) for lower, upper in limited(LIMIT_AXES["swing"])):
        report.warn(name, "limits", "the swing limits are written as they are, but PhysX 3 holds only symmetric ones")
    reaches = [reach for lower, upper in limited(LINEAR_AXES) for reach in (-lower, upper)]
    if len(reaches) > 2 or (reaches and not math.isclose(*reaches, rel_tol=1e-6)):
        report.warn(name, "limits", "the linear limits are written as they are, but PhysX 3 holds only one distance")
