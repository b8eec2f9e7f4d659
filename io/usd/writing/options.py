"""What the writer is given besides the asset."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from pxr import Sdf

from ....model.asset import Material, Node, Source
from ....model.settings import ColliderSettings
from ....model.settings.declaration import Vector
from ...formats import USD, OptionValue
from ..units import StageUnits


@dataclass(frozen=True)
class WriteOptions:
    units: StageUnits = field(default_factory=StageUnits)
    resolve_mass: bool = False
    """Write every body's mass, centre and inertia, not only where engines would differ."""
    nested_bodies: str = "AUTO"
    """A body under a body: UNNEST moves it out, RESET gives it `!resetXformStack!`, KEEP leaves it for new
    readers. AUTO resets one that was imported so, which keeps its path, and moves the others."""

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, OptionValue]) -> Self:
        """From the options of the table of formats, by name."""
        given: dict[str, Any] = {option.name: option.default for option in USD.export_options} | dict(keywords)
        units = StageUnits(given.pop("meters_per_unit"), given.pop("kilograms_per_unit"), given.pop("up_axis"))
        return cls(units, **given)


@dataclass
class Looks:
    """The visuals, as Blender's own exporter wrote them into a layer, and whose they are."""

    layer: Sdf.Layer = field(default_factory=Sdf.Layer.CreateAnonymous)
    metres: float = 1.0
    """The size of that layer's unit."""
    geometry: dict[Node, Sdf.Path] = field(default_factory=dict)
    """The path of an Xform whose children are the node's meshes, lights or cameras."""
    primitives: dict[Node, ColliderSettings] = field(default_factory=dict)
    """Visuals that are exact primitives, in metres. Only the material binding is taken from their `geometry`."""
    colours: dict[Node, Vector] = field(default_factory=dict)
    materials: dict[Sdf.Path, tuple[str, Source, Material | None]] = field(default_factory=dict)
    """By path in the layer: the material's name, its source, and the physics that it has."""
