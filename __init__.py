"""Physics Assets: author, preview and exchange rigid-body physics in Blender.

Blender's side is imported on registration only, so `model`, `stepper` and `io` load without `bpy`.
"""

__all__ = ["register", "unregister"]


def register() -> None:
    """Add the properties, operators, panels and handlers to Blender. A second call does nothing."""
    from . import addon, cli, operators, panels
    from .addon import runtime

    runtime.register_packages(addon, operators, panels, cli)


def unregister() -> None:
    """Stop any preview and remove all that `register` added."""
    from .addon import runtime

    runtime.unregister_packages()
