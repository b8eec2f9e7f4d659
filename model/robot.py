"""A rig in joint space: its degrees of freedom, which of them follow others, and where they put its bodies.

Positions are a vector with one entry for each degree of freedom, in metres and radians.
"""

import math
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .asset import Asset, Body, Joint, Node
from .couplings import mimics
from .d6 import D6_BLOCK, D6_KINDS, as_d6, target_angles
from .joint_axes import Axis, armature_of, moving_axes, nearest_turn, within_limits
from .kinematics import JointTree, as_weld, joint_coordinates, joint_motion
from .settings.joint import D6_AXES
from .transforms import Array, compose, invert_pose, quaternion_from_rotation, rotation_from_quaternion

STRIDE = 0.25
"""Radians, or shares of the rig's size. A loop that is moved farther at once may close on its mirror image."""
FINEST_STRIDE = 1e-3
CLOSED = 1e-4
"""In the same units. The equations of a planar loop are redundant, and single precision leaves them this far apart."""
INDEPENDENT = 1e-3
"""A direction in which the loops' equations change by less than this is a freedom, and no constraint."""
NEWTON_ITERATIONS = 12
STALLED = 0.9
"""A loop that an iteration leaves more than this share as far open has met a limit."""

Motions = dict[Body | None, Array]
"""What takes each body from its authored pose to another. None, which stands for all that is not dynamic, stays."""


@dataclass(frozen=True, eq=False)
class Dof:
    """A degree of freedom: one axis of a joint that is not locked."""

    name: str
    """The joint's, and where that has several axes a colon and the axis: `Hip:angular_y`."""
    joint: Joint
    block: str
    """The block of the joint's settings. It is empty for a spherical joint, which has none for an axis."""
    column: int
    """Its place in `D6_AXES`."""
    is_articulated: bool

    @property
    def axis(self) -> Axis:
        settings = self.joint.settings if self.block else as_d6(self.joint).settings
        return getattr(settings, self.block or D6_AXES[self.column])

    @property
    def is_angle(self) -> bool:
        return self.column >= 3

    @property
    def limits(self) -> tuple[float, float]:
        axis = self.axis
        is_limited = axis.motion == "LIMITED" and axis.lower <= axis.upper
        return (axis.lower, axis.upper) if is_limited else (-math.inf, math.inf)

    @property
    def armature(self) -> float:
        return armature_of(self.joint.settings, self.axis) if self.is_articulated else 0.0

    @property
    def is_servo(self) -> bool:
        """Whether a drive pulls it to a position."""
        return self.axis.drive.enabled and self.axis.drive.stiffness > 0


class Robot:
    """Joints that hang together. A tree spans them, and each of the others closes a loop."""

    def __init__(
        self, asset: Asset, joints: list[Joint], owners: dict[Node | None, Body | None], trees: list[JointTree]
    ) -> None:
        """`trees` must include those that the joints are in."""
        self.asset, self._owners = asset, owners
        self._articulated = {joint for tree in trees for joint in tree.joints}
        welds = {tree.joints[0] for tree in trees if tree.fixed_base}
        self.bases: list[Body] = []
        """The bodies that hang on nothing, and so stay where they are."""
        self._hangs: dict[Body, tuple[Joint, Body | None]] = {}
        self._span([each for each in joints if each.settings.kind in D6_KINDS], [tree.links[0] for tree in trees])
        self.bodies = [*self.bases, *self._hangs]
        self._d6 = {joint: as_d6(as_weld(joint) if joint in welds else joint) for joint in self.joints}
        self.dofs = [dof for joint in self.joints if joint not in welds for dof in self._dofs_of(joint)]
        self._places: dict[Joint, list[int]] = defaultdict(list)
        for index, dof in enumerate(self.dofs):
            self._places[dof.joint].append(index)
        self._authored = {joint: self._coordinates(joint, {}) for joint in self.joints}
        self.authored = np.array([self._authored[dof.joint][dof.column] for dof in self.dofs])
        """As the joints' frames stand."""
        for index, dof in enumerate(self.dofs):
            if dof.is_articulated and self.counts_turns(dof):
                self.authored[index] = within_limits(self.authored[index], dof.axis)
        # A mimic that only lacks limits is meant to follow, and a check offers them.
        self.mimics = self._find_mimics([pair for tree in trees for pair in mimics(tree, endless=True)])
        """By the follower's index: its leader's, the ratio and the offset. Leaders come before their followers."""
        self._gears = self._find_gears(joints)
        origins = np.array([joint.frame0[:3, 3] for joint in self.joints]).reshape(-1, 3)
        self.center = origins.mean(0) if len(origins) else np.zeros(3)
        self.size = (float(np.linalg.norm(np.ptp(origins, axis=0))) if len(origins) else 0.0) or 1.0

    def ends(self, joint: Joint) -> tuple[Body | None, Body | None]:
        return if_dynamic(self._owners[joint.target0]), if_dynamic(self._owners[joint.target1])

    def base_of(self, body: Body | None) -> Body | None:
        """None if the body hangs on something that is not dynamic."""
        while body in self._hangs:
            body = self._hangs[body][1]
        return body

    def _span(self, joints: list[Joint], roots: list[Body]) -> None:
        """An articulation's joints are taken first, so that those outside it are the ones that close loops."""
        around: dict[Body | None, list[tuple[Joint, Body | None]]] = defaultdict(list)
        for joint in joints:
            first, second = self.ends(joint)
            around[first].append((joint, second))
            around[second].append((joint, first))
        children = {self.ends(joint)[1] for joint in joints}
        loose = sorted(filter(None, around), key=lambda body: (body not in roots, body in children))
        reached: set[Body | None] = set()
        for base in (None, *loose):
            if base in reached:
                continue
            self.bases += [base] if base else []
            waiting = deque[tuple[Body | None, Joint | None, Body | None]]([(base, None, None)])
            while waiting:
                body, joint, parent = waiting.popleft()
                if body in reached:
                    continue
                reached.add(body)
                if body and joint:
                    self._hangs[body] = joint, parent
                onward = [(other, each, body) for each, other in around[body]]
                waiting.extendleft(each for each in reversed(onward) if each[1] in self._articulated)
                waiting.extend(each for each in onward if each[1] not in self._articulated)
        tree = dict.fromkeys(joint for joint, _ in self._hangs.values())
        self.loops = [joint for joint in joints if joint not in tree]
        self.joints = [*tree, *self.loops]

    def _dofs_of(self, joint: Joint) -> list[Dof]:
        is_ball = joint.settings.kind == "SPHERICAL"
        blocks = list(moving_axes((self._d6[joint] if is_ball else joint).settings))
        return [
            Dof(
                joint.node.name + f":{block}" * (len(blocks) > 1),
                joint,
                "" if is_ball else block,
                D6_AXES.index(D6_BLOCK.get(block, block)),
                joint in self._articulated,
            )
            for block in blocks
        ]

    def places(self, joint: Joint) -> list[int]:
        """The indices of its degrees of freedom."""
        return self._places[joint]

    def _turning_axes(self, joint: Joint) -> int:
        return sum(self.dofs[index].is_angle for index in self._places[joint])

    def counts_turns(self, dof: Dof) -> bool:
        return dof.is_angle and self._turning_axes(dof.joint) == 1

    def _twists_and_swings(self, joint: Joint) -> bool:
        """PhysX measures an ordinary joint as a twist and two swings, and an articulation's as a rotation vector."""
        return joint not in self._articulated and self._turning_axes(joint) > 1

    def _coordinates(self, joint: Joint, motions: Motions) -> Array:
        d6, (first, second) = self._d6[joint], (motions.get(body, np.eye(4)) for body in self.ends(joint))
        frame0, frame1 = first @ d6.frame0, second @ d6.frame1
        coordinates = joint_coordinates(frame0, frame1)
        if self._twists_and_swings(joint):
            coordinates[3:] = _twist_and_swings(invert_pose(frame0) @ frame1)
        return coordinates

    def _find_mimics(self, pairs: list[tuple[Joint, Joint]]) -> dict[int, tuple[int, float, float]]:
        def place(joint: Joint, axis: str) -> int | None:
            own = self._places.get(joint, [])
            is_d6, block = joint.settings.kind == "D6", f"angular_{axis.lower()}"
            return next((index for index in own if not is_d6 or self.dofs[index].block == block), None)

        waiting = {}
        for joint, leader in pairs:
            mimic = joint.settings.mimic
            own, followed = place(joint, mimic.axis), place(leader, mimic.leader_axis)
            if own is not None and followed is not None:
                offset = mimic.angular_offset if self.dofs[own].is_angle else mimic.linear_offset
                waiting[own] = followed, mimic.ratio, offset
        ordered = {}
        while waiting:
            if ready := [index for index, (leader, _, _) in waiting.items() if leader not in waiting]:
                ordered |= {index: waiting.pop(index) for index in ready}
            else:
                # Joints that follow each other in a circle are led by the first of them.
                del waiting[min(waiting)]
        return ordered

    def _find_gears(self, joints: list[Joint]) -> Array:
        """A row for each gear and rack, whose product with the positions does not change."""
        rows = []
        for joint in (each for each in joints if each.settings.kind in ("GEAR", "RACK_AND_PINION")):
            places = [self._places.get(each, []) for each in (joint.coupled0, joint.coupled1) if each]
            if [len(each) for each in places] == [1, 1]:
                is_gear, row = joint.settings.kind == "GEAR", np.zeros(len(self.dofs))
                row[[*places[0], *places[1]]] = (
                    (joint.settings.gear_ratio, 1) if is_gear else (1, -joint.settings.rack_ratio)
                )
                rows.append(row)
        return np.array(rows).reshape(len(rows), len(self.dofs))

    @property
    def start(self) -> Array:
        """Where a simulation starts: in an articulation, a start position outranks the frames."""
        given = [dof.axis.start_position if dof.is_articulated else None for dof in self.dofs]
        return np.array([own if each is None else each for each, own in zip(given, self.authored, strict=True)])

    def measured(self, near: Array, motions: Motions | None = None) -> Array:
        """As the frames stand after these motions, with the whole turns that frames cannot tell taken from `near`."""
        shown = [self._coordinates(dof.joint, motions)[dof.column] for dof in self.dofs] if motions else self.authored
        rows = zip(self.dofs, shown, near, strict=True)
        return np.array([nearest_turn(own, turn) if self.counts_turns(dof) else own for dof, own, turn in rows])

    @cached_property
    def limits(self) -> Array:
        """(d, 2). A leader also stops where one of its mimics reaches a limit."""
        limits = np.array([dof.limits for dof in self.dofs]).reshape(-1, 2)
        for index, (leader, ratio, offset) in reversed(self.mimics.items()):
            if ratio:
                low, high = np.sort((limits[index] - offset) / ratio) + 0.0
                low, high = max(low, limits[leader, 0]), min(high, limits[leader, 1])
                if low < high:
                    limits[leader] = low, high
        return limits

    @cached_property
    def ranges(self) -> Array:
        """(d, 2) the limits, with one turn for an endless hinge, and the rig's size each way for an endless slider."""
        ranges = self.limits.copy()
        for index, (dof, (low, high)) in enumerate(zip(self.dofs, self.limits, strict=True)):
            half = math.pi if dof.is_angle else self.size
            if high - low > (100 * math.tau if dof.is_angle else 1e6 * self.size):
                low = np.clip(-half, low, high - 2 * half)
                ranges[index] = low, low + 2 * half
        return ranges

    def relative(self, joint: Joint, positions: Array) -> Array:
        """Frame 1 in frame 0, with the joint's own axis on X. Locked axes stay as they were authored."""
        coordinates = self._authored[joint].copy()
        for index in self._places[joint]:
            coordinates[self.dofs[index].column] = positions[index]
        if self._twists_and_swings(joint):
            return compose(coordinates[:3], _from_twist_and_swings(coordinates[3:]))
        return joint_motion(coordinates)

    def targets(self, positions: Array) -> list[float]:
        """The drive targets that ask for these positions. They differ for an ordinary joint that turns several ways."""
        return [
            target_angles(self.relative(dof.joint, positions))[dof.column - 3]
            if dof.is_angle and self._twists_and_swings(dof.joint)
            else float(position)
            for dof, position in zip(self.dofs, positions, strict=True)
        ]

    def _opening(self, joint: Joint, positions: Array) -> Array:
        """The motion of the joint's second body, if the first stands still."""
        d6 = self._d6[joint]
        return d6.frame0 @ self.relative(joint, positions) @ invert_pose(d6.frame1)

    def motions(self, positions: Array) -> Motions:
        motions: Motions = dict.fromkeys((None, *self.bases), np.eye(4))
        for body, (joint, parent) in self._hangs.items():
            opening = self._opening(joint, positions) if self._places[joint] else np.eye(4)
            motions[body] = motions[parent] @ (opening if self.ends(joint)[1] is body else invert_pose(opening))
        return motions

    @cached_property
    def carries(self) -> dict[Body | None, Array]:
        """For each body, (d,) 1 or -1 where a degree of freedom lies between it and its base, and else 0."""
        carries: dict[Body | None, Array] = dict.fromkeys((None, *self.bases), np.zeros(len(self.dofs)))
        for body, (joint, parent) in self._hangs.items():
            carries[body] = carries[parent].copy()
            carries[body][self._places[joint]] = 1 if self.ends(joint)[1] is body else -1
        return carries

    def twists(self, positions: Array, motions: Motions) -> Array:
        """(6, d) the velocity at `center`, and the spin, that each unit speed gives its joint's second body."""
        (linear, spin, origins), step = np.zeros((3, len(self.dofs), 3)), 1e-6
        for index, dof in enumerate(self.dofs):
            frame = motions[self.ends(dof.joint)[0]] @ self._d6[dof.joint].frame0
            local = np.eye(6)[dof.column]
            if len(self._places[dof.joint]) > 1:
                moved = self.relative(dof.joint, positions + step * (np.arange(len(positions)) == index))
                local = joint_coordinates(np.eye(4), moved @ invert_pose(self.relative(dof.joint, positions))) / step
            (linear[index], spin[index]), origins[index] = local.reshape(2, 3) @ frame[:3, :3].T, frame[:3, 3]
        return np.hstack([linear + np.cross(spin, self.center - origins), spin]).T

    def _with_mimics(self, positions: Array) -> Array:
        positions = positions.copy()
        for index, (leader, ratio, offset) in self.mimics.items():
            positions[index] = ratio * positions[leader] + offset
        return positions

    @cached_property
    def mimic_rates(self) -> Array:
        """(d, d) each column has the speeds of a leader's mimics, and its own of 1."""
        rates = np.eye(len(self.dofs))
        for index, (leader, ratio, _) in self.mimics.items():
            rates[index] = ratio * rates[leader]
        return rates

    @cached_property
    def units(self) -> Array:
        """(d,) a radian or the rig's size, in which angles and lengths can be compared."""
        return np.array([1.0 if dof.is_angle else self.size for dof in self.dofs])

    def _constraints(self, positions: Array, before: Array) -> tuple[Array, Array]:
        """How far the loops are open and the gears have slipped since `before`, and the Jacobian of that in `units`."""
        errors, rows = [self._gears @ (positions - before)], [self._gears]
        if self.loops:
            motions, center = self.motions(positions), compose(self.center)
            twists, weights = self.twists(positions, motions), np.repeat([1 / self.size, 1], 3)
            for joint in self.loops:
                first, second = self.ends(joint)
                gap = motions[second] @ invert_pose(motions[first] @ self._opening(joint, positions))
                errors.append(weights * joint_coordinates(center, gap @ center))
                signs = self.carries[second] - self.carries[first]
                signs[self._places[joint]] = -1
                rows.append(weights[:, None] * twists * signs)
        return np.concatenate(errors), np.concatenate(rows) @ self.mimic_rates * self.units

    @cached_property
    def _start_jacobian(self) -> Array:
        return self._constraints(self.start, self.start)[1]

    @cached_property
    def followers(self) -> set[int]:
        """The mimics, and as many joints of each loop or gear train as it leaves no freedom to.

        The first to count as following are those that can have no drive, then those with none, then the outermost.
        """
        jacobian, bound = self._start_jacobian, []
        for index in sorted(
            range(len(self.dofs)), key=lambda at: (bool(self.dofs[at].block), self._is_driven(at), -at)
        ):
            if jacobian[:, index].any() and np.linalg.matrix_rank(jacobian[:, [*bound, index]], INDEPENDENT) > len(
                bound
            ):
                bound.append(index)
        return {*bound, *self.mimics}

    @property
    def leaders(self) -> list[int]:
        return [index for index in range(len(self.dofs)) if index not in self.followers]

    def _is_driven(self, index: int) -> bool:
        drive = self.dofs[index].axis.drive
        return drive.enabled and bool(drive.stiffness or drive.target_velocity)

    def rates(self, positions: Array) -> Array:
        """(d, d) each column is the speed of all the degrees of freedom while one leads at unit speed."""
        bound, rates = sorted(self.followers - self.mimics.keys()), np.eye(len(self.dofs))
        if bound:
            jacobian = self._constraints(positions, positions)[1] / self.units
            rates[bound] -= np.linalg.lstsq(jacobian[:, bound], jacobian, rcond=None)[0]
        return self.mimic_rates @ rates

    def moved(self, positions: Array, goals: Mapping[int, float]) -> Array:
        """Take some degrees of freedom toward their goals, as far as the loops let them, with the others following."""
        is_tied = self._start_jacobian.any(0)
        passive = [
            index
            for index in np.flatnonzero(is_tied).tolist()
            if index not in goals and (index in self.followers or not self._is_driven(index))
        ]
        wanted = positions.copy()
        wanted[list(goals)] = list(goals.values())
        change, now = (wanted - positions) * is_tied, self._with_mimics(np.where(is_tied, positions, wanted))
        if not change.any():
            return now
        # A gear's equation is linear, so it needs no small steps.
        length = float(np.abs(change / self.units).max()) if self.loops else FINEST_STRIDE
        left, stride = 1.0, STRIDE
        while left > 0 and stride >= FINEST_STRIDE:
            share = min(stride / length, left)
            if (closed := self._closed(now + share * change, now, passive)) is None:
                stride = share * length / 2
            else:
                now, left = closed, left - share
        return now

    def _closed(self, positions: Array, before: Array, passive: list[int]) -> Array | None:
        """Gauss-Newton on the passive joints, with those that press on a limit held there. None if that fails."""
        low, high = np.minimum(self.limits[:, 0], before), np.maximum(self.limits[:, 1], before)
        error = math.inf
        for _ in range(NEWTON_ITERATIONS):
            positions = self._with_mimics(positions)
            errors, jacobian = self._constraints(positions, before)
            error, last = float(np.abs(errors).max()), error
            if error < CLOSED / 1000 or last / 2 < error < CLOSED:
                return positions
            if error > STALLED * last:
                return None
            free = np.array(passive, int)
            while len(free):
                step = -np.linalg.lstsq(jacobian[:, free], errors, rcond=CLOSED)[0] * self.units[free]
                presses = np.where(step > 0, positions[free] >= high[free], positions[free] <= low[free])
                if not presses.any():
                    positions[free] = np.clip(positions[free] + step.clip(-1, 1), low[free], high[free])
                    break
                free = free[~presses]
        return None


def if_dynamic(body: Body | None) -> Body | None:
    return body if body and body.settings.kind == "DYNAMIC" else None


def _twist_and_swings(pose: Array) -> Array:
    """rotation = swing · twist, the twist being about X. A swing angle is 4 atan(q / (1 + w)) of its own q and w."""
    x, y, z, w = quaternion_from_rotation(pose)
    half = math.atan2(x, w)
    cosine, sine = math.cos(half), math.sin(half)
    swing = np.array([y * cosine - z * sine, z * cosine + y * sine])
    return np.array([2 * half, *(4 * np.arctan(swing / (1 + math.hypot(x, w))))])


def _from_twist_and_swings(angles: Array) -> Array:
    tangents = np.tan(angles[1:] / 4)
    swing = rotation_from_quaternion((0, *(2 * tangents), float(1 - tangents @ tangents)))
    return swing @ rotation_from_quaternion((math.sin(angles[0] / 2), 0, 0, math.cos(angles[0] / 2)))
