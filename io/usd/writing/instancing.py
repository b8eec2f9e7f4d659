"""Which nodes are written as instances, and which of them share a prototype."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from ....model.asset import Asset, Collider, Group, Material, Node
from ....model.kinematics import joint_trees
from ....model.report import Report
from ....model.transforms import invert
from .options import Looks


def listed_members(group: Group) -> list[Node]:
    """A group's includes, without those that a member above them already brings."""
    if group.excludes or not group.settings.include_children:
        return group.includes
    members = set(group.includes)
    return [node for node in group.includes if not (node.parent and members.intersection(node.parent.lineage()))]


def materials_below(asset: Asset) -> dict[Node, set[Material | None]]:
    """The materials of the colliders at or below each instanced node. None is the default material."""
    materials: dict[Node, set[Material | None]] = defaultdict(set)
    for collider in asset.colliders:
        for node in collider.node.lineage():
            if node.instanced:
                materials[node] |= {collider.material, *collider.face_materials}
    return materials


def prototype_keys(
    asset: Asset, looks: Looks, report: Report, is_free: Callable[[Node], bool] = lambda _: True
) -> dict[Node, Hashable]:
    """For each node that can be an instance, a key that is equal for equal contents. `is_free` rules some out."""
    if not any(node.instanced and is_free(node) for node in asset.nodes):
        return {}
    children: dict[Node | None, list[Node]] = defaultdict(list)
    for node in asset.nodes:
        children[node.parent].append(node)
    colliders = {collider.node: collider for collider in asset.colliders}

    # What has state of its own, or is named from outside, cannot lie in a prototype.
    named = {part.node for part in (*asset.bodies, *asset.joints, *asset.articulations)}
    named |= {target for joint in asset.joints for target in (joint.target0, joint.target1) if target}
    named |= {node for pair in asset.filtered_pairs for node in pair}
    named |= {node for group in asset.groups for node in (*listed_members(group), *group.excludes)}
    named |= {node for node in asset.nodes if node.animation}
    whole = {above for node in named if node.parent for above in node.parent.lineage()}
    links = {body.node for tree in joint_trees(asset) for body in tree.links}

    materials = materials_below(asset)

    def contents(node: Node) -> Hashable:
        into_node = invert(node.matrix)
        below = [
            (
                each.source.foreign and each.source.path,
                ((into_node @ each.matrix).round(5) + 0.0).tobytes(),
                contents(each),
            )
            for each in children[node]
        ]
        visual = (
            looks.geometry.get(node),
            repr(looks.primitives.get(node)),
            looks.colours.get(node),
            node.collision_only,
        )
        return visual, _collider_key(colliders.get(node)), tuple(below)

    keys: dict[Node, Hashable] = {}
    for node in asset.nodes:
        has_contents = children[node] or node in colliders or node in looks.geometry or node in looks.primitives
        if not (node.instanced and has_contents and is_free(node)) or any(above in keys for above in node.lineage()):
            continue
        if node in links:
            report.approximated(node.name, "instanceable", "PhysX cannot instance an articulation's link; it is a copy")
        elif node in whole and node.source.path:
            report.approximated(node.name, "instanceable", "something inside it has state of its own; it is a copy")
        elif node not in whole and len(materials[node]) > 1:
            report.approximated(node.name, "instanceable", "PhysX gives an instance one physics material; it is a copy")
        elif node not in whole:
            keys[node] = contents(node)
    return keys


def _collider_key(collider: Collider | None) -> Hashable:
    return collider and (
        repr(collider.settings),
        collider.mesh,
        collider.material,
        collider.node.source.ignored_material,
    )
