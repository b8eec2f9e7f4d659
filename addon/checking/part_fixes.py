"""Fixes for bodies, colliders, groups and the scene. Each takes the finding's datablock, and the finding."""

from typing import Any

import bpy
import numpy as np

from ...model.checks import Finding
from ...model.report import AssetError
from ...model.transforms import decompose
from ..authoring import bodies, colliders, filters
from ..authoring.native import remove_native
from ..authoring.objects import Geometry, body_of, editable_physics, lineage
from ..authoring.settings import assign, copy_group, reset
from ..properties.access import has_part
from .subjects import at_fault, other_of


def reset_setting(datablock: Any, finding: Finding) -> None:
    reset(at_fault(datablock, finding, up=1), finding.setting.rpartition(".")[2])


def reset_scale(obj: Any, _: Finding) -> None:
    for each in lineage(obj):
        for name in ("scale", "delta_scale"):
            if not all(getattr(each, name)):
                setattr(each, name, [value or 1 for value in getattr(each, name)])


def stop_instancing(obj: Any, _: Finding) -> None:
    for each in lineage(obj.parent):
        editable_physics(each).usd.instanced = False


def choose_shape(obj: Any, _: Finding) -> None:
    stored = obj.physics_assets.collider
    if Geometry().mesh(obj):
        colliders.add_collider(obj)
    else:
        thinnest = colliders.THINNEST * max(stored.size) or 1
        assign(stored, {"shape": "BOX", "size": [each or thinnest for each in stored.size]})


def remove_collider(obj: Any, _: Finding) -> None:
    bodies.remove_physics([obj], "COLLIDER")


def remove_body(obj: Any, _: Finding) -> None:
    bodies.remove_physics([obj], "BODY")


def remove_articulation(obj: Any, _: Finding) -> None:
    bodies.remove_physics([obj], "ARTICULATION")


def root_on_body(obj: Any, finding: Finding) -> None:
    """The articulation then floats, and an ordinary joint holds it."""
    copy_group(obj.physics_assets.articulation, editable_physics(other_of(finding)).articulation)
    bodies.remove_physics([obj], "ARTICULATION")


def remove_native_body(obj: Any, _: Finding) -> None:
    remove_native(obj)


def add_colliders(obj: Any, _: Finding) -> None:
    if not bodies.add_compounds([obj]):
        colliders.add_collider(obj)


def decompose_hull(obj: Any, _: Finding) -> None:
    obj.physics_assets.collider.shape = "CONVEX_DECOMPOSITION"


def fit_primitive(obj: Any, _: Finding) -> None:
    colliders.fit_collider(obj)


def flip_normals(obj: Any, _: Finding) -> None:
    if obj.type != "MESH" or obj.data.is_editmode or not obj.data.is_editable:
        raise AssetError(f"{obj.name}: only a mesh of this file, outside Edit Mode, can be flipped")
    obj.data.flip_normals()
    obj.data.update()


def filter_pair(obj: Any, finding: Finding) -> None:
    other = other_of(finding)
    pair = [body_of(each) or each for each in (obj, other)]
    # A filter on an articulation's root would take in all its links.
    has_root = any(has_part(each, "articulation") for each in pair)
    filters.filter_pairs([obj, other] if has_root else pair)


def make_kinematic(obj: Any, _: Finding) -> None:
    bodies.add_body(obj, "KINEMATIC")


def localize_velocity(obj: Any, _: Finding) -> None:
    stored, rotation = obj.physics_assets.body, decompose(Geometry().matrix(obj))[0][:3, :3]
    if not stored.local_velocity:
        stored.linear_velocity = np.array(stored.linear_velocity) @ rotation
        stored.angular_velocity = np.array(stored.angular_velocity) @ rotation
        stored.local_velocity = True


def allow_ccd(_obj: Any, _: Finding) -> None:
    editable_physics(bpy.context.scene).ccd = True


def use_pgs(_obj: Any, _: Finding) -> None:
    editable_physics(bpy.context.scene).solver = "PGS"


def use_speculative_ccd(obj: Any, _: Finding) -> None:
    assign(obj.physics_assets.body, {"ccd": False, "speculative_ccd": True})


def resolve_group(collection: Any, _: Finding) -> None:
    collection.physics_assets.keep_flags = False
