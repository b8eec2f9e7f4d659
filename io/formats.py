"""The table of file formats. Menus, drag and drop, collection exporters, the command line and the API follow from it.

A format's own package is imported only when a file is read or written, since it may need a library that is absent.
"""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..model.report import AssetError, Report

if TYPE_CHECKING:
    from ..model.asset import Asset

OptionValue = bool | float | str


@dataclass(frozen=True)
class Option:
    """A keyword of a reader or writer, a property of its operator, and a flag of the command line.

    Its type is that of its default. A number must be above zero.
    """

    name: str
    default: OptionValue
    label: str
    description: str
    choices: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """Identifier to label and description."""
    item: str = ""
    """For a text that is a list with commas: the form of one item. Its flag may be given several times."""
    unless: str = ""
    """The switch that leaves this option without effect."""

    @property
    def flag(self) -> str:
        return f"--{'no-' if self.default is True else ''}{self.name.replace('_', '-')}"


@dataclass(frozen=True)
class Format:
    name: str
    """Of its package in `io`, of its operators, and of what a part keeps for it in `Source.kept`."""
    title: str
    suffixes: tuple[str, ...]
    """The first is the default of an export."""
    suffix_label: str
    """The suffixes as the File menu shows them."""
    import_options: tuple[Option, ...] = ()
    export_options: tuple[Option, ...] = ()

    def read(self, path: Path, report: Report, **options: OptionValue) -> "Asset":
        return importlib.import_module(f".{self.name}", __package__).read_file(path, report, **options)

    def write(self, asset: "Asset", path: Path, report: Report, **options: OptionValue) -> None:
        importlib.import_module(f".{self.name}", __package__).write_file(asset, path, report, **options)


USD = Format(
    "usd",
    "USD",
    (".usda", ".usd", ".usdc", ".usdz"),
    ".usd*",
    import_options=(
        Option("variant", "", "Variants", "Select these variants in place of the file's own choice", item="SET=NAME"),
    ),
    export_options=(
        Option("edits_only", False, "Edits Only", "Write only what was changed, as a layer over the imported file"),
        Option("meters_per_unit", 1.0, "Length Unit (m)", "Meters in the stage's unit of length", unless="edits_only"),
        Option(
            "kilograms_per_unit", 1.0, "Mass Unit (kg)", "Kilograms in the stage's unit of mass", unless="edits_only"
        ),
        Option(
            "up_axis",
            "Z",
            "Up Axis",
            "The stage's up axis",
            {axis: (axis, f"{axis} is up") for axis in "ZY"},
            unless="edits_only",
        ),
        Option(
            "nested_bodies",
            "AUTO",
            "Nested Bodies",
            "How to write a body under a body, which older readers take for one",
            {
                "AUTO": (
                    "Automatic",
                    "Leave those that were imported nested as they were; move the others out",
                ),
                "UNNEST": ("Move Out", "Write it beside the outer body"),
                "RESET": ("Reset Transform", "Keep it nested, with a transform that ignores its parents"),
                "KEEP": ("Keep", "Keep it nested, for OpenUSD 25.11 and later"),
            },
        ),
        Option(
            "resolve_mass",
            False,
            "Computed Mass",
            "Write the mass, center of mass and inertia of every body, so that all engines agree",
        ),
        Option(
            "tune_solver",
            True,
            "Tune Solver",
            "Choose the iterations and step rate that PhysX needs for the rigs made here, unless they were set",
        ),
    ),
)
COLLADA = Format(
    "collada",
    "COLLADA",
    (".dae", ".zae"),
    ".dae, .zae",
    import_options=(
        Option(
            "pose_chain",
            "AUTO",
            "Poses",
            "Which of a file's two sets of poses places bodies, shapes and joints",
            {
                "AUTO": ("Automatic", "The PhysX poses if every body has one, else the standard ones"),
                "PHYSX": ("PhysX", "The global and local poses of the PhysX extras"),
                "STANDARD": ("Standard", "The nodes, and the transforms of shapes and attachments"),
            },
        ),
        Option("ignore_unit", False, "Ignore Unit", "Read lengths as meters, whatever unit the file names"),
    ),
    export_options=(
        Option("extras", True, "PhysX Extras", "Write the PhysX 3.x extension, which holds drives and tuning"),
    ),
)
MJCF = Format(
    "mjcf",
    "MJCF",
    (".xml", ".mjcf"),
    ".xml, .mjcf",
    export_options=(
        Option(
            "absolute_controls",
            False,
            "Absolute Controls",
            "Make each actuator's control the drive's target itself, and not the distance from it",
        ),
    ),
)
FORMATS = (USD, COLLADA)
SUFFIXES = tuple(suffix for each in FORMATS for suffix in each.suffixes)


def format_of(path: Path) -> Format:
    for each in FORMATS:
        if path.suffix.lower() in each.suffixes:
            return each
    raise AssetError(f"{path.name}: the name must end in {', '.join(SUFFIXES)}")
