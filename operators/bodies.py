"""Adding, copying and removing bodies and colliders."""

from collections.abc import Mapping

from bpy.props import EnumProperty, FloatProperty
from bpy.types import Object

from ..addon.blender_types import Context, Operator
from ..addon.properties.access import has_part
from ..model.report import AssetError, Report
from ..model.settings.body import BODY_KINDS
from ..model.settings.collider import MESH_SHAPES, PRIMITIVE_SHAPES
from .editing import AUTOMATIC, UNSAVED, Edit, ObjectModeEdit, counted, enum_items, select_only, selected_switch, tell

SOLIDS = {key: texts for key, texts in PRIMITIVE_SHAPES.items() if key != "PLANE"}
BEST = {"AUTO": ("Best Fit", "The primitive that lies closest to the mesh")}
PARTS = {
    "ALL": ("All", "All physics, and the colliders below"),
    "BODY": ("Rigid Body", "The body; its colliders stay"),
    "COLLIDER": ("Collider", "The collider"),
    "JOINT": ("Joint", "The joint; its object stays"),
    "ARTICULATION": ("Articulation Root", "The articulation root"),
}


def _kind() -> object:
    return EnumProperty(name="Type", description="What moves the body", items=enum_items(BODY_KINDS), options=UNSAVED)


def _shape(*choices: Mapping[str, tuple[str, str]]) -> object:
    items = enum_items(*choices or (AUTOMATIC, PRIMITIVE_SHAPES, MESH_SHAPES))
    return EnumProperty(name="Shape", description="The geometry that collides", items=items, options=UNSAVED)


def _no_joints(objects: list[Object]) -> list[Object]:
    """Joints are easily caught in a box selection."""
    return [obj for obj in objects if not has_part(obj, "joint")] or objects


def _set_up(operator: Operator, objects: list[Object], kind: str | None, shape: str) -> str:
    from ..addon.authoring.bodies import add_compounds

    colliding = add_compounds(objects, kind, shape)
    return "" if _advise(operator, objects) else f"The selection has {counted(len(colliding), 'collider')}"


def _advise(operator: Operator, objects: list[Object]) -> bool:
    """The status bar shows only the last report, so a warning has to stand alone."""
    from ..addon.authoring.heaps import split_advice

    for line in (lines := split_advice(objects)):
        operator.report({"WARNING"}, line)
    return bool(lines)


class PHYSICS_ASSETS_OT_add_body(Edit, Operator):
    """Make each selected object a rigid body. It moves as one with the colliders on and below it"""

    bl_idname = "physics_assets.add_body"
    bl_label = "Add Rigid Body"

    kind: _kind()
    selected: selected_switch(True)

    def edit(self, context: Context) -> None:
        from ..addon.authoring.bodies import add_body

        for obj in _no_joints(self.objects(context)):
            add_body(obj, self.kind)


class PHYSICS_ASSETS_OT_add_collider(Edit, Operator):
    """Give each selected object a collider that is fitted to its mesh"""

    bl_idname = "physics_assets.add_collider"
    bl_label = "Add Collider"

    shape: _shape()
    selected: selected_switch(True)

    def edit(self, context: Context) -> None:
        from ..addon.authoring.colliders import add_collider
        from ..addon.authoring.objects import Geometry

        geometry, objects = Geometry(), _no_joints(self.objects(context))
        if self.shape in MESH_SHAPES or self.shape == "AUTO":
            objects = [obj for obj in objects if geometry.mesh(obj)] or objects
        for obj in objects:
            add_collider(obj, self.shape, geometry)
        _advise(self, self.objects(context))


class PHYSICS_ASSETS_OT_add_body_with_colliders(Edit, Operator):
    """Make each selected parent a rigid body, with a collider on every mesh at or below it"""

    bl_idname = "physics_assets.add_body_with_colliders"
    bl_label = "Rigid Body with Colliders"

    kind: _kind()
    shape: _shape(AUTOMATIC, SOLIDS, MESH_SHAPES)

    def edit(self, context: Context) -> str:
        return _set_up(self, self.objects(context), self.kind, self.shape)


class PHYSICS_ASSETS_OT_add_static_colliders(Edit, Operator):
    """Give every mesh at or below the selected objects a collider that stands still"""

    bl_idname = "physics_assets.add_static_colliders"
    bl_label = "Static Colliders"

    shape: _shape()

    def edit(self, context: Context) -> str:
        return _set_up(self, self.objects(context), None, self.shape)


class PHYSICS_ASSETS_OT_add_ground_plane(ObjectModeEdit, Operator):
    """Add an endless floor"""

    bl_idname = "physics_assets.add_ground_plane"
    bl_label = "Ground Plane"
    needs_selection = False

    height: FloatProperty(name="Height", description="Where the floor lies along Z", unit="LENGTH")
    size: FloatProperty(
        name="Size", description="The edge of the square that shows the floor", default=10, min=1e-4, unit="LENGTH"
    )

    def edit(self, context: Context) -> None:
        from ..addon.authoring.bodies import add_ground_plane

        select_only(context, [add_ground_plane(self.height, self.size)])


class PHYSICS_ASSETS_OT_fit_collider(Edit, Operator):
    """Make the collider the primitive that fits the mesh best, turned to lie along it"""

    bl_idname = "physics_assets.fit_collider"
    bl_label = "Fit Primitive"

    shape: _shape(BEST, SOLIDS)
    selected: selected_switch(False)

    def edit(self, context: Context) -> None:
        from ..addon.authoring.colliders import fit_collider
        from ..addon.authoring.objects import Geometry

        geometry, objects = Geometry(), self.objects(context)
        for obj in [each for each in objects if geometry.mesh(each)] or objects:
            fit_collider(obj, self.shape, geometry)


class PHYSICS_ASSETS_OT_add_collision_child(ObjectModeEdit, Operator):
    """Give each selected object a simple child that collides in its place and is hidden from renders"""

    bl_idname = "physics_assets.add_collision_child"
    bl_label = "Collision-Only Child"

    shape: _shape(BEST, SOLIDS, {"CONVEX_HULL": MESH_SHAPES["CONVEX_HULL"]})

    def edit(self, context: Context) -> None:
        from ..addon.authoring.collision_meshes import add_collision_child

        select_only(context, [add_collision_child(obj, self.shape) for obj in _no_joints(self.objects(context))])


class PHYSICS_ASSETS_OT_adopt_collision_meshes(Edit, Operator):
    """Make colliders of the UCX_, UBX_, USP_ and UCP_ meshes that are selected, or are named after a selected object"""

    bl_idname = "physics_assets.adopt_collision_meshes"
    bl_label = "Adopt UCX Meshes"

    def edit(self, context: Context) -> str:
        from ..addon.authoring.collision_meshes import adopt_named_meshes

        if not (adopted := adopt_named_meshes(self.objects(context))):
            raise AssetError("no mesh called UCX_, UBX_, USP_ or UCP_ belongs to the selection")
        return f"Adopted {counted(len(adopted), 'collider')}"


class PHYSICS_ASSETS_OT_colliders_to_meshes(ObjectModeEdit, Operator):
    """Make the selection's colliders into meshes that are named for a game engine, and select what is to be exported"""

    bl_idname = "physics_assets.colliders_to_meshes"
    bl_label = "Colliders to Meshes"

    engine: EnumProperty(
        name="Engine",
        description="The game engine whose names the meshes get",
        items=[
            ("UNREAL", "Unreal", "UCX_, UBX_, USP_ and UCP_ meshes, for an FBX file"),
            ("GODOT", "Godot", "-convcolonly and -colonly meshes, for a glTF file"),
        ],
    )

    def edit(self, context: Context) -> str:
        from ..addon.authoring.game_meshes import colliders_to_meshes
        from ..addon.authoring.objects import lineage

        chosen, report = set(self.objects(context)), Report()
        made = colliders_to_meshes(chosen, self.engine, report)
        meshes = [mesh for own in made.values() for mesh in own]
        seen = [obj for obj in context.scene.objects if not (obj.hide_render or chosen.isdisjoint(lineage(obj)))]
        tell(self, report)
        select_only(context, [*meshes, *seen, *made])
        return f"Made {counted(len(meshes), 'collision shape')}; export with Selected Objects on"


class PHYSICS_ASSETS_OT_copy_physics(Edit, Operator):
    """Copy the active object's body and collider, or its joint's settings, to the other selected objects"""

    bl_idname = "physics_assets.copy_physics"
    bl_label = "Copy to Selected"

    def edit(self, context: Context) -> str:
        from ..addon.authoring.bodies import copy_physics

        if context.object is None:
            raise AssetError("there is no active object to copy from")
        return f"Copied to {counted(len(copy_physics(context.object, self.objects(context))), 'object')}"


class PHYSICS_ASSETS_OT_remove_physics(Edit, Operator):
    """Remove physics. The objects themselves stay"""

    bl_idname = "physics_assets.remove_physics"
    bl_label = "Remove Physics"

    part: EnumProperty(name="Remove", description="What to remove", items=enum_items(PARTS), options=UNSAVED)
    selected: selected_switch(True)

    def edit(self, context: Context) -> str:
        from ..addon.authoring.bodies import remove_physics

        return f"Removed from {counted(len(remove_physics(self.objects(context), self.part)), 'object')}"


CLASSES = (
    PHYSICS_ASSETS_OT_add_body,
    PHYSICS_ASSETS_OT_add_collider,
    PHYSICS_ASSETS_OT_add_body_with_colliders,
    PHYSICS_ASSETS_OT_add_static_colliders,
    PHYSICS_ASSETS_OT_add_ground_plane,
    PHYSICS_ASSETS_OT_fit_collider,
    PHYSICS_ASSETS_OT_add_collision_child,
    PHYSICS_ASSETS_OT_adopt_collision_meshes,
    PHYSICS_ASSETS_OT_colliders_to_meshes,
    PHYSICS_ASSETS_OT_copy_physics,
    PHYSICS_ASSETS_OT_remove_physics,
)
