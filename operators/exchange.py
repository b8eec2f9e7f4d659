"""Import and export: the File menu's operators, drag and drop, and collection exporters."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper, poll_file_object_drop

from ..addon import exchange
from ..model.report import AssetError, Report

UNSAVED: Any = {"HIDDEN", "SKIP_SAVE"}


def run_reported(operator: Any, title: str, job: Callable[[Report], Any]) -> bool:
    """Run an import or export, and tell the user all that it reported."""
    report = Report()
    try:
        job(report)
    except AssetError as error:
        operator.report({"ERROR"}, str(error))
        return False
    exchange.remember_report(title, report)
    for entry in report:
        operator.report({"WARNING"}, str(entry))
    if len(report):
        count = "1 thing" if len(report) == 1 else f"{len(report)} things"
        operator.report({"WARNING"}, f"{title}: {count} to know; see Scene > Physics Assets > Last Report")
    return True


# Blender's stubs give its helpers and its operators signatures that disagree.
# pyright: reportIncompatibleMethodOverride=false


class Importer(ImportHelper):
    bl_options = {"REGISTER", "UNDO", "PRESET"}

    directory: StringProperty(subtype="DIR_PATH", options=UNSAVED, description="The folder of the files")
    files: CollectionProperty(
        type=bpy.types.OperatorFileListElement, options=UNSAVED, description="The files to import"
    )

    def invoke(self, context: Any, event: Any) -> Any:
        return self.invoke_popup(context)

    def execute(self: Any, context: Any) -> Any:
        folder = bpy.path.abspath(self.directory)
        paths = [Path(folder, each.name) for each in self.files if each.name] or [Path(bpy.path.abspath(self.filepath))]
        done = [
            run_reported(self, f"Import of {path.name}", lambda report, path=path: self.load(context, path, report))
            for path in paths
        ]
        return {"FINISHED"} if any(done) else {"CANCELLED"}


class Exporter(ExportHelper):
    bl_options = {"PRESET"}
    suffixes: tuple[str, ...]
    shown: tuple[str, ...]

    selected_only: BoolProperty(
        name="Selection Only", description="Export the selected objects, with all their bodies' colliders"
    )
    collection: StringProperty(name="Collection", description="Export this collection only", options=UNSAVED)

    def check(self: Any, context: Any) -> bool:
        """Unlike Blender's helper, leave alone any of the format's suffixes."""
        if not Path(self.filepath).name or self.filepath.lower().endswith(self.suffixes):
            return False
        self.filepath = bpy.path.ensure_ext(self.filepath, self.filename_ext)
        return True

    def draw(self: Any, context: Any) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        if context.space_data and context.space_data.type == "FILE_BROWSER":
            layout.prop(self, "selected_only")
        for name in self.shown:
            layout.prop(self, name)

    def execute(self: Any, context: Any) -> Any:
        path = Path(bpy.path.abspath(self.filepath))

        def job(report: Report) -> None:
            if path.suffix.lower() not in self.suffixes:
                raise AssetError(f"{path.name or 'filepath'}: the name must end in {', '.join(self.suffixes)}")
            options = {name: getattr(self, name) for name in self.shown}
            exchange.export_file(context, path, report, objects=self.chosen_objects(context), **options)

        return {"FINISHED"} if run_reported(self, f"Export of {path.name}", job) else {"CANCELLED"}

    def chosen_objects(self: Any, context: Any) -> list[Any] | None:
        if self.collection:
            if self.collection not in bpy.data.collections:
                raise AssetError(f"{self.collection}: there is no such collection")
            return list(bpy.data.collections[self.collection].all_objects)
        if self.selected_only and not context.selected_objects:
            raise AssetError("Selection Only is on, but nothing is selected")
        return list(context.selected_objects) if self.selected_only else None


def _filter(suffixes: tuple[str, ...]) -> Any:
    return StringProperty(
        default=";".join(f"*{each}" for each in suffixes), options={"HIDDEN"}, description="The files that are listed"
    )


class PHYSICS_ASSETS_OT_import_usd(Importer, bpy.types.Operator):
    """Import a USD file with its bodies, colliders, materials and joints"""

    bl_idname = "physics_assets.import_usd"
    bl_label = "Import USD Physics"
    bl_options = {"REGISTER", "UNDO"}

    filter_glob: _filter(exchange.USD_SUFFIXES)

    def load(self, context: Any, path: Path, report: Report) -> None:
        from ..addon.usd import import_usd

        import_usd(context, path, report)


class PHYSICS_ASSETS_OT_import_collada(Importer, bpy.types.Operator):
    """Import a COLLADA file with its meshes and physics"""

    bl_idname = "physics_assets.import_collada"
    bl_label = "Import COLLADA Physics"

    filter_glob: _filter(exchange.COLLADA_SUFFIXES)
    pose_chain: EnumProperty(
        name="Poses",
        description="Which of a file's two sets of poses places bodies, shapes and joints",
        items=[
            ("AUTO", "Automatic", "The PhysX poses if every body has one, else the standard ones"),
            ("PHYSX", "PhysX", "The global and local poses of the PhysX extras"),
            ("STANDARD", "Standard", "The nodes, and the transforms of shapes and attachments"),
        ],
    )
    ignore_unit: BoolProperty(name="Ignore Unit", description="Read lengths as meters, whatever unit the file names")

    def load(self: Any, context: Any, path: Path, report: Report) -> None:
        from ..addon.collada import import_collada

        import_collada(context, path, report, pose_chain=self.pose_chain, ignore_unit=self.ignore_unit)


class PHYSICS_ASSETS_OT_export_usd(Exporter, bpy.types.Operator):
    """Export visuals and physics as USD"""

    bl_idname = "physics_assets.export_usd"
    bl_label = "Export USD Physics"
    filename_ext = ".usda"
    suffixes = exchange.USD_SUFFIXES
    shown = ("meters_per_unit", "kilograms_per_unit", "up_axis", "nested_bodies", "resolve_mass")

    filter_glob: _filter(exchange.USD_SUFFIXES)
    meters_per_unit: FloatProperty(
        name="Length Unit (m)", description="Meters in the stage's unit of length", default=1, min=1e-6, precision=4
    )
    kilograms_per_unit: FloatProperty(
        name="Mass Unit (kg)", description="Kilograms in the stage's unit of mass", default=1, min=1e-6, precision=4
    )
    up_axis: EnumProperty(
        name="Up Axis", description="The stage's up axis", items=[(axis, axis, f"{axis} is up") for axis in "ZY"]
    )
    nested_bodies: EnumProperty(
        name="Nested Bodies",
        description="How to write a body under a body, which older readers take for one",
        items=[
            (
                "AUTO",
                "Automatic",
                "Reset those that were imported nested, which keeps their paths; move the others out",
            ),
            ("UNNEST", "Move Out", "Write it beside the outer body"),
            ("RESET", "Reset Transform", "Keep it nested, with a transform that ignores its parents"),
            ("KEEP", "Keep", "Keep it nested, for OpenUSD 25.11 and later"),
        ],
    )
    resolve_mass: BoolProperty(
        name="Computed Mass",
        description="Write the mass, center of mass and inertia of every body, so that all engines agree",
    )


class PHYSICS_ASSETS_OT_export_collada(Exporter, bpy.types.Operator):
    """Export visuals and physics as COLLADA"""

    bl_idname = "physics_assets.export_collada"
    bl_label = "Export COLLADA Physics"
    filename_ext = ".dae"
    suffixes = exchange.COLLADA_SUFFIXES
    shown = ("extras",)

    filter_glob: _filter(exchange.COLLADA_SUFFIXES)
    extras: BoolProperty(
        name="PhysX Extras", description="Write the PhysX 3.x extension, which holds drives and tuning", default=True
    )


class DropsIntoScene:
    @classmethod
    def poll_drop(cls, context: Any) -> Any:
        return poll_file_object_drop(context)


class PHYSICS_ASSETS_FH_usd(DropsIntoScene, bpy.types.FileHandler):
    bl_label = "USD Physics"
    bl_import_operator = PHYSICS_ASSETS_OT_import_usd.bl_idname
    bl_export_operator = PHYSICS_ASSETS_OT_export_usd.bl_idname
    # A collection exporter takes the first as its default.
    bl_file_extensions = ";".join(exchange.USD_SUFFIXES)


class PHYSICS_ASSETS_FH_collada(DropsIntoScene, bpy.types.FileHandler):
    bl_label = "COLLADA Physics"
    bl_import_operator = PHYSICS_ASSETS_OT_import_collada.bl_idname
    bl_export_operator = PHYSICS_ASSETS_OT_export_collada.bl_idname
    bl_file_extensions = ";".join(exchange.COLLADA_SUFFIXES)


CLASSES = (
    PHYSICS_ASSETS_OT_import_usd,
    PHYSICS_ASSETS_OT_import_collada,
    PHYSICS_ASSETS_OT_export_usd,
    PHYSICS_ASSETS_OT_export_collada,
    PHYSICS_ASSETS_FH_usd,
    PHYSICS_ASSETS_FH_collada,
)
