"""Collision groups and filtered pairs."""

from pxr import Usd

from ....model.asset import Group, Node
from .. import tables
from .context import PrimReader, ReadContext

PAIRS_API = "PhysicsFilteredPairsAPI"
PAIR_HOLDERS = ("PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsArticulationRootAPI")


def read_filters(context: ReadContext) -> None:
    groups = {prim.path: _group(prim, context) for prim in context.of_type("PhysicsCollisionGroup")}
    for path, group in groups.items():
        prim = context.prims[path]
        for target in map(str, prim.targets("physics:filteredGroups")):
            if target in groups:
                group.filtered.append(groups[target])
            else:
                prim.warn("physics:filteredGroups", f"its target {target} is not a collision group")
    context.asset.groups = list(groups.values())
    for node, prim in context.node_prims():
        if PAIRS_API not in prim.apis:
            continue
        if not any(api in prim.apis for api in PAIR_HOLDERS):
            prim.warn(
                PAIRS_API, "PhysX reads it on a body, a collider or an articulation only; it is kept, and ignored"
            )
        elif prim.has(PAIRS_API):
            others = context.target_nodes(prim, "physics:filteredPairs")
            context.asset.filtered_pairs += [(node, other) for other in others]


def _group(prim: PrimReader, context: ReadContext) -> Group:
    group = Group(prim.source().name, source=prim.source())
    settings = group.settings
    prim.has("CollectionAPI:colliders")
    prim.read(tables.GROUP, settings)
    settings.keep_flags = settings.invert or bool(settings.merge_name)
    for row in tables.GROUP.rows:
        if getattr(settings, row.setting):
            prim.warn(row.attribute, "PhysX ignores this flag, and so does the preview; it is kept")
    settings.include_children = prim.value("collection:colliders:expansionRule") != "explicitOnly"
    includes_root = prim.value("collection:colliders:includeRoot")
    if includes_root or not all(path.IsPrimPath() for path in prim.targets("collection:colliders:includes")):
        context.report.approximated(prim.path, "collection:colliders:includes", "its members are listed one by one")
        prim.targets("collection:colliders:excludes")
        group.includes = _computed_members(prim, context)
        settings.include_children = False
    else:
        group.includes = context.target_nodes(prim, "collection:colliders:includes")
        group.excludes = context.target_nodes(prim, "collection:colliders:excludes")
    return group


def _computed_members(prim: PrimReader, context: ReadContext) -> list[Node]:
    """For a collection that includes the whole stage, or other collections."""
    prim.targets("collection:colliders:includes")
    query = Usd.CollectionAPI(prim.prim, "colliders").ComputeMembershipQuery()
    return [each.node for each in context.asset.colliders if query.IsPathIncluded(each.node.source.path)]
