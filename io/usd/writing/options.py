"""What the writer is given besides the asset."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from pxr import Sdf

from ....model.asset import Material, Node, Source
from ....model.settings import ColliderSettings
from ....model.settings.declaration import Vector
from ....model.transforms import Array
from ...formats import USD, OptionValue
from ..original import Original
from ..units import StageUnits


@dataclass(frozen=True)
class WriteOptions:
    units: StageUnits = field(default_factory=StageUnits)
    resolve_mass: bool = False
    """Write every body's mass, centre and inertia, not only where engines would differ."""
    nested_bodies: str = "AUTO"
    """A body under a body: UNNEST moves it out, RESET gives it `!resetXformStack!`, KEEP leaves it for new
    readers. AUTO leaves one that was imported so as it was, and moves the others."""
    edits_only: bool = False
    tune_solver: bool = True
    """Choose the iterations, and if need be the step rate, of the rigs that were made here and have the defaults."""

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
    originals: dict[str, Original] = field(default_factory=dict)
    """What is remembered of each imported file, by `Source.origin`."""
    unedited: set[Node] = field(default_factory=set)
    """The imported nodes whose mesh, light or camera, and whose choice of materials, are still as they came."""
    unedited_materials: set[Sdf.Path] = field(default_factory=set)
    """Likewise for the shading of those in `materials`."""
    kept: dict[Node, Array | None] = field(default_factory=dict)
    """For an export in place: the nodes whose geometry stays in the imported file. One that has physics materials on
    its faces comes with the face of each triangle."""
    is_whole_scene: bool = True

    def is_light_or_camera(self, node: Node) -> bool:
        prims = self.layer.GetPrimAtPath(self.geometry[node]).nameChildren if node in self.geometry else ()
        return any(each.typeName.endswith(("Light", "Camera")) for each in prims)
