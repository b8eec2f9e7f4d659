"""Rig a cabinet, a cart, a wrecking ball and a character by clicks and menus.

A second argument is a folder for pictures.
"""

import runpy
import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
from driver import ROOT, run, settle, until
from pictures import arrange, take_picture


def script(user, _folder, pictures=""):
    from physics_assets.addon import api

    scene, objects = bpy.context.scene, bpy.data.objects
    if pictures:
        yield from arrange(user)
        yield from user.sidebar()

    def model(example, *functions):
        for obj in list(objects):
            objects.remove(obj)
        with user.inside():
            names = runpy.run_path(str(ROOT / "examples" / f"{example}.py"))
            return [names[each]() for each in functions]

    def click(*points):
        yield from user.select()
        for place, point in enumerate(points):
            yield from user.click(user.pixel(point), shift=place > 0)

    def joints():
        return [obj for obj in objects if obj.physics_assets.joint.enabled]

    def show(name, frame):
        """Leaves the preview on that frame."""
        with user.inside():
            assert api.check() == [], api.check()
        if pictures:
            yield from take_picture(user, pictures, f"{name}_made")
        with user.inside():
            bpy.ops.physics_assets.preview_start()
            scene.frame_set(frame)
        if pictures:
            yield from take_picture(user, pictures, name)

    def stop():
        with user.inside():
            bpy.ops.physics_assets.preview_stop()
        scene.frame_set(1)
        yield from settle()

    model("cabinet", "model_cabinet")
    yield from user.look((0.2, 0, 0.4), (-0.3, 1, -0.4), 3)
    top = 0, 0, 0.818
    yield from click((-0.45, -0.243, 0.3), (0.45, -0.243, 0.3), top)
    yield from user.search("add joint door")
    yield from click(*((0.1, -0.243, z) for z in (0.13, 0.4, 0.67)), top)
    yield from user.search("add joint drawer")
    assert sorted(each.physics_assets.joint.kind for each in joints()) == ["PRISMATIC"] * 3 + ["REVOLUTE"] * 2
    for name in ("Left Door", "Top Drawer"):
        objects[name].physics_assets.body.linear_velocity = 0, -0.55, 0
    yield from show("cabinet", 24)
    assert objects["Top Drawer"].matrix_world.translation.y < -0.4
    yield from stop()

    model("cart", "model_cart")
    yield from user.look((0.8, 0, 0.3), (0, 0.01, -1), 5)
    yield from click(*((x, y, 0.5) for x in (0.55, -0.55) for y in (0.525, -0.525)), (0.4, 0, 0.43))
    yield from user.search("add joint wheels")
    with user.inside():
        api.add_ground_plane()
    yield from user.look((1, 0, 0.3), (-0.4, 1, -0.4), 4.5)
    yield from show("cart", 36)
    assert objects["Cart"].matrix_world.translation.x > 0.7
    yield from stop()

    (crane, chain), _wall = model("wrecking_ball", "model_crane", "model_wall")
    yield from user.look((-0.3, 0, 1.6), (0.4, 1, -0.2), 7)
    yield from user.select(*chain, crane)
    yield from user.search("add joint chain")
    yield from click((-0.06, 0, 0.7))
    yield from user.search("split into bodies")
    assert len(joints()) == len(chain) and len(bpy.context.selected_objects) == 42
    with user.inside():
        api.add_ground_plane()
    yield from show("wrecking_ball", 30)
    yield from stop()

    stairs, figure = model("stairs", "model_stairs", "model_walker")
    with user.inside():
        api.add_ground_plane(), api.add_body(stairs, "STATIC", colliders=True)
    yield from user.look((0, 0, 1.6), (-1, 0.4, -0.2), 7)
    yield from click((0.1, 1.6, 1.71 + 1.3))
    yield from user.search("ragdoll from armature")
    scene.frame_set(20)
    yield from user.search("hand over to physics")
    scene.frame_set(1)
    yield from show("stairs", 40)
    assert (figure.matrix_world @ figure.pose.bones["Head"].head).z < 2
    yield from stop()

    yield from click((0.8, 1, 0.5))
    yield from user.search("colliders to meshes godot")
    yield from until(lambda: "Landing_00-convcolonly" in objects, "the landing has its collision mesh")


run(script)
