"""A character walks to the top of a staircase, goes limp and falls down it: `python examples/stairs.py [FOLDER]`."""

import runpy
from pathlib import Path
from types import SimpleNamespace

figures = runpy.run_path(str(Path(__file__).with_name("ragdoll.py")))
shop: SimpleNamespace = figures["shop"]
api, bpy = shop.api, shop.bpy

STEPS, RISE, TREAD, LIMP_AT = 9, 0.19, 0.26, 20


def model_stairs() -> bpy.types.Object:
    """A landing, and one step with an Array modifier. They go down toward -Y."""
    stone = shop.look("Stone", (0.35, 0.34, 0.32))
    top = STEPS * RISE
    landing = shop.block("Landing", (0, 1, top / 2), (1.6, 2, top), stone)
    step = shop.block("Steps", (0, -TREAD / 2, top - 1.5 * RISE), (1.6, TREAD, RISE), stone, landing)
    array = step.modifiers.new("Array", "ARRAY")
    array.count, array.relative_offset_displace = STEPS - 1, (0, -1, -1)
    return landing


def model_walker() -> bpy.types.Object:
    """The wooden figure, with keyframes that take it over the edge with swinging limbs."""
    figure = figures["model_figure"]()
    for frame in range(1, LIMP_AT + 6):
        figure.location = 0, 1.6 - 0.1 * (frame - 1), STEPS * RISE
        figure.keyframe_insert("location", frame=frame)
    for name, sign in (("Thigh.L", 1), ("Thigh.R", -1), ("Arm.L", -1), ("Arm.R", 1)):
        bone = figure.pose.bones[name]
        bone.rotation_mode = "XYZ"
        for stride, frame in enumerate(range(1, LIMP_AT + 6, 7)):
            bone.rotation_euler.x = 0.35 * sign * (-1) ** stride
            bone.keyframe_insert("rotation_euler", frame=frame)
    bpy.context.scene.frame_set(1)
    return figure


def build() -> bpy.types.Object:
    """Add the character, the stairs and a floor to the current scene, and return the armature."""
    stairs, figure = model_stairs(), model_walker()

    api.add_ground_plane()
    api.add_body(stairs, "STATIC", colliders=True)
    api.add_ragdoll(figure, mass=70)
    api.hand_over(figure, LIMP_AT)
    return figure


if __name__ == "__main__":
    shop.run("stairs", build, seconds=4)
