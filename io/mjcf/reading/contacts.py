"""Masks, pairs and excludes, and MuJoCo's own filter of parents, as collision groups and filtered pairs."""

import itertools
from collections import defaultdict

from ....model.asset import Collider, Group, Node
from ...robots.assembly import Assembly, Part
from .compiled import Compiled


def read_groups(compiled: Compiled, assembly: Assembly, colliders: dict[int, Collider]) -> None:
    """Geoms with the same masks and the same partners in explicit pairs are one group."""
    model, partners = compiled.model, defaultdict(set)
    for first, second in zip(model.pair_geom1.tolist(), model.pair_geom2.tolist(), strict=True):
        partners[first].add(second)
        partners[second].add(first)
    kinds: dict[tuple[int, int, frozenset[int]], list[int]] = defaultdict(list)
    for index in (index for index, each in colliders.items() if each.settings.collides):
        kinds[int(model.geom_contype[index]), int(model.geom_conaffinity[index]), frozenset(partners[index])].append(
            index
        )
    is_on = compiled.is_on("CONTACT") and compiled.is_on("CONSTRAINT")
    groups = [
        Group(f"{assembly.robot.name} Contact {kind} {affinity}", includes=[colliders[each].node for each in members])
        for (kind, affinity, _), members in kinds.items()
    ]
    for number, ((kind, affinity, paired), members) in enumerate(kinds.items()):
        touched = [
            other
            for other, ((other_kind, other_affinity, _), others) in enumerate(kinds.items())
            if is_on and (kind & other_affinity or other_kind & affinity or others[0] in paired)
        ]
        groups[number].filtered = [each for other, each in enumerate(groups) if other not in touched]
        for index in members:
            assembly.note(colliders[index].node).imported = [number, *touched]
    assembly.asset.groups = [each for each in groups if each.filtered]


def read_filters(compiled: Compiled, assembly: Assembly, parts: list[Part], colliders: dict[int, Collider]) -> None:
    """PhysX filters the two bodies of a joint. MuJoCo filters all that is welded to them, unless that is the world."""
    model, asset = compiled.model, assembly.asset
    owners: dict[Node | None, Node | None] = {None: None}
    bodies = {body.node: body for body in asset.bodies}
    for node in asset.nodes:
        owners[node] = next((each for each in node.lineage() if each in bodies), node)
    moves = {node for node, body in bodies.items() if body.settings.kind == "DYNAMIC"}
    welded: dict[int, dict[Node, None]] = defaultdict(dict)
    for body in (model.geom_bodyid[index] for index, each in colliders.items() if each.settings.collides):
        welded[model.body_weldid[body]][owners[parts[body].node] or parts[body].node] = None
    pairs = [pair for nodes in welded.values() for pair in itertools.combinations(nodes, 2)]
    for weld in list(welded) if compiled.is_on("FILTERPARENT") else ():
        if above := model.body_weldid[model.body_parentid[weld]]:
            pairs += itertools.product(welded.get(above, ()), welded[weld])
    filtered: dict[frozenset[Node | None], tuple[Node, Node]] = {
        frozenset(pair): pair for pair in pairs if moves.intersection(pair)
    }
    for signature in model.exclude_signature.tolist():
        pair = parts[signature >> 16].node, parts[signature & 0xFFFF].node
        if owners.keys() >= set(pair):
            filtered[frozenset(pair)] = pair
    for first, second in zip(model.pair_geom1, model.pair_geom2, strict=True):
        filtered.pop(frozenset(owners.get(parts[model.geom_bodyid[each]].node) for each in (first, second)), None)
    solid = {node for nodes in welded.values() for node in nodes}
    jointed = {joint: frozenset((owners[joint.target0], owners[joint.target1])) for joint in asset.joints}
    for joint, ends in jointed.items():
        joint.settings.collide = ends <= solid and ends not in filtered
    for ends in jointed.values():
        filtered.pop(ends, None)
    asset.filtered_pairs = list(filtered.values())
