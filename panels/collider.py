"""The Collider panel."""

import dataclasses
import math

from bpy.types import Object, UILayout

from ..addon.blender_types import ObjectContext, Panel
from ..addon.checking.inspection import computed
from ..addon.properties.access import physics_of
from ..addon.properties.stored import StoredCollider
from ..model.settings.collider import PRIMITIVE_SHAPES
from .fields import draw_section, draw_settings
from .material import draw_material
from .sections import PhysicsTabPanel, draw_readings, labelled_row, section, split_layout
from .text import draw_hint, draw_text, significant

SIZES = {"BOX": ("size",), "SPHERE": ("radius",), "PLANE": ()}
ROUND_SIZES = ("radius", "height")
TUNING = {
    "CYLINDER": ("margin",),
    "CONE": ("margin",),
    "CONVEX_HULL": ("hull_vertex_limit", "min_thickness"),
    "CONVEX_DECOMPOSITION": (
        "max_hulls",
        "hull_vertex_limit",
        "error_percentage",
        "min_thickness",
        "export_pieces",
        "voxel_resolution",
        "shrink_wrap",
    ),
    "TRIANGLE_MESH": ("weld_tolerance", "double_sided"),
    "SIMPLIFIED_MESH": ("simplification", "weld_tolerance", "double_sided"),
    "SPHERE_FILL": ("max_spheres", "fill_voxel_resolution", "export_pieces", "fill_seed_count", "fill_mode"),
    "SDF": (
        "sdf_resolution",
        "sdf_subgrid_resolution",
        "sdf_precision",
        "sdf_narrow_band",
        "sdf_margin",
        "sdf_triangle_share",
        "sdf_remeshing",
    ),
}


class PHYSICS_ASSETS_PT_collider(PhysicsTabPanel, Panel):
    bl_label = "Physics Collider"
    bl_order = 3
    part = "collider"

    def draw(self, context: ObjectContext) -> None:
        layout, obj = split_layout(self.layout), context.object
        collider = physics_of(obj).collider
        draw_settings(layout, collider, "shape")
        if collider.shape in PRIMITIVE_SHAPES:
            _draw_primitive(layout, context, collider)
        elif not _has_mesh(obj):
            draw_text(layout, "This shape needs an object with a mesh", "ERROR")
        if collider.shape in TUNING:
            draw_section(layout, "tuning", "Shape Tuning", collider, *TUNING[collider.shape])
        if body := section(layout, "collider_material", "Material", closed=False):
            _draw_material(body, obj, collider)
        draw_section(
            layout,
            "collider_mass",
            "Mass",
            collider,
            "mass",
            "density",
            "hollow",
            "center_of_mass",
            "inertia",
            "principal_axes",
        )
        draw_section(layout, "contact", "Contact", collider, "collides", "trigger", "contact_offset", "rest_offset")
        draw_section(
            layout,
            "collider_flags",
            "PhysX 3 Flags (COLLADA)",
            collider,
            "scene_query",
            "particle_drain",
            "visualization",
            "simulation_filter",
            "query_filter",
            "shape_name",
        )


def _has_mesh(obj: Object) -> bool:
    from ..addon.scene.meshes import MESH_LIKE

    return obj.type in MESH_LIKE


def _draw_primitive(layout: UILayout, context: ObjectContext, collider: StoredCollider) -> None:
    sizes = SIZES.get(collider.shape, ROUND_SIZES)
    if collider.shape not in ("BOX", "SPHERE"):
        draw_settings(layout, collider, "axis")
    has_mesh = _has_mesh(context.object)
    if has_mesh:
        row = labelled_row(layout)
        row.prop(collider, "fit")
        row.operator("physics_assets.fit_collider", text="", icon="SHADERFX")
    is_fitted = has_mesh and collider.fit
    if has_mesh and not is_fitted:
        labelled_row(layout).prop(collider, "follow")
    if sizes and not is_fitted:
        draw_settings(layout, collider, *sizes)
    is_scaled = not all(math.isclose(abs(each), 1, rel_tol=1e-4) for each in context.object.matrix_world.to_scale())
    if sizes and (is_fitted or is_scaled):
        _draw_real_size(layout, context, "Fitted" if is_fitted else "Scaled")
    draw_section(layout, "placement", "Placement", collider, *([] if is_fitted else ["offset"]), "rotation")


def _draw_real_size(layout: UILayout, context: ObjectContext, word: str) -> None:
    if not (result := computed(context, context.object)) or result.shape is None:
        return
    sizes = dataclasses.asdict(result.shape)
    if half := sizes.get("half_extents"):
        draw_readings(layout, {f"{word} Size (m)": [significant(2 * each) for each in half]})
    else:
        draw_readings(layout, {f"{word} {name.title()}": f"{significant(size, 4)} m" for name, size in sizes.items()})


def _draw_material(layout: UILayout, obj: Object, collider: StoredCollider) -> None:
    row = labelled_row(layout, "Material")
    row.prop(collider, "material", text="", placeholder="Automatic")
    row.operator_menu_enum("physics_assets.apply_material_preset", "preset", text="", icon="PRESET")
    slots = (slot.material for slot in obj.material_slots if slot.material and physics_of(slot.material).enabled)
    material = collider.material or next(slots, None)
    if material is None:
        draw_hint(layout, "Uses the scene's default material")
    elif not physics_of(material).enabled:
        layout.prop(physics_of(material), "enabled")
    else:
        if not collider.material:
            draw_hint(layout, f"Uses {material.name}, from the material slots")
        draw_material(layout, physics_of(material), "collider")


CLASSES = (PHYSICS_ASSETS_PT_collider,)
