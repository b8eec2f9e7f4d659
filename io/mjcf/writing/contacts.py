"""What passes through what: groups, self-collision, filtered pairs and jointed bodies, as masks and excludes."""

import itertools
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from ....model.asset import Body, Collider
from ....model.filtering import filtered_colliders, group_table
from ....model.kinematics import joint_trees
from ....model.settings.joint import BLOCKS_IN_USE
from ...common.xml_tree import Element
from ...robots.tree import Link
from .output import Output

BITS = 31


class _Kind(NamedTuple):
    """Colliders of one kind pass through the same others, and share a bit of the masks."""

    group: int
    family: int = -1
    """The articulation without self-collision that they are in."""
    sides: frozenset[tuple[int, int]] = frozenset()
    """The filtered pairs of less than whole bodies that they are in, and on which side."""


def write_filters(output: Output) -> None:
    asset, tree = output.asset, output.tree
    solid = [link for link in output.elements if any(output.geoms.get(each) for each in link.colliders)]
    excluded: list[tuple[Link, ...]] = []
    sides: dict[Collider, set[tuple[int, int]]] = defaultdict(set)
    partial: list[tuple[Link, ...]] = []
    for number, pair in enumerate(filtered_colliders(asset)):
        ends = [[asset.colliders[index] for index in side] for side in pair]
        links = [list(dict.fromkeys(tree.link_of[each.node] for each in side)) for side in ends]
        if all(sum(len(link.colliders) for link in own) == len(side) for own, side in zip(links, ends, strict=True)):
            excluded += itertools.product(*links)
            continue
        partial += itertools.product(*links)
        for side, colliders in enumerate(ends):
            for collider in colliders:
                sides[collider].add((number, side))
    families = [each.links for each in joint_trees(asset) if not each.articulation.settings.self_collisions]
    family_of: dict[Body | None, int] = {body: number for number, family in enumerate(families) for body in family}
    groups, collides = group_table(asset)
    kinds = {
        collider: _Kind(group, family_of.get(tree.owners[collider.node], -1), frozenset(sides[collider]))
        for collider, group in zip(asset.colliders, groups.tolist(), strict=True)
    }
    if len(set(kinds.values())) >= BITS:
        kinds = {collider: _Kind(kind.group) for collider, kind in kinds.items()}
        excluded += partial
        for family in families:
            excluded += itertools.combinations([link for link in solid if tree.owners[link.node] in family], 2)
        if partial:
            message = "MuJoCo's masks have too few bits, so filters on single colliders cover their whole bodies"
            output.report.approximated("Scene", "filtered", message)
    _write_masks(output, kinds, collides.tolist())
    _write_excludes(output, solid, excluded)


def _write_masks(output: Output, kinds: dict[Collider, _Kind], collides: list[list[bool]]) -> None:
    def touch(first: _Kind, second: _Kind) -> bool:
        is_filtered = any((pair, 1 - side) in second.sides for pair, side in first.sides)
        return collides[first.group][second.group] and not (is_filtered or first.family == second.family >= 0)

    if _are_as_imported(output, kinds, touch):
        return
    for geom in (geom for collider in kinds if collider.settings.collides for geom in output.geoms.get(collider, ())):
        geom.set(contype="", conaffinity="")
    # The first bit is MuJoCo's default, so that what is added to the file later collides with everything.
    order = list(dict.fromkeys([plain := _Kind(len(collides) - 1), *kinds.values()]))
    if len(order) > BITS:
        output.report.dropped("Scene", "group", f"MuJoCo's masks hold {BITS - 1} groups; the rest collide with all")
    bits = {kind: 1 << place for place, kind in enumerate(order[:BITS])}
    for collider, kind in kinds.items():
        kind, body = kind if kind in bits else plain, output.tree.owners[collider.node]
        masks = bits[kind], sum(bit for other, bit in bits.items() if touch(kind, other))
        if _passes_through(body) or not collider.settings.collides:
            masks = 0, 0
        for geom in output.geoms.get(collider, ()) if kind != plain or masks == (0, 0) else ():
            geom.set(contype=str(masks[0]), conaffinity=str(masks[1]))


def _passes_through(body: Body | None) -> bool:
    return body is not None and (body.settings.disable_simulation or not body.settings.solve_contacts)


def _are_as_imported(output: Output, kinds: dict[Collider, _Kind], touch: Callable[[_Kind, _Kind], bool]) -> bool:
    """Whether the masks that the geoms came with still say what touches what."""
    solid = {collider: kind for collider, kind in kinds.items() if collider.settings.collides}
    # Each has the number of its kind at the import, and then the numbers of those that it touched.
    known = {(kind, tuple(output.note(collider.node).imported)) for collider, kind in solid.items()}
    if len(output.robots) != 1 or any(_passes_through(output.tree.owners[each.node]) for each in solid):
        return False
    return all(was for _, was in known) and all(
        touch(first, second) == (other[0] in was[1:]) for first, was in known for second, other in known
    )


def _write_excludes(output: Output, solid: list[Link], excluded: list[tuple[Link, ...]]) -> None:
    """MuJoCo itself filters what is welded together, and a child against a parent that can move."""
    tree = output.tree
    welded_to: dict[Link, Link] = {}
    for link in tree.world.below():
        welded_to[link] = link if link.chain or link.is_free or not link.parent else welded_to[link.parent]

    def above(link: Link) -> Link | None:
        parent = welded_to[link].parent
        while parent and parent not in output.elements:
            parent = parent.parent
        return welded_to[parent] if parent and welded_to[parent] is not tree.world else None

    def is_family(first: Link, second: Link) -> bool:
        return welded_to[first] is above(second) or welded_to[second] is above(first)

    parts: dict[object, list[Link]] = defaultdict(list)
    for link in solid:
        parts[tree.owners[link.node] or link].append(link)
    wanted = False
    for joint in (each for each in tree.joints if each.settings.kind == "FIXED" or BLOCKS_IN_USE[each.settings.kind]):
        ends = (parts[tree.owners[link.node] or link] if link.node else [] for link in tree.ends(joint))
        pairs = list(itertools.product(*ends))
        excluded += [] if joint.settings.collide else pairs
        wanted |= joint.settings.collide and joint in tree.chains and any(is_family(*pair) for pair in pairs)
    option = output.sections["option"]
    if wanted:
        if not (flag := option.find("flag")):
            option.children.append(flag := Element("flag", {}))
        flag.set(filterparent="disable")
    filters_parents = not any(each.get("filterparent") == "disable" for each in option.children)
    for first, second in {frozenset(pair): pair for pair in excluded}.values():
        if welded_to[first] is not welded_to[second] and not (filters_parents and is_family(first, second)):
            output.sections["contact"].add("exclude", body1=output.body_names[first], body2=output.body_names[second])
