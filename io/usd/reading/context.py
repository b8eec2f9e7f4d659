"""What the parts of the reader share: the stage, the asset so far, and which properties were understood."""

from dataclasses import dataclass, field
from typing import Any

from pxr import Sdf, Usd

from ....model.asset import Asset, Material, Node, Source
from ....model.report import Report
from ....model.settings.declaration import settings_of
from ..tables import Row, Schema
from ..units import StageUnits
from ..values import decode, stored_factor


class PrimReader:
    """Reads one prim, and remembers what it read: the rest is foreign, and is kept as it is."""

    def __init__(self, prim: Usd.Prim, time: Usd.TimeCode, units: StageUnits, report: Report) -> None:
        self.prim = prim
        self.path = str(prim.GetPath())
        self.type_name = str(prim.GetTypeName())
        # `GetAppliedSchemas` leaves out the PhysX schemas, which Blender's USD does not know.
        self.apis: list[str] = list(prim.GetPrimTypeInfo().GetAppliedAPISchemas())
        self.authored: dict[str, None] = dict.fromkeys(prim.GetAuthoredPropertyNames())
        self.understood: set[str] = set()
        self._time = time
        self.units = units
        self._report = report

    def source(self) -> Source:
        return Source(self.path, self.type_name, self.prim.GetMetadata("displayName") or self.prim.GetName())

    def has(self, api: str) -> bool:
        self.understood.add(api)
        return api in self.apis

    def is_a(self, schema: type[Usd.Typed]) -> bool:
        """Whether the prim's type is this schema, or derives from it."""
        return self.prim.IsA(schema)  # pyright: ignore[reportCallIssue, reportArgumentType] (the stubs take no class)

    def value(self, name: str, default: object = None) -> Any:
        """The value at the start of the stage's time; for a schema that USD knows, its fallback."""
        self.understood.add(name)
        attribute = self.prim.GetAttribute(name)
        value = attribute.Get(self._time) if attribute else None
        return default if value is None else value

    def targets(self, name: str) -> list[Sdf.Path]:
        self.understood.add(name)
        relationship = self.prim.GetRelationship(name)
        return list(relationship.GetTargets()) if relationship else []

    def read(self, schema: Schema, settings: object, instance: str = "") -> bool:
        """Fill `settings` from a schema's rows; returns whether the schema is applied."""
        applied = not schema.api or self.has(schema.name(instance))
        is_read = applied or not schema.needs_api
        for row in schema.rows:
            if row.fallback is not None:
                setattr(settings, row.setting, row.fallback)
            # Only plain geometry has fallbacks in stage units; PhysX scales its own defaults with the stage.
            if is_read and ((name := row.attribute.format(instance)) in self.authored or ":" not in name):
                self._read_row(row, name, settings)
        return applied

    def _read_row(self, row: Row, name: str, settings: object) -> None:
        self.understood.add(name)
        attribute = self.prim.GetAttribute(name)
        stored = attribute.Get(self._time) if attribute else None
        if stored is None:
            return
        declared = settings_of(type(settings))[row.setting]
        try:
            setattr(settings, row.setting, decode(row, declared, stored, stored_factor(row, settings, self.units)))
        except (ValueError, TypeError, AttributeError) as error:
            nearest = getattr(error, "nearest", None)
            if nearest is not None:
                setattr(settings, row.setting, type(declared.example)(nearest))
            used = "the default" if nearest is None else f"{nearest:g}"
            self.error(name, f"{stored!s} cannot be used ({error}); {used} is used")
        if not declared.animatable and attribute.ValueMightBeTimeVarying():
            self._report.dropped(self.path, name, "its animation is left out; the first value is used")

    def warn(self, name: str, message: str) -> None:
        self._report.warn(self.path, name, message)

    def error(self, name: str, message: str) -> None:
        self._report.error(self.path, name, message)


@dataclass
class ReadContext:
    stage: Usd.Stage
    time: Usd.TimeCode
    units: StageUnits
    report: Report
    asset: Asset = field(default_factory=Asset)
    prims: dict[str, PrimReader] = field(default_factory=dict)
    """By path, parents first."""
    nodes: dict[str, Node] = field(default_factory=dict)
    materials: dict[str, Material] = field(default_factory=dict)
    pieces: dict[str, str] = field(default_factory=dict)
    """The prims that hold exported pieces, each with the path of their mesh."""

    def node_prims(self) -> list[tuple[Node, PrimReader]]:
        return [(node, self.prims[path]) for path, node in self.nodes.items()]

    def of_type(self, type_name: str) -> list[PrimReader]:
        return [prim for prim in self.prims.values() if prim.type_name == type_name]

    def target_nodes(self, prim: PrimReader, relationship: str) -> list[Node]:
        """The nodes that a relationship names; a target that is not there gets a warning."""
        nodes = []
        for path in map(str, prim.targets(relationship)):
            if path in self.nodes:
                nodes.append(self.nodes[path])
            elif path.rpartition("/")[0] not in self.pieces:
                prim.warn(relationship, f"its target {path} is not in the stage")
        return nodes

    def seconds(self, time_code: float) -> float:
        return (time_code - self.time.GetValue()) / self.stage.GetTimeCodesPerSecond()
