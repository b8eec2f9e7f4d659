"""Collision groups and filtered pairs."""

from collections import defaultdict

from pxr import Sdf

from ....model.asset import Body, Node
from ....model.filtering import covered_colliders, plain_groups
from .. import tables
from .context import WriteContext
from .foreign import write_foreign
from .instancing import listed_members


def write_groups(context: WriteContext) -> None:
    for group in context.asset.groups:
        for row in tables.GROUP.rows:
            if getattr(group.settings, row.setting) and not group.settings.keep_flags:
                context.report.approximated(
                    group.name, row.setting, "PhysX ignores this flag, so it is resolved into plain lists"
                )
    groups = plain_groups(context.asset)
    paths = {group: context.layout.place_resource(group.name, group.source, "CollisionGroups") for group in groups}
    for group, path in paths.items():
        prim = context.define(path, "PhysicsCollisionGroup")
        context.label(prim, group.name, group.source)
        write_foreign(prim, group.name, group.source, context)
        prim.write(tables.GROUP, group.settings)
        prim.relate("physics:filteredGroups", [paths[other] for other in group.filtered])
        if group.settings.include_children:
            includes, excludes = (_subtrees(nodes, context) for nodes in (listed_members(group), group.excludes))
        else:
            prim.set("collection:colliders:expansionRule", "token", "explicitOnly", uniform=True)
            includes, excludes = (
                [_collider_path(node, context) for node in nodes] for nodes in (group.includes, group.excludes)
            )
        prim.relate("collection:colliders:includes", includes)
        prim.relate("collection:colliders:excludes", excludes)


def _collider_path(node: Node, context: WriteContext) -> Sdf.Path:
    """The collider's own prim; for what lies in an instance, the instance."""
    if node in context.collider_prims and not any(each in context.layout.prototypes for each in node.lineage()):
        return context.collider_prims[node][0]
    instance = next((each for each in node.lineage() if each in context.layout.prototypes), node)
    return context.layout.paths[instance]


def _subtrees(nodes: list[Node], context: WriteContext) -> list[Sdf.Path]:
    """The nodes' paths, and those of the bodies and colliders that were moved out from under them."""
    layout, chosen = context.layout, set(nodes)
    paths = dict.fromkeys(
        layout.paths[node] if node in layout.paths else _collider_path(node, context) for node in nodes
    )
    for part in (*context.asset.bodies, *context.asset.colliders) if nodes else ():
        if chosen.intersection(part.node.lineage()):
            path = layout.paths[part.node] if isinstance(part, Body) else _collider_path(part.node, context)
            if not any(each in paths for each in path.GetPrefixes()):
                paths[path] = None
    return list(paths)


def write_filtered_pairs(context: WriteContext) -> None:
    """PhysX reads a pair only on a body, a collider or an articulation, so other nodes give their colliders."""
    asset = context.asset
    holders = {each.node for each in (*asset.bodies, *asset.articulations)}
    covered = covered_colliders(asset)

    def prims_of(node: Node) -> list[Sdf.Path]:
        if node in holders:
            return [context.layout.paths[node]]
        return [_collider_path(asset.colliders[number].node, context) for number in covered[node]]

    targets: dict[Sdf.Path, list[Sdf.Path]] = defaultdict(list)
    for first, second in asset.filtered_pairs:
        for path in prims_of(first):
            targets[path] += prims_of(second)
    for path, others in targets.items():
        prim = context.define(path, "")
        prim.apply("PhysicsFilteredPairsAPI")
        prim.relate("physics:filteredPairs", others)
