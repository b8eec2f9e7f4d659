"""Lift a loose body, hold it to an axis, cancel, and pull it over the floor."""

import sys
from pathlib import Path

import bpy
from mathutils import Vector

sys.path.insert(0, str(Path(__file__).parent))
from driver import block, frames, run, until


def script(user, _folder):
    from physics_assets.addon import api, preview

    scene = bpy.context.scene
    scene.frame_end, scene.render.fps = 100_000, 10
    with user.inside():
        api.add_ground_plane()
        api.add_body(crate := block("Crate", (0, 0, 0.2), (0.4, 0.4, 0.4)), colliders=True)
        bpy.ops.physics_assets.toggle_grab_tool()
    yield from user.look((0, 0, 0.2), (0, 1, -1), 5)
    top, state = Vector((0, 0, 0.4)), crate.physics_assets.state

    def arrives(point):
        drag = preview.current(scene).drag
        yield from until(lambda: (drag.point - point).length < 0.05, f"the held point is at {point}")

    yield from user.hold(user.pixel(top))
    assert preview.is_running(scene) and user.window.screen.is_animation_playing, "a grab starts the preview"
    lifted = top + Vector((0.8, 0.5, 0.5))
    yield from user.move(user.pixel(lifted))
    yield from arrives(lifted)
    yield from frames(3)
    assert (preview.current(scene).drag.point - lifted).length < 0.05, "a loose body did not keep its depth"

    yield from user.press("Z")
    assert (state.drag_offset - Vector((0, 0, 1))).length < 0.02, state.drag_offset
    yield from user.press("ESC")
    yield from user.let_go()
    assert (state.position - Vector((0, 0, 0.2))).length < 0.005, "Esc did not take the drag back"

    # The mouse's plane goes through the floor, so the crate must come forward to stay under the mouse.
    yield from user.hold(user.pixel(top))
    yield from user.move(user.pixel(top + Vector((0, -0.8, 0))), steps=2)
    drag = preview.current(scene).drag
    yield from until(lambda: (user.pixel(drag.point) - Vector(user.mouse)).length < 6, "it is under the mouse")

    yield from user.let_go()
    assert preview.current(scene).drag is None and not state.drag_offset.length
    yield from user.press("SPACE")
    with user.inside():
        bpy.ops.physics_assets.preview_stop()
    assert crate.location == Vector((0, 0, 0.2))


run(script)
