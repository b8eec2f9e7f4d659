"""Follows docs/robot-tutorial.md and takes its pictures. Run it like take_pictures.py, in a Blender that has PhysX."""

import sys
from functools import partial
from math import radians
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
from driver import ROOT, run, settle, until
from pictures import arrange, take_picture

HOME = {"shoulder": radians(20), "elbow": radians(70), "wrist": radians(60), "grip": 0.03}


def script(user, folder):
    from physics_assets.addon import api
    from physics_assets.addon.preview.comparisons import last_comparisons
    from physics_assets.addon.robots.shown import results_of

    picture, scene, objects = partial(take_picture, user, folder), bpy.context.scene, bpy.data.objects
    yield from arrange(user)
    scene.physics_assets.overlays.hidden_opacity, user.space.overlay.wireframe_threshold = 0.08, 0
    with user.inside():
        bpy.ops.physics_assets.import_urdf(filepath=str(ROOT / "examples" / "arm.urdf"))
    yield from user.look((0.15, 0, 0.5), (-0.6, 1, -0.2), 1.45)
    yield from user.select(objects["elbow"])
    user.area("PROPERTIES").spaces.active.context = "PHYSICS"
    yield from user.open_panels("Check")
    yield from user.push("physics_assets.check")
    yield from picture("arm_checked")

    with user.inside():
        api.fix(api.check())
    yield from user.look((0.3, 0, 0.2), (-0.3, 1, -0.2), 1.25)
    yield from user.open_panels("Robot", "Joints", "Gains")
    api.set_joint_positions(objects["hand"], HOME)
    yield from user.push("physics_assets.set_home_pose")
    scene.physics_assets.robot.frequency, scene.physics_assets.robot.damping_ratio = 8, 0.7
    yield from user.push("physics_assets.tune_rig")
    yield from picture("arm_posed")

    scene.physics_assets.robot.joint = "shoulder"
    yield from user.open_panels("Robot", "Response")
    yield from user.push("physics_assets.step_test")
    yield from until(lambda: results_of(scene).step, "the step test is done")
    yield from picture("arm_step")

    scene.physics_assets.robot.show_plot = False
    drive = objects["shoulder"].physics_assets.joint.angular.drive
    for frame, target in ((1, HOME["shoulder"]), (12, radians(-25))):
        drive.target_position = target
        drive.keyframe_insert("target_position", frame=frame)
    root = next(each for each in objects if each.physics_assets.articulation.enabled)
    root.physics_assets.articulation.position_iterations = 1
    yield from user.select(root)
    yield from user.open_panels("Compare")
    yield from user.push("physics_assets.compare")
    yield from until(last_comparisons, "PhysX has run")
    (first,) = last_comparisons().values()
    yield from user.push("physics_assets.show_difference")
    yield from settle(20)
    yield from picture("arm_compared")

    yield from user.push("physics_assets.match", across=2 / 3)
    yield from until(lambda: first not in last_comparisons().values(), "Match is done")
    yield from settle(20)
    yield from picture("arm_matched")


run(script)
