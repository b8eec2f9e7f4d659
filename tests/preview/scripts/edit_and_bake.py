"""In the real window: edit a paused preview, undo in the middle of it, cancel a bake, and apply a pose."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parents[2] / "window" / "scripts"))
from driver import block, run, settle, until


def height():
    return bpy.data.objects["Crate"].location.z


def script(user, _folder):
    from physics_assets.addon import api, preview

    ops = bpy.ops.physics_assets
    with user.inside():
        api.add_ground_plane()
        api.add_body(block("Crate", (0, 0, 1), (0.4, 0.4, 0.4)), colliders=True)
        bpy.ops.ed.undo_push(message="Authored")
        ops.preview_start("INVOKE_DEFAULT")
    yield from user.move(user.pixel((0, 0, 0)))

    # A jump by the user, and an edit while paused, are both caught up with between the window's events.
    bpy.context.scene.frame_current = 40
    yield from until(lambda: abs(height() - 0.2) < 0.002, "the crate has landed")
    bpy.data.objects["Crate"].scale.z = 2
    yield from until(lambda: abs(height() - 0.4) < 0.002, "the taller crate has landed")

    with user.inside():
        bpy.ops.ed.undo_push(message="Scaled")
    yield from user.press("Z", ctrl=True)
    assert height() == 1 and not preview.is_running(bpy.context.scene)

    bpy.context.scene.frame_end = 100_000
    with user.inside():
        ops.bake("INVOKE_DEFAULT")
    yield from until(lambda: height() < 1, "the bake is under way")
    yield from user.press("ESC")
    yield from until(lambda: not user.window.modal_operators, "the bake has ended")
    assert height() == 1 and bpy.data.objects["Crate"].animation_data is None
    assert not preview.is_running(bpy.context.scene)

    with user.inside():
        ops.apply_pose("INVOKE_DEFAULT")
    yield from settle()
    yield from until(lambda: not user.window.modal_operators, "the crate has settled")
    assert abs(height() - 0.2) < 0.002 and not preview.is_running(bpy.context.scene)
    yield from user.press("Z", ctrl=True)
    assert height() == 1


run(script)
