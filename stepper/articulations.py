"""What an articulation does that ordinary joints would not: its base, its start, and its acceleration drives."""

from dataclasses import replace

import numpy as np

from ..model.articulations import JointTree
from ..model.asset import Body, Joint, Node
from ..model.d6 import as_d6
from ..model.settings.joint import D6_AXES, JointSettings
from ..model.transforms import Array, compose, invert_pose, quaternion_from_rotation, rotation_about
from .algebra import logarithm
from .constraints.joint_axes import place_frames, six_axes
from .constraints.joints import Joints
from .motion import Motion
from .solvers.response import Response, places


def as_weld(joint: Joint) -> Joint:
    """An articulation's joint to the world holds the base where it stands, unless it was a weld already."""
    d6 = as_d6(joint).settings
    if all(getattr(d6, name).motion == "LOCKED" for name in D6_AXES):
        return joint
    return replace(joint, settings=JointSettings(kind="FIXED"), frame1=joint.frame0)


def start_tree(tree: JointTree, index_of: dict[Node | None, int], poses: Array, velocity: Array) -> dict[Joint, float]:
    """Put the links where the joints' start positions and speeds have them, from the root outward.

    `poses`, (n, 4, 4), and `velocity`, (6, n), are of the principal frames, and are changed in place. Only a floating
    root keeps its own velocity. Returns the angle of each joint that has one turning axis, with its whole turns.
    """
    authored = {index: poses[index].copy() for joint in tree.joints for index in _ends(joint, index_of)}
    children: list[Body] = tree.links[0 if tree.fixed_base else 1 :]
    angles = {}
    for joint, link in zip(tree.joints, children, strict=True):
        d6 = as_d6(as_weld(joint) if link is tree.links[0] else joint)
        ends, child = _ends(joint, index_of), index_of[link.node]
        axes = [getattr(d6.settings, name) for name in D6_AXES]
        free = np.array([axis.motion != "LOCKED" for axis in axes])
        found = invert_pose(d6.frame0) @ d6.frame1
        measured = [*found[:3, 3], *logarithm(quaternion_from_rotation(found)[:, None])[:, 0]]
        position = free * [
            own if axis.start_position is None else axis.start_position
            for axis, own in zip(axes, measured, strict=True)
        ]
        speed = free * [axis.start_velocity for axis in axes]
        if free[3:].sum() == 1:
            angles[joint] = float(position[3:].sum())

        across = compose(position[:3], rotation_about(position[3:], float(np.linalg.norm(position[3:]))))
        local = [invert_pose(authored[end]) @ frame for end, frame in zip(ends, (d6.frame0, d6.frame1), strict=True)]
        side = ends.index(child)
        parent = ends[1 - side]
        on_parent = poses[parent] @ local[1 - side]
        on_child = on_parent @ (across if side else invert_pose(across))
        poses[child] = on_child @ invert_pose(local[side])

        frame0, frame1 = (on_parent, on_child) if side else (on_child, on_parent)
        sign, centre = (1 if side else -1), poses[child, :3, 3]
        spin = sign * frame1[:3, :3] @ speed[3:]
        carried = velocity[:3, parent] + np.cross(velocity[3:, parent], centre - poses[parent, :3, 3])
        velocity[:3, child] = carried + sign * frame0[:3, :3] @ speed[:3] + np.cross(spin, centre - frame1[:3, 3])
        velocity[3:, child] = velocity[3:, parent] + spin
    return angles


def _ends(joint: Joint, index_of: dict[Node | None, int]) -> list[int]:
    return [index_of[joint.target0], index_of[joint.target1]]


def articulated_inertia(joints: Joints, motion: Motion, response: Response) -> Array:
    """(6, k) what each acceleration drive of an articulation has to move, with the rest of the tree hanging on.

    With D the drive's row and L the tree's locked rows, it is 1 / (D Dᵀ − D Lᵀ (L Lᵀ)⁻¹ L Dᵀ). Elsewhere it is 1.
    """
    table, wanted = joints.table, joints.articulated_per_mass
    axes = six_axes(table, place_frames(table, motion), motion, joints.memory.twist, 0)
    columns = response.column.take(table.bodies)
    scaled, where = response.scale(axes.jacobian, columns), places(columns)
    inertia = np.ones(wanted.shape)
    for tree in np.unique(table.tree[wanted.any(0)]):
        own = np.flatnonzero(table.tree == tree)
        unknowns, local = np.unique(where[:, own].T.ravel(), return_inverse=True)
        rows = np.zeros((6, len(own), len(unknowns)))
        rows[:, np.arange(len(own))[:, None], local.reshape(-1, 12)] = scaled[..., own].swapaxes(1, 2)
        locked, driven = rows[table.locked[:, own]], rows[wanted[:, own]]
        coupling = locked @ locked.T
        coupling += np.diag(1e-12 * coupling.diagonal() + 1e-30)
        unresisted = driven - np.linalg.solve(coupling, locked @ driven.T).T @ locked
        chosen = wanted & (table.tree == tree)
        inertia[chosen] = 1 / ((unresisted**2).sum(1) + 1e-15) + table.armature[chosen]
    return inertia
