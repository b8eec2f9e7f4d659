"""Import a URDF arm, mend it, drag a slider, run a step test, and compare with MuJoCo."""

import sys
from pathlib import Path

import bpy
from mathutils import Vector

sys.path.insert(0, str(Path(__file__).parent))
from driver import ROOT, run, settle, until


def script(user, _folder):
    from physics_assets.addon import api
    from physics_assets.addon.overlays import plot
    from physics_assets.addon.preview.comparisons import last_comparisons
    from physics_assets.addon.robots import shown, sliders
    from support.overlays import bounds

    with user.inside():
        bpy.ops.physics_assets.import_urdf(filepath=str(ROOT / "examples" / "arm.urdf"))
        api.fix(api.check())
    yield from user.select(hand := bpy.data.objects["hand"])
    yield from user.sidebar()

    before = hand.matrix_world.translation.copy()
    yield from user.find(sliders.property_of(shown.active_rig(bpy.context), 1))
    yield from user.drag(user.mouse, Vector(user.mouse) + Vector((30, 0)))
    assert api.joint_positions(hand)["shoulder"] > 0.1 and hand.matrix_world.translation.x > before.x + 0.05

    titles, draw = [], plot.draw_plot
    plot.draw_plot = lambda context, trace, title: (draw(context, trace, title), titles.append(title))
    with user.inside():
        bpy.ops.physics_assets.step_test("INVOKE_DEFAULT")
    yield from until(lambda: "shoulder: step test" in titles, "the step test is plotted")

    with user.inside():
        bpy.ops.physics_assets.compare("INVOKE_DEFAULT", engine="MUJOCO", seconds=1)
    yield from until(last_comparisons, "MuJoCo has run")
    (last,) = last_comparisons().values()
    assert "MuJoCo agrees" in last.comparison.verdict(), last.comparison.differences

    with user.inside():
        bpy.ops.physics_assets.preview_start()
    yield from settle()
    assert bounds("ghost")[1][2] > 0.5


run(script)
