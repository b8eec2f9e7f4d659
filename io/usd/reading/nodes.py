"""The stage's prims as a tree of nodes, with their transforms and animation."""

import numpy as np
from pxr import Usd, UsdGeom

from ....model.asset import Node, Samples
from ....model.report import NOT_PHYSICS
from ....model.transforms import Array, invert
from ..pieces import mesh_of_pieces
from ..splines import sample_times
from ..tables import BODY, GROUPING_TYPES, JOINT_TYPES
from .context import PrimReader, ReadContext

READ_ELSEWHERE = ("Material", "GeomSubset", "PhysicsScene", "PhysicsCollisionGroup")
# Nothing below these is an object of its own.
LEAF_TYPES = ("PointInstancer", "Shader", "NodeGraph")
# Parts of other prims, which Blender's importer reads with them.
PART_TYPES = ("Shader", "NodeGraph", "SkelAnimation", "BlendShape", "OpenVDBAsset")


def read_nodes(context: ReadContext) -> None:
    cache = UsdGeom.XformCache(context.time)
    prims = iter(context.stage.Traverse(Usd.TraverseInstanceProxies()))
    for prim in prims:
        if mesh := mesh_of_pieces(prim):
            context.pieces[str(prim.GetPath())] = str(mesh)
            prims.PruneChildren()
            continue
        reader = PrimReader(prim, context.time, context.units, context.report)
        context.prims[reader.path] = reader
        if reader.type_name in LEAF_TYPES:
            prims.PruneChildren()
        if _is_node(reader, context):
            context.nodes[reader.path] = _node(reader, cache, context)
    _drop_folders(context)
    context.asset.nodes = list(context.nodes.values())
    for node, reader in context.node_prims():
        node.animation = _animation(node, reader, context)


def stand_roots_upright(context: ReadContext) -> None:
    """Leave the change of up axis to a plain root's children: whoever references the asset overrides the root.

    Call this last: frames in the file are relative to the root as it was.
    """
    turn = context.units.turn
    plain = {
        node
        for node, reader in context.node_prims()
        if node.parent is None
        and reader.type_name in GROUPING_TYPES
        and not node.animation
        and BODY.api not in reader.apis
    }
    for node in context.asset.nodes:
        if node in plain:
            node.matrix = node.matrix @ turn.T
        elif node.parent in plain and node.animation:
            node.animation = Samples(node.animation.times, turn @ node.animation.values)


def _is_node(reader: PrimReader, context: ReadContext) -> bool:
    if reader.type_name in READ_ELSEWHERE or reader.type_name in PART_TYPES:
        return False
    if reader.is_a(UsdGeom.Imageable) or reader.type_name in JOINT_TYPES.values() or not reader.is_a(Usd.Typed):
        return True
    code = "" if "Phys" in reader.type_name else NOT_PHYSICS
    context.report.dropped(reader.path, "", f"a {reader.type_name} has no counterpart in Blender", code=code)
    return False


def _node(reader: PrimReader, cache: UsdGeom.XformCache, context: ReadContext) -> Node:
    prim = reader.prim
    ancestors = map(str, reversed(prim.GetPath().GetPrefixes()[:-1]))
    parent = next((context.nodes[path] for path in ancestors if path in context.nodes), None)
    matrix = context.units.to_model(np.array(cache.GetLocalToWorldTransform(prim)).T)
    if not np.isfinite(matrix).all():
        if parent is None or np.isfinite(np.array(cache.GetLocalToWorldTransform(prim.GetParent()))).all():
            reader.error("xformOpOrder", "its transform is not a number; it is placed on its parent")
        local = _local_matrix(cache, prim, context)
        matrix = (parent.matrix if parent else context.units.turn) @ (local if np.isfinite(local).all() else np.eye(4))
    source = reader.source()
    source.purpose = parent.source.purpose if parent else ""
    if reader.is_a(UsdGeom.Imageable):
        if (purpose := reader.value("purpose")) != "default":
            source.purpose = purpose
        elif reader.value("visibility") == "invisible":
            source.purpose = "invisible"
    hidden = source.purpose in ("guide", "proxy", "invisible")
    return Node(source.name, parent, matrix, collision_only=hidden, instanced=prim.IsInstance(), source=source)


def _local_matrix(cache: UsdGeom.XformCache, prim: Usd.Prim, context: ReadContext) -> Array:
    matrix = np.array(cache.GetLocalTransformation(prim)[0]).T
    matrix[:3, 3] *= context.units.metres
    return matrix


def _drop_folders(context: ReadContext) -> None:
    """A Scope that holds only materials or groups is no object; their paths bring it back on export."""
    parents: set[Node | None] = set()
    for path, node in reversed(list(context.nodes.items())):
        reader = context.prims[path]
        is_folder = reader.type_name in ("", "Scope") and not reader.apis and bool(reader.prim.GetAllChildren())
        if is_folder and node not in parents:
            del context.nodes[path]
        else:
            parents.add(node.parent)


def _animation(node: Node, reader: PrimReader, context: ReadContext) -> Samples | None:
    if not reader.is_a(UsdGeom.Xformable):
        return None
    xformable = UsdGeom.Xformable(reader.prim)
    if not xformable.TransformMightBeTimeVarying() or not (keys := xformable.GetTimeSamples()):
        return None
    # USD interpolates each operation, not the matrix, so a full turn between two keys needs samples in between.
    times = sample_times(keys)
    into_parent = np.eye(4) if node.parent else context.units.turn
    matrices = []
    for time in times:
        cache = UsdGeom.XformCache(float(time))
        if xformable.GetResetXformStack() and node.parent:
            above = context.units.to_model(np.array(cache.GetParentToWorldTransform(reader.prim)).T)
            into_parent = invert(above) @ context.units.turn
        matrices.append(into_parent @ _local_matrix(cache, reader.prim, context))
    if not np.isfinite(matrices).all():
        context.report.dropped(reader.path, "xformOpOrder", "its animation holds values that are not numbers")
        return None
    return Samples(np.array([context.seconds(time) for time in times]), np.array(matrices))
