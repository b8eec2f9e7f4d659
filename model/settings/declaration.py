"""How a setting is declared: once, as a dataclass field. Blender's properties and the docs follow from it."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .units import Unit

Vector = tuple[float, float, float]
ZERO: Vector = (0.0, 0.0, 0.0)
AXES = {axis: (axis, f"The local {axis} axis") for axis in "XYZ"}


@dataclass(frozen=True)
class Setting:
    """What is known of a setting besides its value."""

    default: Any
    label: str
    description: str
    unit: Unit = Unit.NONE
    minimum: float = -math.inf
    maximum: float = math.inf
    choices: Mapping[str, tuple[str, str]] | None = None
    """Identifier to label and description."""
    when_on: Any = None
    """Set where the setting can be off (None or infinity in the model): the value first offered when on."""
    simulated: bool = True
    """False where the preview ignores the setting; panels and docs say so."""
    animatable: bool = False

    @property
    def has_switch(self) -> bool:
        return self.when_on is not None

    @property
    def example(self) -> Any:
        """A value that shows the setting's type, which a default of None does not."""
        return self.when_on if self.has_switch else self.default

    @property
    def when_off(self) -> float | None:
        return None if self.default is None else math.inf


def setting(default: Any, label: str, description: str, unit: Unit = Unit.NONE, **details: Any) -> Any:
    """A dataclass field that is a setting; `details` are the other fields of `Setting`."""
    return dataclasses.field(
        default=default, metadata={"setting": Setting(default, label, description, unit, **details)}
    )


def block(kind: type) -> Any:
    """A dataclass field that holds a nested group of settings."""
    return dataclasses.field(default_factory=kind, metadata={"block": kind})


@functools.cache
def settings_of(kind: type) -> dict[str, Setting]:
    """The settings declared directly on a class, by name."""
    return {each.name: each.metadata["setting"] for each in dataclasses.fields(kind) if "setting" in each.metadata}


@functools.cache
def blocks_of(kind: type) -> dict[str, type]:
    return {each.name: each.metadata["block"] for each in dataclasses.fields(kind) if "block" in each.metadata}


def walk_settings(kind: type, prefix: str = "") -> Iterator[tuple[str, Setting]]:
    """Every setting of a class and its blocks, with its dotted path, such as `angular.drive.stiffness`."""
    for name, declared in settings_of(kind).items():
        yield prefix + name, declared
    for name, nested in blocks_of(kind).items():
        yield from walk_settings(nested, f"{prefix}{name}.")


def get_value(settings: object, path: str) -> Any:
    return functools.reduce(getattr, path.split("."), settings)


def set_value(settings: object, path: str, value: object) -> None:
    *blocks, name = path.split(".")
    setattr(functools.reduce(getattr, blocks, settings), name, value)


def same_value(first: object, second: object) -> bool:
    """Equality that forgives the single precision of Blender's properties and of USD."""
    if isinstance(first, tuple) and isinstance(second, tuple):
        return all(map(same_value, first, second))
    if isinstance(first, float) and isinstance(second, int | float):
        return math.isclose(first, second, rel_tol=1e-6, abs_tol=1e-12)
    return first == second


def changed_settings(settings: object, prefix: str = "") -> Iterator[str]:
    """The dotted paths of the settings that are not at their defaults."""
    for name, declared in settings_of(type(settings)).items():
        value = getattr(settings, name)
        if value != declared.default and not same_value(value, declared.default):
            yield prefix + name
    for name in blocks_of(type(settings)):
        yield from changed_settings(getattr(settings, name), f"{prefix}{name}.")
