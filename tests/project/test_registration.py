"""Registering and unregistering leave nothing behind."""

import subprocess
import sys

import bpy

import physics_assets
from support.files import PARITY


def _blender_state():
    handlers = {
        name: list(value)
        for name in dir(bpy.app.handlers)
        if isinstance(value := getattr(bpy.app.handlers, name), list)
    }
    menus = {
        name: list(functions)
        for name in dir(bpy.types)
        if (functions := getattr(getattr(getattr(bpy.types, name), "draw", None), "_draw_funcs", None))
    }
    bases = ("PropertyGroup", "Operator", "Panel", "Menu", "FileHandler", "GizmoGroup", "Gizmo", "USDHook", "UIList")
    classes = [each for base in bases for each in getattr(bpy.types, base).__subclasses__()]
    owners = (bpy.types.Object, bpy.types.Scene, bpy.types.Material, bpy.types.Collection, bpy.types.WindowManager)
    return {
        "handlers": {name: [each for each in value if _is_ours(each)] for name, value in handlers.items()},
        "menus": {name: ours for name, functions in menus.items() if (ours := list(filter(_is_ours, functions)))},
        "classes": sorted(each.__name__ for each in classes if _is_ours(each) and "bl_rna" in vars(each)),
        "properties": [
            (owner.__name__, each.identifier)
            for owner in owners
            for each in owner.bl_rna.properties
            if "physics_assets" in each.identifier
        ],
    }


def _is_ours(thing):
    return str(getattr(thing, "__module__", "")).startswith("physics_assets")


def test_register_unregister_and_register_again(scene):
    from physics_assets.addon import preview, runtime

    registered = _blender_state()
    assert registered["classes"] and registered["menus"] and any(registered["handlers"].values())
    bpy.ops.physics_assets.import_usd(filepath=str(PARITY / "contact_bounce.usda"))
    start = bpy.data.objects["Ball"].location.copy()
    bpy.ops.physics_assets.preview_start()
    scene.frame_set(8)
    assert bpy.data.objects["Ball"].location != start

    physics_assets.unregister()
    gone = _blender_state()
    assert not any(gone.pop("handlers").values()) and not any(gone.values()), gone
    assert not runtime._runtime.edit_handlers and not runtime._runtime.parts
    assert not preview.is_running(scene)
    assert bpy.data.objects["Ball"].location == start
    physics_assets.unregister()

    physics_assets.register()
    physics_assets.register()
    assert _blender_state() == registered
    assert bpy.data.objects["Ball"].physics_assets.body.enabled


def test_enabling_loads_neither_the_asset_model_nor_the_stepper():
    code = "import os, sys, bpy, physics_assets as ours; ours.register(); print(*sys.modules, flush=True); os._exit(0)"
    run = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, check=True, timeout=120)
    loaded = {name.removeprefix("physics_assets.") for name in run.stdout.split() if name.startswith("physics_assets")}
    assert "panels.collider" in loaded
    assert not loaded & {"model.asset", "model.shapes", "stepper", "io.usd", "io.collada", "engines"}
