"""Moves the islands that hold an articulation, in substeps whose length follows their error.

This is leapfrog integration, so a speed belongs to the middle of its substep. The error of a substep is about h² times
the change of acceleration in it. Where that is too large, as at an impact or a new target, the substep is tried again
at half the length; a robot that stands or moves smoothly takes the whole step at once.
"""

import math
from collections.abc import Sequence

import numpy as np

from ...model.algebra import TINY, cross, einsum, length, marked
from ...model.transforms import Array
from ..bodies import Motion
from ..constraints.contacts import ContactConstraints
from ..constraints.joints import JointConstraints
from ..constraints.locks import RotationLocks
from ..constraints.rows import Constraints, Projected, Substep
from ..setup import Setup
from ..solvers.terms import spread
from ..state import State
from ..tolerances import ANGLE_LEVER, HIGH_RATE, JOINT_GAP, MAX_PROJECTED_TURN, SUBSTEP_ERROR, SUBSTEP_TURN
from .dynamics import Linearisation, TreeDynamics
from .joint_rows import JointRows
from .linkage import Linkage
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
        self._turns = (linkage.axis >= 3).astype(float)
        self._levers = np.where(self._turns, ANGLE_LEVER, 1)

    def move(
        self,
        state: State,
        joints: JointConstraints | None,
        contacts: ContactConstraints | None,
        moving: Array,
        duration: float,
    ) -> None:
        """One step. The `moving` kinematic bodies are carried along, for the joints that hang on them."""
        motion, linkage = state.motion, self._linkage
        self._begin(state)
        grab = state.grab if state.grab and state.grab.body in self.members else None
        constraints: list[Constraints] = [each for each in (grab, self._locks, joints, contacts) if each]
        if not state.last_step:
            self._project(motion, [[joints] if joints else []] * FIRST_PROJECTIONS)

        finest = max(math.ceil(math.log2(2 * HIGH_RATE * duration) - 1e-6), 0)
        halvings = (
            min(int(state.pace.halvings.take(self.members).max()), finest) if state.last_step else max(finest - 1, 0)
        )
        # Time is counted in the finest substeps, which only a fast spin asks for.
        done, linear = 0, None
        while done < 1 << finest:
            substep = duration / 2**halvings
            spin = self._turn(substep) / SUBSTEP_TURN
            if spin > 1 and halvings < finest:
                halvings += 1
                continue
            # Where no shorter substep is left to take, tension must not be able to shake a light link.
            if halvings >= finest - 1:
                linear = self._dynamics.linearise(self._configuration.transforms, self._pull, substep)
            linear = linear or self._dynamics.linearise(self._configuration.transforms)
            error = self._advance(motion, constraints, linear, substep, may_fail=halvings < finest - 1)
            if error > 1 and halvings < finest - 1:
                halvings = min(halvings + math.ceil(math.log(min(error, 1e9), 4)), finest - 1)
                continue
            done, linear = done + (1 << finest - halvings), None
            if grab or joints or done == 1 << finest:
                linkage.place(motion, self._configuration.transforms)
                motion.carry(moving, substep)
            is_smooth = (error < 1 / 8 or halvings == finest) and spin < 1 / 2
            halvings -= bool(halvings and is_smooth and not done % (2 << finest - halvings))

        # The contacts' separations are not measured again, so they take part in the first pass only.
        later = [joints] if joints else []
        self._project(motion, [[*later, contacts] if contacts else later, *[later] * (PROJECTIONS - 1)])
        self._end(state, duration)
        state.pace.halvings[self.members] = halvings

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
        self._pushed: dict[int, tuple[Array, Array]] = {}
        self._gained = np.zeros_like(self._dynamics.inertia)

    def _advance(
        self,
        motion: Motion,
        constraints: list[Constraints],
        linear: Linearisation,
        duration: float,
        may_fail: bool,
    ) -> float:
        """A substep. Returns its error, as a share of what is allowed.

        If it `may_fail` and that is over 1, it changes nothing.
        """
        speed, own, trend = self._speed, self._rows, duration * self._acceleration
        # Forces act from the middle of the last substep to the middle of this one.
        share = self._age / duration + 0.5
        is_violent = not may_fail and (linear.added_inertia is not None or self._turn(duration) > SUBSTEP_TURN)
        # With the speeds of half a substep ago, a whirling arm would gain energy.
        present = speed if is_violent else speed + self._age * self._acceleration
        curving, forced = self._dynamics.accelerations(linear, present, duration)
        forced *= duration * share
        kick = -forced.ravel().dot(linear.momentum).dot(linear.response)
        substep, blocks = Substep(motion, self._all_gravity, duration, 1), []
        velocity = linear.jacobian.dot(speed).reshape(-1, 6)
        for each in constraints:
            # A joint's rows ask for the mean velocities along the bodies' arcs. To contacts, whose arms stay as they
            # were detected, those would have two wheels on one axle slip against each other.
            self._write_velocities(
                motion, velocity + 0.5 * duration * curving if isinstance(each, JointConstraints) else velocity
            )
            blocks.append(each.rows(substep))
        every_block, terms = (
            [rows for each in blocks for rows in each],
            own.terms(self._configuration, speed, trend, duration),
        )
        system = System(self._dynamics, linear, own, terms, every_block, self._mass_ratio)
        if share != 1:
            system.terms.weaken(share)
        z, force = system.step(kick, duration)
        if own.has_motors and own.keep_to_envelope(system.terms, force / share, system.jacobian.dot(z)):
            z, force = system.step(kick, duration)

        change = linear.response.dot(z)
        acceleration = change / (duration * share)
        error = (
            float(np.abs((acceleration - self._acceleration) * self._levers).max(initial=0))
            * duration**2
            / SUBSTEP_ERROR
        )
        if error > 1 and may_fail:
            return error
        own.store_forces(force[: own.count] / share)
        if constraints:
            forces, changes = (spread(each[own.count :], every_block) for each in (force, system.jacobian.dot(z)))
            for place, rows in enumerate(every_block):
                rows.force = rows.mean_force = forces[place] / share
                rows.mean_rate = rows.rate + changes[place]
                wrench = einsum("rk,rsik->isk", rows.force, rows.jacobian) * duration
                self._pushed[place] = rows.bodies, wrench + self._pushed[place][1] if place in self._pushed else wrench
            for each, solved in zip(constraints, blocks, strict=True):
                each.store_forces(substep, solved)
        gained = (forced + linear.jacobian.dot(change).reshape(-1, 6)) / share
        self._gained += gained
        if not may_fail:
            self._pull = self._dynamics.pulls(linear, gained / duration)
        self._speed, self._acceleration, self._age = speed + change, acceleration, duration / 2
        turn = self._turn(duration)
        self._linkage.displace(
            self._configuration, duration * MAX_PROJECTED_TURN / max(turn, MAX_PROJECTED_TURN) * self._speed
        )
        if (is_violent or error > 1) and share <= 1:
            work = (z - kick).dot(np.linalg.solve(linear.response, speed + 0.5 * change))
            self._speed *= self._dynamics.affordable(linear, speed, work, self._configuration.transforms, self._speed)
        return error

    def _turn(self, duration: float) -> float:
        return duration * float(np.abs(self._speed * self._turns).max(initial=0))

    def _write_velocities(self, motion: Motion, in_frames: Array) -> None:
        turn = self._configuration.transforms[: len(self.members), :3, :3]
        motion.velocity[:, self.members] = (in_frames.reshape(-1, 2, 3) @ turn).reshape(-1, 6).T

    def _project(self, motion: Motion, passes: Sequence[Sequence[Projected]]) -> None:
        """Take back the errors of hard rows by moving the joints, with no change to their speeds."""
        own, configuration = self._rows, self._configuration
        for constraints in passes:
            if (
                not max([own.error(configuration), *(each.errors(motion, True).max() for each in constraints)])
                > JOINT_GAP
            ):
                return
            linear, terms = self._dynamics.linearise(configuration.transforms), own.position_terms(configuration)
            blocks = [each.position_rows(motion, True) for each in constraints]
            displacement = linear.response.dot(
                System(self._dynamics, linear, own, terms, blocks, self._mass_ratio).project()
            )
            turn = np.abs(displacement * self._turns).max(initial=TINY)
            self._linkage.displace(configuration, displacement * min(1, MAX_PROJECTED_TURN / turn))
            self._linkage.place(motion, configuration.transforms)

    def _end(self, state: State, duration: float) -> None:
        """Write the velocities, and what the joints carry into the next step."""
        linkage, memory, configuration = self._linkage, state.joints, self._configuration
        jacobian = linkage.jacobian(configuration.transforms)[1]
        self._write_velocities(state.motion, jacobian.dot(self._speed + _lead(self._age) * self._acceleration))
        state.pace.acceleration.put(self._memory_slots, self._acceleration)
        state.pace.age[self.members] = self._age
        self._rows.end(memory)
        memory.twist[linkage.joints] = linkage.sign * configuration.position.take(linkage.index[linkage.jointed, 3])
        memory.load[:, linkage.joints] = self._loads(state.motion).take(linkage.jointed, 1) * (linkage.sign / duration)
        memory.pull[linkage.joints] = length(memory.load[:3].take(linkage.joints, 1))

    def _loads(self, motion: Motion) -> Array:
        """(6, n) each joint's impulse on its child: what all below it gained that nothing else gave them."""
        linkage, n, transforms = self._linkage, len(self.members), self._configuration.transforms
        impulse = ((self._dynamics.inertia * self._gained).reshape(n, 2, 3) @ transforms[:n, :3, :3]).reshape(n, 6).T
        for bodies, wrench in self._pushed.values():
            impulse -= wrench.reshape(6, -1).dot(linkage.column.take(bodies).reshape(-1, 1) == np.arange(n))
        impulse[3:] += cross(motion.position.take(self.members, 1), impulse[:3])
        impulse = impulse.dot(linkage.below)
        impulse[3:] -= cross(linkage.joint_origins(transforms).T, impulse[:3])
        return impulse


def _lead(age: Array | float) -> Array:
    return np.maximum(age - USUAL_AGE, 0)
