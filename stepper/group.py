"""Moves a group of awake bodies through one step: substeps of linearise, solve and integrate, and then a projection."""

import math

import numpy as np

from ..model.transforms import Array
from .algebra import TINY, length, rotation_of
from .bodies import Bodies
from .constraints.rows import RIGID, Constraints, Rows, Substep
from .motion import Motion, capped, precess
from .solvers.response import Response, Solver

STIFFNESS_MARGIN = 1.0
"""Inertia is raised to this times h² k, where k is the stiffness with which tension rights a body; ¼ is the limit."""
MAX_PROJECTED_TURN = 0.5
"""Radians in one pass, beyond which a linear correction is not to be trusted."""


class Group:
    def __init__(self, bodies: Bodies, members: Array, solver: Solver) -> None:
        self.members, self.solver = members, solver
        self._all_gravity = bodies.gravity
        self._bodies = own = bodies.take(members)
        self._column = np.full(len(bodies.mass), len(members))
        self._column[members] = np.arange(len(members))
        self._linear = np.zeros((3, len(members) + 1), solver.precision)
        self._linear[:, :-1] = own.free[:3] / np.sqrt(own.mass)
        self._weight = np.zeros((len(members) + 1, 6))
        self._weight[:-1, :3] = (own.gravity * np.sqrt(own.mass)).T
        self._gyroscopic = bool(own.gyroscopic.any())

    def advance(self, motion: Motion, constraints: list[Constraints], duration: float, moving: Array) -> None:
        """One substep. The `moving` kinematic bodies are carried along, for the joints that hang on them."""
        bodies, own = self._bodies, motion.take(self.members)
        rotation = rotation_of(own.orientation)
        own.velocity *= np.exp(-duration * bodies.damping)
        if self._gyroscopic:
            own.velocity[3:] = precess(own.velocity[3:], rotation, bodies, duration)
        motion.velocity[:, self.members] = own.velocity

        substep = Substep(motion, self._all_gravity, duration, self.solver.sweeps)
        response = self.response(rotation, constraints, duration / self.solver.sweeps)
        blocks = [each.rows(substep) for each in constraints]
        kick = duration * self._weight.ravel()
        if blocks:
            end, mean = self.solver.solve([rows for each in blocks for rows in each], response, kick, duration)
        else:
            end, mean = kick, kick * (0.5 + 0.5 / self.solver.sweeps)
        for each, solved in zip(constraints, blocks, strict=True):
            each.absorb(substep, solved)

        start = own.velocity
        own.velocity = capped(start + response.velocity(end), bodies.max_speed)
        own.displace(
            duration * (own.velocity if mean is end else capped(start + response.velocity(mean), bodies.max_speed))
        )
        motion[..., self.members] = own
        if len(moving):
            carried = motion.take(moving)
            carried.displace(duration * carried.velocity)
            motion[..., moving] = carried

    def project(
        self, motion: Motion, constraints: list[Constraints], step: float, substep: float, tolerance: float, passes: int
    ) -> None:
        """Take back the errors of hard rows by moving the bodies, with no change to their velocities."""
        for _ in range(passes):
            blocks = [rows for each in constraints for rows in each.position_rows(motion)]
            for rows in blocks:
                if rows.push_out is not None:
                    rows.below = np.minimum(rows.below, rows.push_out * step)
            worst = max(map(_worst_error, blocks), default=0)
            if not worst > tolerance:
                return
            own = motion.take(self.members)
            response = self.response(rotation_of(own.orientation), constraints, substep)
            displacement = response.velocity(self.solver.project(blocks, response))
            turn = length(displacement[3:]).max()
            own.displace(displacement * min(1, MAX_PROJECTED_TURN / (turn + TINY)))
            motion[..., self.members] = own
            # What a linear correction leaves is of second order. Contacts have had their share for this step.
            if worst * turn < tolerance and turn < math.sqrt(tolerance):
                return
            constraints = [each for each in constraints if each.tension() is not None]

    def response(self, rotation: Array, constraints: list[Constraints], step: float) -> Response:
        """A light link between heavy loads would flutter faster than a substep can follow; it gets more inertia."""
        inertia, count = self._bodies.inertia, len(self.members)
        tensions = [tension for each in constraints if (tension := each.tension()) is not None]
        if tensions:
            stiffness = sum(
                np.bincount(
                    (self._column.take(bodies) + (count + 1) * np.arange(3)[:, None]).ravel(),
                    values.ravel(),
                    3 * count + 3,
                )
                for bodies, values in tensions
            )
            inertia = np.maximum(inertia, STIFFNESS_MARGIN * step**2 * np.reshape(stiffness, (3, -1))[:, :-1])
        angular = np.zeros((3, 3, count + 1), self.solver.precision)
        angular[..., :-1] = self._bodies.free[3:, None] * rotation / np.sqrt(inertia)
        return Response(self._column, self._linear, angular)


def _worst_error(rows: Rows) -> float:
    return float((np.maximum(rows.below, -rows.above) * (rows.damping == RIGID)).max())
