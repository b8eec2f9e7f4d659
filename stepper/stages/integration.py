"""Moves a group of awake bodies: substeps of linearise, solve and integrate, and a projection after them."""

from collections.abc import Sequence

import numpy as np

from ...model.algebra import TINY, are_same, length, rotate, rotation_of, unrotate
from ...model.transforms import Array
from ..bodies import Bodies, Motion, capped, precess, thrust_acceleration
from ..constraints.contacts import ContactConstraints
from ..constraints.joints import JointConstraints
from ..constraints.rows import Constraints, Projected, Rows, Substep
from ..policy import StepSettings
from ..solvers.response import Response, Solver
from ..state import State
from ..tolerances import MAX_PROJECTED_TURN, OPEN_JOINT
from .islands import dynamic_end

FIRST_PROJECTION_PASSES = 32


class Group:
    """What is worked out here lasts for as long as the members stay the same."""

    def __init__(self, bodies: Bodies, members: Array, solver: Solver) -> None:
        self.members, self.solver = members, solver
        is_unbroken = are_same(members, np.arange(members[0], members[0] + len(members)))
        self._place = slice(members[0], members[-1] + 1) if is_unbroken else members
        """Where the members are written: through a slice, that is several times quicker."""
        self._all_gravity, self._dynamic = bodies.gravity, bodies.dynamic
        self._bodies = own = bodies.take(members)
        self._column = np.full(len(bodies.mass), len(members))
        self._column[members] = np.arange(len(members))
        self._linear = np.zeros((3, len(members) + 1), solver.precision)
        self._linear[:, :-1] = own.free[:3] / np.sqrt(own.mass)
        self._weight = np.zeros((len(members) + 1, 6))
        self._weight[:-1, :3] = (own.gravity * np.sqrt(own.mass)).T
        self._gyroscopic = bool(own.gyroscopic.any())
        self._has_thrust = bool(own.thrust.any())
        self._axis_offsets = (len(members) + 1) * np.arange(3)[:, None]

    def move(
        self,
        state: State,
        island: Array,
        joints: JointConstraints | None,
        contacts: ContactConstraints | None,
        moving: Array,
        settings: StepSettings,
        duration: float,
    ) -> bool:
        """One step. Returns whether projection ran out of passes, so that a joint may be left open."""
        solver, substep = self.solver, duration / settings.substeps

        def project(constraints: list[Projected], passes: int) -> bool:
            for attempt in range(passes):
                # A taut chain overshoots sideways, so each further pass trusts its links to turn less.
                step = substep / (1 if solver.exact_joints else solver.sweeps) * (1 + attempt)
                # Sweeps correct an angle by opening the joint, which is more visible, so later passes only close gaps.
                angles = solver.exact_joints or not (attempt and state.last_step)
                if not self.project(state.motion, constraints, island, step, settings.tolerance, angles, attempt > 0):
                    return False
                # The contacts' separations are not measured again, so they take part in the first pass only.
                constraints = [each for each in constraints if each is not contacts]
            return True

        if joints and not state.last_step:
            # Frames that were authored apart snap together before they can feel any force.
            project([joints], FIRST_PROJECTION_PASSES)
        grab = state.grab if state.grab and state.grab.body in self.members else None
        constraints: list[Constraints] = [each for each in (grab, joints, contacts) if each]
        for index in range(settings.substeps):
            self.advance(state, constraints, substep, moving, first=not (index or state.last_step))
        # Swept contacts are springs, and need no projection.
        return project(
            [each for each in (joints, contacts if solver.sweeps == 1 else None) if each], settings.projections
        )

    def advance(
        self, state: State, constraints: list[Constraints], duration: float, moving: Array, first: bool
    ) -> None:
        """One substep. The `moving` kinematic bodies are carried along, for the joints that hang on them.

        This is leapfrog integration: a velocity belongs to the middle of the solver's own step. So in a run's `first`
        substep, gravity and springs act for half of one such step less, which makes a steady acceleration exact.
        """
        motion, bodies, sweeps = state.motion, self._bodies, self.solver.sweeps
        own = motion.take(self.members)
        rotation, geometric_stiffness = rotation_of(own.orientation), self._geometric_stiffness(constraints)
        inertia = self._stabilised_inertia(
            geometric_stiffness, duration if self.solver.exact_joints else duration / sweeps
        )
        own.velocity *= np.exp(-duration * bodies.damping)
        if self._gyroscopic or geometric_stiffness is not None:
            spin = unrotate(rotation, own.velocity[3:])
            if self._gyroscopic:
                spin = precess(spin, bodies, duration)
            if geometric_stiffness is not None:
                spin *= self._spin_kept(
                    geometric_stiffness, state.stabilised_inertia.take(self.members, 1) / inertia, duration
                )
                state.stabilised_inertia[:, self._place] = inertia
            own.velocity[3:] = rotate(rotation, spin) * bodies.free[3:]
        motion.velocity[:, self._place] = own.velocity

        substep = Substep(motion, self._all_gravity, duration, sweeps)
        response = self.response(rotation, inertia)
        blocks = [each.rows(substep) for each in constraints]
        every_block, share = [rows for each in blocks for rows in each], 1 - 0.5 * first / sweeps
        for rows in every_block if first else ():
            rows.weaken(share)
        kick = duration * share * (self._applied(rotation, inertia) if self._has_thrust else self._weight).ravel()
        end, mean = self.solver.solve(every_block, response, kick, duration)
        for each, solved in zip(constraints, blocks, strict=True):
            each.store_forces(substep, solved)

        start, own.velocity = own.velocity, capped(own.velocity + response.velocity(end), bodies.max_speed)
        mean_velocity = own.velocity if mean is end else capped(start + response.velocity(mean), bodies.max_speed)
        own.displace(duration * mean_velocity)
        motion[..., self._place] = own
        motion.carry(moving, duration)

    def _applied(self, rotation: Array, inertia: Array) -> Array:
        """The rate at which gravity and the constant forces change z."""
        bodies, applied = self._bodies, self._weight.copy()
        acceleration = thrust_acceleration(bodies, rotation)
        applied[:-1, :3] += (acceleration[:3] * np.sqrt(bodies.mass)).T
        torque = unrotate(rotation, bodies.free[3:] * rotate(rotation, acceleration[3:] * bodies.inertia))
        applied[:-1, 3:] = (torque / np.sqrt(inertia)).T
        return applied

    def project(
        self,
        motion: Motion,
        constraints: list[Projected],
        island: Array,
        substep: float,
        tolerance: float,
        angles: bool,
        is_repeat: bool,
    ) -> bool:
        """Take back the errors of hard rows by moving the bodies, with no change to their velocities.

        Only islands with an error over the tolerance are moved. Returns whether one may be left.
        Without `angles`, the rows that only turn the bodies are left out.
        """
        errors = [each.errors(motion, angles) for each in constraints]
        worst = max((float(error.max()) for error in errors), default=0)
        if not worst > tolerance:
            return False
        blocks = [each.position_rows(motion, angles) for each in constraints]
        homes = [island.take(dynamic_end(rows.bodies, self._dynamic)) for rows in blocks]
        faulty = np.zeros(len(island), bool)
        for home, error in zip(homes, errors, strict=True):
            faulty[home[error > tolerance]] = True
        for rows, home in zip(blocks, homes, strict=True):
            rows.max_force = np.where(faulty.take(home), rows.max_force, 0)

        stiffness = self._geometric_stiffness(constraints)
        if is_repeat and stiffness is not None and self.solver.exact_joints:
            # Closing a gap may take moving the heaviest body. Light links would rather whirl, and never get there.
            heaviest, widest = np.zeros((2, len(island)))
            np.maximum.at(heaviest, island.take(self.members), self._bodies.mass)
            np.maximum.at(widest, homes[0], errors[0])
            reach = np.sqrt(self._bodies.inertia.sum(0) / self._bodies.mass)
            stiffness = np.maximum(
                stiffness, 4 * (heaviest * widest).take(island.take(self.members)) * reach / substep**2
            )
        turn = float(length(self.correct(motion, blocks, stiffness, substep)[3:]).max())
        # An exact linear correction leaves an error of second order; sweeps, or rows that cannot all hold, leave any.
        return not self.solver.exact_joints or worst > OPEN_JOINT or turn * max(turn, worst) > tolerance

    def correct(
        self, motion: Motion, blocks: list[Rows], geometric_stiffness: Array | None = None, step: float = 0
    ) -> Array:
        """Move the bodies as little as brings these rows within their bounds. Returns their displacements."""
        own = motion.take(self.members)
        response = self.response(rotation_of(own.orientation), self._stabilised_inertia(geometric_stiffness, step))
        displacement = response.velocity(self.solver.project(blocks, response))
        displacement = displacement * np.minimum(1, MAX_PROJECTED_TURN / (length(displacement[3:]) + TINY))
        own.displace(displacement)
        motion[..., self._place] = own
        return displacement

    def response(self, rotation: Array, inertia: Array | None = None) -> Response:
        inertia = self._bodies.inertia if inertia is None else inertia
        angular = np.zeros((3, 3, len(self.members) + 1), self.solver.precision)
        angular[..., :-1] = self._bodies.free[3:, None] * rotation / np.sqrt(inertia)
        return Response(self._column, self._linear, angular)

    def _stabilised_inertia(self, geometric_stiffness: Array | None, step: float) -> Array:
        """A light link between heavy loads would flutter at √(k / inertia), faster than a step can follow.

        With k its geometric stiffness, it is given enough inertia to keep that to a radian a step.
        """
        return (
            self._bodies.inertia
            if geometric_stiffness is None
            else np.maximum(self._bodies.inertia, step**2 * geometric_stiffness)
        )

    def _spin_kept(self, geometric_stiffness: Array, inertia_ratio: Array, duration: float) -> Array:
        """The share of its spin that a body under tension keeps. The ratio is of its last inertia to its present."""
        if not self.solver.exact_joints:
            # Sweeps pull along arms that are on average half a substep old, which would feed a swing; this undoes it.
            return self._bodies.inertia / (self._bodies.inertia + 0.5 * duration**2 * geometric_stiffness)
        # ½ I ω² must not grow with I, or a slack chain would gain energy each time that it snaps taut.
        return np.sqrt(np.minimum(inertia_ratio, 1))

    def _geometric_stiffness(self, constraints: Sequence[Constraints]) -> Array | None:
        """(3, m) the torque per radian with which tension turns each body back."""
        total = None
        for bodies, values in filter(None, (each.geometric_stiffness() for each in constraints)):
            places = (self._column.take(bodies) + self._axis_offsets).ravel()
            part = np.bincount(places, values.ravel(), self._linear.size).reshape(3, -1)[:, :-1]
            total = part if total is None else total + part
        return total
