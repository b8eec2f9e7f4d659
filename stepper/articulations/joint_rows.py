"""Rows on joint coordinates: limits, drives, friction, top speeds, mimics and tendons.

They obey the law in `constraints.rows`, but each is a weighted sum of coordinates, and so may span many bodies.
"""

import numpy as np

from ...model.algebra import TINY, exponential, marked, relative
from ...model.transforms import Array
from ..constraints.joints import JointMemory
from ..constraints.rows import FAR, RIGID
from ..setup import Setup
from ..solvers.terms import Terms
from ..tolerances import LEAST_IMPACT
from .linkage import Configuration, Linkage

LIMIT, DRIVE, FRICTION, VISCOUS, TOP_SPEED, COUPLING = range(6)


class JointRows:
    def __init__(self, linkage: Linkage, setup: Setup) -> None:
        self._linkage, size = linkage, linkage.size
        table, axes = setup.joints.take(linkage.joints), setup.axes.take(linkage.joints)
        limits, drives, index = table.limits.take(np.arange(6), 0), table.drives, linkage.index[linkage.jointed].T
        self.armature = np.bincount(index.ravel(), axes.armature.ravel(), size + 1)[:size]
        in_use = [limits.max_force, drives.max_force, axes.static_friction, axes.viscous_friction]
        kind, axis, joint = ((np.array([*in_use, np.isfinite(axes.max_velocity)]) > 0) & (index < size)).nonzero()
        place = {joint: at for at, joint in enumerate(linkage.joints.tolist())}
        couplings = [each for each in setup.joint_couplings if all(term.joint in place for term in each.terms)]
        self.count = count = len(kind) + len(couplings)
        self._limits, self._drives, self._friction, viscous, self._top_speeds = (
            slice(*np.searchsorted(kind, [each, each + 1]).tolist()) for each in range(COUPLING)
        )

        def pick(values: Array, rows: slice) -> Array:
            return values[axis[rows], joint[rows]]

        self._blank = terms = Terms.blank(count)
        terms.max_force[:], terms.damping[:] = np.inf, RIGID
        terms.below[self._limits], terms.above[self._limits] = (
            pick(each, self._limits) for each in (limits.lower, limits.upper)
        )
        for name in ("stiffness", "damping", "max_force", "per_mass"):
            getattr(terms, name)[self._drives] = pick(getattr(drives, name), self._drives)
        terms.damping[viscous] = pick(axes.viscous_friction, viscous)
        self._static, self._dynamic = (
            pick(each, self._friction) for each in (axes.static_friction, axes.dynamic_friction)
        )
        self._top_speed = np.outer([-1, 1], pick(axes.max_velocity, self._top_speeds))
        self._envelope = [pick(each, self._drives) for each in (axes.no_load_speed, axes.speed_drop, axes.effort_drop)]
        self.has_motors = bool(np.isfinite(self._envelope[0]).any() or self._envelope[2].any())

        weights, pulls = np.zeros((count, size + 1)), []
        weights[np.arange(len(kind)), index[axis, joint]] = linkage.sign[joint]
        for row, coupling in enumerate(couplings, len(kind)):
            terms.below[row], terms.above[row], terms.stiffness[row], terms.damping[row], terms.per_mass[row] = (
                coupling[1:]
            )
            for term in coupling.terms:
                freedom, sign = index[term.axis, place[term.joint]], linkage.sign[place[term.joint]]
                weights[row, freedom] += sign * term.weight
                if term.leverage is not None and freedom < size:
                    pulls.append((row, freedom, linkage.jointed[place[coupling.terms[0].joint]], sign * term.leverage))
        self._positions = weights.copy()
        self._positions[self._friction.start : self._top_speeds.stop] = 0
        self.jacobian = weights[:, :size].copy()
        self._tendons = Tendons(linkage, pulls) if pulls else None
        self._hard = marked((terms.damping == RIGID) & self._positions.any(1))

        # A row is remembered by its first term, which for a mimic is the follower. Springs need no warm start.
        firsts = np.array([(COUPLING, each.terms[0].axis, each.terms[0].joint) for each in couplings], int)
        slots = np.concatenate([[kind, axis, linkage.joints.take(joint)], firsts.reshape(-1, 3).T], 1)
        self._slots = np.ravel_multi_index(tuple(slots), (COUPLING + 1, *setup.joints.locked.shape))
        self._targets = np.ravel_multi_index(tuple(slots[1:, self._drives]), setup.joints.locked.shape)

        driven = marked((kind == DRIVE) & (axis >= 3) & table.is_ball.take(joint))
        balls, which = np.unique(joint[driven], return_inverse=True)
        self._ball_drives = driven, (axis[driven] - 3, which), linkage.sign[joint[driven]]
        self._ball_turns = linkage.turn_index(linkage.jointed[balls])

    def begin(self, memory: JointMemory) -> None:
        self._terms = terms = self._blank.copy()
        terms.force[:] = memory.tree_force.take(self._slots)
        position, terms.target[self._drives] = memory.targets.reshape(2, -1).take(self._targets, 1)
        terms.below[self._drives] = terms.above[self._drives] = position
        rows, place, sign = self._ball_drives
        if len(rows):
            targets = np.zeros((3, len(self._ball_turns)))
            targets[place] = sign * terms.below[rows]
            self._ball_targets = exponential(targets)

    def end(self, memory: JointMemory) -> None:
        memory.tree_force.put(self._slots, self._terms.force)

    def terms(self, configuration: Configuration, speed: Array, trend: Array, duration: float) -> Terms:
        """`trend` is the change of the speeds that is expected in the substep."""
        terms = self._terms.copy()
        terms.table[Terms.BOUNDS] -= self._positions.dot(configuration.position)
        rows, place, sign = self._ball_drives
        if len(rows):
            # As in PhysX, a ball's drives act on the rotation δ that is left to make: their errors are 2 δ.xyz.
            left = relative(configuration.turn.take(self._ball_turns, 1), self._ball_targets)
            terms.table[Terms.BOUNDS, rows] = 2 * sign * (left * np.copysign(1, left[3]))[place]
        self.jacobian.dot(speed, terms.rate)
        if self._top_speed.size:
            terms.table[Terms.BOUNDS, self._top_speeds] = duration * self._top_speed
        if len(self._static):
            # A joint that comes to rest in this substep has to overcome static friction to go on.
            rate = terms.rate[self._friction]
            is_moving = rate * (rate + self.jacobian[self._friction].dot(trend)) > LEAST_IMPACT**2
            terms.max_force[self._friction] = np.where(is_moving, self._dynamic, self._static)
        if self.has_motors:
            most = terms.max_force[self._drives]
            most[:] = np.maximum(most - self._envelope[2] * np.abs(terms.rate[self._drives]), 0)
        return terms

    def impulse_jacobian(self, twists: Array, transforms: Array) -> Array:
        if self._tendons is None:
            return self.jacobian
        jacobian = self.jacobian.copy()
        jacobian[self._tendons.rows] = self._tendons.efforts(twists, transforms)
        return jacobian

    def keep_to_envelope(self, terms: Terms, force: Array, change: Array, share: float) -> bool:
        """Whether a solution broke drop · |force| ≤ no-load speed − |u|. Such a drive's row is changed to keep to that.

        So a motor that is dragged beyond its no-load speed neither pushes nor brakes, as in PhysX.
        """
        own, (no_load, drop, _) = self._drives, self._envelope
        rate, force = terms.rate[own] + change[own], force[own]
        spare = no_load - np.abs(rate)
        is_beyond = (drop * np.abs(force) > spare + LEAST_IMPACT) & (force != 0)
        braking, pushing = marked(is_beyond & (force * rate < 0)), marked(is_beyond & (force * rate >= 0))
        terms.max_force[own.start + braking] = share * np.maximum(spare[braking], 0) / (drop[braking] + TINY)
        # A damper toward the no-load speed, which like a contact can only push.
        rows, way = own.start + pushing, np.sign(force[pushing])
        terms.target[rows], terms.damping[rows] = way * no_load[pushing], share / drop[pushing]
        terms.below[rows], terms.above[rows] = np.where(way > 0, 0, -FAR), np.where(way > 0, FAR, 0)
        terms.stiffness[rows] = terms.per_mass[rows] = 0
        return bool(is_beyond.any())

    def store_forces(self, force: Array) -> None:
        self._terms.force[:] = force

    def error(self, configuration: Configuration) -> float:
        """How far the worst hard row is outside its bounds."""
        below, above = self._terms.table[Terms.BOUNDS] - self._positions.dot(configuration.position)
        return float(np.maximum(below, -above).take(self._hard).max(initial=0))

    def position_terms(self, configuration: Configuration) -> Terms:
        """The hard rows, and the dampers, which resist a sudden move as they do any other."""
        still = np.zeros(self._linkage.size)
        terms, most = self.terms(configuration, still, still, 0), np.zeros(self.count)
        most[self._hard] = np.inf
        most[self._drives] = np.where(terms.damping[self._drives], terms.max_force[self._drives], 0)
        terms.max_force[:], terms.table[Terms.BOUNDS, self._drives] = most, 0
        return terms


class Tendons:
    """As in PhysX, a tendon acts on each link along its joint's axis, and back on the link that it starts on."""

    def __init__(self, linkage: Linkage, pulls: list[tuple[int, int, int, float]]) -> None:
        """Each pull is a row, a degree of freedom, the member on the tendon's root joint, and a leverage."""
        self._linkage = linkage
        rows, self._freedoms, roots, leverage = map(np.array, zip(*pulls, strict=True))
        self.rows = np.unique(rows)
        self._sum = (self.rows[:, None] == rows) * leverage
        self._links, self._slides = linkage.link[self._freedoms], marked(linkage.axis[self._freedoms] < 3)
        self._between = linkage.moved_by[self._links] * linkage.below[linkage.link][:, roots].T

    def efforts(self, twists: Array, transforms: Array) -> Array:
        """(rows, d) what a unit of tension does to each degree of freedom."""
        wrenches = twists.take(self._freedoms, 0)
        if len(slides := self._slides):
            origin = self._linkage.joint_origins(transforms)[self._links[slides]]
            wrenches[slides, 3:] = np.cross(origin, wrenches[slides, :3])
        wrenches[:, :3] *= (self._linkage.axis[self._freedoms] < 3)[:, None]
        return self._sum.dot(wrenches.dot(twists.T) * self._between)
