"""In the real window: move, duplicate and undo by hand in mid-preview, and render the preview with motion blur."""

import sys
from pathlib import Path

import bpy
from mathutils import Vector

sys.path.insert(0, str(Path(__file__).parents[2] / "window" / "scripts"))
from driver import block, run, settle, until


def middle(name):
    obj = bpy.data.objects[name]
    return obj.matrix_world @ (sum((each.co for each in obj.data.vertices), Vector()) / 8)


def landed(user):
    with user.inside():
        bpy.ops.physics_assets.preview_start("INVOKE_DEFAULT")
    bpy.context.scene.frame_current = 30
    yield from until(lambda: middle("Crate").z < 0.21, "the crate has landed")


def move_along_x(user):
    for key in ("X", "TWO", "RET"):
        yield from user.press(key, **({"unicode": "2"} if key == "TWO" else {}))


def edit_by_hand(user, api, preview):
    with user.inside():
        api.add_ground_plane()
        api.add_body(crate := block("Crate", (0, 0, 1), (0.4, 0.4, 0.4)), colliders=True)
        bpy.ops.ed.undo_push(message="Authored")
    yield from user.select(crate)
    yield from user.move(user.pixel((0, 0, 0)))
    yield from landed(user)
    yield from user.press("G")
    yield from move_along_x(user)
    yield from until(lambda: (middle("Crate") - Vector((2, 0, 0.2))).length < 0.01, "it has landed where it was put")
    yield from user.press("D", shift=True)
    yield from move_along_x(user)
    yield from until(lambda: (middle("Crate.001") - Vector((4, 0, 0.2))).length < 0.01, "the copy has landed")
    yield from user.search("apply all transforms")
    yield from until(lambda: abs(bpy.data.objects["Crate.001"].location.x) < 0.01, "the transform is applied")
    with user.inside():
        bpy.ops.ed.undo_push(message="Something else")
    # Each of these undo steps was stored with the crates on the floor.
    for wanted in ({"Crate": 2, "Crate.001": 4}, {"Crate": 2, "Crate.001": 4}, {"Crate": 2}):
        yield from user.press("Z", ctrl=True)
        assert all((middle(name) - Vector((x, 0, 1))).length < 1e-4 for name, x in wanted.items())
    assert not preview.is_running(bpy.context.scene) and not bpy.context.scene.render.use_lock_interface


def render(user, api, folder):
    scene, crate, seen = bpy.context.scene, bpy.data.objects["Crate"], {}
    with user.inside():
        api.add_body(lift := block("Lift", (2, 0, 0.5), (1, 1, 0.1)), "KINEMATIC", colliders=True)
        for frame, height in ((1, 0.5), (12, 0.9)):
            lift.location.z = height
            lift.keyframe_insert("location", frame=frame)
        bpy.ops.object.camera_add()
    scene.camera, scene.frame_end, scene.frame_step = bpy.context.view_layer.objects.active, 11, 2
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 8
    scene.render.use_motion_blur, scene.render.filepath = True, f"{folder}/"
    bpy.context.preferences.view.render_display_type = "NONE"

    def note(_scene, depsgraph):
        if depsgraph.mode == "RENDER":
            seen[depsgraph.scene_eval.frame_current_final] = crate.location.z

    bpy.app.handlers.frame_change_post.append(note)
    with user.inside():
        bpy.ops.physics_assets.preview_start("INVOKE_DEFAULT")
        bpy.ops.render.render("INVOKE_DEFAULT", animation=True)
    yield from settle()
    yield from until(lambda: not bpy.app.is_job_running("RENDER"), "the render has finished")
    bpy.app.handlers.frame_change_post.remove(note)
    assert len(list(Path(folder).glob("*.png"))) == 6 and {3, 3.25, 10.75} <= seen.keys()
    with user.inside():
        bpy.ops.physics_assets.preview_start()
    for moment, height in seen.items():
        scene.frame_set(int(moment), subframe=moment % 1)
        assert abs(crate.matrix_world.translation.z - height) < 1e-5, moment
    assert max(seen.values()) > 1.05 and min(seen.values()) < 0.95


def script(user, folder):
    from physics_assets.addon import api, preview

    yield from edit_by_hand(user, api, preview)
    yield from render(user, api, folder)


run(script)
