"""Collision groups, reduced to what PhysX reads: one group for each collider, and plain lists."""

import numpy as np

from .asset import Asset, Collider, Group, Node
from .transforms import Array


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
