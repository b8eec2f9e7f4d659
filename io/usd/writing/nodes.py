"""A prim for each node, with its transform, geometry and collider."""

import numpy as np
from pxr import Sdf, Usd, UsdGeom

from ....model.asset import Collider, Node
from ....model.transforms import Array, invert
from .. import tables
from ..pieces import exports_pieces
from ..tables import GROUPING_TYPES
from .colliders import has_own_mass, write_collider
from .context import WriteContext
from .foreign import write_foreign
from .geometry import Part, has_collided, needs_no_transform, plan_parts, write_part
from .instancing import materials_below
from .layout import is_type
from .prims import PrimWriter

ONE_SIDED_SHAPES = ("TRIANGLE_MESH", "SIMPLIFIED_MESH")


def write_nodes(context: WriteContext) -> None:
    layout = context.layout
    colliders = {collider.node: collider for collider in context.asset.colliders}
    joints = {joint.node: joint for joint in context.asset.joints}
    materials = materials_below(context.asset)
    if layout.prototype_folder:
        context.define(layout.prototype_folder, "Scope").spec.specifier = Sdf.SpecifierClass
    for node, path in layout.paths.items():
        if node in layout.without_transform:
            type_name = (
                tables.JOINT_TYPES[joints[node].settings.kind] if node in joints else _type_without_transform(node)
            )
            prim = context.define(path, type_name)
            write_foreign(prim, node.name, node.source, context)
        else:
            prim = _write_with_geometry(node, colliders.get(node), node in joints, context)
            prim.set_transform(
                layout.local_matrix(node), reset=layout.is_reset(node), animation=local_animation(node, context)
            )
        if node in layout.prototypes:
            prim.spec.referenceList.Prepend(Sdf.Reference(primPath=layout.prototypes[node]))
            prim.spec.instanceable = True
            # PhysX sees no binding inside an instance.
            for material in filter(None, materials[node]):
                prim.bind(context.material_paths[material], "physics")
        elif node.instanced and layout.is_in_place(node.source):
            prim.spec.instanceable = True
        context.label(prim, node.name, node.source)
        context.prims[node] = prim


def _type_without_transform(node: Node) -> str:
    """A Scope or an unknown type stays what it was. A joint that is gone leaves a Scope."""
    type_name = node.source.prim_type
    is_known = Usd.SchemaRegistry().FindConcretePrimDefinition(type_name) or type_name in tables.JOINT_TYPES.values()
    return "Scope" if is_known else type_name


def _write_with_geometry(node: Node, collider: Collider | None, is_joint: bool, context: WriteContext) -> PrimWriter:
    layout = context.layout
    parts = plan_parts(node, collider, context) if node in layout.contents else []
    body = context.owners[node]
    is_body = body is not None and body.node is node
    beside = layout.place_beside(node) if len(parts) == 2 and parts[1].collides else None
    # Pieces lie beside their mesh, where they would not follow it.
    moves_alone = is_body or bool(node.animation) or layout.is_reset(node) or layout.parents[node] is None
    # A prim that was imported as geometry goes out as geometry, not as an Xform above it.
    is_own_prim = (
        node.source.prim_type not in GROUPING_TYPES
        and (len(parts) == 1 or beside is not None)
        and needs_no_transform(parts[0])
        and not (is_joint or node in layout.prototypes or (is_body and collider and has_own_mass(collider)))
        and not (moves_alone and collider and exports_pieces(collider))
        and not (node in layout.above_new_geometry and is_type(node.source.prim_type, UsdGeom.Gprim))
    )
    if is_own_prim:
        prim = _write_part(parts[0], layout.paths[node], node, collider, context, with_foreign=True)
        if beside is not None:
            path = layout.names.claim(beside, f"{prim.path.name}_{parts[1].name}")
            sibling = _write_part(parts[1], path, node, collider, context, with_foreign=False)
            sibling.set_transform(layout.local_matrix(node) @ context.units.local_to_stage(parts[1].matrix))
    else:
        prim = context.define(layout.paths[node], "Xform")
        foreign_is_colliders = bool(parts and collider and not is_body and node.source.prim_type not in GROUPING_TYPES)
        context.note_import(prim, node.name, node.source)
        if not foreign_is_colliders:
            write_foreign(prim, node.name, node.source, context)
        if node in layout.prototypes and node in layout.contents:
            context.define(layout.contents[node], "Xform")
        for part in parts:
            path = layout.names.claim(layout.contents[node], part.name)
            child = _write_part(
                part, path, node, collider, context, with_foreign=foreign_is_colliders and part.collides
            )
            if np.abs(part.matrix - np.eye(4)).max() > 1e-7:
                child.set_transform(context.units.local_to_stage(part.matrix))
    _copy_user_properties(node, prim, context)
    return prim


def _write_part(
    part: Part, path: Sdf.Path, node: Node, collider: Collider | None, context: WriteContext, *, with_foreign: bool
) -> PrimWriter:
    prim, body = write_part(part, path, node, context), context.owners[node]
    if with_foreign:
        write_foreign(prim, node.name, node.source, context)
    if part.shows or node.source.prim_type in tables.SHAPE_OF_TYPE:
        context.visual_prims.setdefault(node, prim)
    if collider and part.collides:
        write_collider(collider, part, prim, context)
        if not (
            collider.settings.double_sided or collider.settings.shape in ONE_SIDED_SHAPES or has_collided(node, context)
        ):
            # It would change how the imported mesh looks, and mean nothing to this collider.
            prim.remove("doubleSided")
        world = context.layout.world[node] @ context.units.local_to_stage(part.matrix)
        if node not in context.layout.prototypes:
            context.collider_prims[node] = path, world
        if exports_pieces(collider) and not (body and body.settings.disable_simulation):
            context.decomposed[path] = collider, world
    return prim


def _copy_user_properties(node: Node, prim: PrimWriter, context: WriteContext) -> None:
    looks = context.looks
    for each in looks.layer.GetPrimAtPath(looks.geometry[node]).attributes if node in looks.geometry else ():
        if each.custom and not each.name.startswith("userProperties:blender:"):
            Sdf.CopySpec(looks.layer, each.path, context.layer, prim.path.AppendProperty(each.name))


def local_animation(node: Node, context: WriteContext) -> tuple[Array, Array] | None:
    """Time codes, and the node's matrix in the space that its transform is written in."""
    layout = context.layout
    parent = None if layout.is_reset(node) else layout.parents[node]
    # The ancestors that the stage's hierarchy leaves out: their motion has to be folded in.
    chain = [node]
    for above in node.parent.lineage() if node.parent else ():
        if above is parent:
            break
        chain.append(above)
    body = context.owners[node]
    inherits = body is None or body.settings.kind != "DYNAMIC"
    tracks = [each.animation for each in (chain if inherits else [node]) if each.animation]
    if not tracks:
        return None
    times = np.unique(np.concatenate([track.times for track in tracks]))
    top = chain[-1].parent
    world = top.matrix if top else np.eye(4)
    for each in reversed(chain):
        if each.animation in tracks and each.animation:
            nearest = np.minimum(np.searchsorted(each.animation.times, times), len(each.animation.times) - 1)
            world = world @ each.animation.values[nearest]
        else:
            world = world @ (invert(each.parent.matrix) @ each.matrix if each.parent else each.matrix)
    return context.time_codes(times), invert(layout.world[parent]) @ context.units.to_stage(world)
