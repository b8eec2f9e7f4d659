"""What the parts of the writer share."""

from dataclasses import dataclass, field

from pxr import Sdf

from ....model.asset import Asset, Body, Material, Node, Source
from ....model.report import Report
from ....model.settings.declaration import same_value, settings_of
from ....model.transforms import Array
from ..units import StageUnits
from .layout import Layout
from .names import true_name
from .options import Looks, WriteOptions
from .prims import PrimWriter


@dataclass
class WriteContext:
    asset: Asset
    looks: Looks
    options: WriteOptions
    report: Report
    layout: Layout
    layer: Sdf.Layer
    owners: dict[Node | None, Body | None]
    prims: dict[Node, PrimWriter] = field(default_factory=dict)
    collider_prims: dict[Node, tuple[Sdf.Path, Array]] = field(default_factory=dict)
    """The path of each collider's prim, and its world matrix in the stage."""
    material_paths: dict[Material, Sdf.Path] = field(default_factory=dict)
    default_material_path: Sdf.Path | None = None
    look_paths: dict[Sdf.Path, Sdf.Path] = field(default_factory=dict)
    """A material's path in Blender's layer, to its path here."""
    foreign_relationships: list[tuple[Sdf.Path, list[Sdf.Path]]] = field(default_factory=list)

    @property
    def units(self) -> StageUnits:
        return self.options.units

    def define(self, path: Sdf.Path, type_name: str) -> PrimWriter:
        """A prim, with a Scope for each ancestor that is not there yet."""
        missing, parent = [], path.GetParentPath()
        while not self.layer.GetPrimAtPath(parent):
            missing.append(parent)
            parent = parent.GetParentPath()
        for folder in reversed(missing):
            PrimWriter(self.layer, folder, "Scope", self.units)
        return PrimWriter(self.layer, path, type_name, self.units)

    def copy_look(self, source: Sdf.Path, path: Sdf.Path) -> PrimWriter:
        """Copy a prim from Blender's layer."""
        self.define(path, "")
        Sdf.CopySpec(self.looks.layer, source, self.layer, path)
        prim = self.define(path, "")
        prim.spec.ClearInfo("displayName")
        for name in ("userProperties:blender:data_name", "userProperties:blender:object_name"):
            prim.remove(name)
        return prim

    def label(self, prim: PrimWriter, name: str, source: Source) -> None:
        """Keep the user's text where it is no valid prim name."""
        text = true_name(name, source)
        if text != prim.path.name:
            prim.spec.SetInfo("displayName", text)

    def time_codes(self, seconds: Array) -> Array:
        return seconds * self.asset.frames_per_second

    def report_unsaid(self, subject: str, settings: object, names: tuple[str, ...], prefix: str = "") -> None:
        """Report those of these settings, which USD has no attribute for, that are in use."""
        declarations = settings_of(type(settings))
        for name in names:
            if not same_value(getattr(settings, name), declarations[name].default):
                self.report.dropped(subject, prefix + name, "USD has no such setting")
