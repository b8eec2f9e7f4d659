"""Draws a joint's trace in a corner of the viewport: its position and target above, and its effort below."""

import math
from typing import Any, NamedTuple

import blf
import gpu as untyped_gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...model.analysis.response import Trace
from ...model.transforms import Array
from ..blender_types import ViewportContext
from .palette import FIXED, Color

gpu: Any = untyped_gpu  # Its type stubs lack the constructors and the context managers.

# Sizes are in pixels at an interface scale of 1.
WIDTH, HEIGHT, MARGIN = 460, 290, 12
LEFT, RIGHT, LINE = 52, 14, 20
"""Room for the numbers beside a chart, and the height of a line of text."""
TICKS = 4
BACKGROUND, GRID, TEXT = (0.09, 0.09, 0.09), (0.24, 0.24, 0.24), (0.75, 0.75, 0.75)
INKS = {"Position": FIXED["position"], "Target": FIXED["drive"], "Effort": FIXED["velocity"], "Limit": FIXED["contact"]}


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


def draw_plot(context: ViewportContext, trace: Trace, title: str) -> None:
    scale = context.preferences.system.ui_scale
    # The toolbar and the sidebar may lie over the viewport's own region.
    covered = {each.type: each.width for each in context.area.regions if context.preferences.system.use_region_overlap}
    left = covered.get("TOOLS", 0) / scale + MARGIN
    right = min(left + WIDTH, (context.region.width - covered.get("UI", 0)) / scale - MARGIN)
    top = MARGIN + min(HEIGHT, context.region.height / scale / 2)
    if right - left < 3 * LEFT or top < 7 * LINE:
        return
    canvas, blend = _Canvas(scale), gpu.state.blend_get()
    gpu.state.blend_set("ALPHA")
    try:
        canvas.fill(Box(left, MARGIN, right, top))
        canvas.text(title, left + 8, top - LINE + 4, INKS["Position"])
        _draw_charts(canvas, trace, Box(left + LEFT, MARGIN + LINE + 2, right - RIGHT, top - 2 * LINE))
    finally:
        gpu.state.blend_set(blend)


def _draw_charts(canvas: "_Canvas", trace: Trace, box: Box) -> None:
    factor, unit = (math.degrees(1), "°") if trace.is_angle else (1000, "mm")
    span = float(trace.time[0]), float(max(trace.time[-1], trace.time[0] + 0.1))
    split = box.bottom + 0.38 * (box.top - box.bottom - LINE)
    upper, lower = box._replace(bottom=split + LINE + 2), box._replace(top=split)
    _chart(
        canvas, upper, span, trace.time, {"Position": factor * trace.position, "Target": factor * trace.target}, unit
    )
    efforts = {"Effort": trace.effort}
    # A limit that the drive stays far from would flatten the curve.
    if (np.abs(np.nan_to_num(trace.effort)) > trace.effort_limit / 2).any():
        efforts["Limit"] = np.array([trace.effort_limit, -trace.effort_limit])
    _chart(canvas, lower, span, trace.time, efforts, trace.effort_unit)
    for tick in _ticks(*span, 2 * TICKS):
        canvas.text(f"{tick:g} s", float(np.interp(tick, span, box[::2])), box.bottom - LINE + 5, TEXT, align=0.5)


def _chart(
    canvas: "_Canvas", box: Box, span: tuple[float, float], time: Array, curves: dict[str, Array], unit: str
) -> None:
    curves = {name: values for name, values in curves.items() if np.isfinite(values).any()}
    if not curves:
        canvas.text("No drive, so no effort", box.left, box.top + 6, TEXT)
        return
    values = np.concatenate([each[np.isfinite(each)] for each in curves.values()])
    pad = max(0.08 * float(np.ptp(values)), 1e-3 * float(np.abs(values).max()), 1e-4)
    reach = float(values.min()) - pad, float(values.max()) + pad
    for tick in _ticks(*reach, TICKS):
        height = float(np.interp(tick, reach, box[1::2]))
        canvas.line(np.array([(box.left, height), (box.right, height)]), GRID, 1)
        canvas.text(f"{tick:.5g}", box.left - 6, height - 4, TEXT, align=1)
    for across in np.interp(_ticks(*span, 2 * TICKS), span, box[::2]):
        canvas.line(np.array([(across, box.bottom), (across, box.top)]), GRID, 1)
    for name, rows in reversed(curves.items()):
        for row in np.atleast_2d(rows):
            points = np.column_stack([np.interp(time, span, box[::2]), np.interp(row, reach, box[1::2])])
            canvas.line(points[np.isfinite(row)], INKS[name], 1.6)
    place = box.left
    for number, name in enumerate(curves):
        place += canvas.text(name if number else f"{name} ({unit})", place, box.top + 6, INKS[name]) + 12


def _ticks(low: float, high: float, most: int) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten."""
    power = 10 ** math.floor(math.log10((high - low) / most))
    step = next(each * power for each in (1, 2, 5, 10) if each * power * most >= high - low)
    return [each * step for each in range(math.ceil(low / step), math.floor(high / step) + 1)]


class _Canvas:
    def __init__(self, scale: float) -> None:
        self._scale = scale

    def fill(self, box: Box) -> None:
        shader = gpu.shader.from_builtin("UNIFORM_COLOR")
        shader.bind()
        shader.uniform_float("color", (*BACKGROUND, 0.92))
        corners = [(x * self._scale, y * self._scale) for x in box[::2] for y in box[1::2]]
        batch_for_shader(shader, "TRI_STRIP", {"pos": corners}).draw(shader)

    def line(self, points: Array, color: Color, width: float) -> None:
        if len(points) < 2:
            return
        # Drawing text switches blending off.
        gpu.state.blend_set("ALPHA")
        shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
        shader.bind()
        shader.uniform_float("color", (*color, 1))
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", width * self._scale)
        placed = [(x, y, 0) for x, y in (points * self._scale).tolist()]
        batch_for_shader(shader, "LINE_STRIP", {"pos": placed}).draw(shader)

    def text(self, text: str, x: float, y: float, color: Color, align: float = 0) -> float:
        """Returns its width, of which the share `align` lies to the left of x."""
        blf.size(0, 11 * self._scale)
        width = blf.dimensions(0, text)[0]
        blf.color(0, *color, 1)
        blf.position(0, round(x * self._scale - align * width), round(y * self._scale), 0)
        blf.draw(0, text)
        return width / self._scale
