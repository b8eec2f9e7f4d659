"""Numbers outside the range that their setting declares, and mass properties that no solid has."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import attrgetter

from ..asset import Node
from ..settings import BodySettings, ColliderSettings
from ..settings.declaration import Setting, blocks_of, settings_of
from ..settings.joint import BLOCKS_IN_USE
from .findings import Finding, about
from .survey import Survey

OPEN_ENDED = ("lower", "upper")
"""A limit may lie at infinity."""
OWN_RULE = ("hull_vertex_limit",)
"""Files hold any number here, and PhysX clamps it."""


def check(survey: Survey) -> Iterator[Finding]:
    asset = survey.asset
    if not all(map(math.isfinite, asset.gravity)):
        yield Finding("bad-value", asset.name, "gravity is not a number", fixable=False)
    yield from _out_of_range(asset.name, "scene", asset.settings)
    yield from _out_of_range(asset.name, "scene.default_material", asset.default_material)
    for material in asset.materials:
        yield from _out_of_range(material.name, "material", material.settings)
    for path, parts in (("body", asset.bodies), ("collider", asset.colliders)):
        for part in parts:
            yield from _out_of_range(part.node.name, path, part.settings)
            yield from _mass_mistakes(part.node, path, part.settings)
    for body in asset.bodies:
        for name in blocks_of(BodySettings):
            yield from _out_of_range(body.node.name, f"body.{name}", getattr(body.settings, name))
    for root in asset.articulations:
        yield from _out_of_range(root.node.name, "articulation", root.settings)
    for joint in asset.joints:
        node = joint.node
        yield from _out_of_range(node.name, "joint", joint.settings)
        for tendon in joint.tendons:
            yield from (replace(each, fixable=False) for each in _out_of_range(node.name, "joint.tendons", tendon))
        for name in (*BLOCKS_IN_USE[joint.settings.kind], "mimic"):
            block = getattr(joint.settings, name)
            yield from _out_of_range(node.name, f"joint.{name}", block)
            if hasattr(block, "drive"):
                yield from _out_of_range(node.name, f"joint.{name}.drive", block.drive)


def _mass_mistakes(node: Node, path: str, settings: BodySettings | ColliderSettings) -> Iterator[Finding]:
    for name in ("mass", "density"):
        if getattr(settings, name) == 0:
            yield about(node, "zero-mass", f"its {name} is 0", f"{path}.{name}")
    moments = settings.inertia
    if moments is not None and min(moments) > 0 and 2 * max(moments) > sum(moments) * (1 + 1e-4):
        problem = "one moment of inertia is greater than the other two together"
        yield about(node, "impossible-inertia", problem, f"{path}.inertia")


def _out_of_range(subject: str, path: str, settings: object) -> Iterator[Finding]:
    kind = type(settings)
    for name, problem in _problems(kind, _numbers(kind)[1](settings)):
        yield Finding("bad-value", subject, problem, f"{path}.{name}")


@functools.cache
def _numbers(kind: type) -> tuple[list[str], Callable[[object], tuple]]:
    settings = settings_of(kind).items()
    names = [name for name, each in settings if not isinstance(each.example, str | bool) and name not in OWN_RULE]
    return names, attrgetter(*names)


@functools.lru_cache(maxsize=1024)
def _problems(kind: type, values: tuple) -> list[tuple[str, str]]:
    """Most parts of a large asset have the same values, and are looked at once."""
    found = []
    for name, value in zip(_numbers(kind)[0], values, strict=True):
        declared = settings_of(kind)[name]
        if value is not None and value is not declared.default:
            faults = (_fault(name, each, declared) for each in (value if isinstance(value, tuple) else (value,)))
            if fault := next(filter(None, faults), ""):
                found.append((name, f"its {name.replace('_', ' ')} is {fault}"))
    return found


def _fault(name: str, value: float, declared: Setting) -> str:
    if math.isnan(value):
        return "not a number"
    if value < declared.minimum:
        return f"{value:g}, below {declared.minimum:g}"
    if value > declared.maximum:
        return f"{value:g}, above {declared.maximum:g}"
    may_be_endless = name in OPEN_ENDED or (declared.has_switch and declared.when_off == value)
    return "infinite" if math.isinf(value) and not may_be_endless else ""
