"""An armature's bones, and the skin on them, as `model.ragdolls` takes them: in the rest pose, in Blender units."""

import numpy as np
from bpy.types import Depsgraph, Mesh, Object

from ...model.ragdolls.skeleton import Bone
from ...model.transforms import Array, decompose, invert, transform_points
from .meshes import evaluated_mesh, read_array
from .ragdolls import pose_bones

SAMPLES = 30_000
"""Points spread evenly over the skin, besides its vertices, of which a low-poly limb has too few."""


def read_bones(armature: Object, world: Array) -> dict[str, Bone]:
    bones = {
        each.name: Bone(
            each.name,
            decompose(world @ np.array(each.bone.matrix_local))[0],
            transform_points(world, each.bone.tail_local[:]),
            each.bone.use_deform,
        )
        for each in pose_bones(armature)
    }
    for each in pose_bones(armature):
        bones[each.name].parent = bones[each.parent.name] if each.parent else None
    return bones


def add_skin(bones: dict[str, Bone], armature: Object, objects: list[Object], depsgraph: Depsgraph) -> None:
    """From the meshes that the armature deforms, as their modifiers leave them, and those that hang on its bones."""
    number = {name: index for index, name in enumerate(bones)}
    surfaces = [surface for obj in objects if (surface := _surface(obj, armature, number, depsgraph))]
    if not surfaces:
        return
    points, owners = (np.concatenate([each[part] for each in surfaces]) for part in (0, 1))
    corners, corner_owners = (np.concatenate([each[part][each[2]] for each in surfaces]) for part in (0, 1))
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    if 0 < areas.sum() < np.inf:
        random = np.random.default_rng(0)
        faces, weights = random.choice(len(areas), SAMPLES, p=areas / areas.sum()), random.dirichlet((1, 1, 1), SAMPLES)
        points = np.vstack([points, np.einsum("sc,scx->sx", weights, corners[faces])])
        owners = np.concatenate([owners, corner_owners[faces, weights.argmax(1)]])
    world, is_finite = np.array(armature.matrix_world), np.isfinite(points).all(1)
    for each in pose_bones(armature):
        to_rest = world @ np.array(each.bone.matrix_local) @ invert(world @ np.array(each.matrix))
        bones[each.name].skin = transform_points(to_rest, points[is_finite & (owners == number[each.name])])


def _surface(
    obj: Object, armature: Object, number: dict[str, int], depsgraph: Depsgraph
) -> tuple[Array, Array, Array] | None:
    """Its vertices in the world, the number of the bone that moves each most or else -1, and its triangles."""
    holder = number.get(obj.parent_bone) if obj.parent == armature and obj.parent_type == "BONE" else None
    is_deformed = any(getattr(each, "object", None) == armature for each in obj.modifiers if each.type == "ARMATURE")
    if obj.type != "MESH" or not (holder is not None or is_deformed or obj.find_armature() == armature):
        return None
    deforming = {bone.name for bone in pose_bones(armature) if bone.bone.use_deform}
    groups = {group.index: number[group.name] for group in obj.vertex_groups if group.name in deforming}
    with evaluated_mesh(obj, depsgraph) as mesh:
        assert mesh is not None
        points = transform_points(np.array(obj.matrix_world), read_array(mesh.vertices, "co", 3, np.float32))
        owners = _strongest(mesh, groups) if holder is None else np.full(len(points), holder)
        return points, owners, read_array(mesh.loop_triangles, "vertices", 3, np.int32)


def _strongest(mesh: Mesh, groups: dict[int, int]) -> Array:
    weights = (
        [(each.weight, groups[each.group]) for each in vertex.groups if each.weight and each.group in groups]
        for vertex in mesh.vertices
    )
    return np.array([max(each, default=(0, -1))[1] for each in weights], int)
