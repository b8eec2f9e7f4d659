"""New joints. A joint is an Empty, and a child of its first body so that it goes where that goes."""

from collections.abc import Mapping

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Vector

from ...model.report import AssetError
from ...model.settings.joint import JOINT_KINDS, LINEAR_AXES
from ...model.shapes import Mesh
from ...model.transforms import Array, Numbers, compose, decompose
from ..properties.access import has_part, physics_of
from .bodies import add_compounds
from .meeting import hinge_direction, principal_axes, touching_points
from .objects import Family, Geometry, body_of, lineage, new_object
from .settings import assign, validate

COUPLINGS = {("REVOLUTE", "REVOLUTE"): "GEAR", ("REVOLUTE", "PRISMATIC"): "RACK_AND_PINION"}
ALIGNED = 0.996
"""The cosine of 5 degrees. A direction found this near an axis of the body is that axis."""


def make_jointable(first: Object | None, second: Object | None) -> tuple[Object | None, Object | None]:
    """The bodies that two chosen objects stand for. A part with no physics gets it: static if first, else dynamic."""
    if first and second and body_of(first) is not None and body_of(first) == body_of(second):
        add_compounds([first if second in lineage(first) else second])
    family = Family()
    for obj, kind in ((second, "DYNAMIC"), (first, "STATIC")):
        if obj is None or body_of(obj) is not None:
            continue
        is_alone = obj == second and (first is None or body_of(first) is None)
        if is_alone or not any(has_part(each, "collider") for each in family.compound(obj)):
            add_compounds([obj], kind)
    return body_of(first) or first, body_of(second) or second


def add_joint(
    first: Object | None,
    second: Object | None,
    kind: str = "REVOLUTE",
    location: Numbers | None = None,
    axis: str | Numbers = "AUTO",
    name: str = "",
    **settings: object,
) -> Object:
    if kind not in JOINT_KINDS or kind in COUPLINGS.values():
        raise AssetError(f"{kind} is no kind of joint between bodies; gears and racks couple two joints")
    moving = first if second is None else second
    if moving is None or first == second:
        raise AssetError("a joint needs two different objects, or one and the world")
    if location is not None and not is_vector(location):
        raise AssetError(f"{location} is no location for a joint")
    geometry, family = Geometry(), Family()
    pose = decompose(geometry.matrix(moving))[0]
    surface0, surface1 = (obj and geometry.surface(family.compound(obj)) for obj in (first, second))
    is_automatic = isinstance(axis, str) and axis == "AUTO"
    patch = (
        touching_points(surface0, surface1) if surface0 and surface1 and (location is None or is_automatic) else None
    )
    own = surface0 if second is None else surface1
    if is_automatic:
        rotation, letter = _aligned(pose[:3, :3], _natural_direction(kind, patch, own))
    else:
        rotation, letter = _given_axis(axis)
    if kind == "D6":
        rotation, letter = np.roll(rotation, -"XYZ".index(letter), axis=1), "X"
    frame = compose(pose[:3, 3] if patch is None else principal_axes(patch)[0], rotation)
    if location is not None:
        frame[:3, 3] = location
    joint = new_joint(name or f"{moving.name} {JOINT_KINDS[kind][0]}", kind, first, second, frame)
    _validate_or_remove(joint, settings)
    if own:
        joint.empty_display_size = float(np.ptp(own.vertices, axis=0).max()) / 3
    stored = physics_of(joint).joint
    stored.axis = letter
    if kind == "D6":
        assign(stored, {block: {"motion": "LOCKED"} for block in LINEAR_AXES})
    if kind == "DISTANCE" and location is None and first is not None:
        _span(joint, decompose(geometry.matrix(first))[0][:3, 3], pose[:3, 3])
    elif kind == "DISTANCE":
        _span(joint, frame[:3, 3], pose[:3, 3])
    assign(stored, settings)
    return joint


def new_joint(name: str, kind: str, first: Object | None, second: Object | None, frame: Array) -> Object:
    joint = new_object(name, None, frame, parent=first, beside=first or second)
    joint.empty_display_type, joint.show_in_front = "PLAIN_AXES", True
    assign(physics_of(joint).joint, {"enabled": True, "kind": kind, "body0": first, "body1": second})
    return joint


def couple_joints(first: Object, second: Object, ratio: float | None = None, name: str = "") -> Object:
    """A gear between two hinges, or a rack and pinion between a hinge and a slider."""
    kinds = [physics_of(each).joint.kind if has_part(each, "joint") else "" for each in (first, second)]
    if kinds[0] == "PRISMATIC":
        first, second, kinds = second, first, kinds[::-1]
    kind = COUPLINGS.get((kinds[0], kinds[1]))
    if kind is None or first == second:
        raise AssetError(
            f"{first.name} and {second.name}: a gear needs two revolute joints, "
            "and a rack and pinion a revolute and a prismatic joint"
        )
    geometry = Geometry()
    frames = [decompose(geometry.matrix(each))[0] for each in (first, second)]
    frame = compose((frames[0][:3, 3] + frames[1][:3, 3]) / 2, frames[0][:3, :3])
    bodies = [physics_of(each).joint.body1 or physics_of(each).joint.body0 for each in (first, second)]
    joint = new_object(name or JOINT_KINDS[kind][0], None, frame, parent=first.parent, beside=first)
    joint.empty_display_size, joint.show_in_front = first.empty_display_size, True
    settings = {"kind": kind, "body0": bodies[0], "body1": bodies[1], "coupled0": first, "coupled1": second}
    if ratio is not None:
        settings["gear_ratio" if kind == "GEAR" else "rack_ratio"] = ratio
    _validate_or_remove(joint, settings)
    assign(physics_of(joint).joint, {"enabled": True, **settings})
    return joint


def _validate_or_remove(joint: Object, settings: Mapping[str, object]) -> None:
    try:
        validate(physics_of(joint).joint, settings)
    except AssetError:
        bpy.data.objects.remove(joint)
        raise


def is_vector(values: object) -> bool:
    array = np.array(values)
    return array.shape == (3,) and array.dtype.kind in "iuf" and bool(np.isfinite(array).all())


def _span(joint: Object, start: Array, end: Array) -> None:
    """A rope that is just taut between two points."""
    stored = physics_of(joint).joint
    joint.location = start.tolist()
    stored.frame1_location = (end - start) @ np.array(joint.matrix_basis)[:3, :3]
    stored.distance.maximum = float(np.linalg.norm(end - start))


def _natural_direction(kind: str, patch: Array | None, own: Mesh | None) -> Array | None:
    """A hinge follows the seam, a slider the part's length, and a ball joint's cone opens toward the part."""
    if own is None or kind in ("FIXED", "DISTANCE"):
        return None
    if kind == "REVOLUTE":
        return None if patch is None else hinge_direction(patch)
    middle, axes, _ = principal_axes(own.vertices)
    if kind == "PRISMATIC" or patch is None:
        return axes[0]
    outward = middle - principal_axes(patch)[0]
    return outward if np.linalg.norm(outward) > 1e-6 else axes[0]


def _given_axis(axis: str | Numbers) -> tuple[Array, str]:
    if isinstance(axis, str):
        if axis not in ("X", "Y", "Z"):
            raise AssetError(f"a joint's axis is AUTO, X, Y, Z or a direction, and not {axis}")
        return np.eye(3), axis
    if not (is_vector(axis) and any(axis)):
        raise AssetError(f"{axis} is no direction for a joint's axis")
    direction = np.array(axis, float)
    nearest = int(np.abs(direction).argmax())
    return _turned(np.eye(3), nearest, direction), "XYZ"[nearest]


def _aligned(rotation: Array, direction: Array | None) -> tuple[Array, str]:
    """The body's own axes, turned as little as makes one of them lie along the direction."""
    if direction is None:
        return rotation, "Z"
    cosines = direction @ rotation / np.linalg.norm(direction)
    nearest = int(np.abs(cosines).argmax())
    if abs(cosines[nearest]) < ALIGNED:
        rotation = _turned(rotation, nearest, direction * np.sign(cosines[nearest]))
    return rotation, "XYZ"[nearest]


def _turned(rotation: Array, column: int, direction: Array) -> Array:
    turn = Vector(rotation[:, column].tolist()).rotation_difference(Vector(direction.tolist()))
    return np.array(turn.to_matrix()) @ rotation
