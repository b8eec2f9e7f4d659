"""A wooden figure on an armature, which falls over a bench: `python examples/ragdoll.py [FOLDER]`."""

import math
import runpy
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import bpy

shop = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("workshop.py"))))
api = shop.api

# Name: parent, head, tail and the radius of the limb. The figure faces -Y.
TRUNK = {
    "Hips": (None, (0, 0, 0.88), (0, 0, 1.12), 0.115),
    "Chest": ("Hips", (0, 0, 1.12), (0, 0, 1.5), 0.135),
    "Head": ("Chest", (0, 0, 1.52), (0, 0, 1.77), 0.095),
}
LIMBS = {
    "Thigh": ("Hips", (0.1, 0, 0.92), (0.11, 0, 0.5), 0.07),
    "Shin": ("Thigh", (0.11, 0, 0.5), (0.12, 0, 0.09), 0.052),
    "Foot": ("Shin", (0.12, 0.04, 0.045), (0.12, -0.18, 0.045), 0.04),
    "Arm": ("Chest", (0.17, 0, 1.43), (0.36, 0, 1.21), 0.048),
    "Forearm": ("Arm", (0.36, 0, 1.21), (0.56, 0, 0.96), 0.04),
}
HINGES = {"Shin": (0, 130), "Forearm": (-130, 0)}
"""Degrees about the bone's X axis."""


def skeleton() -> dict[str, Any]:
    bones = dict(TRUNK)
    for side, sign in (("L", 1), ("R", -1)):
        for name, (parent, head, tail, radius) in LIMBS.items():
            ends = [(sign * x, y, z) for x, y, z in (head, tail)]
            bones[f"{name}.{side}"] = (parent if parent in TRUNK else f"{parent}.{side}", *ends, radius)
    return bones


def model_figure() -> Any:
    """An armature whose knees and elbows have IK limits, and a turned limb skinned to each bone."""
    armature = bpy.data.objects.new("Figure", bpy.data.armatures.new("Figure"))
    bpy.context.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    for name, (parent, head, tail, _) in skeleton().items():
        bone = armature.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = head, tail, parent and armature.data.edit_bones[parent]
        bone.align_roll((0, 0, 1) if name.startswith("Foot") else (0, 1, 0))
    bpy.ops.object.mode_set(mode="OBJECT")

    wood = shop.look("Beech", (0.7, 0.48, 0.26))
    quarter = [step * math.pi / 12 + 0.1 for step in range(6)]
    for name, (_, head, tail, radius) in skeleton().items():
        cap = [(radius * math.sin(angle), radius * (1 - math.cos(angle))) for angle in quarter]
        profile = cap + [(ring, math.dist(head, tail) - along) for ring, along in reversed(cap)]
        limb = shop.turned(name, profile, head, tail, wood, parent=armature)
        limb.vertex_groups.new(name=name).add(range(len(limb.data.vertices)), 1, "REPLACE")
        limb.modifiers.new("Armature", "ARMATURE").object = armature
        if limits := HINGES.get(name.split(".")[0]):
            bone = armature.pose.bones[name]
            bone.lock_ik_y = bone.lock_ik_z = bone.use_ik_limit_x = True
            bone.ik_min_x, bone.ik_max_x = map(math.radians, limits)
    return armature


def build() -> tuple[Any, dict[str, Any]]:
    """Add the figure, a bench and a floor. Returns the armature, and the body of each bone."""
    armature = model_figure()
    bodies = api.add_ragdoll(armature, mass=70)
    api.add_body(bodies["Chest"], local_velocity=True, linear_velocity=(0, 0, 2))  # A push from the front.
    api.add_collider(shop.block("Bench", (0, 0.55, 0.2), (1.4, 0.4, 0.4), shop.look("Slate", (0.1, 0.12, 0.15))))
    api.add_ground_plane()
    return armature, bodies


if __name__ == "__main__":
    shop.run("ragdoll", build, seconds=4)
