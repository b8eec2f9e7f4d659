"""Follows docs/tutorial.md and takes the pictures of the manual. It needs ImageMagick, and coacd for the pieces.

xvfb-run -a -s "-screen 0 1360x860x24" blender --enable-event-simulate --factory-startup \
    --window-geometry 0 0 1360 860 --python tests/window/scripts/take_pictures.py -- docs/images
"""

import runpy
import sys
import tempfile
from functools import partial
from math import radians
from pathlib import Path

import bpy
from mathutils import Vector

sys.path.insert(0, str(Path(__file__).parent))
from driver import ROOT, frames, run, settle, until
from pictures import arrange, take_picture

DRIVE_ROW, LIVE_STATE_ROW = 483, 609
"""Pixels below the top of that editor, for a limited hinge."""
SCROLLS_TO_REPORT = 14
BODIES = ("Base", "Lower Arm", "Upper Arm", "Head")
ON_BASE, ON_LOWER, ON_UPPER, ON_SHADE = (
    (0.03, -0.06, 0.02),
    (-0.05, -0.03, 0.222),
    (0.05, -0.016, 0.453),
    (0.25, 0, 0.46),
)


def script(user, folder):
    picture = partial(take_picture, user, folder)
    yield from arrange(user)
    yield from rig_lamp(user, picture)
    yield from show_overlays(user, picture)


def rig_lamp(user, picture):
    objects, scene = bpy.data.objects, bpy.context.scene
    with user.inside():
        runpy.run_path(str(ROOT / "examples" / "desk_lamp.py"))["model_lamp"]()
    yield from user.look((0.185, 0, 0.29), (-0.42, 1, -0.25), 0.84)
    yield from user.sidebar()
    scene.physics_assets.overlays.hidden_opacity = 0.08

    yield from user.select(objects["Desk"])
    yield from user.push("physics_assets.add_static_colliders")
    yield from user.select(*(objects[name] for name in BODIES))
    yield from user.push("physics_assets.add_body_with_colliders")
    user.area("PROPERTIES").spaces.active.context = "PHYSICS"
    objects["Shade"].physics_assets.collider.shape = "CONVEX_HULL"
    objects["Head"].physics_assets.body.mass = 0.35
    yield from user.select(objects["Head"])
    yield from picture("lamp_bodies")

    elbow = yield from hinge(user, ON_UPPER, ON_LOWER, -60, 55)
    yield from picture("lamp_hinge")
    yield from hinge(user, ON_SHADE, ON_UPPER, -80, 30)

    yield from user.select(objects["Lower Arm"], objects["Base"])
    with user.inside():
        bpy.ops.physics_assets.add_joint(kind="D6", axis="X")
    shoulder = bpy.context.view_layer.objects.active.physics_assets.joint
    shoulder.angular_x.motion = "LOCKED"
    shoulder.angular_y.motion = shoulder.angular_z.motion = "LIMITED"
    yield from picture("lamp_shoulder")

    yield from user.push("physics_assets.preview_start")
    scene.frame_set(24)
    yield from picture("lamp_fallen")
    yield from user.push("physics_assets.preview_stop")

    yield from user.select(objects["Base"])
    yield from user.push("physics_assets.hold_pose")
    yield from user.select(elbow)
    yield from toggle_sub_panel(user, DRIVE_ROW)
    yield from picture("overview")

    yield from toggle_sub_panel(user, DRIVE_ROW)
    yield from toggle_sub_panel(user, LIVE_STATE_ROW)
    yield from user.push("physics_assets.toggle_grab_tool")
    yield from user.hold(user.pixel(ON_SHADE))
    yield from user.move(user.pixel(Vector(ON_SHADE) + Vector((0.04, 0, -0.1))), steps=3)
    yield from frames(6)
    yield from picture("lamp_grab")
    yield from user.let_go()
    yield from until(lambda: abs(elbow.physics_assets.state.joint_position) < radians(1), "the lamp is back")
    yield from user.push("physics_assets.preview_stop")
    yield from user.push("physics_assets.toggle_grab_tool")

    with user.inside():
        bpy.ops.physics_assets.check(seconds=5)
        bpy.ops.physics_assets.export_collada(filepath=str(Path(tempfile.gettempdir(), "desk_lamp.dae")))
    user.area("PROPERTIES").spaces.active.context = "SCENE"
    yield from settle()
    yield from user.move((user.window.width - 5, 300))
    for _ in range(SCROLLS_TO_REPORT):
        yield from user.press("WHEELDOWNMOUSE")
    yield from picture("lamp_report")


def toggle_sub_panel(user, depth):
    editor = user.area("PROPERTIES")
    yield from user.click((editor.x + editor.width - 60, editor.y + editor.height - depth))


def hinge(user, on_moving, on_holder, lower, upper):
    yield from user.select()
    yield from user.click(user.pixel(on_moving))
    yield from user.click(user.pixel(on_holder), shift=True)
    yield from user.search("joint revolute")
    for end, angle in (("upper", upper), ("lower", lower)):
        handle = f"joint.angular.{end}"
        yield from user.drag(user.handle(handle), user.handle(handle, radians(angle)), ctrl=True)
    return bpy.context.view_layer.objects.active


def show_overlays(user, picture):
    from physics_assets.addon.overlays.handlers import sheet_of
    from support import showroom

    user.space.show_region_ui = user.space.show_region_toolbar = user.space.show_region_header = False
    user.space.overlay.show_extras = user.space.shading.show_shadows = user.space.shading.show_cavity = False
    user.space.shading.color_type, user.space.shading.single_color = "SINGLE", (0.1, 0.1, 0.1)
    user.space.region_3d.view_perspective = "ORTHO"
    bpy.context.scene.physics_assets.overlays.property_unset("hidden_opacity")
    views = {"colliders": ((-0.5, -1.4, 0.35), (-0.2, 1, -1.2), 4.7), "joints": ((0.1, 1, 2.3), (-0.35, 1, -0.15), 4.3)}
    for name, view in views.items():
        for obj in list(bpy.data.objects):
            bpy.data.objects.remove(obj)
        with user.inside():
            getattr(showroom, name)()
        showroom.show_everything()
        yield from user.select()
        yield from user.look(*view)
        yield from until(lambda: not sheet_of(bpy.context).is_behind, "the colliders are cooked")
        yield from picture(name, band=500)


run(script)
