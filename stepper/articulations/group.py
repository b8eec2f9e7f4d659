"""Moves the islands that hold an articulation, in joint coordinates.

With u the speeds of the degrees of freedom and J what they give each body, a substep of length h solves

    M Δu = h Jᵀ (applied forces − inertial forces) + rowsᵀ λ,   M = Jᵀ (bodies' inertia) J + armature = L Lᵀ.

In z = Lᵀ Δu that is the problem of `solvers.newton`, so loops, contacts and drags are the rows that they are elsewhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...model.algebra import TINY, cross, einsum, length, marked
from ...model.transforms import Array
from ..bodies import Motion, thrust_acceleration
from ..constraints.rows import Constraints, Projected, Rows, Substep
from ..setup import Setup
from ..solvers.newton import Problem, solve_problem
from ..solvers.terms import PROJECTION_TIME, Terms, position_bounds, problem_terms, rate_bounds, spread, table_of
from ..state import State
from ..tolerances import IMMOVABLE, MAX_PROJECTED_TURN
from .joint_rows import JointRows
from .linkage import Linkage
from .spatial import apply, cross_twists, rotation_in, velocity_products


@dataclass(eq=False)
class Linearisation:
    twists: Array
    jacobian: Array
    """As `Linkage.jacobian` gives them."""
    momentum: Array
    """The Jacobian times the bodies' inertia."""
    response: Array
    """L⁻ᵀ, which takes z to Δu."""


class ArticulatedGroup:
    """What is worked out here lasts for as long as the members stay the same. `begin` starts a step."""

    def __init__(self, setup: Setup, members: Array) -> None:
        self.members, self._all_gravity = members, setup.bodies.gravity
        self._linkage = linkage = Linkage(members, setup.hangs_on, setup.joints, setup.bodies)
        self._rows = JointRows(linkage, setup)
        self._bodies = bodies = setup.bodies.take(members)
        self._inertia = np.concatenate([np.tile(bodies.mass, (3, 1)), bodies.inertia]).T.copy()
        self._armature = np.diag(self._rows.armature)
        self._gravity, self._damping = bodies.gravity.T[:, :, None].copy(), bodies.damping.T.copy()
        moments = bodies.inertia.T
        self._gyroscopic = np.zeros((len(members), 6))
        self._gyroscopic[:, 3:] = (
            (np.roll(moments, 1, 1) - np.roll(moments, -1, 1)) / moments * bodies.gyroscopic[:, None]
        )
        self._slowest_cap = np.repeat(bodies.max_speed.T, 3, 1) / np.sqrt(3)
        self._has_thrust = bool(bodies.thrust.any())
        self._mobility = np.concatenate([1 / self._inertia, np.zeros((1, 6))]).T
        tree_mass = bodies.mass.dot(linkage.below)[linkage.below.sum(1) == 1]
        self._mass_ratio = tree_mass.max() / tree_mass.min()
        self._memory_slots = linkage.axis * len(setup.hangs_on) + members.take(linkage.link)
        self._angular = (linkage.axis >= 3).astype(float)

    def begin(self, state: State, substep: float) -> None:
        self._configuration, self._speed = self._linkage.measure(
            state.motion, state.joints.twist.take(self._linkage.joints)
        )
        self._change = state.speed_change.take(self._memory_slots)
        self._rows.begin(state.joints, substep)
        self._pushed: dict[int, tuple[Array, Array]] = {}
        self._gained = np.zeros_like(self._inertia)

    def advance(self, motion: Motion, constraints: list[Constraints], duration: float, share: float) -> None:
        """One substep of leapfrog integration, in which forces act for this share of it. It writes no poses."""
        linear, transforms = self._linearise(), self._configuration.transforms[: len(self.members)]
        curving, resisting = self._inertial_accelerations(linear, duration)
        resisting -= (transforms[:, :, :3] @ self._gravity)[:, :, 0]
        if self._has_thrust:
            resisting -= self._thrust(transforms)
        resisting *= duration * share
        kick = -resisting.ravel().dot(linear.momentum).dot(linear.response)

        substep, blocks = Substep(motion, self._all_gravity, duration, 1), []
        if constraints:
            # Rows ask for the mean velocities over the substep, and bodies move on arcs.
            self._write_velocities(motion, linear.jacobian.dot(self._speed).reshape(-1, 6) + 0.5 * duration * curving)
            blocks = [each.rows(substep) for each in constraints]
        every_block = [rows for each in blocks for rows in each]
        z = self._solve(self._rows.terms(self._configuration, self._speed), every_block, linear, kick, duration, share)
        for each, solved in zip(constraints, blocks, strict=True):
            each.store_forces(substep, solved)
        for place, rows in enumerate(every_block):
            wrench = einsum("rk,rsik->isk", rows.force, rows.jacobian) * duration
            self._pushed[place] = rows.bodies, wrench + self._pushed[place][1] if place in self._pushed else wrench

        change = linear.response.dot(z)
        self._gained += resisting + linear.jacobian.dot(change).reshape(-1, 6)
        self._speed, self._change = self._speed + change, change / share
        self._linkage.displace(self._configuration, duration * self._speed)

    def _linearise(self) -> Linearisation:
        twists, jacobian = self._linkage.jacobian(self._configuration.transforms)
        momentum = jacobian * self._inertia.reshape(-1, 1)
        factor = np.linalg.cholesky(jacobian.T.dot(momentum) + self._armature)
        return Linearisation(twists, jacobian, momentum, np.linalg.inv(factor).T)

    def _inertial_accelerations(self, linear: Linearisation, duration: float) -> tuple[Array, Array]:
        """In each body's frame: its acceleration at steady joint speeds, and that plus what gyroscopic torque and damping take."""
        linkage, n = self._linkage, len(self.members)
        # Speeds are half a substep old. Without carrying them forward, a whirling arm would gain energy.
        speed = self._speed + 0.5 * self._change
        twists = linear.twists * speed[:, None]
        turning = cross_twists(linkage.moved_by.dot(twists).take(linkage.carrier, 0), twists)
        velocity = linear.jacobian.dot(speed).reshape(-1, 6)
        centripetal, spin_products = velocity_products(velocity)
        curving = apply(self._configuration.transforms[:n], linkage.moved_by[:n].dot(turning)) + centripetal
        lost = -np.expm1(-duration * self._damping)
        if (np.abs(velocity) > self._slowest_cap).any():
            kept = self._bodies.max_speed / (length(velocity.T.reshape(2, 3, -1)) + TINY)
            lost = np.maximum(lost, 1 - kept.T.repeat(3, 1))
        return curving, curving + self._gyroscopic * spin_products + lost / duration * velocity

    def _thrust(self, transforms: Array) -> Array:
        acceleration = thrust_acceleration(self._bodies, transforms[:, :3, :3].T).T
        acceleration[:, :3] = apply(transforms[:, :3, :3], acceleration[:, :3])
        return acceleration

    def _write_velocities(self, motion: Motion, in_frames: Array) -> None:
        turn = self._configuration.transforms[: len(self.members), :3, :3]
        motion.velocity[:, self.members] = (in_frames.reshape(-1, 2, 3) @ turn).reshape(-1, 6).T

    def _matrices(self, blocks: list[Rows], linear: Linearisation) -> tuple[Array, Array, Array]:
        """G for all rows, G for their impulses, and the least inverse effective mass at which each can move anything."""
        rows, n = self._rows, len(self.members)
        reading, floors = [rows.jacobian], [np.zeros(rows.count)]
        pushing = [rows.impulse_jacobian(linear.twists, self._configuration.transforms)]
        if blocks:
            in_world = np.zeros((n + 1, 2, 3, self._linkage.size))
            turn = rotation_in(self._configuration.transforms[:n])[:, None]
            np.matmul(turn, linear.jacobian.reshape(n, 2, 3, -1), out=in_world[:n])
            for block in blocks:
                columns = self._linkage.column.take(block.bodies)
                pairs, (r, k) = in_world.take(columns.T, 0).reshape(-1, 12, self._linkage.size), block.rate.shape
                jacobian = block.jacobian.reshape(r, 12, k)
                reading.append((jacobian.transpose(2, 0, 1) @ pairs).swapaxes(0, 1).reshape(r * k, -1))
                if block.mass_scale is None:
                    pushing.append(reading[-1])
                else:
                    scaled = jacobian * block.mass_scale.reshape(12, k)
                    pushing.append((scaled.transpose(2, 0, 1) @ pairs).swapaxes(0, 1).reshape(r * k, -1))
                mobility = self._mobility.take(columns, 1)
                floors.append(IMMOVABLE * einsum("rsik,rsik,isk->rk", block.jacobian, block.jacobian, mobility).ravel())
        jacobian = np.concatenate(reading).dot(linear.response)
        is_symmetric = all(a is b for a, b in zip(reading, pushing, strict=True))
        return (
            jacobian,
            jacobian if is_symmetric else np.concatenate(pushing).dot(linear.response),
            np.concatenate(floors),
        )

    def _solve(
        self, own: Terms, blocks: list[Rows], linear: Linearisation, kick: Array, duration: float, share: float
    ) -> Array:
        """z after a substep. With no duration it is a projection, and z gives a displacement."""
        terms = Terms(np.concatenate([own.table, *map(table_of, blocks)], 1)) if blocks else own
        jacobian, impulse_jacobian, floor = self._matrices(blocks, linear)
        mobility = einsum("ri,ri->r", jacobian, impulse_jacobian)
        kept = marked((terms.max_force > 0) & (mobility > floor))
        force = np.zeros(len(mobility))
        if share != 1:
            for column in (terms.stiffness, terms.damping, terms.max_force):
                column *= share

        def solve() -> Array:
            if not len(kept):
                return kick
            held, inverse_mass = Terms(terms.table.take(kept, 1)), mobility.take(kept)
            reading = jacobian.take(kept, 0)
            pushing = reading if impulse_jacobian is jacobian else impulse_jacobian.take(kept, 0)
            if duration:
                _centre_dampers(held, inverse_mass, duration)
                bounds, time = rate_bounds(held, inverse_mass, duration), duration
            else:
                bounds, time = position_bounds(held, inverse_mass), PROJECTION_TIME
            problem = Problem(reading, pushing, *problem_terms(held, inverse_mass, bounds, time, self._mass_ratio))
            z, impulse = solve_problem(problem, kick, time * held.force)
            force[kept] = impulse / time
            return z

        z = solve()
        if not duration:
            return PROJECTION_TIME * z
        if self._rows.has_motors and self._rows.keep_to_envelope(terms, force / share, jacobian.dot(z)):
            z = solve()
        self._rows.store_forces(force[: self._rows.count])
        if blocks:
            forces, changes = (spread(each[self._rows.count :], blocks) for each in (force, jacobian.dot(z)))
            for rows, own_force, change in zip(blocks, forces, changes, strict=True):
                rows.force = rows.mean_force = own_force
                rows.mean_rate = rows.rate + change
        return z

    def place(self, motion: Motion) -> None:
        self._linkage.place(motion, self._configuration.transforms)

    def project(self, motion: Motion, constraints: Sequence[Projected], tolerance: float) -> bool:
        """Take back the errors of hard rows by moving the joints, with no change to their speeds. Returns whether it did."""
        errors = [self._rows.error(self._configuration), *(each.errors(motion, True).max() for each in constraints)]
        if not max(errors) > tolerance:
            return False
        linear, blocks = self._linearise(), [each.position_rows(motion, True) for each in constraints]
        terms = self._rows.position_terms(self._configuration)
        displacement = linear.response.dot(self._solve(terms, blocks, linear, np.zeros(self._linkage.size), 0, 1))
        turn = np.abs(displacement * self._angular).max(initial=TINY)
        self._linkage.displace(self._configuration, displacement * min(1, MAX_PROJECTED_TURN / turn))
        self.place(motion)
        return True

    def end(self, state: State, duration: float) -> None:
        """Write the velocities, and what the joints carry into the next step. The poses must have been placed."""
        linkage, memory = self._linkage, state.joints
        self._write_velocities(state.motion, linkage.jacobian(self._configuration.transforms)[1].dot(self._speed))
        state.speed_change.put(self._memory_slots, self._change)
        self._rows.end(memory)
        memory.twist[linkage.joints] = self._configuration.position.take(linkage.index[linkage.jointed, 3])
        memory.load[:, linkage.joints] = self._loads(state.motion).take(linkage.jointed, 1) / duration

    def _loads(self, motion: Motion) -> Array:
        """(6, n) each joint's impulse on its second body: what all below it gained that nothing else gave them."""
        linkage, n = self._linkage, len(self.members)
        transforms = self._configuration.transforms
        impulse = ((self._inertia * self._gained).reshape(n, 2, 3) @ transforms[:n, :3, :3]).reshape(n, 6).T
        for bodies, wrench in self._pushed.values():
            impulse -= wrench.reshape(6, -1).dot(linkage.column.take(bodies).reshape(-1, 1) == np.arange(n))
        impulse[3:] += cross(motion.position.take(self.members, 1), impulse[:3])
        impulse = impulse.dot(linkage.below) * np.where(linkage.is_reversed, -1, 1)
        impulse[3:] -= cross(linkage.second_frames(transforms).T, impulse[:3])
        return impulse


def _centre_dampers(terms: Terms, inverse_effective_mass: Array, duration: float) -> None:
    """Let each damper act on the rate θ u₁ + (1 − θ) u₀ with which a free row decays exactly as it should.

    That is the mean rate for a weak one, which makes the substep second order, and the last for a strong one.
    """
    strength = duration * terms.damping * np.where(terms.per_mass, 1, inverse_effective_mass) + 1e-4
    weight = -1 / np.expm1(-strength) - 1 / strength
    terms.damping *= weight
    terms.target[:] = terms.rate + (terms.target - terms.rate) / weight
