"""Joints as rows between two bodies: a block of locks and limits, and a block of drives."""

from dataclasses import dataclass

import numpy as np

from ...model.algebra import cross, einsum, length, rotate, rotation_of
from ...model.transforms import Array
from ..bodies import Motion
from ..table import Table
from ..tolerances import ANGLE_LEVER
from .couplings import Couplings, coupled_coordinates
from .drives import drive_errors, target_orientation
from .joint_axes import Frames, beyond_cone, cone, distance, joined, joint_angles, place_frames, six_axes, travel
from .joint_table import CONE, COORDINATES, COUPLING, DISTANCE, JointTable
from .restitution import next_rebound, start_rebound
from .rows import RIGID, Coordinates, Rows, Substep, by_side


@dataclass(eq=False)
class JointMemory(Table):
    """What each joint carries from one step to the next."""

    limit_force: Array
    """(9, k)."""
    rebound: Array
    drive_force: Array
    """(6, k)."""
    tree_force: Array
    """(6, 6, k) those of the rows on an articulation's joint coordinates, by kind."""
    targets: Array
    """(2, 6, k) the drives' target positions and velocities."""
    twist: Array
    """With its whole turns."""
    coupled: Array
    """(2, k) the coordinates that a gear or rack couples, with their whole turns."""
    coupled_at_start: Array
    load: Array
    """(6, k) the mean force, and torque about frame 1, on the second body in the last step."""
    pull: Array
    """The size of the force in the last substep."""
    broken: Array

    @staticmethod
    def blank(k: int) -> "JointMemory":
        shapes = [(COORDINATES, k)] * 2 + [(6, k), (6, 6, k), (2, 6, k), k, (2, k), (2, k), (6, k), k]
        return JointMemory(*map(np.zeros, shapes), broken=np.zeros(k, bool))  # type: ignore[misc]


class JointConstraints:
    """The joints of one group of bodies. `begin` starts a step; what is worked out here lasts for many."""

    def __init__(
        self, every_joint: JointTable, couplings: Couplings, colour: Array, which: Array, precision: type
    ) -> None:
        self.which, self._precision = which, precision
        self.table = table = every_joint.take(which)
        self._colour = colour.take(which)
        self._couplings = couplings.take(which)
        self._coupled = every_joint.take(self._couplings.joint.ravel()) if self._couplings.weight.any() else None

        in_use = np.any(table.limits.max_force, 1)
        in_use[COUPLING] = self._coupled is not None
        self._driven = bool(table.drives.max_force.any())
        # Ball joints and ropes need no angles.
        self._turning = bool(in_use[3:6].any() or in_use[CONE] or self._driven)
        in_use[:3], in_use[3:6] = True, self._turning
        self._limited = np.flatnonzero(in_use)
        self._extras = [each for each in (DISTANCE, CONE, COUPLING) if in_use[each]]
        self._limits = table.limits.take(self._limited, 0)
        slides = np.zeros(table.limits.lower.shape, bool)
        slides[:3], slides[DISTANCE], slides[COUPLING] = True, True, self._couplings.is_rack()
        hard, slides = self._limits.damping == RIGID, slides[self._limited]
        self._levers = {False: 1.0 * (hard & slides), True: hard * np.where(slides, 1, ANGLE_LEVER)}
        """What each row's error counts for in a projection: without angles, and with them."""
        self._bouncy = bool(self._limits.restitution.any())
        self.has_springs = self._driven or bool((self._limits.damping != RIGID).any())
        ranges = (self._limits.lower < self._limits.upper) & (self._limits.max_force > 0)
        self.only_locks = not (self.has_springs or ranges.any())
        """No limit can be hit, and there is no spring."""
        self.locks = hard & (self._limits.lower == self._limits.upper) & (self._limits.max_force > 0)
        """(r, k) as in `Rows`, for the first block."""
        self.locks &= (table.mass_scale == 1).all((0, 1))
        self._mass_scale = table.mass_scale if (table.mass_scale != 1).any() else None

        # A pull f at the end of an arm r turns a body back with the torque f |r × axis| per radian about each axis.
        arms = rotate(rotation_of(table.frame.reshape(4, -1)), table.anchor.reshape(3, -1))
        self._leverage = np.sqrt(np.maximum((arms**2).sum(0) - arms**2, 0)).reshape(3, 2, -1)

    def begin(self, memory: JointMemory, duration: float) -> None:
        self.memory, self._duration = memory, duration
        memory.load[:] = 0
        if self._driven:
            self._target_orientation = target_orientation(memory.targets[0, 3:])

    def rows(self, substep: Substep) -> list[Rows]:
        self._frames = frames = place_frames(self.table, substep.motion, self._precision)
        axes = self._axes(frames, substep.motion, substep.duration)
        blocks = [self._limit_rows(axes, substep.motion, substep.duration)]
        if self._bouncy:
            start_rebound(blocks[0], self.memory.rebound[self._limited])
        if self._driven:
            blocks.append(self._drive_rows(frames, axes, substep.motion))
        return blocks

    def errors(self, motion: Motion, angles: bool) -> Array:
        """Needs no Jacobians, which most steps would throw away."""
        self._frames = frames = place_frames(self.table, motion, self._precision)
        parts = [frames.travel]
        if self._turning:
            parts.append(joint_angles(self.table, frames, self.memory.twist))
            self.memory.twist = parts[1][0]
        for extra in self._extras:
            if extra == DISTANCE:
                parts.append(length(parts[0])[None])
            elif extra == CONE:
                parts.append(beyond_cone(parts[1][1:], self.table.cone)[0][None])
            else:
                parts.append(self._coupling(motion, 0).position)
        position = np.concatenate(parts)
        return (np.maximum(self._limits.lower - position, position - self._limits.upper) * self._levers[angles]).max(0)

    def position_rows(self, motion: Motion, angles: bool) -> Rows:
        rows = self._limit_rows(self._axes(self._frames, motion, 0), motion, 0)
        rows.max_force = np.where(self._levers[angles], rows.max_force, 0)
        return rows

    def _axes(self, frames: Frames, motion: Motion, duration: float) -> Coordinates:
        if not self._turning:
            velocity = motion.velocity.astype(self._precision, copy=False)
            return travel(frames, by_side(velocity, self.table.bodies), duration)
        axes = six_axes(self.table, frames, motion, self.memory.twist, duration)
        self.memory.twist = axes.position[3]
        return axes

    def _limit_rows(self, axes: Coordinates, motion: Motion, duration: float) -> Rows:
        """lower ≤ x ≤ upper."""
        memory, limits, parts = self.memory, self._limits, [axes]
        for extra in self._extras:
            if extra == DISTANCE:
                parts.append(distance(axes, duration))
            elif extra == CONE:
                parts.append(cone(axes, self.table.cone))
            else:
                parts.append(self._coupling(motion, duration))
        if len(parts) > 1:
            axes = joined(parts)
        return Rows(
            self.table.bodies,
            self._colour,
            axes.jacobian,
            axes.rate,
            limits.lower - axes.position,
            limits.upper - axes.position,
            limits.stiffness,
            limits.damping,
            limits.max_force,
            memory.limit_force.take(self._limited, 0),
            mass_scale=self._mass_scale,
            locks=self.locks,
            only_locks=self.only_locks and not self._bouncy,
        )

    def _coupling(self, motion: Motion, duration: float) -> Coordinates:
        assert self._coupled is not None
        memory = self.memory
        row, memory.coupled = coupled_coordinates(self._couplings, self._coupled, motion, memory.coupled, duration)
        row.position -= (self._couplings.weight * memory.coupled_at_start).sum(0)
        return row

    def _drive_rows(self, frames: Frames, axes: Coordinates, motion: Motion) -> Rows:
        """force = stiffness (target − x) + damping (target velocity − u)."""
        table, memory = self.table, self.memory
        velocity = by_side(motion.velocity, table.bodies)
        errors, speeds = drive_errors(table, frames, axes, velocity, memory.targets, self._target_orientation)
        to_go = -errors.position
        return Rows(
            table.bodies,
            self._colour,
            errors.jacobian,
            errors.rate,
            to_go,
            to_go,
            table.drives.stiffness,
            table.drives.damping,
            table.drives.max_force,
            memory.drive_force,
            target=speeds,
            per_mass=table.drives.per_mass > 0,
            mass_scale=self._mass_scale,
        )

    def store_forces(self, substep: Substep, solved: list[Rows]) -> None:
        memory, limits = self.memory, solved[0]
        memory.limit_force[self._limited] = limits.force
        if self._bouncy:
            rebound, response = memory.rebound[self._limited], self._limits
            rebound = next_rebound(limits, substep, rebound, response.restitution, response.bounce_threshold)
            memory.rebound[self._limited] = rebound
        if self._driven:
            memory.drive_force = solved[1].force

        load = einsum("rk,rik->ik", limits.mean_force, limits.jacobian[:, 1])
        if self._driven:
            load += einsum("rk,rik->ik", solved[1].mean_force, solved[1].jacobian[:, 1])
        load[3:] -= cross(self._frames.arms[1], load[:3])
        memory.load += substep.duration / self._duration * load
        memory.pull = length(load[:3])

    def geometric_stiffness(self) -> tuple[Array, Array]:
        return self.table.bodies.ravel(), (self._leverage * self.memory.pull).reshape(3, -1)
