"""Finding the rigs of an asset, and moving them to where they start."""

import copy
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from .asset import Asset, Body, Joint, Node
from .joint_axes import AT_ZERO, moving_axes
from .kinematics import joint_trees
from .robot import Motions, Robot, if_dynamic


def _jointed_sets(asset: Asset) -> list[list[Joint]]:
    """The joints that act, in sets that dynamic bodies, gears and racks connect."""
    owners, around = asset.owners(), defaultdict[Body | Joint, list[Body | Joint]](list)
    for joint in asset.joints:
        ends = {if_dynamic(owners[joint.target0]), if_dynamic(owners[joint.target1])}
        is_whole = (
            joint.settings.active and not joint.settings.broken and np.isfinite(joint.frame0 + joint.frame1).all()
        )
        if is_whole and len(ends) == 2 and joint.settings.kind != "DISTANCE":
            for body in sorted(filter(None, ends), key=lambda body: body.node.name):
                around[joint].append(body)
                around[body].append(joint)
    sets: dict[Body | Joint, list[Joint]] = {}
    for joint in filter(around.__contains__, asset.joints):
        if joint not in sets:
            sets[joint], reached = [], [joint]
            for part in reached:
                new = [each for each in around[part] if each not in sets]
                sets |= dict.fromkeys(new, sets[joint])
                reached += new
        sets[joint].append(joint)
    return list({id(each): each for each in sets.values()}.values())


def robots_of(asset: Asset) -> Iterator[Robot]:
    owners, tree_of = asset.owners(), {joint: tree for tree in joint_trees(asset) for joint in tree.joints}
    for joints in _jointed_sets(asset):
        yield Robot(asset, joints, owners, list(dict.fromkeys(tree_of[each] for each in joints if each in tree_of)))


def robot_at(asset: Asset, node: Node) -> Robot | None:
    """The rig that a node is part of; or else all that hangs from the node, or lies below it. None if nothing moves."""
    owners, sets = asset.owners(), _jointed_sets(asset)
    part = body.node if (body := owners[node]) else node

    def touches(joint: Joint) -> bool:
        ends = [owner.node if (owner := owners[each]) else each for each in (joint.target0, joint.target1)]
        return joint.node is node or part in ends

    def lies_below(joint: Joint) -> bool:
        return any(node in each.lineage() for each in (joint.target0, joint.target1) if each)

    chosen = [each for each in sets if any(map(touches, each))] or [each for each in sets if any(map(lies_below, each))]
    robot = Robot(asset, [joint for each in chosen for joint in each], owners, joint_trees(asset))
    return robot if robot.dofs else None


def at_start(asset: Asset) -> Asset:
    """The asset with its articulations moved to their start positions. If any moves, a copy that shares the meshes."""
    starts = (axis.start_position for joint in asset.joints for axis in moving_axes(joint.settings).values())
    if all(each is None for each in starts):
        return asset
    motions: Motions = {}
    owners, still = asset.owners(), np.eye(4)
    for tree in joint_trees(asset):
        if np.isfinite([joint.frame0 + joint.frame1 for joint in tree.joints]).all():
            robot = Robot(asset, tree.joints, owners, [tree])
            if np.isfinite(robot.start).all() and np.abs(robot.start - robot.authored).max(initial=0) > AT_ZERO:
                motions |= robot.motions(robot.start)
    if not motions:
        return asset
    shared = [*(each.mesh for each in asset.colliders), *(node.visuals for node in asset.nodes)]
    shared += [part.settings for part in (*asset.bodies, *asset.colliders, *asset.joints)]
    moved = copy.deepcopy(asset, {id(each): each for each in shared})
    for old, new in zip(asset.nodes, moved.nodes, strict=True):
        new.matrix = motions.get(owners[old], still) @ old.matrix
    for old, new in zip(asset.joints, moved.joints, strict=True):
        new.frame0 = motions.get(owners[old.target0], still) @ old.frame0
        new.frame1 = motions.get(owners[old.target1], still) @ old.frame1
    return moved
