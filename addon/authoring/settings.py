"""Setting and copying stored properties by name."""

from typing import Any

from ...model.report import AssetError


def assign(group: Any, settings: dict[str, Any]) -> None:
    """A dictionary sets a nested block, and None switches an optional setting off."""
    for name, value in settings.items():
        if name not in group.bl_rna.properties:
            raise AssetError(f"{group.id_data.name}: {group.path_from_id()} has no setting called {name}")
        try:
            if isinstance(value, dict):
                assign(getattr(group, name), value)
            elif value is None and hasattr(group, f"use_{name}"):
                setattr(group, f"use_{name}", False)
            else:
                setattr(group, name, value)
        except (TypeError, ValueError, AttributeError) as error:
            raise AssetError(f"{group.id_data.name}: {name} cannot be {value!r}: {error}") from None


def copy_group(source: Any, target: Any, skip: tuple[str, ...] = ()) -> None:
    """Make one property group like another of its kind."""
    # Setting a value turns its switch on, so the switches come last.
    for declared in sorted(source.bl_rna.properties, key=lambda each: each.identifier.startswith("use_")):
        name = declared.identifier
        if name in ("rna_type", *skip):
            continue
        if declared.type == "POINTER" and declared.is_readonly:
            if source.is_property_set(name) or target.is_property_set(name):
                copy_group(getattr(source, name), getattr(target, name))
        elif source.is_property_set(name) or target.is_property_set(name):
            setattr(target, name, getattr(source, name))
