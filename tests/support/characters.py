"""One person, 1.8 m tall, on the skeletons of several programs; and ways to look at an armature and its skin."""

import math
import subprocess
import sys

import bmesh
import bpy
import numpy as np
from mathutils import Matrix, Vector

# Part: parent, head, tail, and the skin's half width and half depth. The person faces -Y in a T pose.
TRUNK = {
    "pelvis": (None, (0, 0, 0.96), (0, 0, 1.06), 0.16, 0.11),
    "spine1": ("pelvis", (0, 0, 1.06), (0, 0, 1.18), 0.14, 0.10),
    "spine2": ("spine1", (0, 0, 1.18), (0, 0, 1.30), 0.15, 0.11),
    "spine3": ("spine2", (0, 0, 1.30), (0, 0, 1.50), 0.17, 0.11),
    "neck": ("spine3", (0, 0, 1.50), (0, 0, 1.58), 0.05, 0.05),
    "head": ("neck", (0, 0, 1.58), (0, 0, 1.80), 0.08, 0.095),
}
LIMBS = {
    "thigh": ("pelvis", (0.095, 0, 0.93), (0.11, -0.01, 0.52), 0.075, 0.075),
    "shin": ("thigh", (0.11, -0.01, 0.52), (0.12, 0.02, 0.09), 0.05, 0.05),
    "foot": ("shin", (0.12, 0.02, 0.09), (0.12, -0.11, 0.035), 0.045, 0.03),
    "toe": ("foot", (0.12, -0.11, 0.035), (0.12, -0.19, 0.03), 0.045, 0.02),
    "clavicle": ("spine3", (0.04, 0, 1.45), (0.19, 0, 1.44), 0.04, 0.04),
    "arm": ("clavicle", (0.19, 0, 1.44), (0.47, 0, 1.44), 0.047, 0.047),
    "forearm": ("arm", (0.47, 0, 1.44), (0.73, 0, 1.44), 0.038, 0.038),
    "hand": ("forearm", (0.73, 0, 1.44), (0.82, 0, 1.44), 0.03, 0.03),
    "finger": ("hand", (0.82, 0, 1.44), (0.91, 0, 1.44), 0.02, 0.02),
    "thumb": ("hand", (0.76, -0.03, 1.44), (0.81, -0.07, 1.44), 0.012, 0.012),
}
NAMES = {
    "mixamo": (
        "mixamorig:{Side}{}",
        "Hips Spine Spine1 Spine2 Neck Head UpLeg Leg Foot ToeBase Shoulder Arm ForeArm Hand HandMiddle1 HandThumb1",
    ),
    "unreal": (
        "{}{_s}",
        "pelvis spine_01 spine_02 spine_03 neck_01 head thigh calf foot ball clavicle upperarm lowerarm hand "
        "middle_01 thumb_01",
    ),
    "vrm": (
        "J_Bip_{S}_{}",
        "Hips Spine Chest UpperChest Neck Head UpperLeg LowerLeg Foot ToeBase Shoulder UpperArm LowerArm Hand "
        "Middle1 Thumb1",
    ),
    "nameless": ("joint{}{number}", " ".join(map(str, range(10, 26)))),
}


def bone_name(style, part, side=""):
    pattern, names = NAMES[style]
    spelt = {"Side": {"L": "Left", "R": "Right"}.get(side, ""), "_s": side and f"_{side.lower()}", "S": side or "C"}
    return pattern.format(
        dict(zip([*TRUNK, *LIMBS], names.split(), strict=True))[part], number=int(side == "R"), **spelt
    )


def _bones(style, droop):
    """With twist bones as Unreal has them, and the arms lowered by an angle."""
    rows = {
        bone_name(style, part): (above and bone_name(style, above), *rest) for part, (above, *rest) in TRUNK.items()
    }
    shoulder, lowered = Vector(LIMBS["arm"][1]), Matrix.Rotation(droop, 3, "Y")
    for side, sign in (("L", 1), ("R", -1)):
        for part, (above, *ends, width, depth) in LIMBS.items():
            if list(LIMBS).index(part) >= list(LIMBS).index("arm"):
                ends = [shoulder + lowered @ (Vector(end) - shoulder) for end in ends]
            head, tail = (Vector((sign * x, y, z)) for x, y, z in ends)
            name, parent = bone_name(style, part, side), bone_name(style, above, side * (above not in TRUNK))
            rows[name] = (parent, head, tail, width, depth)
            if style == "unreal" and part in ("arm", "forearm", "thigh"):
                rows[name.replace("_", "_twist_01_")] = (name, head.lerp(tail, 0.5), tail, width, depth)
    return rows


def person(style="mixamo", *, droop=0.0, as_imported=False):
    """The armature, and a skin with an odd origin and scale. `as_imported` is in centimeters with Y up, and has the
    tails that an importer guesses: too long, and along no limb."""
    rows = _bones(style, droop)
    world = Matrix.Rotation(math.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4) if as_imported else Matrix.Identity(4)
    armature = bpy.data.objects.new("Person", bpy.data.armatures.new("Person"))
    bpy.context.collection.objects.link(armature)
    armature.matrix_world, bpy.context.view_layer.objects.active = world, armature
    bpy.ops.object.mode_set(mode="EDIT")
    bones, extras = armature.data.edit_bones, {}
    if style == "mixamo":
        leaves = rows.keys() - {row[0] for row in rows.values()}
        extras = {f"{name}_End": (name, rows[name][2], Vector(rows[name][2]) * 1.02) for name in sorted(leaves)}
    if style == "unreal":
        extras = {"root": (None, (0, 0, 0), (0, 0.2, 0)), "ik_foot_l": ("root", (0.12, 0, 0.09), (0.12, 0.1, 0.09))}
    for name, (_, head, tail, *_) in (rows | extras).items():
        bone = bones.new(name)
        bone.head, bone.tail = (world.inverted() @ Vector(end) for end in (head, tail))
        if as_imported:
            bone.tail = bone.head + Vector((0, 100 * bone.length, 0))
    for name, (parent, *_) in (rows | extras).items():
        bones[name].parent = bones.get(parent or "root" * (name != "root"))
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature, skin_on(armature, {name: row[1:] for name, row in rows.items()})


def skin_on(armature, tubes):
    """`tubes` has a head, a tail and two radii by the name of the bone."""
    mesh, shape = bpy.data.meshes.new("Skin"), bmesh.new()
    skin, weights = bpy.data.objects.new("Skin", mesh), shape.verts.layers.deform.new()
    bpy.context.collection.objects.link(skin)
    placed = Matrix.LocRotScale(Vector((0.3, -0.2, 0.7)), None, Vector((2, 0.5, 3)))
    for name, (head, tail, width, depth) in tubes.items():
        way, group = Vector(tail) - Vector(head), skin.vertex_groups.new(name=name).index
        turn = Vector((0, 0, math.copysign(1, way.z))).rotation_difference(way)
        matrix = Matrix.LocRotScale(Vector(head) + way / 2, turn, Vector((width, depth, way.length)))
        made = bmesh.ops.create_cone(
            shape, cap_ends=True, segments=8, radius1=1, radius2=1, depth=1, matrix=placed.inverted() @ matrix
        )
        for vertex in made["verts"]:
            vertex[weights][group] = 1
    shape.to_mesh(mesh)
    skin.parent, skin.matrix_basis = armature, placed
    skin.matrix_parent_inverse = armature.matrix_basis.inverted()
    skin.modifiers.new("Armature", "ARMATURE").object = armature
    skin.modifiers.new("Smooth", "SUBSURF").subdivision_type = "SIMPLE"
    return skin


GENERATE = """
import os, sys, bpy
bpy.ops.preferences.addon_enable(module="rigify")
getattr(bpy.ops.object, f"armature_{sys.argv[1]}_metarig_add")()
bpy.ops.pose.rigify_generate()
bpy.ops.object.mode_set(mode="OBJECT")
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[2])
os._exit(0)
"""
"""For a process of its own: once Rigify has generated a rig, the bpy 4.5 module hangs at exit."""


def rigify(metarig, folder):
    """A generated rig, with a tube of skin on each deforming bone."""
    subprocess.run([sys.executable, "-P", "-c", GENERATE, metarig, folder / "rig.blend"], check=True, timeout=300)
    with bpy.data.libraries.load(str(folder / "rig.blend")) as (_, wanted):
        wanted.objects = ["rig"]
    bpy.context.collection.objects.link(rig := bpy.data.objects["rig"])
    bones = [bone for bone in rig.data.bones if bone.use_deform]
    return rig, skin_on(rig, {b.name: (b.head_local, b.tail_local, b.length / 4, b.length / 4) for b in bones})


def bone_matrices(armature):
    bpy.context.view_layer.update()
    return np.array([armature.matrix_world @ bone.matrix for bone in armature.pose.bones])


def skin_points(skin):
    shown = skin.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.empty(3 * len(shown.data.vertices), np.float32)
    shown.data.vertices.foreach_get("co", points)
    matrix = np.array(shown.matrix_world)
    return points.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]
