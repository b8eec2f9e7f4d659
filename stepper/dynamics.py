"""The solving stage of a step: split the awake bodies between the two solvers, and move each group."""

from functools import partial

import numpy as np

from ..model.transforms import Array
from . import plan
from .algebra import are_same, length, rotation_of
from .articulations import articulated_inertia
from .constraints.contacts import ContactMemory, Contacts
from .constraints.joints import Joints
from .constraints.patches import Patches
from .constraints.rows import Constraints, Projected
from .group import Group
from .islands import dynamic_end
from .setup import Setup
from .solvers.colouring import recolour
from .solvers.direct import DirectSolver
from .solvers.iterative import IterativeSolver
from .state import State

FIRST_PROJECTION_PASSES = 32


class Dynamics:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        joints = setup.joints
        self._demanding = joints.drives.max_force.any(0) | (joints.tree >= 0) | np.isfinite(joints.break_load).any(0)
        self._groups: dict[bool, Group] = {}
        self._joint_groups: dict[bool, Joints] = {}

    def run(
        self, state: State, patches: Patches, holding: Array, island: Array, moving: Array, duration: float
    ) -> Array:
        """`state.contacts` is in the order of `patches`, and `holding` lists the joints to solve.

        Returns a mark on the bodies that were swept.
        """
        bodies, motion, awake = self._setup.bodies, state.motion, state.sleep.awake
        patch_body = dynamic_end(patches.bodies, bodies.dynamic)
        joint_body = dynamic_end(self._setup.joints.bodies.take(holding, 1), bodies.dynamic)
        demanding = joint_body[self._demanding.take(holding)]
        spin, strikes = motion.velocity[3:], partial(plan.are_strikes, patches, motion.velocity, duration)
        direct = plan.choose_direct(island, awake, bodies.mass, spin, patch_body, joint_body, demanding, strikes)

        start = motion.take(moving) if len(moving) else None
        for exact, inside in ((True, direct), (False, awake & ~direct)):
            if not np.count_nonzero(inside):
                continue
            touching = inside.take(patch_body).nonzero()[0]
            contacts = self._contacts(patches, state.contacts, touching, exact, duration)
            joints = self._joints(state, holding[inside.take(joint_body)], exact, duration)
            members = inside.nonzero()[0]
            pace = self._pace(state, members, joints, contacts, exact, duration)
            _move(state, self._group(members, island, pace, exact), island, joints, contacts, moving, pace, duration)
            if joints and joints.memory is not state.joints:
                state.joints[..., joints.which] = joints.memory
            if contacts and contacts.memory is not state.contacts:
                state.contacts[..., touching] = contacts.memory
            if start:
                motion[..., moving] = start
        if start:
            start.displace(duration * start.velocity)
            motion[..., moving] = start
        return awake & ~direct

    def _contacts(
        self, patches: Patches, memory: ContactMemory, which: Array, exact: bool, duration: float
    ) -> Contacts | None:
        if not len(which):
            return None
        if len(which) < len(memory.key):
            patches, memory = patches.take(which), memory.take(which)
        bodies = self._setup.bodies
        if exact:
            memory.colour = np.full(len(which), -1)
        else:
            memory.colour = recolour(patches.bodies, bodies.dynamic, memory.colour)
            patches.to_single_precision()
        return Contacts(patches, memory, bodies, self._setup.asset.settings.bounce_threshold, duration)

    def _joints(self, state: State, which: Array, exact: bool, duration: float) -> Joints | None:
        if not len(which):
            return None
        joints, setup = self._joint_groups.get(exact), self._setup
        if joints is None or not are_same(joints.which, which):
            precision = (DirectSolver if exact else IterativeSolver).precision
            joints = self._joint_groups[exact] = Joints(
                setup.joints, setup.couplings, setup.joint_colour, which, precision
            )
        # The sweeps would leave single-precision arrays in the state.
        is_in_place = exact and len(which) == len(state.joints.broken)
        joints.begin(state.joints if is_in_place else state.joints.take(which), duration)
        return joints

    def _pace(
        self,
        state: State,
        members: Array,
        joints: Joints | None,
        contacts: Contacts | None,
        exact: bool,
        duration: float,
    ) -> plan.Pace:
        spin = float(length(state.motion.velocity[3:].take(joints.table.bodies.ravel(), 1)).max()) if joints else 0.0
        if not exact:
            return plan.iterative_pace(duration, spin)
        if joints is None or state.grab:
            is_smooth = False
        elif contacts:
            speed = np.abs(state.motion.velocity[:3].take(members, 1)).max()
            is_smooth = bool(state.last_step and speed < plan.CALM and not joints.has_springs)
        else:
            is_smooth = joints.only_locks
        return plan.direct_pace(len(members), is_smooth, duration, spin)

    def _group(self, members: Array, island: Array, pace: plan.Pace, exact: bool) -> Group:
        if exact:
            members, bins = plan.bin_islands(members, island)
            mass = self._setup.bodies.mass.take(members)
            solver = DirectSolver(bins, mass.max() / mass.min())
        else:
            solver = IterativeSolver(pace.sweeps)
        group = self._groups.get(exact)
        if group is None or not are_same(group.members, members):
            group = self._groups[exact] = Group(self._setup.bodies, members, solver)
        group.solver = solver
        return group


def _move(
    state: State,
    group: Group,
    island: Array,
    joints: Joints | None,
    contacts: Contacts | None,
    moving: Array,
    pace: plan.Pace,
    duration: float,
) -> None:
    motion, sweeps, substep = state.motion, pace.sweeps, duration / pace.substeps

    def project(constraints: list[Projected], passes: int, angle_passes: int) -> None:
        for attempt in range(passes):
            # A taut chain overshoots sideways, so each further pass trusts its links to turn less.
            step = substep / sweeps * (1 + attempt)
            if not group.project(motion, constraints, island, step, pace.tolerance, angles=attempt < angle_passes):
                break
            # The contacts' separations are not measured again, so they take part in the first pass only.
            constraints = [each for each in constraints if each is not contacts]

    if joints and not state.last_step:
        # Frames that were authored apart snap together before they can feel any force.
        project([joints], FIRST_PROJECTION_PASSES, FIRST_PROJECTION_PASSES)
    if joints and joints.articulated_per_mass.any():
        response = group.response(rotation_of(motion.orientation.take(group.members, 1)))
        joints.drive_inertia = articulated_inertia(joints, motion, response)
    grab = state.grab if state.grab and state.grab.body in group.members else None
    constraints: list[Constraints] = [each for each in (grab, joints, contacts) if each]
    for index in range(pace.substeps):
        group.advance(state, constraints, substep, moving, first=not (index or state.last_step))
    if sweeps == 1:
        project([each for each in (joints, contacts) if each], pace.projections, pace.projections)
    elif joints:
        # Swept contacts are springs that push themselves out. A few sweeps mend an angle by opening the joint, which
        # shows more, so the later passes only close the gaps.
        project([joints], pace.projections, angle_passes=1)
