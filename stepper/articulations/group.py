"""Moves the islands that hold an articulation, by leapfrog: a speed belongs to the middle of its substep."""

import math
from collections.abc import Sequence

import numpy as np

from ...model.algebra import TINY, length, marked
from ...model.transforms import Array
from ..bodies import Motion
from ..constraints.contacts import ContactConstraints
from ..constraints.joints import JointConstraints
from ..constraints.locks import RotationLocks
from ..constraints.rows import Constraints, Projected, Rows, Substep
from ..setup import Setup
from ..solvers.newton import NotConvergedError
from ..state import State
from ..tolerances import ANGLE_LEVER, JOINT_GAP, MAX_PROJECTED_TURN, SUBSTEP_ERROR, SUBSTEP_TURN
from .dynamics import Linearisation, TreeDynamics
from .joint_rows import JointRows
from .linkage import Linkage
from .loads import Loads
from .substeps import Substeps
from .system import System

FIRST_PROJECTIONS, PROJECTIONS = 32, 10
"""The most passes before the first step, where frames that were authored apart snap together, and after each."""
USUAL_AGE = 1 / 480
"""s. How old the direct solver's velocities are between steps. Older speeds are carried forward to that for display."""


class ArticulatedGroup:
    """What is worked out here lasts for as long as the members stay the same."""

    def __init__(self, setup: Setup, members: Array) -> None:
        self.members, self._all_gravity = members, setup.bodies.gravity
        self._linkage = linkage = Linkage(members, setup.hangs_on, setup.joints, setup.bodies)
        self._rows, bodies = JointRows(linkage, setup), setup.bodies.take(members)
        self._dynamics = TreeDynamics(linkage, bodies, self._rows.armature)
        tree_mass = bodies.mass.dot(linkage.below)[linkage.below.sum(1) == 1]
        self._mass_ratio = tree_mass.max() / tree_mass.min()
        self._memory_slots = linkage.axis * len(setup.hangs_on) + members.take(linkage.link)
        locked = marked(bodies.free[3:].min(0) == 0)
        self._locks = RotationLocks(members[locked], bodies.free[3:, locked] == 0) if len(locked) else None
        self._roundest = bodies.inertia.max(0)[:, None]
        """The inertia for a projection, which would otherwise spin a thin rod about its length for nothing."""
        self._turns = (linkage.axis >= 3).astype(float)
        self._levers = np.where(self._turns, ANGLE_LEVER, 1)

    def move(
        self,
        state: State,
        joints: JointConstraints | None,
        contacts: ContactConstraints | None,
        moving: Array,
        duration: float,
    ) -> bool:
        """One step. Returns whether projection ran out of passes, so that a loop may be left open.

        The `moving` kinematic bodies are carried along, for the joints that hang on them.
        """
        motion, linkage = state.motion, self._linkage
        self._begin(state)
        grab = state.grab if state.grab and state.grab.body in self.members else None
        constraints: list[Constraints] = [each for each in (grab, self._locks, joints, contacts) if each]
        if not state.last_step:
            self._project(motion, [[joints] if joints else []] * FIRST_PROJECTIONS)

        last = int(state.pace.halvings.take(self.members).max()) if state.last_step else None
        substeps, linear = Substeps(duration, last, is_touching=bool(contacts)), None
        while not substeps.is_done:
            substeps.keep_up_with(self._spin())
            substep, transforms = substeps.length, self._configuration.transforms
            if not substeps.may_fail:
                linear = self._dynamics.linearise(transforms, substep**2 * linkage.leverage.dot(self._pull))
            linear = linear or self._dynamics.linearise(transforms)
            if substeps.accepts(self._advance(motion, constraints, linear, substep, may_fail=substeps.may_fail)):
                linear = None
                if grab or joints or substeps.is_done:
                    linkage.place(motion, self._configuration.transforms)
                    motion.carry(moving, substep)

        # The contacts' separations are not measured again, so they take part in the first pass only.
        later = [joints] if joints else []
        may_be_open = self._project(motion, [[*later, contacts] if contacts else later, *[later] * (PROJECTIONS - 1)])
        self._end(state, duration)
        state.pace.halvings[self.members] = substeps.halvings
        return may_be_open

    def _begin(self, state: State) -> None:
        linkage = self._linkage
        self._configuration, self._speed = linkage.measure(state.motion, state.joints.twist.take(linkage.joints))
        self._acceleration = state.pace.acceleration.take(self._memory_slots)
        ages = state.pace.age.take(self.members)
        self._speed -= _lead(ages).take(linkage.link) * self._acceleration
        self._age = float(ages.max() or USUAL_AGE * bool(state.last_step))
        self._pull = np.zeros(len(self.members))
        self._pull[linkage.jointed] = state.joints.pull.take(linkage.joints)
        self._rows.begin(state.joints)
        self._loads = Loads(linkage)

    def _advance(
        self, motion: Motion, constraints: list[Constraints], linear: Linearisation, duration: float, *, may_fail: bool
    ) -> float:
        """A substep. Returns its error, as a share of what is allowed; if it `may_fail` by that, it changes nothing."""
        speed, own, dynamics = self._speed, self._rows, self._dynamics
        # Forces act from the middle of the last substep to the middle of this one.
        share = self._age / duration + 0.5
        is_violent = not may_fail and (linear.added_inertia is not None or self._spin() * duration > SUBSTEP_TURN)
        # With the speeds of half a substep ago, a whirling arm would gain energy.
        present = speed if is_violent else speed + self._age * self._acceleration
        curving, forced = dynamics.accelerations(linear, present, duration)
        kick = -duration * share * forced.ravel().dot(linear.momentum).dot(linear.response)

        substep = Substep(motion, self._all_gravity, duration, 1)
        blocks = [self._rows_of(each, substep, linear, curving) for each in constraints]
        every_block = [rows for each in blocks for rows in each]
        terms = own.terms(self._configuration, speed, duration * self._acceleration, duration)
        system = System(dynamics, linear, own, terms, every_block, self._mass_ratio)
        try:
            z, force = system.step(kick, duration, share)
        except NotConvergedError:
            if may_fail:
                return math.inf
            raise
        change = linear.response.dot(z)
        acceleration = change / (duration * share)
        error = np.abs((acceleration - self._acceleration) * self._levers).max(initial=0) * duration**2 / SUBSTEP_ERROR
        if error > 1 and may_fail:
            return error

        system.store(z, force)
        for each, solved in zip(constraints, blocks, strict=True):
            each.store_forces(substep, solved)
        net_force = dynamics.inertia * (forced + linear.jacobian.dot(acceleration).reshape(-1, 6))
        self._loads.add(duration * net_force, every_block, duration)
        if not may_fail:
            self._pull = dynamics.pulls(linear, net_force)

        self._speed, self._acceleration, self._age = speed + change, acceleration, duration / 2
        travel_time = min(duration, MAX_PROJECTED_TURN / (self._spin() + TINY))
        self._linkage.displace(self._configuration, travel_time * self._speed)
        if (is_violent or error > 1) and share <= 1:
            work = (z - kick).dot(np.linalg.solve(linear.response, speed + 0.5 * change))
            self._speed *= dynamics.affordable(linear, speed, work, self._configuration.transforms, self._speed)
        return error

    def _rows_of(self, constraints: Constraints, substep: Substep, linear: Linearisation, curving: Array) -> list[Rows]:
        """A joint's rows ask for the mean velocities along the bodies' arcs.

        To contacts, whose arms stay as detected, those would have two wheels on one axle rub against each other.
        """
        velocity = linear.jacobian.dot(self._speed).reshape(-1, 6)
        if isinstance(constraints, JointConstraints):
            velocity += 0.5 * substep.duration * curving
        self._write_velocities(substep.motion, velocity)
        return constraints.rows(substep)

    def _spin(self) -> float:
        return float(np.abs(self._speed * self._turns).max(initial=0))

    def _write_velocities(self, motion: Motion, in_frames: Array) -> None:
        turn = self._configuration.transforms[: len(self.members), :3, :3]
        motion.velocity[:, self.members] = (in_frames.reshape(-1, 2, 3) @ turn).reshape(-1, 6).T

    def _project(self, motion: Motion, passes: Sequence[Sequence[Projected]]) -> bool:
        """Take back the errors of hard rows by moving the joints, with no change to their speeds."""
        own, configuration = self._rows, self._configuration
        for constraints in passes:
            errors = [own.error(configuration), *(each.errors(motion, True).max() for each in constraints)]
            if not max(errors) > JOINT_GAP:
                return False
            linear = self._dynamics.linearise(configuration.transforms, self._roundest)
            terms = own.position_terms(configuration)
            blocks = [each.position_rows(motion, True) for each in constraints]
            displacement = linear.response.dot(
                System(self._dynamics, linear, own, terms, blocks, self._mass_ratio).project()
            )
            turn = np.abs(displacement * self._turns).max(initial=TINY)
            self._linkage.displace(configuration, displacement * min(1, MAX_PROJECTED_TURN / turn))
            self._linkage.place(motion, configuration.transforms)
        return True

    def _end(self, state: State, duration: float) -> None:
        """Write the velocities, and what the joints carry into the next step."""
        linkage, memory, configuration = self._linkage, state.joints, self._configuration
        jacobian = linkage.jacobian(configuration.transforms)[1]
        self._write_velocities(state.motion, jacobian.dot(self._speed + _lead(self._age) * self._acceleration))
        state.pace.acceleration.put(self._memory_slots, self._acceleration)
        state.pace.age[self.members] = self._age
        self._rows.end(memory)
        memory.twist[linkage.joints] = linkage.sign * configuration.position.take(linkage.index[linkage.jointed, 3])
        centres = state.motion.position.take(self.members, 1)
        memory.load[:, linkage.joints] = load = self._loads.impulses(configuration.transforms, centres) / duration
        memory.pull[linkage.joints] = length(load[:3])


def _lead(age: Array | float) -> Array:
    return np.maximum(age - USUAL_AGE, 0)
