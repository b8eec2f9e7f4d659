"""Capsules along bones, fitted to the skin that each bone moves."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from bpy.types import Object, PoseBone

from ...model.report import AssetError
from ...model.settings.declaration import Vector
from ...model.transforms import Array, as_vector, decompose, invert_pose, transform_points
from ..blender_types import current_context
from ..scene.meshes import evaluated_mesh, read_array
from .objects import current_scene

SLENDER = 0.17
"""The radius of a bone with no skin, as a share of its length."""
FEWEST_POINTS = 6
CLEARANCE = 1.05
"""Capsules nearer than this many times their radii count as touching."""


@dataclass(frozen=True, eq=False)
class Capsule:
    frame: Array
    """The bone's head and axes in the world; the capsule lies along Y."""
    offset: Vector
    radius: float
    height: float

    @property
    def volume(self) -> float:
        return math.pi * self.radius**2 * (self.height + 4 * self.radius / 3)

    def spine(self) -> Array:
        """Points along its axis, in the world."""
        return transform_points(self.frame, self.offset + np.linspace(-0.5, 0.5, 16)[:, None] * [0, self.height, 0])


def pose_bones(armature: Object) -> list[PoseBone]:
    assert armature.pose is not None
    return list(armature.pose.bones)


def fit_capsules(armature: Object, bones: list[PoseBone]) -> dict[str, Capsule]:
    if np.linalg.det(np.array(armature.matrix_world)) <= 0:
        raise AssetError(f"{armature.name}: its scale is zero or mirrored; apply the scale first")
    skin = _skin(armature, {bone.name for bone in bones})
    capsules = {}
    for bone in bones:
        frame = decompose(np.array(armature.matrix_world @ bone.matrix))[0]
        length = (armature.matrix_world.to_3x3() @ bone.vector).length
        center, radius = np.array([0, length / 2, 0]), SLENDER * length
        if len(skin[bone.name]) >= FEWEST_POINTS:
            points = transform_points(invert_pose(frame), np.array(skin[bone.name]))
            low, high = points.min(0), points.max(0)
            center, length = (low + high) / 2, float(high[1] - low[1])
            # A torso is wider than deep; the mean of the two keeps its volume about right.
            radius = max(float((high - low)[[0, 2]].mean()) / 2, radius / 10)
        # A height of zero is a sphere, whose axis a later fit could not tell.
        capsules[bone.name] = Capsule(frame, as_vector(center), radius, max(length - 2 * radius, radius / 10))
    return capsules


def touching(capsules: dict[str, Capsule]) -> list[tuple[str, str]]:
    spines = {name: capsule.spine() for name, capsule in capsules.items()}
    return [
        (first, second)
        for first, second in combinations(capsules, 2)
        if np.linalg.norm(spines[first][:, None] - spines[second], axis=2).min()
        < CLEARANCE * (capsules[first].radius + capsules[second].radius)
    ]


def _skin(armature: Object, chosen: set[str]) -> dict[str, list[Array]]:
    """The world positions of the vertices that each chosen bone, with the bones that ride on it, moves most."""
    carrier = {
        bone.name: next((each.name for each in (bone, *bone.parent_recursive) if each.name in chosen), None)
        for bone in pose_bones(armature)
    }
    skin: dict[str, list[Array]] = {name: [] for name in chosen}
    depsgraph = current_context().evaluated_depsgraph_get()
    for obj in current_scene().objects:
        parent_bone = carrier.get(obj.parent_bone) if obj.parent == armature and obj.parent_type == "BONE" else None
        if obj.type != "MESH" or not (parent_bone or obj.find_armature() == armature):
            continue
        groups = [carrier.get(group.name) for group in obj.vertex_groups]
        with evaluated_mesh(obj, depsgraph) as mesh:
            assert mesh is not None
            points = transform_points(np.array(obj.matrix_world), read_array(mesh.vertices, "co", 3, np.float32))
            for vertex, point in zip(mesh.vertices, points, strict=True):
                weights = [
                    (each.weight, name) for each in vertex.groups if each.weight and (name := groups[each.group])
                ]
                if name := parent_bone or max(weights, default=(0, None))[1]:
                    skin[name].append(point)
    return skin
