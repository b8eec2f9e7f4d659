"""The solving stage of a step: split the awake bodies between the two solvers, and move each group."""

from functools import partial

import numpy as np

from ...model.algebra import are_same, length, marked, rotation_of
from ...model.report import Report
from ...model.transforms import Array
from ..articulations.group import ArticulatedGroup
from ..bodies import belt_velocity
from ..constraints.contact_patches import Patches
from ..constraints.contacts import ContactConstraints
from ..constraints.joint_table import free_axes
from ..constraints.joints import JointConstraints
from ..constraints.rows import Constraints, Projected
from ..setup import Setup
from ..solvers.colouring import recolour
from ..solvers.direct import DirectSolver
from ..solvers.iterative import IterativeSolver
from ..state import State
from . import plan
from .integration import Group
from .islands import dynamic_end

FIRST_PROJECTION_PASSES = 32


class Dynamics:
    def __init__(self, setup: Setup, report: Report) -> None:
        self._setup, self._report = setup, report
        joints = setup.joints
        self._demanding = joints.drives.max_force.any(0) | (joints.tree >= 0) | np.isfinite(joints.break_load).any(0)
        self._groups: dict[bool, Group] = {}
        self._joint_groups: dict[bool, JointConstraints] = {}
        self._has_belts = bool(setup.bodies.belt.any())
        self.links = marked(setup.hangs_on >= 0)
        self._in_tree = np.isin(np.arange(len(joints.tree)), setup.hangs_on)
        self._freedom = np.full(len(setup.hangs_on), 6)
        self._freedom[self.links] = free_axes(joints).sum(0)[setup.hangs_on[self.links]]
        self._articulated: dict[tuple[bytes, bytes], tuple[ArticulatedGroup, JointConstraints | None]] = {}

    def run(
        self, state: State, patches: Patches, holding: Array, island: Array, moving: Array, duration: float
    ) -> Array:
        """`state.contacts` is in the order of `patches`, and `holding` lists the joints to solve.

        Returns a mask of the bodies that went to the iterative solver.
        """
        bodies, motion, awake = self._setup.bodies, state.motion, state.sleep.awake
        patch_body = dynamic_end(patches.bodies, bodies.dynamic)
        articulated = self._run_articulated(state, patches, patch_body, holding, island, moving, duration)
        if articulated is not None:
            awake = awake & ~articulated
            if not np.count_nonzero(awake):
                motion.carry(moving, duration)
                return awake
        joint_body = dynamic_end(self._setup.joints.bodies.take(holding, 1), bodies.dynamic)
        demanding = joint_body[self._demanding.take(holding)]
        spin, impacts = motion.velocity[3:], partial(plan.are_impacts, patches, motion.velocity, duration)
        direct = plan.choose_direct(island, awake, bodies.mass, spin, patch_body, joint_body, demanding, impacts)

        start = motion.take(moving) if len(moving) else None
        for is_direct, inside in ((True, direct), (False, awake & ~direct)):
            if not np.count_nonzero(inside):
                continue
            touching = inside.take(patch_body).nonzero()[0]
            contacts = self._contacts(state, patches, touching, is_direct, duration)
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
        motion.carry(moving, duration)
        return awake & ~direct

    def _run_articulated(
        self,
        state: State,
        patches: Patches,
        patch_body: Array,
        holding: Array,
        island: Array,
        moving: Array,
        duration: float,
    ) -> Array | None:
        """Move the islands that hold an articulation. Returns a mask of their bodies."""
        setup, motion = self._setup, state.motion
        if not len(self.links):
            return None
        chosen = plan.choose_articulated(island, state.sleep.awake, self.links, self._freedom, patch_body)
        if (state.sleep.awake & ~chosen).take(self.links).any():
            self._report_crowded(state.sleep.awake & ~chosen)
        state.pace.acceleration *= chosen
        state.pace.age *= chosen
        loops = holding[~self._in_tree.take(holding)]
        loop_body = dynamic_end(setup.joints.bodies.take(loops, 1), setup.bodies.dynamic)
        start, known, self._articulated = motion.take(moving) if len(moving) else None, self._articulated, {}
        for members in plan.bin_articulated(chosen, island, self._freedom):
            inside = np.zeros(len(island), bool)
            inside[members] = True
            touching, which = marked(inside.take(patch_body)), loops[inside.take(loop_body)]
            key = members.tobytes(), which.tobytes()
            group, joints = self._articulated[key] = known.get(key) or (
                ArticulatedGroup(setup, members),
                JointConstraints(setup.joints, setup.couplings, setup.joint_colour, which, np.float64)
                if len(which)
                else None,
            )
            if joints:
                joints.begin(state.joints.take(which), duration)
            contacts = self._contacts(state, patches, touching, True, duration)
            group.move(state, joints, contacts, moving, duration)
            if joints:
                state.joints[..., which] = joints.memory
            if contacts and contacts.memory is not state.contacts:
                state.contacts[..., touching] = contacts.memory
            if start:
                motion[..., moving] = start
        return chosen

    def _report_crowded(self, bodies: Array) -> None:
        for tree in self._setup.trees:
            if bodies[self._setup.index_of[tree.links[-1].node]]:
                message = (
                    "while it touches so many bodies its joints are solved as ordinary ones, which may stretch, "
                    "and have no friction, armature, top speed, motor envelope, mimic or tendon"
                )
                self._report.approximated(tree.articulation.node.name, "articulation", message)

    def _contacts(
        self, state: State, patches: Patches, which: Array, is_direct: bool, duration: float
    ) -> ContactConstraints | None:
        if not len(which):
            return None
        memory = state.contacts
        if len(which) < len(memory.key):
            patches, memory = patches.take(which), memory.take(which)
        bodies = self._setup.bodies
        if is_direct:
            memory.colour = np.full(len(which), -1)
        else:
            memory.colour = recolour(patches.bodies, bodies.dynamic, memory.colour)
            patches.to_single_precision()
        belts = belt_velocity(bodies, rotation_of(state.motion.orientation)) if self._has_belts else None
        return ContactConstraints(patches, memory, bodies, belts, self._setup.asset.settings.bounce_threshold, duration)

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
