"""Collision groups and filtered pairs, reduced to what PhysX reads: one group for each collider, and plain lists."""

import numpy as np

from .asset import Asset, Collider, Group, Node
from .kinematics import joint_trees
from .transforms import Array


def covered_colliders(asset: Asset) -> dict[Node, list[int]]:
    """For each node of a filtered pair, the colliders that it stands for, by index.

    As in PhysX, an articulation root stands for all its links, and a body for its own colliders, without those of
    the bodies under it. Any other node stands for all below it.
    """
    covered: dict[Node, list[int]] = {node: [] for pair in asset.filtered_pairs for node in pair}
    if not covered:
        return covered
    owners, bodies = asset.owners(), {body.node: body for body in asset.bodies}
    root_of = {link: tree.articulation.node for tree in joint_trees(asset) for link in tree.links}
    roots = set(root_of.values())
    for number, collider in enumerate(asset.colliders):
        owner = owners[collider.node]
        above = [node for node in collider.node.lineage() if node not in roots and bodies.get(node, owner) is owner]
        if owner in root_of:
            above.append(root_of[owner])
        for node in above:
            if node in covered:
                covered[node].append(number)
    return covered


def filtered_colliders(asset: Asset) -> list[tuple[list[int], list[int]]]:
    """Each filtered pair as two lists of collider indices."""
    covered = covered_colliders(asset)
    return [(covered[first], covered[second]) for first, second in asset.filtered_pairs]


def members(group: Group, colliders: list[Collider]) -> list[Collider]:
    """The colliders in a group. The nearest include or exclude above a collider decides."""
    verdicts = dict.fromkeys(group.includes, True) | dict.fromkeys(group.excludes, False)

    def belongs(node: Node) -> bool:
        if not group.settings.include_children:
            return verdicts.get(node, False)
        return next((verdicts[each] for each in node.lineage() if each in verdicts), False)

    return [collider for collider in colliders if belongs(collider.node)]


def plain_groups(asset: Asset) -> list[Group]:
    """The groups as they are exported, with newly authored inversion and merging resolved into lists.

    An inverted group must also pass through colliders in no group, so those get a group of their own.
    """
    resolved = [group for group in asset.groups if not group.settings.keep_flags]
    if not any(group.settings.invert or group.settings.merge_name for group in resolved):
        return asset.groups
    groups = list(asset.groups)
    if any(group.settings.invert for group in resolved):
        grouped = {collider for group in groups for collider in members(group, asset.colliders)}
        if rest := [collider.node for collider in asset.colliders if collider not in grouped]:
            groups.append(
                Group("Ungrouped", includes=rest, excludes=[each.node for each in asset.colliders if each in grouped])
            )

    def merged(group: Group) -> list[Group]:
        name = group.settings.merge_name
        return (
            [each for each in resolved if each.settings.merge_name == name] if name and group in resolved else [group]
        )

    plain = {
        group: Group(group.name, group.settings, group.includes, group.excludes, [], group.source) for group in groups
    }
    for group in groups:
        passes: set[Group] = set()
        for part in merged(group):
            listed = {each for other in part.filtered for each in merged(other)}
            passes |= set(groups) - listed if part.settings.invert and part in resolved else listed
        plain[group].filtered = [plain[other] for other in groups if other in passes]
        if group in resolved:
            plain[group].settings = type(group.settings)(include_children=group.settings.include_children)
    return list(plain.values())


def group_table(asset: Asset) -> tuple[Array, Array]:
    """Each collider's group index, and a symmetric table of which groups collide. The last index is "no group"."""
    groups = plain_groups(asset)
    index = {group: number for number, group in enumerate(groups)}
    first_group: dict[Collider, int] = {}
    listed = np.zeros((len(groups) + 1,) * 2, bool)
    for group, number in index.items():
        for collider in members(group, asset.colliders):
            first_group.setdefault(collider, number)
        listed[number, [index[other] for other in group.filtered]] = True
    listed |= listed.T
    collides = listed if asset.settings.invert_group_filter else ~listed
    collides[-1, :] = collides[:, -1] = True
    return np.array([first_group.get(collider, len(groups)) for collider in asset.colliders], int), collides
