"""Blender properties made from the model's declarations, and the copying of values between the two.

Lengths, speeds and accelerations are stored in Blender units, like every other length in a scene; the rest in SI.
A setting that can be off has a `use_<name>` switch beside it, which setting its value turns on.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, Literal, TypeVar

import bpy

from ...model.settings.declaration import Setting, blocks_of, settings_of
from ...model.settings.units import Unit
from ..blender_types import Context, PropertyGroup
from ..runtime import notify_edit
from .format_version import stamp

T = TypeVar("T")

OVERRIDABLE: set[Literal["LIBRARY_OVERRIDABLE"]] = {"LIBRARY_OVERRIDABLE"}
BLENDER_UNITS = {
    Unit.LENGTH: "LENGTH",
    Unit.VELOCITY: "VELOCITY",
    Unit.ACCELERATION: "ACCELERATION",
    Unit.ANGLE: "ROTATION",
    Unit.ANGULAR_VELOCITY: "ROTATION",
}
SCALED_UNITS = (Unit.LENGTH, Unit.VELOCITY, Unit.ACCELERATION)
PRECISIONS = {
    Unit.DENSITY: 1,
    Unit.FORCE: 1,
    Unit.STIFFNESS: 1,
    Unit.TORQUE: 2,
    Unit.DAMPING: 2,
    Unit.ANGULAR_STIFFNESS: 2,
    Unit.LENGTH: 4,
}
"""Decimals, where three would be too many or too few. Blender adds more for a value that would show as zero."""
INT_RANGE = 2**31 - 1
NOT_SIMULATED = "Not simulated by the preview"

block_classes: list[type] = []
"""The groups made for nested blocks, in an order that can be registered."""


def with_settings(kind: type) -> Callable[[type], type]:
    """A class decorator that gives a property group one property for each setting and block of `kind`."""

    def decorate(group: type) -> type:
        group.__annotations__ = {**group.__annotations__, **_properties(kind)}
        group.settings_class = kind
        return group

    return decorate


def pointer(group: type, **details: Any) -> object:
    return bpy.props.PointerProperty(type=group, override=OVERRIDABLE, **details)


def switch(name: str, label: str, description: str, default: bool = False) -> object:
    """A boolean that is no setting of the model, but changes the model."""
    return bpy.props.BoolProperty(name=label, description=description, default=default, **shared_details(name))


def shared_details(name: str, *, animatable: bool = False, turns_on: str = "") -> dict[str, Any]:
    """The arguments of every property that the model is read from."""

    def update(group: PropertyGroup, _context: Context) -> None:
        stamp(group.id_data)
        if turns_on and not getattr(group, turns_on):
            setattr(group, turns_on, True)
        notify_edit(group, name)

    return {"options": {"ANIMATABLE"} if animatable else set(), "override": OVERRIDABLE, "update": update}


def _properties(kind: type) -> dict[str, object]:
    properties = {}
    for name, declared in settings_of(kind).items():
        properties[name] = _property(name, declared)
        if declared.has_switch:
            is_on = declared.default not in (None, math.inf)
            properties[f"use_{name}"] = switch(f"use_{name}", declared.label, _tooltip(declared), is_on)
    return properties | {name: pointer(_block_class(nested)) for name, nested in blocks_of(kind).items()}


@functools.cache
def _block_class(kind: type) -> type:
    group = with_settings(kind)(type(f"PhysicsAssets{kind.__name__}", (bpy.types.PropertyGroup,), {}))
    block_classes.append(group)
    return group


def _tooltip(declared: Setting) -> str:
    text = declared.description
    if declared.unit == Unit.ANGULAR_VELOCITY:
        text += " (per second)"
    elif declared.unit != Unit.NONE and declared.unit not in BLENDER_UNITS:
        text += f" ({declared.unit.symbol})"
    return text if declared.simulated else f"{text}.\n{NOT_SIMULATED}"


def _property(name: str, declared: Setting) -> object:
    props: Any = bpy.props
    value = declared.example
    details = shared_details(
        name, animatable=declared.animatable, turns_on=f"use_{name}" if declared.has_switch else ""
    )
    details |= {"name": declared.label, "description": _tooltip(declared), "default": value}
    if declared.choices:
        # Blender stores the position, so a new choice goes at the end.
        items = [(key, *texts, number) for number, (key, texts) in enumerate(declared.choices.items())]
        return props.EnumProperty(items=items, **details)
    is_vector = isinstance(value, tuple)
    element = value[0] if is_vector else value
    if is_vector:
        details |= {"size": len(value), "subtype": "XYZ" if len(value) == 3 else "NONE"}
    if isinstance(element, str):
        return props.StringProperty(**details)
    if isinstance(element, bool):
        return (props.BoolVectorProperty if is_vector else props.BoolProperty)(**details)
    if isinstance(element, int):
        details |= {"min": int(max(declared.minimum, -INT_RANGE - 1)), "max": int(min(declared.maximum, INT_RANGE))}
        return (props.IntVectorProperty if is_vector else props.IntProperty)(**details)
    unit = BLENDER_UNITS.get(declared.unit, "NONE")
    details |= {
        "min": declared.minimum,
        "max": declared.maximum,
        "unit": unit,
        "precision": PRECISIONS.get(declared.unit, 3),
    }
    if unit == "ROTATION":
        details |= {"step": 100, "precision": 2}
    elif 0 < element < 1e-3:
        details["precision"] = 6
    elif (declared.minimum, declared.maximum) == (0, 1):
        details["subtype"] = "FACTOR"
    return (props.FloatVectorProperty if is_vector else props.FloatProperty)(**details)


def to_model(group: PropertyGroup, kind: type[T], unit_scale: float, blocks: tuple[str, ...] | None = None) -> T:
    """The group's values as model settings. `blocks` narrows the nested blocks that are read."""
    settings = kind()
    declarations = settings_of(kind)
    # Only what was ever set is stored, and that is little: reading just those keys is several times faster.
    for key in group.keys():  # noqa: SIM118 (a property group is not iterable)
        name = key.removeprefix("use_")
        if name in declarations:
            setattr(settings, name, _model_value(group, name, declarations[name], unit_scale))
    if unit_scale != 1:
        for name, declared in declarations.items():
            if declared.unit in SCALED_UNITS:
                setattr(settings, name, _model_value(group, name, declared, unit_scale))
    for name, nested in blocks_of(kind).items():
        if (blocks is None or name in blocks) and group.is_property_set(name):
            setattr(settings, name, to_model(getattr(group, name), nested, unit_scale))
    return settings


def _model_value(group: PropertyGroup, name: str, declared: Setting, unit_scale: float) -> object:
    if declared.has_switch and not getattr(group, f"use_{name}"):
        return declared.when_off
    value = getattr(group, name)
    return _scaled(tuple(value) if isinstance(declared.example, tuple) else value, declared, unit_scale)


def _scaled(value: Any, declared: Setting, factor: float) -> object:
    if factor == 1 or declared.unit not in SCALED_UNITS:
        return value
    return tuple(each * factor for each in value) if isinstance(value, tuple) else value * factor


def from_model(group: PropertyGroup, settings: object, unit_scale: float) -> None:
    """Store model settings in the group. Values that are at their defaults on both sides are left unset."""
    stored = set(group.keys())
    for name, declared in settings_of(type(settings)).items():
        value = getattr(settings, name)
        rescaled = unit_scale != 1 and declared.unit in SCALED_UNITS
        if value == declared.default and not (rescaled or name in stored or f"use_{name}" in stored):
            continue
        store_value(group, name, declared, value, unit_scale)
    for name, nested in blocks_of(type(settings)).items():
        if name in stored or getattr(settings, name) != _default_block(nested):
            from_model(getattr(group, name), getattr(settings, name), unit_scale)


def store_value(group: PropertyGroup, name: str, declared: Setting, value: object, unit_scale: float) -> None:
    if declared.has_switch and (value is None or value == math.inf):
        setattr(group, f"use_{name}", False)
    else:
        setattr(group, name, _scaled(value, declared, 1 / unit_scale))


@functools.cache
def _default_block(kind: type) -> object:
    return kind()
