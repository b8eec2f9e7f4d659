"""The kinematics of some trees of bodies: poses to joint coordinates and back, and how each body moves with them.

Every body hangs on one joint. A floating base or a loose body hangs on the world, by a joint with six free axes. As in
PhysX, a joint slides along the axes of its frame on the parent and turns about those of its frame on the child. So each
degree of freedom is a twist that is fixed in one of the two bodies, its carrier. Where the child is the joint's first
body, the joint's own coordinates are the opposite of these.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...model.algebra import exponential, logarithm, marked, multiply, quaternion_of, rotate, rotation_of
from ...model.transforms import Array
from ..bodies import Bodies, Motion
from ..constraints.joint_table import JointTable, free_axes
from .spatial import CROSS, SWAP, apply, inverse, position_in, rotation_in, transform


@dataclass(eq=False)
class Configuration:
    position: Array
    """By degree of freedom, and then a zero that stands for every locked axis."""
    turn: Array
    """(4, g) the child's frame in the parent's, for the joints with several degrees of freedom."""
    transforms: Array
    """(f, 6, 6) of the members, then of the world and of whatever else they hang on."""


class Linkage:
    def __init__(self, members: Array, hangs_on: Array, joints: JointTable, bodies: Bodies) -> None:
        """`hangs_on` is each body's joint in its tree, or −1. The members must be whole trees."""
        self.members, n = members, len(members)
        self.jointed = jointed = marked(hangs_on.take(members) >= 0)
        """The members that hang on a joint of the asset."""
        self.joints = hangs_on.take(members.take(jointed))
        table = joints.take(self.joints)
        ends = np.array([np.zeros(n, int), members])
        is_reversed = table.bodies[0] == members.take(jointed)
        ends[0, jointed] = np.where(is_reversed, *table.bodies[::-1])
        self.sign = np.where(is_reversed, -1.0, 1.0)
        """By `joints`: −1 where the child is the first body."""
        self._frames = np.concatenate([members, [0], np.setdiff1d(ends, [0, *members])])
        self.column = np.full(len(hangs_on), n)
        """For each body, its place among the members, or the place after them."""
        self.column[self._frames] = np.arange(len(self._frames))
        self._ends = self.column.take(ends)
        self.column.clip(max=n, out=self.column)

        free = np.ones((n, 6), bool)
        free[:, :3] = bodies.free[:3].take(members, 1).T
        free[jointed] = free_axes(table).T
        self.link, self.axis = free.nonzero()
        self.size = len(self.link)
        self._places = marked(free.ravel())
        self.index = np.full((n, 6), self.size)
        """Where each axis of each member's joint lies among the degrees of freedom, or the place after them."""
        self.index[free] = np.arange(self.size)

        self._in_body = np.tile(np.eye(6), (2, n, 1, 1))
        for end, side in enumerate((is_reversed, ~is_reversed)):
            frame, anchor = (np.where(side, each[:, 1], each[:, 0]) for each in (table.frame, table.anchor))
            self._in_body[end, jointed] = transform(rotate(rotation_of(frame), anchor).T, frame)
        self._read_hierarchy()
        self._read_leverage()
        self._read_joint_motions(free, jointed[table.is_ball])

    def _read_hierarchy(self) -> None:
        n, count = len(self.members), len(self._frames)
        up = np.full(count, n)
        up[:n] = self._ends[0]
        self._jumps, below = [], np.eye(count)
        while (up != n).any():
            self._jumps.append(up)
            below, up = np.maximum(below, below.take(up, 0)), up.take(up)
        self.below = below[:n, :n]
        """1 where the row's member is the column's, or hangs below it."""
        self.moved_by = below.take(self.link, 1)
        """(f, d) 1 where a degree of freedom moves a frame."""
        self._mask = self.moved_by[:n].repeat(6, 0)

        side = (self.axis >= 3).astype(int)
        self.carrier = self._ends[side, self.link]
        twists = inverse(self._in_body[side, self.link])[np.arange(self.size), :, self.axis]
        self._swapped_twists = twists[:, None, SWAP]

    def _read_leverage(self) -> None:
        n = len(self.members)
        self.leverage = np.zeros((n + 1, 3, n))
        """(n, 3, n) the torque per radian about each of a member's axes that a unit of pull in each joint gives."""
        for ends, frames in zip(self._ends, self._in_body, strict=True):
            squares = position_in(frames) ** 2
            self.leverage[ends.clip(max=n), :, np.arange(n)] = np.sqrt(squares.sum(1, keepdims=True) - squares)
        self.leverage = self.leverage[:n]

    def _read_joint_motions(self, free: Array, balls: Array) -> None:
        n, near, far = len(free), self._in_body[0], inverse(self._in_body[1])
        # With A the cross product with its twist, a hinge has X = 1 + (1 − cos q) A² − sin q A, and a slider 1 − q A.
        self._only = self.index.min(1)
        axis = free.argmax(1)
        cross = CROSS[axis]
        turning = cross * (axis >= 3)[:, None, None]
        terms = np.stack([np.eye(6) + turning @ turning, -turning @ turning, -turning, turning - cross], 1)
        self._terms = (far[:, None] @ terms @ near[:, None]).reshape(n, 4, 36)

        self._several = several = marked(free.sum(1) > 1)
        self._near, self._far = near[several], far[several]
        self._slides, self._turns = self.index[several, :3], self.index[several, 3:].T
        self._balls = marked(np.isin(several, balls))
        """Among the joints with several degrees of freedom, those whose angles are a rotation vector."""

    def measure(self, motion: Motion, last_twist: Array) -> tuple[Configuration, Array]:
        """The coordinates and their speeds. A hinge counts turns from `last_twist`, which is by `joints`."""
        own = motion.take(self._frames)
        transforms = transform(own.position.T, own.orientation)
        frames = self._in_body @ transforms.take(self._ends, 0)
        moved = frames[1] @ inverse(frames[0])
        rotation, values = rotation_in(moved), np.zeros((2, len(moved), 6))
        values[0, :, :3] = position_in(moved)
        twist = np.arctan2(rotation[:, 2, 1] - rotation[:, 1, 2], rotation[:, 1, 1] + rotation[:, 2, 2])
        twist[self.jointed] += math.tau * np.rint((self.sign * last_twist - twist.take(self.jointed)) / math.tau)
        values[0, :, 3] = twist

        in_frame = own.velocity.T.reshape(-1, 2, 3) @ rotation_in(transforms)
        twists = apply(inverse(transforms), in_frame.reshape(-1, 6)).take(self._ends, 0)
        values[1] = apply(frames[1], twists[1] - twists[0])
        values[1, :, :3] = apply(rotation, values[1, :, :3])
        position, speed = values.reshape(2, -1).take(self._places, 1)
        several = self._several
        turn = quaternion_of(rotation.take(several, 0).transpose(1, 2, 0)) if len(several) else np.zeros((4, 0))
        configuration = Configuration(np.concatenate([position, [0]]), turn, transforms)
        self._measure_balls(configuration)
        return configuration, speed

    def _measure_balls(self, configuration: Configuration) -> None:
        if len(self._balls):
            configuration.position[self._turns[:, self._balls]] = logarithm(configuration.turn[:, self._balls])
            configuration.position[-1] = 0

    def displace(self, configuration: Configuration, displacement: Array) -> None:
        """Move each degree of freedom, and then the bodies with them."""
        position, n = configuration.position, len(self.members)
        position[:-1] += displacement
        factors = np.ones((4, n))
        factors[3] = only = position.take(self._only)
        np.cos(only, out=factors[1])
        np.sin(only, out=factors[2])
        local = (factors.T[:, None] @ self._terms).reshape(n, 6, 6)
        if len(self._several):
            turns = np.concatenate([displacement, [0]]).take(self._turns)
            configuration.turn = multiply(configuration.turn, exponential(turns))
            self._measure_balls(configuration)
            moved = transform(position.take(self._slides), configuration.turn)
            local[self._several] = self._far @ moved @ self._near
        # Pointer jumping: each product doubles the number of joints that a transform spans.
        transforms = np.concatenate([local, configuration.transforms[n:]])
        for up in self._jumps:
            transforms = transforms @ transforms.take(up, 0)
        configuration.transforms = transforms

    def jacobian(self, transforms: Array) -> tuple[Array, Array]:
        """The (d, 6) world twist of each degree of freedom, and (6 n, d) what it gives each member, in its frame."""
        twists = (self._swapped_twists @ transforms.take(self.carrier, 0))[:, 0].take(SWAP, 1)
        return twists, transforms[: len(self.members)].reshape(-1, 6).dot(twists.T) * self._mask

    def joint_origins(self, transforms: Array) -> Array:
        """(n, 3) where each member's joint is on it."""
        return position_in(self._in_body[1] @ transforms.take(self._ends[1], 0))

    def place(self, motion: Motion, transforms: Array) -> None:
        """Write the members' poses."""
        own = transforms[: len(self.members)]
        orientation = quaternion_of(own[:, :3, :3].T)
        orientation *= np.copysign(1, (orientation * motion.orientation.take(self.members, 1)).sum(0))
        motion.position[:, self.members], motion.orientation[:, self.members] = position_in(own).T, orientation

    def turn_index(self, links: Array) -> Array:
        """Where these members' joints are in `Configuration.turn`."""
        return np.searchsorted(self._several, links)
