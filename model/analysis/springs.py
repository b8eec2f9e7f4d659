"""Drive gains from what a joint has to move: for a frequency and a damping ratio, or to hold a pose against gravity.

The bodies on each side of a joint count as one rigid piece. In a loop, only the joint's own two bodies count.
"""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..asset import Asset, Body, Joint
from ..d6 import D6_BLOCK, D6_KINDS, as_d6, target_angles
from ..geometry.pieces import convex_piece, reach_of
from ..joint_axes import armature_of
from ..kinematics import joint_trees
from ..mass import mass_properties
from ..report import AssetError
from ..settings.joint import ANGULAR_AXES, BLOCKS_IN_USE, D6_AXES
from ..transforms import Array, invert_pose, quaternion_from_rotation
from .stance import load_shares

ON_GROUND = 0.03
"""As a share of a rig's size: a body that reaches this near to its lowest point is one of its feet."""


@dataclass(frozen=True, eq=False)
class _Piece:
    """A rigid piece, in the world."""

    mass: float
    center: Array
    inertia: Array

    def inverse_mass(self, frame: Array) -> Array:
        """(6, 6) the velocity along and about the frame's axes that a unit impulse there gives."""
        axes = frame[:3, :3].T
        linear = np.vstack([axes, np.zeros((3, 3))])
        angular = np.vstack([np.cross(frame[:3, 3] - self.center, axes), axes])
        return linear @ linear.T / self.mass + angular @ np.linalg.solve(self.inertia, angular.T)


def spring_gains(inertia: float, frequency: float, damping_ratio: float) -> tuple[float, float]:
    """Stiffness I ω² and damping 2 ζ I ω, with ω = 2π f."""
    omega = math.tau * frequency
    return inertia * omega**2, 2 * damping_ratio * inertia * omega


def joint_position(joint: Joint, relative: Array, *, in_articulation: bool) -> dict[str, float]:
    """For each block that can move, the drive target that asks for frame 1 at the pose `relative` in frame 0."""
    turn = invert_pose(joint.frame0) @ as_d6(joint).frame0
    relative = turn.T @ relative @ turn
    *vector, w = quaternion_from_rotation(relative)
    blocks = movable_blocks(joint)
    if in_articulation or sum(D6_BLOCK.get(block, block) in ANGULAR_AXES for block in blocks) == 1:
        sine = math.hypot(*vector)
        angles = [each * 2 * math.atan2(sine, w) / (sine or 1) for each in vector]
    else:
        angles = target_angles(relative)
    values: dict[str, float] = dict(zip(D6_AXES, (*relative[:3, 3], *angles), strict=True))
    return {block: float(values[D6_BLOCK.get(block, block)]) for block in blocks}


def movable_blocks(joint: Joint) -> list[str]:
    """The joint's axes that are not locked and can have a drive."""
    blocks = [block for block in BLOCKS_IN_USE[joint.settings.kind] if D6_BLOCK.get(block, block) in D6_AXES]
    return [block for block in blocks if getattr(joint.settings, block).motion != "LOCKED"]


class Mechanism:
    """An asset's dynamic bodies, and how its joints connect them. None stands for all that does not move."""

    def __init__(self, asset: Asset) -> None:
        self._gravity = np.array(asset.gravity)
        self._compounds = asset.colliders_by_body()
        owners = {node: body for node, body in asset.owners().items() if body and body.settings.kind == "DYNAMIC"}
        self._ends = {joint: (owners.get(joint.target0), owners.get(joint.target1)) for joint in asset.joints}
        self._links: dict[Body | None, list[tuple[Joint, Body | None]]] = defaultdict(list)
        for joint, (first, second) in self._ends.items():
            if joint.settings.active and joint.settings.kind in D6_KINDS:
                self._links[first].append((joint, second))
                self._links[second].append((joint, first))
        self._in_trees = {joint for tree in joint_trees(asset) for joint in tree.joints}
        self._pieces: dict[Body, _Piece] = {}

    def joints_around(self, body: Body) -> list[Joint]:
        """Every joint of the rig that the body is a part of, or that hangs from it."""
        starts = [body, *(second for joint, (_, second) in self._ends.items() if joint.target0 is body.node)]
        rig = {each for start in starts if start for each in self._reached(start, ()) if each}
        return [joint for joint, ends in self._ends.items() if rig.intersection(ends)]

    def effective_inertia(self, joint: Joint, block: str) -> float:
        """The mass (kg) or moment of inertia (kg·m²) that the drive or spring of this block works against."""
        pieces = [self._joined(side) for side in self._sides(joint) if side]
        if block == "slerp":
            return float(np.mean([_inertia_about(joint, axis, pieces) for axis in ANGULAR_AXES]))
        if block == "distance":
            return 1 / sum(1 / piece.mass for piece in pieces)
        return _inertia_about(joint, D6_BLOCK.get(block, block), pieces) + self._armature(joint, block)

    def _armature(self, joint: Joint, block: str) -> float:
        return armature_of(joint.settings, getattr(joint.settings, block)) if joint in self._in_trees else 0.0

    def mass_on(self, body: Body, without: Collection[Joint]) -> tuple[float, Array]:
        """The mass and the centre of a body and all that is jointed to it, short of these joints."""
        piece = self._joined([each for each in self._reached(body, without) if each])
        return piece.mass, piece.center

    def standing_inertia(self, joint: Joint, block: str) -> float:
        """What the block moves while the rig stands on several feet or wheels, some on each side of the joint.

        The ground then holds the light side, and the spring works against the share of the rest that it carries.
        It is zero for a joint that carries nothing that way.
        """
        sides, axis = self._sides(joint), D6_BLOCK.get(block, block)
        if axis not in D6_AXES or not (all(sides) and self._gravity.any()):
            return 0.0
        up, rig = -self._gravity / np.linalg.norm(self._gravity), [*sides[0], *sides[1]]
        pieces = {body: [each for own in self._compounds[body] if (each := convex_piece(own))] for body in rig}
        depths = {body: float(reach_of(own, -up[None])[0]) for body, own in pieces.items() if own}
        size = float(np.ptp([self._piece(body).center for body in rig], axis=0).max())
        feet = [body for body, depth in depths.items() if depth > max(depths.values()) - ON_GROUND * size]
        limb = min(sides, key=lambda side: self._joined(side).mass)
        is_own = np.array([body in limb for body in feet])
        if is_own.all() or not is_own.any():
            return 0.0
        whole, points = self._joined(rig), np.array([self._piece(body).center for body in feet])
        carried = whole.mass * load_shares(points, whole.center, up)[is_own].sum() - self._joined(limb).mass
        frame = as_d6(joint).frame0
        motion = frame[:3, D6_AXES.index(axis) % 3]
        if axis in ANGULAR_AXES:
            motion = np.cross(motion, points[is_own].mean(0) - frame[:3, 3])
        return float(max(carried, 0) * (motion @ up) ** 2)

    def drive_inertia(self, joint: Joint, block: str) -> float:
        """What PhysX multiplies the gains of an acceleration drive by.

        Outside an articulation that is the inertia of the joint's own two bodies, as if nothing held them.
        """
        if joint in self._in_trees:
            return self.effective_inertia(joint, block)
        frame = as_d6(joint).frame0
        response = np.sum([self._piece(body).inverse_mass(frame) for body in self._ends[joint] if body], axis=0)
        axes = ANGULAR_AXES if block == "slerp" else [D6_BLOCK.get(block, block)]
        return float(np.mean([1 / response.diagonal()[D6_AXES.index(axis)] for axis in axes]))

    def holding_gains(self, joint: Joint, block: str, sag: float) -> tuple[float, float]:
        """Critically damped gains under which the load, at its worst, turns the joint by `sag` radians.

        A slider gives way by `sag` times the load's radius of gyration. Without gravity, Earth's is assumed.
        """
        load = self._load(joint)
        weight = load.mass * (float(np.linalg.norm(self._gravity)) or 9.81)
        gyration = math.sqrt(load.inertia.trace() / (2 * load.mass))
        axis = D6_BLOCK.get(block, block)
        if axis in ANGULAR_AXES:
            stiffness = weight * max(float(np.linalg.norm(load.center - joint.frame0[:3, 3])), gyration) / sag
        else:
            stiffness = weight / (sag * gyration)
        return stiffness, 2 * math.sqrt(
            stiffness * (_inertia_about(joint, axis, [load]) + self._armature(joint, block))
        )

    def weight_on(self, joint: Joint, block: str) -> float:
        """The force or torque along the block with which gravity moves what hangs on the joint alone, or else zero."""
        first, second = (self._reached(end, [joint]) for end in self._ends[joint])
        if (None in first) == (None in second):
            return 0.0
        hanging, sign = (second, 1) if None in first else (first, -1)
        load, frame = self._joined([body for body in hanging if body]), as_d6(joint).frame0
        force = sign * load.mass * self._gravity
        wrench = np.array([force, np.cross(load.center - frame[:3, 3], force)]) @ frame[:3, :3]
        return float(wrench.flat[D6_AXES.index(D6_BLOCK.get(block, block))])

    def _load(self, joint: Joint) -> _Piece:
        """The side that the joint carries. Of two loose sides, the one that reaches lower stands on something."""
        sides = [side for side in self._sides(joint) if side]
        depths = [max(float(self._piece(body).center @ self._gravity) for body in side) for side in sides]
        pieces = [self._joined(side) for side in sides]
        if math.isclose(depths[0], depths[-1], abs_tol=1e-3):
            return max(pieces, key=lambda piece: piece.mass)
        return pieces[int(np.argmin(depths))]

    def _sides(self, joint: Joint) -> list[list[Body]]:
        """The bodies that move with each end; none for an end that is held still."""
        first, second = ends = self._ends[joint]
        if first is second:
            raise AssetError(f"{joint.node.name}: it moves no dynamic body, so there is no mass to tune it for")
        sides = [self._reached(end, [joint]) for end in ends]
        if any(body in sides[1] for body in sides[0]):
            return [[end] if end else [] for end in ends]
        return [[] if None in side else [body for body in side if body] for side in sides]

    def _reached(self, start: Body | None, without: Collection[Joint]) -> dict[Body | None, None]:
        reached, waiting = {start: None}, [start]
        for body in waiting:
            for joint, other in self._links[body] if body else ():
                if joint not in without and other not in reached:
                    reached[other] = None
                    waiting.append(other)
        return reached

    def _piece(self, body: Body) -> _Piece:
        if body not in self._pieces:
            own, pose = mass_properties(body, self._compounds[body]), body.node.pose
            rotation = pose[:3, :3]
            self._pieces[body] = _Piece(
                own.mass, rotation @ own.center + pose[:3, 3], rotation @ own.inertia @ rotation.T
            )
        return self._pieces[body]

    def _joined(self, bodies: list[Body]) -> _Piece:
        pieces = [self._piece(body) for body in bodies]
        masses = np.array([piece.mass for piece in pieces])
        centers = np.array([piece.center for piece in pieces])
        center = masses @ centers / masses.sum()
        spread = (centers - center).T * masses @ (centers - center)
        inertia = np.sum([piece.inertia for piece in pieces], axis=0) + spread.trace() * np.eye(3) - spread
        return _Piece(float(masses.sum()), center, inertia)


def _inertia_about(joint: Joint, axis: str, pieces: list[_Piece]) -> float:
    """With K = J M⁻¹ Jᵀ over the axes that are held, the inertia of one of them is its entry in K⁻¹.

    The other turns are held for a turn, and the other slides for a slide; the rest only if they are locked.
    """
    d6 = as_d6(joint)
    held = [name for name in D6_AXES if name[:-2] == axis[:-2] or getattr(d6.settings, name).motion == "LOCKED"]
    rows = [D6_AXES.index(name) for name in held]
    response = np.sum([piece.inverse_mass(d6.frame0) for piece in pieces], axis=0)
    return float(np.linalg.inv(response[np.ix_(rows, rows)]).diagonal()[held.index(axis)])
