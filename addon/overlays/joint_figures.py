"""A joint's frames, limits and drives."""

import math

import numpy as np

from ...model.shapes import Box
from ...model.transforms import Array, compose
from .collider_figures import outline
from .figures import (
    AXIS_VECTORS,
    ORIGIN,
    Figure,
    Style,
    angles_between,
    arrow,
    circle,
    dashed,
    diamond,
    fan,
    globe,
    polyline,
    segments,
)
from .joint_layout import FIRST, SECOND, TARGET_SHARE, Axis, JointLayout

# As shares of the layout's radius.
AXES_LENGTH = 0.4
MARK = 0.06
FREE_TRAVEL = 1.5
CONE_SPOKES = 8

_ACROSS = np.array([FIRST, SECOND])
_GAP = segments(ORIGIN, ORIGIN)


def frames(layout: JointLayout) -> list[Figure]:
    """Frame 0 is short and bold, and frame 1 long and thin, so that both show where they coincide."""
    figures = [_GAP.drawn("position", Style.THIN, _ACROSS)]
    for name, direction in zip("XYZ", layout.turn[:3, :3], strict=True):
        tip = AXES_LENGTH * layout.radius * direction
        figures += [
            segments(ORIGIN, 0.6 * tip).drawn(name, Style.BOLD),
            segments(ORIGIN, tip).drawn(name, frame=SECOND),
        ]
    for frame, reach in enumerate(layout.reaches):
        if reach is not None:
            figures.append(dashed(ORIGIN, reach).drawn("position", Style.FAINT, frame))
    return figures


def limits(layout: JointLayout) -> list[Figure]:
    """Where the joint may go, and marks on frame 1 that show where it is."""
    figures = _swing_limit(layout) + _travel_box(layout) + _distance_limits(layout)
    for axis in layout.turns:
        figures += [] if axis in layout.swings else _arc(layout, axis)
    for axis in layout.slides:
        figures += _range(layout, axis)
    for needle in {tuple(layout.needle(axis)) for axis in layout.turns}:
        figures.append(segments(ORIGIN, 1.1 * np.array(needle)).drawn("position", Style.BOLD, SECOND))
    if layout.slides or layout.distances():
        figures.append(diamond(ORIGIN, MARK * layout.radius).drawn("position", Style.BOLD, SECOND))
    return figures


def drives(layout: JointLayout) -> list[Figure]:
    """A diamond on each spring's target, and an arrow the way that each motor runs."""
    figures = []
    for axis in layout.turns + layout.slides:
        drive = axis.settings.drive
        if layout.has_target(axis):
            [target] = layout.targets(axis, [drive.target_position])
            figures += [dashed(ORIGIN, target), diamond(target, MARK * layout.radius)]
        if layout.is_driven(axis) and drive.target_velocity:
            figures.append(
                arrow(_motor_path(layout, axis, math.copysign(1, drive.target_velocity)), 0.2 * layout.radius)
            )
    return [each.drawn("drive") for each in figures]


def _motor_path(layout: JointLayout, axis: Axis, sense: float) -> Array:
    if axis.is_angular:
        return TARGET_SHARE * layout.positions(axis, sense * angles_between(0.2, math.pi / 2))
    beside = 3 * MARK * layout.radius * AXIS_VECTORS[(axis.index + 1) % 3]
    return layout.positions(axis, [0, sense * layout.radius]) + beside


def _angle_range(axis: Axis, most: float) -> tuple[float, float]:
    lower, upper = np.clip([axis.ends.get("lower", -math.pi), axis.ends.get("upper", math.pi)], -most, most).tolist()
    return lower, upper


def _arc(layout: JointLayout, axis: Axis) -> list[Figure]:
    frame = layout.frame_of(axis)
    whole = polyline(layout.positions(axis, angles_between(0, math.tau)))
    if not axis.ends:
        return [whole.drawn(axis.name, Style.THIN, frame)]
    rim = layout.positions(axis, angles_between(*_angle_range(axis, math.tau)))
    return [
        fan(rim).drawn(axis.name, Style.VEIL, frame),
        polyline(rim).drawn(axis.name, Style.BOLD, frame),
        segments(ORIGIN, rim[[0, -1]]).drawn(axis.name, Style.THIN, frame),
    ]


def _swing_limit(layout: JointLayout) -> list[Figure]:
    if not layout.swings:
        return []
    (y0, y1), (z0, z1) = (_angle_range(axis, math.pi) for axis in layout.swings)
    around = angles_between(0, math.tau)
    if layout.is_cone:
        rim, spokes = layout.swung(y1 * np.cos(around), z1 * np.sin(around)), CONE_SPOKES
    else:
        corners = np.linspace(0, math.tau, 5)
        about_y, about_z = (np.interp(around, corners, ends) for ends in ([y0, y1, y1, y0, y0], [z0, z0, z1, z1, z0]))
        rim, spokes = layout.swung(about_y, about_z), 4
    return [
        fan(rim).drawn("swing", Style.VEIL),
        polyline(rim).drawn("swing", Style.BOLD),
        segments(ORIGIN, rim[: -1 : (len(rim) - 1) // spokes]).drawn("swing", Style.FAINT),
    ]


def _range(layout: JointLayout, axis: Axis) -> list[Figure]:
    """A rail with a stop at each limit. It is dashed if it goes on."""
    ends, more = axis.ends, FREE_TRAVEL * layout.radius
    lower = ends.get("lower", min(ends.get("upper", 0), 0) - more)
    upper = ends.get("upper", max(ends.get("lower", 0), 0) + more)
    start, end = layout.positions(axis, [lower, upper])
    rail = segments(start, end) if len(ends) == 2 else dashed(start, end)
    stops = [circle(axis.index, 2 * MARK * layout.radius, value * axis.direction) for value in ends.values()]
    return [each.drawn(axis.name, Style.BOLD) for each in (rail, *stops)]


def _travel_box(layout: JointLayout) -> list[Figure]:
    bounded = [axis for axis in layout.slides if len(axis.ends) == 2]
    if len(bounded) < 2:
        return []
    lower, upper = np.sum([layout.positions(axis, list(axis.ends.values())) for axis in bounded], axis=0)
    box = outline(Box((0.5, 0.5, 0.5))).transformed(compose((lower + upper) / 2, scale=upper - lower))
    return [box.drawn("swing", Style.FAINT)]


def _distance_limits(layout: JointLayout) -> list[Figure]:
    figures = [globe(radius).drawn("swing") for radius in layout.distances().values()]
    return [*figures, _GAP.drawn("swing", Style.BOLD, _ACROSS)] if figures else []
