"""The table of file formats. Menus, drag and drop, collection exporters, the command line and the API follow from it.

A format's own package is imported only when a file is read or written, since it may need a library that is absent.
"""

import importlib
import re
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
    offered_by: str = ""
    """For a list: the function of the format's package that tells which names a file asks for."""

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
    input_suffixes: tuple[str, ...] = ()
    """Of files that are read but not written."""
    root_tag: str = ""
    """The root element, by which an `.xml` input is told."""
    holds_efforts: bool = False
    """A joint can have a force limit without a drive."""
    caution: str = ""
    """What the import dialog says before a file is opened."""

    def read(self, path: Path, report: Report, **options: OptionValue) -> "Asset":
        return importlib.import_module(f".{self.name}", __package__).read_file(path, report, **options)

    def write(self, asset: "Asset", path: Path, report: Report, **options: OptionValue) -> None:
        importlib.import_module(f".{self.name}", __package__).write_file(asset, path, report, **options)

    def offered_items(self, option: Option, path: Path) -> dict[str, str]:
        """The names that a file asks for in a list option, each with its default."""
        return getattr(importlib.import_module(f".{self.name}", __package__), option.offered_by)(path)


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
    root_tag="COLLADA",
)
URDF = Format(
    "urdf",
    "URDF",
    (".urdf",),
    ".urdf",
    import_options=(
        Option(
            "base",
            "AUTO",
            "Base",
            "Whether the robot is fixed to the world, which URDF does not say",
            {
                "AUTO": ("Automatic", "Floating if it has legs or wheels, or no joints; else fixed"),
                "FIXED": ("Fixed", "Weld the base to the world"),
                "FLOATING": ("Floating", "Leave the base free"),
            },
        ),
        Option("package", "", "Packages", "The folders of ROS packages that are not near the file", item="NAME=DIR"),
        Option(
            "xacro_arg",
            "",
            "Xacro Arguments",
            "Values for the arguments of a xacro file",
            item="NAME=VALUE",
            offered_by="declared_arguments",
        ),
    ),
    export_options=(
        Option(
            "package_name",
            "",
            "Package",
            "Name the meshes by package:// URIs of this ROS package, and not by relative paths",
        ),
    ),
    input_suffixes=(".xacro",),
    root_tag="robot",
    holds_efforts=True,
    caution="Xacro runs the file's Python expressions, in a separate process with a limit on time and memory. "
    "That is no sandbox: import only xacro that you trust.",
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
    root_tag="mujoco",
    holds_efforts=True,
)
FORMATS = (USD, COLLADA, URDF, MJCF)
SUFFIXES = tuple(suffix for each in FORMATS for suffix in each.suffixes)
INPUT_SUFFIXES = (*SUFFIXES, *(suffix for each in FORMATS for suffix in each.input_suffixes))


def named_values(text: str, form: str) -> dict[str, str]:
    """The items of a list option. A value may have commas, and ROS's `:=` is taken for `=`."""
    values = {}
    for item in filter(str.strip, re.split(r",(?=\s*[^\s,=]+\s*=)|\s+(?=\w+:=)", text.strip(", "))):
        name, equals, value = item.partition("=")
        if not (equals and (name := name.removesuffix(":").strip())):
            raise AssetError(f"'{item.strip()}' is not of the form {form}")
        values[name] = value.strip()
    return values


def format_of(path: Path) -> Format:
    """Of an output."""
    for each in FORMATS:
        if path.suffix.lower() in each.suffixes:
            return each
    raise AssetError(f"{path.name}: the name must end in {', '.join(SUFFIXES)}")
