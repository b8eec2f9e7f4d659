"""Tells the preview and the caches that a physics property was edited."""

from collections.abc import Callable
from typing import Any

Listener = Callable[[Any, str], None]

listeners: list[Listener] = []
"""Each is called with the property group that changed (its `id_data` is the datablock) and the property's name."""


def notifier(name: str) -> Callable[[Any, Any], None]:
    """The `update` function for the property of this name."""

    def update(group: Any, _context: Any) -> None:
        for listener in listeners:
            listener(group, name)

    return update
