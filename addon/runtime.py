"""Registering the extension, and the one object that holds its state until it is unregistered.

A module takes part in registration by having any of these:

- `CLASSES`, Blender classes.
- `HANDLERS`, a function for each of some names in `bpy.app.handlers`, or for `PROPERTY_EDIT`.
- `register` and `unregister`, for anything else.
"""

import atexit
import importlib.util
import os
import pkgutil
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

import bpy

from ..model.report import AssetError
from .blender_types import PropertyGroup, current_context

if TYPE_CHECKING:
    from ..engines.cooking import Cooker
    from ..engines.worker import Workers

Part = TypeVar("Part")

PROPERTY_EDIT = "property_edit"
"""An event of our own. Its handlers get the property group that was edited, and the property's name."""


class Runtime:
    def __init__(self) -> None:
        self.is_registered = False
        self.undo = ExitStack()
        """Takes back all that was registered or started, in reverse."""
        self.edit_handlers: list[Callable[[PropertyGroup, str], None]] = []
        self.parts: dict[Hashable, Any] = {}


_runtime = Runtime()


def state(make: Callable[[], Part]) -> Part:
    """A part of the extension's state, made on first use by this class or function."""
    if make not in _runtime.parts:
        _runtime.parts[make] = make()
    return _runtime.parts[make]


def workers() -> "Workers":
    return state(_new_workers)


def cooker() -> "Cooker":
    return state(_new_cooker)


def _new_workers() -> "Workers":
    from ..engines.worker import Workers

    pool = Workers()
    _runtime.undo.callback(pool.close)
    return pool


def _new_cooker() -> "Cooker":
    from ..engines.cook_store import CookStore
    from ..engines.cooking import Cooker

    return Cooker(workers(), CookStore(cache_folder() / "cooked"))


def cache_folder() -> Path:
    package = __name__.rsplit(".", 2)[0]
    if chosen := os.environ.get("PHYSICS_ASSETS_CACHE"):
        return Path(chosen)
    if package.startswith("bl_ext."):
        return Path(bpy.utils.extension_path_user(package))
    return Path(bpy.utils.user_resource("DATAFILES", path=package))


def require_usd(subject: str) -> None:
    # The bpy module hides `pxr` until asked.
    bpy.utils.expose_bundled_modules()
    if not bpy.app.build_options.usd or importlib.util.find_spec("pxr") is None:
        raise AssetError(
            f"{subject}: this build of Blender has no USD; use another format, or a build from blender.org"
        )


def notify_edit(group: PropertyGroup, name: str) -> None:
    for handler in _runtime.edit_handlers:
        handler(group, name)


def windows() -> list[bpy.types.Window]:
    manager = current_context().window_manager
    return list(manager.windows) if manager else []


def redraw() -> None:
    """Blender redraws neither the Properties editor nor sidebars for changes that it does not know of."""
    for window in windows():
        for area in window.screen.areas:
            if area.type in ("PROPERTIES", "VIEW_3D"):
                area.tag_redraw()


def register_packages(*packages: ModuleType) -> None:
    if _runtime.is_registered:
        return
    _runtime.is_registered = True
    try:
        for package in packages:
            for module in _modules(package):
                _register(module, _runtime.undo)
    except BaseException:
        unregister_packages()
        raise
    # The bpy 4.5 module hangs at exit while property groups are still registered. The Blender program has freed its
    # windows and data by the time that Python exits, so there nothing may be touched.
    if bpy.app.module:
        atexit.register(unregister_packages)
        _runtime.undo.callback(atexit.unregister, unregister_packages)


def unregister_packages() -> None:
    global _runtime
    try:
        _runtime.undo.close()
    finally:
        _runtime = Runtime()


def _register(module: ModuleType, undo: ExitStack) -> None:
    for each in getattr(module, "CLASSES", ()):
        bpy.utils.register_class(each)
        undo.callback(bpy.utils.unregister_class, each)
    for event, handler in getattr(module, "HANDLERS", {}).items():
        handlers = _runtime.edit_handlers if event == PROPERTY_EDIT else getattr(bpy.app.handlers, event)
        handlers.append(bpy.app.handlers.persistent(handler))
        undo.callback(handlers.remove, handler)
    if hasattr(module, "register"):
        module.register()
    if hasattr(module, "unregister"):
        undo.callback(module.unregister)


def _modules(package: ModuleType) -> list[ModuleType]:
    if not hasattr(package, "__path__"):
        return [package]
    names = getattr(package, "REGISTERED_MODULES", None)
    names = names or sorted(each.name for each in pkgutil.iter_modules(package.__path__))
    return [importlib.import_module(f".{name}", package.__name__) for name in names]
