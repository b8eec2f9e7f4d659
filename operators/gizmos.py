"""Gizmos on the active object's handles: a disc for a limit, a diamond for a drive's target, a square for a size."""

import math
from itertools import combinations
from typing import TYPE_CHECKING, Any

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Matrix, Vector

from ..addon.blender_types import GizmoGroup, ViewportContext
from ..addon.overlays.handlers import are_shown, never_raising, sheet_of
from ..addon.overlays.palette import palette
from ..addon.properties.access import physics_of
from ..addon.scene.placement import unit_scale
from .gizmos_drag import PHYSICS_ASSETS_OT_drag_handle
from .grab import is_tool_active

if TYPE_CHECKING:
    from ..addon.overlays.handles import Handle

LOOKS = {"limits": ("CIRCLE", 0.075, 0), "drives": ("PLANE", 0.065, math.pi / 4), "colliders": ("PLANE", 0.055, 0)}
"""By overlay: shape, size and turn."""
LEAST_SPREAD = 30
"""Pixels across a collider's handles."""


class PHYSICS_ASSETS_GGT_handles(GizmoGroup):
    bl_label = "Physics Handles"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT"}

    @classmethod
    def poll(cls, context: ViewportContext) -> bool:
        obj = context.active_object
        if context.mode != "OBJECT" or obj is None or not obj.is_property_set("physics_assets"):
            return False
        is_in_reach = obj.select_get() and obj.visible_get(viewport=context.space_data) and obj.is_editable
        return is_in_reach and are_shown(context) and physics_of(context.scene).overlays.show_gizmos

    def setup(self, context: ViewportContext) -> None:
        self.by_name: dict[str, bpy.types.Gizmo] = {}

    def draw_prepare(self, context: ViewportContext) -> None:
        # A gizmo that is being dragged must not be removed, so those not needed now are only hidden.
        unused = dict(self.by_name)
        with never_raising():
            colors, scale = palette(context), unit_scale(context.scene)
            facing = context.region_data.view_matrix.to_3x3().normalized().transposed().to_4x4()
            placed = [
                (handle, Matrix(frame.tolist()) @ Vector(handle.track([handle.value])[0]) / scale)
                for handle, frame in sheet_of(context).handles(context)
            ]
            shows_sizes = self._shows_sizes(context, [place for each, place in placed if each.overlay == "colliders"])
            for handle, place in placed:
                if handle.overlay == "colliders" and not shows_sizes:
                    continue
                gizmo = unused.pop(handle.name, None) or self._add(handle)
                gizmo.matrix_basis = Matrix.Translation(place) @ facing
                gizmo.color, gizmo.hide = colors[handle.ink], False
        for gizmo in unused.values():
            gizmo.hide = True

    def _shows_sizes(self, context: ViewportContext, places: list[Vector]) -> bool:
        """Not where they would be one heap, nor where a press on the body means to grab it."""
        if any(gizmo.is_modal for gizmo in self.by_name.values()):
            return True
        pixels = [location_3d_to_region_2d(context.region, context.region_data, each) for each in places]
        gaps = [(one - other).length if one and other else math.inf for one, other in combinations(pixels, 2)]
        return max(gaps, default=0) > LEAST_SPREAD * context.preferences.system.ui_scale and not is_tool_active(context)

    def _add(self, handle: "Handle") -> bpy.types.Gizmo:
        gizmo: Any = self.gizmos.new("GIZMO_GT_primitive_3d")
        gizmo.draw_style, gizmo.scale_basis, turn = LOOKS[handle.overlay]
        gizmo.matrix_offset = Matrix.Rotation(turn, 4, "Z")
        gizmo.alpha, gizmo.alpha_highlight, gizmo.color_highlight = 1.0, 1.0, (1.0, 1.0, 1.0)
        gizmo.use_draw_modal = True
        # In front of the transform gizmo, whose arrows pass through a collider's handles.
        gizmo.select_bias = 10
        gizmo.target_set_operator(PHYSICS_ASSETS_OT_drag_handle.bl_idname).handle = handle.name
        self.by_name[handle.name] = gizmo
        return gizmo


CLASSES = (PHYSICS_ASSETS_GGT_handles,)
