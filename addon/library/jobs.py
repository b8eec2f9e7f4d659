"""What the command asks of the Blender that rigs a file, and what it gets back. Both travel as JSON."""

from dataclasses import dataclass, field

from ...io import formats

MESH_SUFFIXES = (".glb", ".gltf", ".fbx", ".obj", ".stl", ".ply")
PROP_SUFFIXES = (*MESH_SUFFIXES, ".blend", *formats.USD.suffixes, *formats.COLLADA.suffixes)
OUTPUT_SUFFIXES = (*formats.USD.suffixes, *formats.COLLADA.suffixes, ".blend")
ORIGINS = ("BASE", "CENTER", "KEEP")


@dataclass(frozen=True)
class Recipe:
    """All that changes a prop, apart from its files."""

    material: str = "PLASTIC"
    origin: str = "BASE"
    scale: float = 1.0
    up: str = "AUTO"


@dataclass
class Result:
    error: str = ""
    mass: float = 0.0
    size: list[float] = field(default_factory=list)
    colliders: int = 0
    findings: list[dict[str, str]] = field(default_factory=list)
    report: list[str] = field(default_factory=list)
    """What was dropped or approximated."""
    reads: list[str] = field(default_factory=list)
    """The other files that it was made from, such as textures, whether they are there or not."""
