"""What the parts of the writer share."""

import functools
from dataclasses import dataclass, field

from pxr import Sdf

from ....model.asset import Asset, Body, Collider, Joint, Material, Node, Source
from ....model.report import Report
from ....model.settings.declaration import same_value, settings_of
from ....model.transforms import Array
from ..original import Original
from ..specs import targets_of
from ..units import StageUnits, Timeline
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
    joint_paths: dict[Joint, Sdf.Path] = field(default_factory=dict)
    decomposed: dict[Sdf.Path, tuple[Collider, Array]] = field(default_factory=dict)
    """By the path of its mesh: each collider whose pieces are exported, and that mesh's world matrix in the stage."""
    material_paths: dict[Material, Sdf.Path] = field(default_factory=dict)
    default_material_path: Sdf.Path | None = None
    look_paths: dict[Sdf.Path, Sdf.Path] = field(default_factory=dict)
    """A material's path in Blender's layer, to its path here."""
    visual_prims: dict[Node, PrimWriter] = field(default_factory=dict)
    """The prim of each node's own mesh, primitive, light or camera."""
    imported: list[tuple[PrimWriter, str, Source]] = field(default_factory=list)
    """The prims of imported parts, each with the part's name."""
    reshaded: set[Sdf.Path] = field(default_factory=set)
    """The imported materials that have Blender's shaders, because they were edited."""
    kept_targets: dict[Sdf.Path, tuple[str, Source, list[Sdf.Path]]] = field(default_factory=dict)
    """The properties that still name paths of an imported file, with the name and source of their part."""
    schema_of: dict[tuple[Sdf.Path, str], str] = field(default_factory=dict)
    """By prim and name, for the settings of imported prims: the applied schema that an attribute needs."""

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

    def note_import(self, prim: PrimWriter, subject: str, source: Source) -> None:
        """Call this before the prim's settings are written, which then keep the form that they had."""
        if source.path and prim.schema_of is None:
            original = self.layout.original_of(source)
            prim.remember(original.prim(source.path) if original else None, self.schema_of)
            self.imported.append((prim, subject, source))

    def baseline_of(self, source: Source) -> Sdf.PrimSpec | None:
        """What would have been written for the part right after its import."""
        original = self.layout.original_of(source)
        return original.baseline.GetPrimAtPath(source.path) if original and original.baseline_text else None

    def note_targets(self, spec: Sdf.PropertySpec, subject: str, source: Source) -> None:
        if targets := targets_of(spec):
            self.kept_targets[spec.path] = subject, source, targets

    def retargeted(self, target: Sdf.Path, holder: Sdf.Path, source: Source) -> Sdf.Path:
        """The path in this stage for one of the imported file, as the property `holder` must name it."""
        return self.layout.seen_from(holder, self.layout.follow(target, source.origin))

    @functools.cached_property
    def main_original(self) -> Original | None:
        """Of the file whose stage metadata this stage takes."""
        nodes = (self.layout.root_node, *self.asset.nodes) if self.looks.is_whole_scene else (self.layout.root_node,)
        found = (self.layout.original_of(node.source) for node in nodes if node)
        return next(filter(None, found), self.layout.original_of(self.asset.source) if not self.asset.nodes else None)

    @functools.cached_property
    def timeline(self) -> Timeline:
        """A stage in the units of its imported file keeps that file's time codes too."""
        if self.main_original and self.main_original.units.matches(self.units):
            return self.main_original.timeline
        return Timeline(0.0, self.asset.frames_per_second)

    def time_codes(self, seconds: Array) -> Array:
        return self.timeline.start + seconds * self.timeline.rate

    def report_unsaid(self, subject: str, settings: object, names: tuple[str, ...], prefix: str = "") -> None:
        """Report those of these settings, which USD has no attribute for, that are in use."""
        declarations = settings_of(type(settings))
        for name in names:
            if not same_value(getattr(settings, name), declarations[name].default):
                self.report.dropped(subject, prefix + name, "USD has no such setting")
