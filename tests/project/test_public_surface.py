"""Nothing that a script or a saved file relies on disappears or changes.

`tests/data/released/surface.txt` has a line for each operator, property, default, choice, function, argument and flag.
`WRITE_RELEASE=1` adds the lines of new ones. No line is ever removed.
"""

import argparse
import dataclasses
import inspect
import os

import bpy
import pytest

import physics_assets
from physics_assets import stepper
from physics_assets.addon import api
from physics_assets.cli import build_parser
from physics_assets.io import collada, usd
from physics_assets.model import asset, report, settings, transforms
from physics_assets.model.checks import RULES
from support.files import DATA

SURFACE = DATA / "released" / "surface.txt"


def _default(declared):
    if declared.type in ("POINTER", "COLLECTION"):
        return declared.fixed_type.identifier
    values = declared.default_array if getattr(declared, "is_array", False) else [declared.default]
    return " ".join(f"{each:.6g}" if isinstance(each, float) else repr(each) for each in values)


def _properties(owner, struct, *, stored):
    for declared in struct.properties:
        if not declared.is_runtime or declared.identifier in struct.base.properties:
            continue
        name = f"{owner}.{declared.identifier}"
        yield f"property {name}: {declared.type.lower()} = {_default(declared)}"
        # A `.blend` stores a choice by its number.
        for item in declared.enum_items if declared.type == "ENUM" else ():
            yield f"choice {name}: {item.identifier}" + (f" = {item.value}" if stored else "")
        nested = getattr(declared, "fixed_type", None)
        if nested and nested.identifier.startswith("PhysicsAssets"):
            yield from _properties(nested.identifier, nested, stored=stored)


def _blender():
    for kind in ("Scene", "Object", "Material", "Collection"):
        group = getattr(bpy.types, kind).bl_rna.properties["physics_assets"].fixed_type
        yield f"property {kind}.physics_assets: pointer = {group.identifier}"
        yield from _properties(group.identifier, group, stored=True)
    for name in dir(bpy.ops.physics_assets):
        yield f"operator {name}"
        yield from _properties(f"ops.{name}", getattr(bpy.ops.physics_assets, name).get_rna_type(), stored=False)


def _callable(name, function):
    yield f"function {name}"
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        where = each.kind.name.lower() if each.kind in (each.KEYWORD_ONLY, each.VAR_KEYWORD) else place
        default = "" if each.default is each.empty else f" = {each.default!r}"
        yield f"argument {name}.{each.name}: {where}{default}"


def _class(name, kind):
    yield f"class {name}"
    for member, value in vars(kind).items():
        if inspect.isfunction(value) and (member == "__init__" or not member.startswith("_")):
            yield from _callable(f"{name}.{member}", value)
        elif isinstance(value, property) and not member.startswith("_"):
            yield f"attribute {name}.{member}"


def _python():
    for module in (physics_assets, api, stepper):
        for name in module.__all__:
            thing, full = getattr(module, name), f"{module.__name__.rpartition('.')[2]}.{name}"
            if module is stepper and name in ("Snapshot", "JointStates"):  # Returned, and never built by a script.
                yield f"class {full}"
            else:
                yield from (_class if inspect.isclass(thing) else _callable)(full, thing)
    yield from (f"check {code}" for code in RULES)
    simulation = stepper.Simulation(asset.Asset())
    yield from (f"attribute stepper.Simulation.{name}" for name in vars(simulation) if not name.startswith("_"))
    yield from (f"attribute stepper.JointStates.{each.name}" for each in dataclasses.fields(stepper.JointStates))
    # The manual lists the members of what `grab` and `check` return.
    yield from (line for line in _class("api.Drag", api.Drag) if "__init__" not in line)
    yield from (f"attribute api.Finding.{name}" for name in dir(api.Finding("", "", "")) if not name.startswith("_"))


def _model_and_formats():
    """The modules that the manual imports from: all that each defines, and each format's two functions."""
    for module in (asset, report, settings, transforms):
        for name, thing in vars(module).items():
            full = f"{module.__name__.removeprefix('physics_assets.')}.{name}"
            is_defined_here = getattr(thing, "__module__", "").startswith(module.__name__)
            if name.startswith("_") or not is_defined_here:
                continue
            yield from (_class if inspect.isclass(thing) else _callable)(full, thing)
            if dataclasses.is_dataclass(thing):
                yield from (f"attribute {full}.{each.name}" for each in dataclasses.fields(thing))
    for module in (collada, usd):
        for function in (module.read_file, module.write_file):
            yield from _callable(f"{module.__name__.removeprefix('physics_assets.')}.{function.__name__}", function)


def _command_line():
    [commands] = [each for each in build_parser()._actions if isinstance(each, argparse._SubParsersAction)]
    for command, parser in commands.choices.items():
        for action in parser._actions:
            for name in action.option_strings or [action.metavar]:
                yield f"flag {command} {name}"
                yield from (f"flag {command} {name} {choice}" for choice in action.choices or ())


@pytest.fixture
def surfaces(scene):
    current = {*_blender(), *_python(), *_model_and_formats(), *_command_line()}
    released = set(SURFACE.read_text("utf-8").splitlines())
    if os.environ.get("WRITE_RELEASE"):
        released |= current
        SURFACE.write_text("".join(f"{line}\n" for line in sorted(released)), "utf-8")
    return released, current


def test_nothing_released_is_gone_or_changed(surfaces):
    released, current = surfaces
    assert len(released) > 500
    assert sorted(released - current) == []


def test_everything_public_is_listed(surfaces):
    released, current = surfaces
    assert sorted(current - released) == [], "run the tests with WRITE_RELEASE=1"
