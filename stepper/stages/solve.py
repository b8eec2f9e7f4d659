"""The solving stage of a step: split the awake bodies between the two solvers, and move each group."""

from functools import partial

import numpy as np

from ...model.algebra import are_same, length, rotation_of
from ...model.transforms import Array
from ..bodies import Motion
from ..constraints.contact_patches import Patches
from ..constraints.contacts import ContactConstraints, ContactMemory
from ..constraints.joint_axes import place_frames, six_axes
from ..constraints.joints import JointConstraints
from ..constraints.rows import Constraints, Projected
from ..setup import Setup
from ..solvers.colouring import recolour
from ..solvers.direct import DirectSolver
from ..solvers.iterative import IterativeSolver
from ..solvers.response import Response, places
from ..state import State
from . import plan
from .integration import Group
from .islands import dynamic_end

FIRST_PROJECTION_PASSES = 32


class Dynamics:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        joints = setup.joints
        self._demanding = joints.drives.max_force.any(0) | (joints.tree >= 0) | np.isfinite(joints.break_load).any(0)
        self._groups: dict[bool, Group] = {}
        self._joint_groups: dict[bool, JointConstraints] = {}

    def run(
        self, state: State, patches: Patches, holding: Array, island: Array, moving: Array, duration: float
    ) -> Array:
        """`state.contacts` is in the order of `patches`, and `holding` lists the joints to solve.

        Returns a mask of the bodies that went to the iterative solver.
        """
        bodies, motion, awake = self._setup.bodies, state.motion, state.sleep.awake
        patch_body = dynamic_end(patches.bodies, bodies.dynamic)
        joint_body = dynamic_end(self._setup.joints.bodies.take(holding, 1), bodies.dynamic)
        demanding = joint_body[self._demanding.take(holding)]
        spin, impacts = motion.velocity[3:], partial(plan.are_impacts, patches, motion.velocity, duration)
        direct = plan.choose_direct(island, awake, bodies.mass, spin, patch_body, joint_body, demanding, impacts)

        start = motion.take(moving) if len(moving) else None
        for is_direct, inside in ((True, direct), (False, awake & ~direct)):
            if not np.count_nonzero(inside):
                continue
            touching = inside.take(patch_body).nonzero()[0]
            contacts = self._contacts(patches, state.contacts, touching, is_direct, duration)
            joints = self._joints(state, holding[inside.take(joint_body)], is_direct, duration)
            members = inside.nonzero()[0]
            settings = self._step_settings(state, members, joints, contacts, is_direct, duration)
            _move(
                state,
                self._group(members, island, settings, is_direct),
                island,
                joints,
                contacts,
                moving,
                settings,
                duration,
            )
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
        self, patches: Patches, memory: ContactMemory, which: Array, is_direct: bool, duration: float
    ) -> ContactConstraints | None:
        if not len(which):
            return None
        if len(which) < len(memory.key):
            patches, memory = patches.take(which), memory.take(which)
        bodies = self._setup.bodies
        if is_direct:
            memory.colour = np.full(len(which), -1)
        else:
            memory.colour = recolour(patches.bodies, bodies.dynamic, memory.colour)
            patches.to_single_precision()
        return ContactConstraints(patches, memory, bodies, self._setup.asset.settings.bounce_threshold, duration)

    def _joints(self, state: State, which: Array, is_direct: bool, duration: float) -> JointConstraints | None:
        if not len(which):
            return None
        joints, setup = self._joint_groups.get(is_direct), self._setup
        if joints is None or not are_same(joints.which, which):
            precision = (DirectSolver if is_direct else IterativeSolver).precision
            joints = self._joint_groups[is_direct] = JointConstraints(
                setup.joints, setup.couplings, setup.joint_colour, which, precision
            )
        # The sweeps would leave single-precision arrays in the state.
        is_in_place = is_direct and len(which) == len(state.joints.broken)
        joints.begin(state.joints if is_in_place else state.joints.take(which), duration)
        return joints

    def _step_settings(
        self,
        state: State,
        members: Array,
        joints: JointConstraints | None,
        contacts: ContactConstraints | None,
        is_direct: bool,
        duration: float,
    ) -> plan.StepSettings:
        spin = float(length(state.motion.velocity[3:].take(joints.table.bodies.ravel(), 1)).max()) if joints else 0.0
        if not is_direct:
            return plan.iterative_settings(duration, spin)
        if joints is None or state.grab:
            is_smooth = False
        elif contacts:
            speed = np.abs(state.motion.velocity[:3].take(members, 1)).max()
            is_smooth = bool(state.last_step and speed < plan.CALM and not joints.has_springs)
        else:
            is_smooth = joints.only_locks
        return plan.direct_settings(len(members), is_smooth, duration, spin)

    def _group(self, members: Array, island: Array, settings: plan.StepSettings, is_direct: bool) -> Group:
        if is_direct:
            members, bins = plan.bin_islands(members, island)
            mass = self._setup.bodies.mass.take(members)
            solver = DirectSolver(bins, mass.max() / mass.min())
        else:
            solver = IterativeSolver(settings.sweeps)
        group = self._groups.get(is_direct)
        if group is None or not are_same(group.members, members):
            group = self._groups[is_direct] = Group(self._setup.bodies, members, solver)
        group.solver = solver
        return group


def _move(
    state: State,
    group: Group,
    island: Array,
    joints: JointConstraints | None,
    contacts: ContactConstraints | None,
    moving: Array,
    settings: plan.StepSettings,
    duration: float,
) -> None:
    motion, sweeps, substep = state.motion, settings.sweeps, duration / settings.substeps

    def project(constraints: list[Projected], passes: int, angle_passes: int) -> None:
        for attempt in range(passes):
            # A taut chain overshoots sideways, so each further pass trusts its links to turn less.
            step = substep / sweeps * (1 + attempt)
            if not group.project(motion, constraints, island, step, settings.tolerance, angles=attempt < angle_passes):
                break
            # The contacts' separations are not measured again, so they take part in the first pass only.
            constraints = [each for each in constraints if each is not contacts]

    if joints and not state.last_step:
        # Frames that were authored apart snap together before they can feel any force.
        project([joints], FIRST_PROJECTION_PASSES, FIRST_PROJECTION_PASSES)
    if joints and joints.articulated_per_mass.any():
        response = group.response(rotation_of(motion.orientation.take(group.members, 1)))
        joints.drive_inertia = _articulated_inertia(joints, motion, response)
    grab = state.grab if state.grab and state.grab.body in group.members else None
    constraints: list[Constraints] = [each for each in (grab, joints, contacts) if each]
    for index in range(settings.substeps):
        group.advance(state, constraints, substep, moving, first=not (index or state.last_step))
    if sweeps == 1:
        project([each for each in (joints, contacts) if each], settings.projections, settings.projections)
    elif joints:
        # The iterative solver's contacts are springs, and need no projection. A few sweeps correct an angle by opening
        # the joint, which is more visible, so the later passes only close the gaps.
        project([joints], settings.projections, angle_passes=1)


def _articulated_inertia(joints: JointConstraints, motion: Motion, response: Response) -> Array:
    """(6, k) what each acceleration drive of an articulation has to move, with the rest of the tree hanging on.

    With D the drive's row and L the tree's locked rows, it is 1 / (D Dᵀ − D Lᵀ (L Lᵀ)⁻¹ L Dᵀ). Elsewhere it is 1.
    """
    table, wanted = joints.table, joints.articulated_per_mass
    axes = six_axes(table, place_frames(table, motion), motion, joints.memory.twist, 0)
    columns = response.column.take(table.bodies)
    scaled, where = response.scale(axes.jacobian, columns), places(columns)
    inertia = np.ones(wanted.shape)
    for tree in np.unique(table.tree[wanted.any(0)]):
        own = np.flatnonzero(table.tree == tree)
        unknowns, local = np.unique(where[:, own].T.ravel(), return_inverse=True)
        rows = np.zeros((6, len(own), len(unknowns)))
        rows[:, np.arange(len(own))[:, None], local.reshape(-1, 12)] = scaled[..., own].swapaxes(1, 2)
        locked, driven = rows[table.locked[:, own]], rows[wanted[:, own]]
        coupling = locked @ locked.T
        coupling += np.diag(1e-12 * coupling.diagonal() + 1e-30)
        unresisted = driven - np.linalg.solve(coupling, locked @ driven.T).T @ locked
        chosen = wanted & (table.tree == tree)
        inertia[chosen] = 1 / ((unresisted**2).sum(1) + 1e-15) + table.armature[chosen]
    return inertia
