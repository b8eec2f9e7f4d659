"""Which bodies and joints each articulation root takes in."""

from collections import defaultdict, deque
from dataclasses import dataclass, field

from .asset import Articulation, Asset, Body, Joint, Node
from .d6 import D6_KINDS


@dataclass(eq=False)
class JointTree:
    articulation: Articulation
    links: list[Body] = field(default_factory=list)
    """The root link first, and parents before their children."""
    joints: list[Joint] = field(default_factory=list)
    """The tree's joints, the one to the world included, from the root outward."""
    loop_joints: list[Joint] = field(default_factory=list)
    """Joints that close a loop although they are not excluded from the articulation."""
    fixed_base: bool = False
    """The first joint is to the world. As in PhysX it is then a weld, whatever its kind."""


def joint_trees(asset: Asset) -> list[JointTree]:
    """The trees of the active articulations. A root above several separate trees gives one for each."""
    roots = {each.node: each for each in asset.articulations if each.settings.active}
    if not roots:
        return []
    owners = asset.owners()

    solid = {collider.node for collider in asset.colliders}

    def link(node: Node | None) -> Body | None:
        body = owners[node]
        return body if body and body.settings.kind == "DYNAMIC" else None

    def root_above(node: Node) -> Articulation | None:
        return next((roots[each] for each in node.lineage() if each in roots), None)

    neighbours: dict[Body | None, list[tuple[Joint, Body | None]]] = defaultdict(list)
    for joint in asset.joints:
        settings, first, second = joint.settings, link(joint.target0), link(joint.target1)
        if (
            settings.kind in D6_KINDS
            and settings.active
            and not settings.exclude_from_articulation
            and first is not second
        ):
            neighbours[first].append((joint, second))
            neighbours[second].append((joint, first))

    # PhysX ignores a root on a joint to a collider or a body that is not dynamic.
    for joint, _ in neighbours[None]:
        if any(not link(end) and (end in solid or owners[end]) for end in (joint.target0, joint.target1)):
            roots.pop(joint.node, None)

    # A root on a body makes that body the floating base, even if it is jointed to the world.
    # Otherwise a joint to the world is the base.
    starts: list[tuple[Articulation | None, Body, Joint | None]] = []
    starts += [(roots.get(body.node), body, None) for body in asset.bodies if link(body.node)]
    starts += [
        (root_above(joint.node) or root_above(body.node), body, joint) for joint, body in neighbours[None] if body
    ]
    starts += [(root_above(body.node), body, None) for body in asset.bodies if neighbours[body]]

    trees, taken = [], set()
    for articulation, base, anchor in starts:
        if articulation is None or base in taken:
            continue
        tree = JointTree(articulation, [base], [anchor] if anchor else [], fixed_base=anchor is not None)
        taken.add(base)
        seen, queue = {anchor}, deque([base])
        while queue:
            for joint, other in neighbours[queue.popleft()]:
                if joint in seen or other is None:
                    continue
                seen.add(joint)
                if other in taken:
                    tree.loop_joints.append(joint)
                else:
                    taken.add(other)
                    queue.append(other)
                    tree.links.append(other)
                    tree.joints.append(joint)
        trees.append(tree)
    return trees
