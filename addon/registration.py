"""Registers the modules of a package, and undoes just that, in reverse.

A module takes part by having `CLASSES`, or a `register` and `unregister` pair, or both.
"""

import atexit
import importlib
import pkgutil
from contextlib import ExitStack
from types import ModuleType

import bpy

_undo: ExitStack | None = None


def register_packages(*packages: ModuleType) -> None:
    global _undo
    if _undo is not None:
        return
    # If anything fails, leaving the block removes what was registered so far.
    with ExitStack() as undo:
        for package in packages:
            for module in _modules(package):
                for each in getattr(module, "CLASSES", ()):
                    bpy.utils.register_class(each)
                    undo.callback(bpy.utils.unregister_class, each)
                if hasattr(module, "register"):
                    module.register()
                    undo.callback(module.unregister)
        # The bpy 4.5 module hangs at exit while property groups are still registered.
        atexit.register(unregister_packages)
        undo.callback(atexit.unregister, unregister_packages)
        _undo = undo.pop_all()


def unregister_packages() -> None:
    global _undo
    undo, _undo = _undo, None
    if undo is not None:
        undo.close()


def _modules(package: ModuleType) -> list[ModuleType]:
    if not hasattr(package, "__path__"):
        return [package]
    names = getattr(package, "REGISTERED_MODULES", None)
    names = names or sorted(each.name for each in pkgutil.iter_modules(package.__path__))
    return [importlib.import_module(f".{name}", package.__name__) for name in names]
