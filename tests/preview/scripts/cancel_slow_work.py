"""In the real window: it answers while a cook or a frame never ends, Esc cancels both, and contacts come when shown."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parents[2] / "window" / "scripts"))
from driver import block, run, settle, until


def script(user, _folder):
    from dataclasses import replace

    from physics_assets.addon import api, preview, runtime
    from physics_assets.addon.preview import runs
    from physics_assets.model.geometry import cooking
    from support import jobs

    ops, scene = bpy.ops.physics_assets, bpy.context.scene
    with user.inside():
        api.add_ground_plane()
        api.add_body(crate := block("Crate", (0, 0, 1), (0.4, 0.4, 0.4)), colliders=True)
        ops.preview_start("INVOKE_DEFAULT")
    yield from user.sidebar()
    yield from user.move(user.pixel((0, 0, 0)))
    scene.frame_current = 30
    yield from until(lambda: crate.location.z < 0.21, "the crate has landed")
    scene.physics_assets.overlays.show_contacts = True
    yield from until(lambda: preview.current(scene).frame.contacts, "the contacts are there")
    assert len(preview.current(scene).frame.contacts.points) == 4

    runs.engine_class = lambda name: jobs.Sluggish
    with user.inside():
        ops.preview_start("INVOKE_DEFAULT")
    yield from until(lambda: preview.current(scene).frame, "the engine has started")
    yield from user.press("SPACE")
    yield from until(lambda: scene.frame_current > 5, "the timeline has gone on")
    assert preview.current(scene).is_behind
    yield from user.press("ESC")
    assert scene.frame_current == 1 and not preview.current(scene).is_behind
    assert not user.window.screen.is_animation_playing

    real = cooking._slow_cook
    cooking._slow_cook = lambda each: (slow := real(each)) and replace(slow, attempts=(jobs.hang,))
    with user.inside():
        ops.preview_stop()
        api.add_collider(crate, "SPHERE_FILL")
        ops.preview_start("INVOKE_DEFAULT")
    yield from settle(10)
    assert preview.current(scene).cooking.name == "Crate" and runtime.cooker().is_busy
    yield from user.press("ESC")
    yield from settle(10)
    assert not preview.is_running(scene) and not runtime.cooker().is_busy


run(script)
