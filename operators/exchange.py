"""Import and export: the File menu's operators, drag and drop, and collection exporters."""

import os
import textwrap
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import Event, Object
from bpy_extras.io_utils import ExportHelper, ImportHelper, poll_file_object_drop

from ..addon import exchange
from ..addon.blender_types import Context, Operator, OperatorMixin, OperatorResult
from ..io.formats import FORMATS, Format, Option
from ..model.report import AssetError, Report
from .editing import enum_items, tell

MENU_LABELS = {kind.name: f"{kind.title} Physics ({kind.suffix_label})" for kind in FORMATS}
IMPORT_LABELS = {kind.name: ", ".join((MENU_LABELS[kind.name][:-1], *kind.input_suffixes)) + ")" for kind in FORMATS}
CAUTION_WIDTH = 36
"""Characters in a line, which fit the file browser's side panel."""
UNSAVED: set[Any] = {"HIDDEN", "SKIP_SAVE"}


def run_reported(operator: Operator, title: str, job: Callable[[Report], object]) -> bool:
    """Run an import or export, and tell the user all that it reported."""
    report, title = Report(), exchange.readable(title)
    try:
        job(report)
    except AssetError as error:
        operator.report({"ERROR"}, exchange.readable(str(error)))
        return False
    exchange.remember_report(title, report)
    tell(operator, report)
    if len(report):
        count = "1 thing" if len(report) == 1 else f"{len(report)} things"
        operator.report({"WARNING"}, f"{title}: {count} to know; see Scene > Physics Assets > Last Report")
    return True


def _file_name(chosen: bpy.types.OperatorFileListElement) -> str:
    """Reading `name` itself raises an error where the name is not UTF-8."""
    name = chosen.path_resolve("name", False)
    return os.fsdecode(name.as_bytes())  # pyright: ignore (the stubs do not know a property that is not coerced)


class PHYSICS_ASSETS_PG_offered_item(bpy.types.PropertyGroup):
    """A field for a name that the chosen file asks for in a list option."""

    option: StringProperty(description="The option that it is an item of")
    default: StringProperty(description="What the file takes if it is not changed")
    value: StringProperty(name="Value", description="The value that the file is given for this argument")


# The stubs of Blender's helpers give `check` and `invoke` other signatures than an operator's.
class Importer(ImportHelper, OperatorMixin):  # pyright: ignore[reportIncompatibleMethodOverride]
    if TYPE_CHECKING:  # At run time, this annotation would hide the helper's property.
        filepath: str
        offered: "bpy.types.bpy_prop_collection_idprop[PHYSICS_ASSETS_PG_offered_item]"
    kind: Format

    directory: StringProperty(subtype="DIR_PATH", options=UNSAVED, description="The folder of the files")
    files: CollectionProperty(
        type=bpy.types.OperatorFileListElement, options=UNSAVED, description="The files to import"
    )

    def invoke(self, context: Context, event: Event) -> OperatorResult:  # pyright: ignore[reportIncompatibleMethodOverride]
        self.check(context)
        return cast(OperatorResult, self.invoke_popup(context))

    def chosen_paths(self) -> list[Path]:
        folder, names = bpy.path.abspath(self.directory), map(_file_name, self.files)
        return [Path(folder, name) for name in names if name] or [Path(bpy.path.abspath(self.filepath))]

    def check(self, context: Context) -> bool:  # pyright: ignore[reportIncompatibleMethodOverride]
        """Blender calls this when another file is chosen. Its arguments then get fields."""
        options = [each for each in self.kind.import_options if each.offered_by]
        if not options:
            return False
        path = self.chosen_paths()[0]
        wanted = [(each.name, *item) for each in options for item in self.kind.offered_items(each, path).items()]
        if wanted == [(each.option, each.name, each.default) for each in self.offered]:
            return False
        self.offered.clear()
        for option, name, default in wanted:
            item = self.offered.add()
            item.option, item.name, item.default, item.value = option, name, default, default
        return True

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        for option in self.kind.import_options:
            layout.prop(self, option.name)
            for item in (each for each in self.offered if each.option == option.name) if option.offered_by else ():
                layout.prop(item, "value", text=item.name, translate=False)
        column = layout.column(align=True)
        for number, line in enumerate(textwrap.wrap(self.kind.caution, CAUTION_WIDTH)):
            column.label(text=line, icon="BLANK1" if number else "INFO")

    def execute(self, context: Context) -> OperatorResult:
        paths = self.chosen_paths()
        options = {each.name: getattr(self, each.name) for each in self.kind.import_options}
        for item in self.offered if any(each.offered_by for each in self.kind.import_options) else ():
            if item.value != item.default:
                options[item.option] += f",{item.name}={item.value}"
        load = partial(exchange.import_file, context, kind=self.kind, **options)
        done = [run_reported(self, f"Import of {path.name}", partial(load, path)) for path in paths]
        return {"FINISHED"} if any(done) else {"CANCELLED"}


class Exporter(ExportHelper, OperatorMixin):  # pyright: ignore[reportIncompatibleMethodOverride]
    bl_options = {"PRESET"}
    kind: Format
    filename_ext: str

    selected_only: BoolProperty(
        name="Selection Only", description="Export the selected objects, with all their bodies' colliders"
    )
    collection: StringProperty(name="Collection", description="Export this collection only", options=UNSAVED)

    def check(self, context: Context) -> bool:  # pyright: ignore[reportIncompatibleMethodOverride]
        """Unlike Blender's helper, leave alone any of the format's suffixes."""
        if not Path(self.filepath).name or self.filepath.lower().endswith(self.kind.suffixes):
            return False
        self.filepath = bpy.path.ensure_ext(self.filepath, self.filename_ext)
        return True

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        if context.space_data and context.space_data.type == "FILE_BROWSER":
            layout.prop(self, "selected_only")
        for option in self.kind.export_options:
            row = layout.row()
            row.active = not (option.unless and getattr(self, option.unless))
            row.prop(self, option.name)

    def execute(self, context: Context) -> OperatorResult:
        path = Path(bpy.path.abspath(self.filepath))

        def job(report: Report) -> None:
            if path.suffix.lower() not in self.kind.suffixes:
                raise AssetError(f"{path.name or 'filepath'}: the name must end in {', '.join(self.kind.suffixes)}")
            options = {each.name: getattr(self, each.name) for each in self.kind.export_options}
            exchange.export_file(context, path, report, objects=self.chosen_objects(context), **options)

        return {"FINISHED"} if run_reported(self, f"Export of {path.name}", job) else {"CANCELLED"}

    def chosen_objects(self, context: Context) -> list[Object] | None:
        if self.collection:
            if self.collection not in bpy.data.collections:
                raise AssetError(f"{self.collection}: there is no such collection")
            return list(bpy.data.collections[self.collection].all_objects)
        if self.selected_only and not context.selected_objects:
            raise AssetError("Selection Only is on, but nothing is selected")
        return list(context.selected_objects) if self.selected_only else None


class DropsIntoScene:
    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return bool(poll_file_object_drop(context))


def _property(option: Option) -> object:
    details: dict[str, Any] = {"name": option.label, "description": option.description, "default": option.default}
    if option.item:
        # It belongs to one file, and would be refused for the next.
        details |= {
            "description": f"{option.description}: {option.item}, with commas between",
            "options": {"SKIP_SAVE"},
        }
    if option.choices:
        return EnumProperty(items=enum_items(option.choices), **details)
    if isinstance(option.default, bool):
        return BoolProperty(**details)
    return (
        StringProperty(**details)
        if isinstance(option.default, str)
        else FloatProperty(min=1e-6, precision=4, **details)
    )


def _operator(base: type, verb: str, kind: Format, options: tuple[Option, ...], **members: object) -> type:
    patterns = ";".join(f"*{each}" for each in (*kind.suffixes, *kind.input_suffixes * (base is Importer)))
    properties = {
        "filter_glob": StringProperty(default=patterns, options={"HIDDEN"}, description="The files that are listed")
    }
    properties |= {each.name: _property(each) for each in options}
    if any(each.offered_by for each in options):
        description = "A field for each argument of the chosen file"
        properties["offered"] = CollectionProperty(
            type=PHYSICS_ASSETS_PG_offered_item, options=UNSAVED, description=description
        )
    members |= {
        "bl_idname": f"physics_assets.{verb}_{kind.name}",
        "bl_label": f"{verb.title()} {kind.title} Physics",
        "kind": kind,
        "__annotations__": properties,
    }
    return type(f"PHYSICS_ASSETS_OT_{verb}_{kind.name}", (base, Operator), members)


def _classes_of(kind: Format) -> tuple[type, ...]:
    """Its two operators, and the file handler that gives it drag and drop and a collection exporter."""
    importer = _operator(
        Importer,
        "import",
        kind,
        kind.import_options,
        __doc__=f"Import a {kind.title} file with its meshes, bodies, colliders, materials and joints",
        bl_options={"REGISTER", "UNDO", *(["PRESET"] if kind.import_options else [])},
    )
    description = f"Export visuals and physics as {kind.title}"
    exporter = _operator(
        Exporter, "export", kind, kind.export_options, __doc__=description, filename_ext=kind.suffixes[0]
    )
    handler = {
        "bl_label": f"{kind.title} Physics",
        "bl_import_operator": importer.bl_idname,
        "bl_export_operator": exporter.bl_idname,
        # A collection exporter takes the first as its default.
        "bl_file_extensions": ";".join((*kind.suffixes, *kind.input_suffixes)),
    }
    return importer, exporter, type(f"PHYSICS_ASSETS_FH_{kind.name}", (DropsIntoScene, bpy.types.FileHandler), handler)


CLASSES = (PHYSICS_ASSETS_PG_offered_item, *(each for kind in FORMATS for each in _classes_of(kind)))
