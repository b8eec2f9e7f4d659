"""Split into Bodies: a body for each loose part and instance of an object, and breakable welds between them."""

import bpy
import numpy as np
from bpy.types import Collection, Object
from mathutils import Matrix

from ...model.geometry.hull import Hull, convex_hull
from ...model.geometry.loose_parts import seams
from ...model.mass import mass_properties
from ...model.report import AssetError
from ...model.transforms import compose
from ..blender_types import current_context
from ..properties.access import has_part, physics_of
from ..scene.placement import unit_scale
from .bodies import add_body
from .colliders import DIMENSIONS, add_collider
from .heaps import Piece, instance_pieces, loose_pieces
from .joints import new_joint
from .objects import Family, Geometry, current_scene, editable_physics, home_collections
from .parts import gravity_strength, joints_in_scene, read_physics, refuse_outside, up_direction
from .settings import assign, copy_group

MORTAR = 0.2
"""As a share of the thinner part's thickness: the widest gap that a weld spans, unless one is given."""
SAFETY = 5.0
"""Unless a break force is given, a weld holds this many times the weight of a column of parts as high as the heap."""
LEAST_COURSES = 10
"""A low heap, or a lintel, is welded as strongly as one of this many courses."""
HULL_VERTICES = 64
OWN_TO_BODY = ("kind", "mass", "center_of_mass", "inertia", "principal_axes")
OWN_TO_COLLIDER = ("shape", "rotation", "axis", "fit", "follow", *DIMENSIONS, *OWN_TO_BODY[1:])


def split_into_bodies(
    obj: Object, *, weld: bool = False, break_force: float | None = None, gap: float | None = None
) -> tuple[list[Object], list[Object]]:
    """Returns the bodies and the welds. The object itself is kept, in a collection that is excluded."""
    _refuse_unfit(obj)
    for name, value in (("break_force", break_force), ("gap", gap)):
        refuse_outside(obj, name, 0 if value is None else value)
    weld, geometry = weld or break_force is not None or gap is not None, Geometry()
    if not abs(np.linalg.det(geometry.matrix(obj))) > 0:
        raise AssetError(f"{obj.name}: its scale is zero, or its transform is not a number")
    is_seen = not obj.is_instancer or obj.show_instancer_for_render
    pieces = [*(loose_pieces(obj, geometry) if is_seen else []), *instance_pieces(obj, geometry)]
    if len(pieces) < 2:
        bpy.data.batch_remove([piece.mesh for piece in pieces])
        raise AssetError(
            f"{obj.name}: {'it is all one piece' if pieces else 'it shows no faces'}, so there is nothing to split"
        )

    homes = home_collections(obj)
    collection = _new_collection(f"{obj.name} Bodies", homes[0])
    groups = [each for each in obj.users_collection if physics_of(each).enabled and each.is_editable]
    bodies = [
        _new_body(piece, f"{obj.name} {number:0{len(str(len(pieces)))}}", [collection, *groups])
        for number, piece in enumerate(pieces, 1)
    ]
    geometry = Geometry()
    for body in bodies:
        add_collider(body, "AUTO", geometry)
    _put_away(obj, homes[0])
    if has_part(obj, "body") and physics_of(obj).body.use_mass:
        masses = _masses(bodies)
        for body, share in zip(bodies, masses / masses.sum(), strict=True):
            physics_of(body).body.mass = share * physics_of(obj).body.mass
    return bodies, _weld(bodies, break_force, gap) if weld else []


def _refuse_unfit(obj: Object) -> None:
    editable_physics(obj)
    current_context().view_layer.update()
    if obj.name not in current_context().view_layer.objects or obj.hide_viewport:
        raise AssetError(f"{obj.name}: it is disabled or not in this view layer, so Blender does not say what it shows")
    if obj.mode != "OBJECT":
        raise AssetError(f"{obj.name}: switch it to Object Mode first")
    if any(not each.is_editable or each.override_library for each in obj.users_collection):
        raise AssetError(f"{obj.name}: it is in a collection of another file, which it cannot leave")
    for joint, stored in joints_in_scene().items():
        if obj in (stored.body0, stored.body1):
            raise AssetError(f"{obj.name}: {joint.name} holds it as one body; delete that joint first")
    if has_part(obj, "body") and (below := [each for each in Family().compound(obj)[1:] if has_part(each, "collider")]):
        raise AssetError(f"{obj.name}: the collider of {below[0].name} would lose its body; clear that parent first")


def _new_collection(name: str, parent: Collection) -> Collection:
    collection = bpy.data.collections.new(name)
    parent.children.link(collection)
    return collection


def _new_body(piece: Piece, name: str, collections: list[Collection]) -> Object:
    """It takes the settings of its source, short of those that describe that one's own shape."""
    body = bpy.data.objects.new(name, piece.mesh)
    body.matrix_basis = Matrix(piece.matrix.tolist())
    for collection in collections:
        collection.objects.link(body)
    for part, own in (("body", OWN_TO_BODY), ("collider", OWN_TO_COLLIDER)):
        if has_part(piece.source, part):
            skip = (*own, *(f"use_{each}" for each in own))
            copy_group(getattr(physics_of(piece.source), part), getattr(physics_of(body), part), skip)
    if piece.is_copy and has_part(piece.source, "body") and physics_of(piece.source).body.use_mass:
        physics_of(body).body.mass = physics_of(piece.source).body.mass
    add_body(body)
    return body


def _put_away(obj: Object, parent: Collection) -> None:
    """Its modifiers stay, for another try. Hidden objects are simulated and exported, but excluded ones are not."""
    scene = current_scene()
    in_scene = {scene.collection, *scene.collection.children_recursive}
    homes = [each for each in obj.users_collection if each in in_scene]
    store = _new_collection(f"{obj.name} Original", parent)
    store.objects.link(obj)
    for home in homes:
        home.objects.unlink(obj)
    for view_layer in scene.view_layers:
        view_layer.update()
        layers = [view_layer.layer_collection]
        for layer in layers:
            layers += layer.children
            if layer.collection == store:
                layer.exclude = True


def _masses(bodies: list[Object]) -> np.ndarray:
    read = read_physics()
    compounds = {read.objects[body.node]: (body, own) for body, own in read.asset.colliders_by_body().items() if body}
    return np.array([mass_properties(*compounds[body]).mass for body in bodies])


def _weld(bodies: list[Object], break_force: float | None, gap: float | None) -> list[Object]:
    geometry, hulls = Geometry(), []
    shapes: dict[object, Hull] = {}
    for body in bodies:
        if body.data not in shapes and (mesh := geometry.mesh(body)):
            shapes[body.data] = convex_hull(mesh.vertices, HULL_VERTICES)
        hulls.append(shapes[body.data].transformed(geometry.matrix(body)))
    widths = [np.ptp(hull.mesh.vertices @ hull.planes[:, :3].T, axis=0) for hull in hulls]
    thinnest, longest = (np.array([pick(each) for each in widths]) for pick in (np.min, np.max))
    # Parts that were modelled to touch are apart by their rounding.
    gaps = MORTAR * thinnest if gap is None else gap + 1e-3 * thinnest
    heights = [hull.mesh.vertices @ up_direction() for hull in hulls]
    courses = np.ptp(np.concatenate(heights)) / np.array([np.ptp(each) for each in heights])
    forces = SAFETY * gravity_strength() * _masses(bodies) * np.maximum(courses, LEAST_COURSES)
    welds, scale = [], unit_scale(current_scene())
    for first, second, center in seams(hulls, gaps):
        pair = [first, second]
        joint = new_joint(f"{bodies[first].name} Weld", "FIXED", bodies[first], bodies[second], compose(center))
        force = float(forces[pair].max()) if break_force is None else break_force
        assign(physics_of(joint).joint, {"break_force": force, "break_torque": force * scale * longest[pair].min() / 2})
        joint.empty_display_size, joint.show_in_front = thinnest[pair].min() / 4, False
        welds.append(joint)
    return welds
