"""Rigs, the sets of jointed bodies, and how far PhysX's solver will leave each from its converged motion.

PhysX solves a joint between its two bodies alone, once in each of f = iterations × rate substeps a second. What counts
is the joint's burden R: the mass or inertia that it really moves, over that of the pair alone. In an
articulation it is over that which the joint feels while all the others are free, and locked axes do not open.
Along a chain of joints,

    a drive lags by about         g Σ R min(damping / stiffness, LONGEST_LAG) / f,
    and a locked axis opens by    g Σ R / (rate² iterations^1.5).

That is for the TGS solver. `benchmarks/solver_settings.py` compares the choices made from it with runs of PhysX 5.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..asset import Articulation, Asset, Body, Collider, Joint
from ..d6 import D6_KINDS, as_d6
from ..kinematics import joint_trees
from ..mass import mass_properties
from ..settings.joint import D6_AXES, LinearDrive, RotationDrive
from ..transforms import Array, transform_points

GRAVITY = 9.81
"""It also stands for the accelerations that drives give, so the scene's own does not count."""
LONGEST_LAG = 0.25
"""s. A motor has no stiffness, and lags as a spring would that takes this long to settle."""
FLUTTER_MARGIN = 8.0
"""The least rate², over that of the flutter, with which PhysX keeps a chain steady."""

Neighbours = dict[Body | None, list[tuple[Joint, Body | None]]]
"""Each dynamic body's joints, with the body at their other end. None stands for all that is not dynamic."""
Hangs = dict[Body, tuple[Joint, Body | None]]
"""The joint by which each body hangs, and its parent. Parents come first."""


@dataclass(eq=False)
class Rig:
    bodies: list[Body]
    joints: list[Joint]
    """Of a tree that spans it, from its anchor outward."""
    articulations: list[Articulation]
    links: set[Body]
    articulated: set[Joint]
    """Those of its bodies, and of its joints, that are in one."""
    size: float = 0.0
    lag: float = 0.0
    """m/s, to be divided by f."""
    stretch: float = 0.0
    """m/s²."""
    tension: dict[Joint, tuple[float, float]] = field(default_factory=dict)
    """For each joint that holds a hanging link with no drive: the torque per radian with which the load below pulls
    the link straight, and the link's inertia. In an articulation PhysX takes that torque explicitly."""

    def error(self, iterations: int, rate: int) -> float:
        """In metres."""
        return self.lag / (iterations * rate) + self.stretch / (rate**2 * iterations**1.5)

    @property
    def least_rate(self) -> float:
        """Below this many steps a second, an articulated link under tension flutters and then explodes."""
        pulls = [pull / inertia for joint, (pull, inertia) in self.tension.items() if joint in self.articulated]
        return math.sqrt(FLUTTER_MARGIN * max(pulls, default=0))


class _Inertia(NamedTuple):
    """Of a body, along the world's axes."""

    mass: float
    centre: Array
    inertia: Array
    spatial: Array
    """(6, 6) about the origin, for twists whose linear part comes first."""

    def mobility(self, axes: Array) -> Array:
        """(6,) its inverse mass, and its inverse inertia about each of three axes."""
        return np.array([1 / self.mass] * 3 + [*(axes.T * np.linalg.solve(self.inertia, axes.T)).sum(0)])


def _spatial_inertia(body: Body, colliders: list[Collider]) -> _Inertia:
    own, pose = mass_properties(body, colliders), body.node.pose
    centre, inertia = transform_points(pose, own.center), pose[:3, :3] @ own.inertia @ pose[:3, :3].T
    to_centre = np.hstack([np.eye(3), np.cross(np.eye(3), centre).T])
    spatial = own.mass * to_centre.T @ to_centre
    spatial[3:, 3:] += inertia
    return _Inertia(own.mass, centre, inertia, spatial)


class _Axes(NamedTuple):
    """The six of a joint."""

    twists: Array
    moves: Array
    is_hard: Array
    """It is locked, or has a limit."""
    lag: Array
    armature: Array
    swings: bool
    """It can turn with no drive."""

    @staticmethod
    def of(joint: Joint) -> "_Axes":
        d6 = as_d6(joint)
        settings, axes, origin = d6.settings, d6.frame1[:3, :3].T, d6.frame1[:3, 3]
        blocks = [getattr(settings, name) for name in D6_AXES]
        drives = [each.drive for each in blocks]
        if settings.slerp.enabled:
            drives[3:] = [settings.slerp] * 3
        moves, is_driven = np.array([(a.motion != "LOCKED", b.enabled) for a, b in zip(blocks, drives, strict=True)]).T
        return _Axes(
            np.block([[axes, np.zeros((3, 3))], [np.cross(origin, axes), axes]]),
            moves,
            np.array([each.motion != "FREE" for each in blocks]),
            moves * np.array([_lag(drive) for drive in drives]),
            np.array([settings.armature if each.armature is None else each.armature for each in blocks]),
            bool((moves & ~is_driven)[3:].any()),
        )


def rigs_of(asset: Asset) -> Iterator[Rig]:
    owners, compounds = asset.owners(), asset.colliders_by_body()
    trees = joint_trees(asset)
    articulated = {joint for tree in trees for joint in tree.joints}
    root_of = {link: tree.articulation for tree in trees for link in tree.links}
    around: Neighbours = defaultdict(list)
    for joint in asset.joints:
        first, second = (_if_dynamic(owners[node]) for node in (joint.target0, joint.target1))
        if (
            joint.settings.active
            and joint.settings.kind in D6_KINDS
            and not joint.missing_targets
            and first is not second
        ):
            around[first].append((joint, second))
            around[second].append((joint, first))

    seen: set[Body | None] = {None}
    for start in list(around):
        if start is None or start in seen:
            continue
        bodies = [start]
        seen.add(start)
        for body in bodies:
            new = dict.fromkeys(other for _, other in around[body] if other and other not in seen)
            bodies += new
            seen.update(new)
        roots = list(dict.fromkeys(root_of[body] for body in bodies if body in root_of))
        joints = {joint for body in bodies for joint, _ in around[body]}
        rig = Rig(bodies, [], roots, root_of.keys() & bodies, joints & articulated)
        _weigh(rig, around, compounds)
        yield rig


def _if_dynamic(body: Body | None) -> Body | None:
    return body if body and body.settings.kind == "DYNAMIC" and not body.settings.disable_simulation else None


def _weigh(rig: Rig, around: Neighbours, compounds: dict[Body | None, list[Collider]]) -> None:
    own = {body: _spatial_inertia(body, compounds[body]) for body in rig.bodies}
    hangs, root = _spanning_tree(rig.bodies, around, max(rig.bodies, key=lambda body: own[body].mass))
    rig.joints, carried = [joint for joint, _ in hangs.values()], {body: own[body].spatial.copy() for body in own}
    for body, (_, parent) in reversed(hangs.items()):
        if parent:
            carried[parent] += carried[body]
    axes = {body: _Axes.of(joint) for body, (joint, _) in hangs.items()}
    in_articulation = _articulated_mobility(hangs, root, axes, carried) if rig.articulated else {}

    worst, pull = defaultdict(lambda: np.zeros(2)), defaultdict(float)
    for body, (joint, parent) in reversed(hangs.items()):
        twists, mass = axes[body].twists, carried[body][0, 0]
        # Any limb of a loose rig may be what it stands on.
        load = np.einsum("ai,ij,aj->a", twists, carried[body], twists) * (carried[root][0, 0] / mass if root else 1)
        if is_articulated := joint in rig.articulated:
            mobility = in_articulation[body]
        else:
            mobility = sum(own[each].mobility(twists[3:, 3:]) for each in (body, parent) if each)
        burden = GRAVITY * np.maximum(load * mobility - 1, 0)
        lag, stretch = (burden * axes[body].lag).max(), (burden * axes[body].is_hard).max() * (not is_articulated)
        worst[parent] = np.maximum(worst[parent], worst[body] + (lag, stretch))
        if axes[body].swings and not root:
            lever = [float(np.linalg.norm(joint.frame1[:3, 3] - own[each].centre)) for each in (body, parent or body)]
            if pull[body]:
                inertia = float(np.linalg.eigvalsh(own[body].inertia)[1]) + joint.settings.armature
                rig.tension[joint] = pull[body] + GRAVITY * mass * lever[0], inertia
            pull[parent] += GRAVITY * mass * lever[1]
    rig.lag, rig.stretch = worst[root].tolist()
    points = [*(each.centre for each in own.values()), *(joint.frame1[:3, 3] for joint in rig.joints)]
    rig.size = float(np.linalg.norm(np.ptp(points, axis=0)))


def _spanning_tree(bodies: list[Body], around: Neighbours, heaviest: Body) -> tuple[Hangs, Body | None]:
    """Each body hangs on the one that is a joint nearer to an anchor. With no anchor, the heaviest is the root."""
    hangs: Hangs = {body: (joint, None) for body in bodies for joint, other in around[body][::-1] if other is None}
    root, order = (None, list(hangs)) if hangs else (heaviest, [heaviest])
    for body in order:
        for joint, other in around[body]:
            if other and other is not root and other not in hangs:
                order.append(other)
                hangs[other] = joint, body
    return hangs, root


def _articulated_mobility(
    hangs: Hangs, root: Body | None, axes: dict[Body, _Axes], carried: dict[Body, Array]
) -> dict[Body, Array]:
    """(6,) for each body's joint: its entries on the diagonal of the inverse mass matrix, and zero where locked."""
    twists = {root: np.eye(6)} if root else {}
    twists |= {body: each.twists[each.moves] for body, each in axes.items()}
    ends = np.cumsum([len(each) for each in twists.values()])
    place = {body: slice(end - len(twists[body]), end) for body, end in zip(twists, ends, strict=True)}
    matrix = np.zeros((ends[-1], ends[-1]))
    for body, own in twists.items():
        momentum, above = own @ carried[body], body
        while above:
            matrix[place[body], place[above]] = block = momentum @ twists[above].T
            matrix[place[above], place[body]] = block.T
            above = hangs[above][1] if above in hangs else None
        if body in axes:
            matrix[place[body], place[body]] += np.diag(axes[body].armature[axes[body].moves])
    diagonal, mobility = np.linalg.pinv(matrix, hermitian=True).diagonal(), {body: np.zeros(6) for body in axes}
    for body, each in axes.items():
        mobility[body][each.moves] = diagonal[place[body]]
    return mobility


def _lag(drive: LinearDrive | RotationDrive) -> float:
    """The time in which it settles. A damper on the pair's acceleration, as in a ragdoll, carries no load."""
    if not drive.enabled or not drive.damping or (drive.mode == "ACCELERATION" and not drive.stiffness):
        return 0.0
    return min(drive.damping / drive.stiffness, LONGEST_LAG) if drive.stiffness else LONGEST_LAG
