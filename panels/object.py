"""The Physics tab: which parts the object has, its filtering, its articulation root, and kept USD data."""

import re

from bpy.types import UILayout

from ..addon.blender_types import Icon, ObjectContext, Panel
from ..addon.properties.access import has_part, import_of, physics_of
from ..addon.properties.format_version import newer_warning
from ..addon.properties.stored import UsdSource
from ..addon.scene.ragdolls import roots_of
from .fields import draw_settings, draw_with_unit
from .sections import PhysicsTabPanel, draw_list, draw_switch, section, split_layout, switched_section
from .text import draw_hint, draw_text

FOREIGN_NAMES = re.compile(r"^\s*(?:\w+ )*[\w\[\]]+ ([\w:]+)(?: =|\.| \(|$)", re.MULTILINE)
MAX_FOREIGN_LINES = 12


class PHYSICS_ASSETS_PT_object(PhysicsTabPanel, Panel):
    bl_label = "Physics Assets"
    bl_order = 1

    def draw(self, context: ObjectContext) -> None:
        layout, obj = split_layout(self.layout), context.object
        physics = physics_of(obj)
        if warning := newer_warning(obj):
            draw_text(layout, f"This object was {warning}.", "ERROR")
        row = layout.row()
        _draw_toggle(row, physics.body.enabled, "Body", "BODY", "add_body", "RIGID_BODY")
        _draw_toggle(row, physics.collider.enabled, "Collider", "COLLIDER", "add_collider", "MESH_ICOSPHERE")
        if physics.joint.enabled:
            _draw_toggle(layout, True, "Joint", "JOINT", "", "NONE")
        else:
            layout.operator_menu_enum(
                "physics_assets.add_joint", "kind", text="Add Joint", icon="RIGID_BODY_CONSTRAINT"
            )

        holds_bodies = not physics.body.enabled and any(has_part(child, "body") for child in obj.children)
        for holder in roots_of(obj) or [obj] * holds_bodies:
            draw_switch(layout, holder)

        is_between = obj.parent and not (physics.body.enabled or physics.joint.enabled) and obj.children
        if is_between and (
            body := switched_section(layout, "parts", "Density of Parts Below", physics, "use_part_density")
        ):
            draw_with_unit(body, physics, "part_density", "kg/m³")
        if body := section(
            layout, "filtered", f"Passes Through ({len(physics.filtered)})" if physics.filtered else "Passes Through"
        ):
            draw_hint(body, "Objects that this one and its children never collide with")
            draw_list(body, physics.filtered, "object", "OBJECT_FILTERED", "Add Object")
        if body := switched_section(layout, "articulation", "Articulation Root", physics.articulation):
            draw_settings(
                body, physics.articulation, "active", "self_collisions", "position_iterations", "velocity_iterations"
            )
        if physics.usd.path and (body := section(layout, "usd", "Imported from USD")):
            _draw_source(body, physics.usd)


def _draw_toggle(layout: UILayout, is_on: bool, label: str, part: str, add: str, icon: Icon) -> None:
    if is_on:
        button = layout.operator("physics_assets.remove_physics", text=label, icon="X")
        button.part = part
    else:
        button = layout.operator(f"physics_assets.{add}", text=label, icon=icon)
    button.selected = False


def _draw_source(layout: UILayout, usd: UsdSource) -> None:
    draw_text(layout, f"{usd.prim_type or 'Prim'} {usd.path}")
    if usd.is_property_set("record") and usd.record:
        layout.prop(import_of(usd.record), "filepath")
    layout.prop(usd, "instanced")
    if not usd.foreign:
        return
    names = FOREIGN_NAMES.findall(usd.foreign.partition("over ")[2].replace("prepend apiSchemas", ""))
    names = list(dict.fromkeys(re.findall(r'"(\w+API[\w:]*)"', usd.foreign) + names))
    draw_text(layout, "Kept and written back, but not simulated:", "INFO")
    column = layout.column(align=True)
    for name in names[:MAX_FOREIGN_LINES]:
        draw_hint(column, name)
    if len(names) > MAX_FOREIGN_LINES:
        draw_hint(column, f"and {len(names) - MAX_FOREIGN_LINES} more")
    layout.operator("physics_assets.discard_foreign", icon="TRASH")


CLASSES = (PHYSICS_ASSETS_PT_object,)
