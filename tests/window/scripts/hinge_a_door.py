"""Select two parts, add a hinge, drag its limit, press play, pull the part and export, by mouse and keyboard."""

import sys
from math import degrees, radians
from pathlib import Path

import bpy
from mathutils import Matrix, Vector

sys.path.insert(0, str(Path(__file__).parent))
from driver import block, frames, run, settle, until


def script(user, folder):
    with user.inside():
        post, door = block("Post", (-0.1, 0, 1), (0.2, 0.2, 2)), block("Door", (0.51, 0, 1), (1, 0.05, 1.8))
    yield from user.select()
    yield from user.look((0.4, 0, 1), (-0.2, 0.8, -1), 4)

    yield from user.click(user.pixel(door.location))
    yield from user.click(user.pixel((-0.1, -0.1, 1)), shift=True)
    assert set(bpy.context.view_layer.objects.selected) == {door, post}

    yield from user.search("joint revolute")
    hinge = bpy.context.view_layer.objects.active
    joint = hinge.physics_assets.joint
    assert (joint.enabled, joint.kind, joint.body0, joint.body1) == (True, "REVOLUTE", post, door)
    assert abs(hinge.matrix_world.col["XYZ".index(joint.axis)].z) > 0.999, "the hinge does not stand along the seam"

    yield from drag_limit(user, hinge.name)
    yield from pull_door(user)
    yield from export(user, Path(folder, "door.dae"))


def drag_limit(user, name):
    def limit():
        # Undo replaces the datablocks.
        angular = bpy.data.objects[name].physics_assets.joint.angular
        return angular.motion, round(degrees(angular.upper))

    def drag_to(angle, **keys):
        yield from user.hold(user.handle("joint.angular.upper"))
        yield from user.move(user.handle("joint.angular.upper", radians(angle)), steps=2, **keys)

    yield from drag_to(100)
    assert limit()[0] == "LIMITED" and abs(limit()[1] - 100) <= 2, limit()
    yield from user.press("ESC")
    yield from user.let_go()
    assert limit() == ("FREE", 45), "Esc did not cancel the drag"

    yield from drag_to(60.5, ctrl=True)
    yield from user.let_go()
    assert limit() == ("LIMITED", 60), "Ctrl did not snap"
    yield from user.press("Z", ctrl=True)
    assert limit() == ("FREE", 45), "the drag was not one undo step"
    yield from user.press("Z", ctrl=True, shift=True)
    assert limit() == ("LIMITED", 60)


def pull_door(user):
    from physics_assets.addon import preview

    scene, door, hinge = bpy.context.scene, bpy.data.objects["Door"], bpy.context.view_layer.objects.active
    scene.frame_end, scene.render.fps = 100_000, 10
    yield from user.sidebar()
    yield from user.push("physics_assets.preview_start")
    assert preview.is_running(scene)
    yield from user.push("physics_assets.toggle_grab_tool")
    user.space.show_region_ui = False
    yield from user.move(user.pixel(door.location))
    yield from user.press("SPACE")
    yield from frames(2)

    sense = hinge.matrix_world.col["XYZ".index(hinge.physics_assets.joint.axis)].z
    knob = Vector((0.9, 0, 1.6))
    yield from user.hold(user.pixel(knob))
    assert preview.current(scene).drag, "the door was not taken hold of"

    def pull_to(angle, expected):
        yield from user.move(user.pixel(Matrix.Rotation(sense * radians(angle), 3, "Z") @ knob))
        yield from until(lambda: abs(opening() - expected) < 2, f"the door is at {expected}°")
        yield from frames(3)
        assert abs(opening() - expected) < 2, f"the door stands at {opening()}°"

    def opening():
        return sense * degrees(door.matrix_world.to_euler().z)

    yield from pull_to(35, 35)
    yield from pull_to(100, 60)
    yield from user.let_go()
    assert preview.current(scene).drag is None
    yield from user.press("SPACE")


def export(user, path):
    """While the preview still shows the door open."""
    with user.inside():
        bpy.ops.physics_assets.export_collada("INVOKE_DEFAULT", filepath=str(path))
    yield from settle()
    browser = user.region(area="FILE_BROWSER")
    yield from user.move((browser.x + browser.width / 2, browser.y + browser.height / 2))
    yield from user.press("RET")
    yield from until(path.exists, "the file is written")


run(script)
