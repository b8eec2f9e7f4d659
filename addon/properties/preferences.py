"""The extension's preferences, which belong to the machine and not to a file."""

import os

import bpy

from ..blender_types import current_context

PACKAGE = __name__.rsplit(".", 3)[0]
PYTHON_VARIABLE = "PHYSICS_ASSETS_PHYSX_PYTHON"


def physx_python() -> str:
    """The environment outranks the preference, which exists only where the extension is installed."""
    addon = current_context().preferences.addons.get(PACKAGE)
    chosen = getattr(addon and addon.preferences, "physx_python", "")
    return os.path.expanduser(os.environ.get(PYTHON_VARIABLE) or bpy.path.abspath(chosen))  # noqa: PTH111 (it may be empty)
