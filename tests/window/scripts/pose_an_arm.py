"""Drag a joint's slider, type a start position, and run a step test, with the plot drawn."""

import cmath
import sys
from pathlib import Path

import bpy
from mathutils import Vector

sys.path.insert(0, str(Path(__file__).parent))
from driver import block, run, settle, until

LINKS = {"Base": -0.5, "Upper": 0.5, "Fore": 1.5}


class StartPosition(bpy.types.Panel):
    """The joint's own field, where it is easy to find."""

    bl_idname, bl_label, bl_category = "TEST_PT_start", "Start", "Physics"
    bl_space_type, bl_region_type, bl_options = "VIEW_3D", "UI", {"HIDE_HEADER"}

    def draw(self, _context):
        self.layout.prop(bpy.data.objects["Shoulder"].physics_assets.joint.angular, "start_position")


def script(user, _folder):
    from physics_assets.addon import api
    from physics_assets.addon.overlays import plot
    from physics_assets.addon.robots import shown, sliders

    def is_at(shoulder, elbow):
        along = cmath.rect(1, -shoulder) + cmath.rect(0.5, -shoulder - elbow)
        return (fore.matrix_world.translation - Vector((along.real, 0, along.imag))).length < 1e-4

    with user.inside():
        base, upper, fore = (block(name, (x, 0, 0), (0.9, 0.1, 0.1)) for name, x in LINKS.items())
        for link in (base, upper, fore):
            api.add_body(link, colliders=True, mass=1)
        api.add_joint(None, base, "FIXED").physics_assets.articulation.enabled = True
        api.add_joint(base, upper, location=(0, 0, 0), axis="Y", name="Shoulder")
        api.add_joint(upper, fore, location=(1, 0, 0), axis="Y", name="Elbow")
    yield from user.select(fore)
    bpy.utils.register_class(StartPosition)
    yield from user.sidebar()

    yield from user.find("start_position")
    yield from user.drag(user.mouse, Vector(user.mouse) + Vector((40, 0)))
    shoulder = bpy.data.objects["Shoulder"].physics_assets.joint.angular.start_position
    assert shoulder and is_at(shoulder, 0), "a start position did not pose the rig"

    yield from user.find(sliders.property_of(shown.active_rig(bpy.context), 1))
    yield from user.drag(user.mouse, Vector(user.mouse) + Vector((40, 0)))
    elbow = api.joint_positions(fore)["Elbow"]
    assert elbow > 0.1 and is_at(shoulder, elbow), "the slider did not pose the rig"

    titles, draw = [], plot.draw_plot
    plot.draw_plot = lambda context, trace, title: (draw(context, trace, title), titles.append(title))
    with user.inside():
        bpy.ops.physics_assets.tune_rig()
        bpy.ops.physics_assets.step_test("INVOKE_DEFAULT")
    yield from until(lambda: "Elbow: step test" in titles, "the step test is plotted")

    with user.inside():
        bpy.ops.physics_assets.preview_start()
    bpy.context.scene.frame_set(3)
    yield from settle()
    yield from user.find(sliders.property_of(shown.active_rig(bpy.context), 1))
    yield from user.drag(user.mouse, Vector(user.mouse) - Vector((60, 0)))
    assert bpy.data.objects["Elbow"].physics_assets.joint.angular.drive.target_position < elbow - 0.1
    assert titles[-1] == "Elbow: preview"


run(script)
