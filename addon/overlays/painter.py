"""Draws strokes, with Blender's built-in shaders only: they work on OpenGL, Vulkan and Metal alike."""

import operator
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import bpy
import gpu as untyped_gpu
from gpu.types import GPUBatch, GPUVertBuf
from mathutils import Matrix

from ...model.transforms import Array
from ..blender_types import ViewportContext
from ..properties.access import physics_of
from ..scene.placement import unit_scale
from .figures import Style
from .palette import palette
from .sheet import Stroke

gpu: Any = untyped_gpu  # Its type stubs lack the constructors and the context managers.

Buffer = TypeVar("Buffer")

LOOKS = {
    Style.VEIL: (0.1, 0),
    Style.FAINT: (0.45, 1.0),
    Style.WIRE: (0.9, 1.0),
    Style.THIN: (0.9, 1.0),
    Style.BOLD: (1.0, 2.0),
    Style.SOLID: (1.0, 0),
    Style.DOTS: (1.0, 5.0),
}
"""Opacity, and width in pixels."""
PRIMITIVES: dict[int, tuple[str, str]] = {
    1: ("POINTS", "POINT_UNIFORM_COLOR"),
    2: ("LINES", "POLYLINE_UNIFORM_COLOR"),
    3: ("TRIS", "UNIFORM_COLOR"),
}
"""By the number of points in a cell."""
DEPTH_BIAS = 0.003
"""Lines are brought nearer by this share of their distance, so that the surface that they lie on does not hide them."""


def paint(context: ViewportContext, strokes: list[Stroke]) -> None:
    colors, switches = palette(context), physics_of(context.scene).overlays
    shading = context.space_data.shading
    sees_through = shading.type == "WIREFRAME" or (shading.type == "SOLID" and shading.show_xray)
    hidden_opacity = 1 if sees_through else switches.hidden_opacity
    pixel, state = context.preferences.system.pixel_size, gpu.state
    blend, depth_test, depth_mask = state.blend_get(), state.depth_test_get(), state.depth_mask_get()
    with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.matrix.scale_uniform(1 / unit_scale(context.scene))
        gpu.matrix.load_projection_matrix(_biased_projection(context.region_data))
        try:
            state.blend_set("ALPHA")
            state.depth_mask_set(False)
            for stroke in strokes:
                passes = [("NONE", 1)]
                if stroke.style == Style.WIRE and hidden_opacity < 1:
                    passes = [("GREATER", hidden_opacity), ("LESS_EQUAL", 1)]
                for test, opacity in passes:
                    if opacity:
                        state.depth_test_set(test)
                        _draw(stroke, colors[stroke.ink], opacity * switches.opacity, pixel)
        finally:
            state.face_culling_set("NONE")
            state.point_size_set(1)
            state.blend_set(blend)
            state.depth_test_set(depth_test)
            state.depth_mask_set(depth_mask)


def _biased_projection(view: bpy.types.RegionView3D) -> Matrix:
    projection = gpu.matrix.get_projection_matrix()
    projection[2][3] += DEPTH_BIAS * (
        projection[2][3] if view.is_perspective else projection[2][2] * view.view_distance
    )
    return projection


def _draw(stroke: Stroke, color: tuple[float, ...], opacity: float, pixel: float) -> None:
    alpha, width = LOOKS[stroke.style]
    primitive, name = PRIMITIVES[stroke.cells.shape[1]]
    shader = gpu.shader.from_builtin(name)
    shader.bind()
    shader.uniform_float("color", (*color, alpha * opacity))
    if primitive == "LINES":
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", width * pixel)
    elif primitive == "POINTS":
        gpu.state.point_size_set(width * pixel)
    gpu.state.face_culling_set("BACK" if stroke.style == Style.SOLID else "NONE")
    _batch(stroke, primitive).draw(shader)


def _batch(stroke: Stroke, primitive: str) -> GPUBatch:
    """Points and cells are each sent again only when they are other arrays."""

    def kept(name: Hashable, sources: tuple, make: Callable[[], Buffer]) -> Buffer:
        if name not in stroke.buffers or any(map(operator.is_not, stroke.buffers[name][0], sources)):
            stroke.buffers[name] = sources, make()
        return stroke.buffers[name][1]

    points = kept("points", (stroke.points,), lambda: _vertex_buffer(stroke.points))
    cells = kept(
        ("cells", stroke.ink), (stroke.cells,), lambda: gpu.types.GPUIndexBuf(type=primitive, seq=stroke.cells)
    )
    return kept(
        ("batch", stroke.ink), (points, cells), lambda: gpu.types.GPUBatch(type=primitive, buf=points, elem=cells)
    )


def _vertex_buffer(points: Array) -> GPUVertBuf:
    layout = gpu.types.GPUVertFormat()
    layout.attr_add(id="pos", comp_type="F32", len=3, fetch_mode="FLOAT")
    buffer = gpu.types.GPUVertBuf(layout, len(points))
    buffer.attr_fill("pos", points)
    return buffer
