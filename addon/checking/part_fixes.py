"""Fixes for bodies, colliders, groups and the scene. Each takes the finding's datablock, and the finding."""

import bmesh
import bpy
import numpy as np
from bpy.types import ID, Object

from ...model.checks import Finding
from ...model.checks.articulations import better_roots
from ...model.geometry.polygons import folded_faces
from ...model.report import AssetError
from ...model.transforms import decompose
from ..authoring import bodies, colliders, filters, splitting
from ..authoring.native import remove_native
from ..authoring.objects import Geometry, body_of, editable_physics, lineage
from ..authoring.settings import assign, copy_group, reset
from ..blender_types import current_context
from ..properties.access import has_part, physics_of
from ..scene.meshes import fans_of, mesh_of, read_array
from ..scene.reader import read_scene
from .subjects import at_fault, other_of


def reset_setting(datablock: ID, finding: Finding) -> None:
    reset(at_fault(datablock, finding, up=1), finding.setting.rpartition(".")[2])


def reset_scale(obj: Object, _: Finding) -> None:
    for each in lineage(obj):
        for name in ("scale", "delta_scale"):
            if not all(getattr(each, name)):
                setattr(each, name, [value or 1 for value in getattr(each, name)])


def stop_instancing(obj: Object, _: Finding) -> None:
    for each in lineage(obj.parent):
        editable_physics(each).usd.instanced = False


def choose_shape(obj: Object, _: Finding) -> None:
    stored = physics_of(obj).collider
    if Geometry().mesh(obj):
        colliders.add_collider(obj)
    else:
        thinnest = colliders.THINNEST * max(stored.size) or 1
        assign(stored, {"shape": "BOX", "size": [each or thinnest for each in stored.size]})


def remove_collider(obj: Object, _: Finding) -> None:
    bodies.remove_physics([obj], "COLLIDER")


def remove_body(obj: Object, _: Finding) -> None:
    bodies.remove_physics([obj], "BODY")


def remove_articulation(obj: Object, _: Finding) -> None:
    bodies.remove_physics([obj], "ARTICULATION")


def root_on_body(obj: Object, _: Finding) -> None:
    """Each articulation then floats, and an ordinary joint holds it."""
    found = read_scene(current_context(), physics_only=True, animation=False)
    root = next((node for node, each in found.objects.items() if each == obj), None)
    if root is None or not has_part(obj, "articulation"):
        raise AssetError(f"{obj.name}: it is no articulation root any more; check again")
    places = better_roots(found.asset, root)
    roots = [editable_physics(found.objects[node]) for node, _ in places]
    for physics in [editable_physics(found.objects[joint.node]) for _, joints in places for joint in joints]:
        physics.joint.exclude_from_articulation = True
    for physics in roots:
        copy_group(physics_of(obj).articulation, physics.articulation)
    bodies.remove_physics([obj], "ARTICULATION")


def remove_native_body(obj: Object, _: Finding) -> None:
    remove_native(obj)


def add_colliders(obj: Object, _: Finding) -> None:
    if not bodies.add_compounds([obj]):
        colliders.add_collider(obj)


def decompose_hull(obj: Object, _: Finding) -> None:
    physics_of(obj).collider.shape = "CONVEX_DECOMPOSITION"


def split_into_bodies(obj: Object, _: Finding) -> None:
    splitting.split_into_bodies(obj)


def export_pieces(obj: Object, _: Finding) -> None:
    physics_of(obj).collider.export_pieces = True


def fit_primitive(obj: Object, _: Finding) -> None:
    colliders.fit_collider(obj)


def refit_primitive(obj: Object, _: Finding) -> None:
    colliders.add_collider(obj, physics_of(obj).collider.shape)


def flip_normals(obj: Object, _: Finding) -> None:
    mesh = mesh_of(obj)
    if mesh is None or mesh.is_editmode or not mesh.is_editable:
        raise AssetError(f"{obj.name}: only a mesh of this file, outside Edit Mode, can be flipped")
    mesh.flip_normals()
    mesh.update()


def triangulate_concave(obj: Object, _: Finding) -> None:
    mesh = mesh_of(obj)
    if obj.modifiers:
        # The faces may be the modifiers' own.
        obj.modifiers.new("Triangulate", "TRIANGULATE")
        return
    if mesh is None or mesh.is_editmode or not mesh.is_editable:
        raise AssetError(f"{obj.name}: only a mesh of this file, outside Edit Mode, can be triangulated")
    folded = folded_faces(read_array(mesh.vertices, "co", 3, np.float32).astype(float), *fans_of(mesh))
    editable = bmesh.new()
    editable.from_mesh(mesh)
    editable.faces.ensure_lookup_table()
    bmesh.ops.triangulate(editable, faces=[editable.faces[index] for index in folded.tolist()])
    editable.to_mesh(mesh)
    editable.free()
    mesh.update()


def filter_pair(obj: Object, finding: Finding) -> None:
    other = other_of(finding)
    pair = [body_of(each) or each for each in (obj, other)]
    # A filter on an articulation's root would take in all its links.
    has_root = any(has_part(each, "articulation") for each in pair)
    filters.filter_pairs([obj, other] if has_root else pair)


def make_kinematic(obj: Object, _: Finding) -> None:
    bodies.add_body(obj, "KINEMATIC")


def localize_velocity(obj: Object, _: Finding) -> None:
    stored, rotation = physics_of(obj).body, decompose(Geometry().matrix(obj))[0][:3, :3]
    if not stored.local_velocity:
        stored.linear_velocity = np.array(stored.linear_velocity) @ rotation
        stored.angular_velocity = np.array(stored.angular_velocity) @ rotation
        stored.local_velocity = True


def allow_ccd(_datablock: ID, _: Finding) -> None:
    editable_physics(current_context().scene).ccd = True


def use_pgs(_datablock: ID, _: Finding) -> None:
    editable_physics(current_context().scene).solver = "PGS"


def use_speculative_ccd(obj: Object, _: Finding) -> None:
    assign(physics_of(obj).body, {"ccd": False, "speculative_ccd": True})


def resolve_group(collection: bpy.types.Collection, _: Finding) -> None:
    physics_of(collection).keep_flags = False
