"""The solving stage of a step: give each awake island to a solver, and move the bodies of each."""

from functools import partial

import numpy as np

from ...model.algebra import are_same, length, marked, rotation_of
from ...model.transforms import Array
from ..articulations.group import ArticulatedGroup
from ..bodies import belt_velocity
from ..constraints.contact_patches import Patches, are_impacts
from ..constraints.contacts import ContactConstraints
from ..constraints.joint_table import free_axes
from ..constraints.joints import JointConstraints
from ..notes import Notes
from ..policy import Policy, Survey, Way
from ..setup import Setup
from ..solvers.banded import Band
from ..solvers.colouring import recolour
from ..solvers.direct import DirectSolver
from ..solvers.iterative import IterativeSolver
from ..solvers.newton import NotConvergedError
from ..state import State
from .ballast import next_ballast, with_ballast
from .bins import bin_articulated, bin_islands
from .energy import WHIRL, flung, remove_gain
from .integration import Group
from .islands import dynamic_end, label_islands

CALM = 0.1
"""m/s. Slower bodies have no impacts to speak of."""


class GaveUpError(Exception):
    """The direct solver failed on these bodies. The step has to be taken again without it."""

    def __init__(self, bodies: Array) -> None:
        super().__init__()
        self.bodies = bodies


class Work:
    """A step's contacts and joints, to be shared out. `state.contacts` is in the order of `patches`."""

    def __init__(
        self,
        setup: Setup,
        state: State,
        patches: Patches,
        holding: Array,
        island: Array,
        moving: Array,
        duration: float,
    ) -> None:
        self.state, self.patches, self.holding = state, patches, holding
        self.island, self.moving, self.duration = island, moving, duration
        self.patch_body = dynamic_end(patches.bodies, setup.bodies.dynamic)
        self.joint_body = dynamic_end(setup.joints.bodies.take(holding, 1), setup.bodies.dynamic)
        self._start = state.motion.take(moving) if len(moving) else None

    def keep(self, joints: JointConstraints | None, contacts: ContactConstraints | None, touching: Array) -> None:
        """After a group has moved: store what it found, and take the kinematic bodies back for the next."""
        state = self.state
        if joints and joints.memory is not state.joints:
            state.joints[..., joints.which] = joints.memory
        if contacts and contacts.memory is not state.contacts:
            state.contacts[..., touching] = contacts.memory
        if self._start:
            state.motion[..., self.moving] = self._start


class Dynamics:
    """Keeps what the solvers have worked out for as long as their bodies and joints stay the same."""

    def __init__(self, setup: Setup, policy: Policy, notes: Notes) -> None:
        self._setup, self._policy, self._notes, joints = setup, policy, notes, setup.joints
        self._breakable = np.isfinite(joints.break_load).any(0)
        self._demanding = joints.drives.max_force.any(0) | (joints.tree >= 0) | self._breakable
        self._demanding |= ~setup.bodies.dynamic[joints.bodies].all(0)
        self.mechanisms = np.unique(
            dynamic_end(joints.bodies[:, self._demanding & setup.enabled], setup.bodies.dynamic)
        )
        """A body of each joint that is demanding, as the policy has it."""
        self._sources = np.any([setup.bodies.thrust, setup.bodies.belt, setup.bodies.surface_velocity], (0, 1))
        """The bodies that can give energy, or that a joint with a spring acts on."""
        has_spring = joints.drives.max_force.any(0) | joints.limits.stiffness.any(0)
        self._sources[dynamic_end(joints.bodies[:, has_spring], setup.bodies.dynamic)] = True
        mass = setup.bodies.mass[setup.bodies.dynamic]
        self._is_uneven = mass.max(initial=0) > policy.mass_ratio * mass.min(initial=np.inf)
        assembly = label_islands(joints.bodies[:, setup.enabled], setup.bodies.dynamic)
        heaviest = np.zeros(len(assembly))
        np.maximum.at(heaviest, assembly, setup.bodies.mass)
        self._assembly_mass = heaviest.take(assembly)
        self._has_belts = bool(setup.bodies.belt.any())
        self.links = marked(setup.hangs_on >= 0)
        self._in_tree = np.isin(np.arange(len(joints.tree)), setup.hangs_on)
        self._freedom = np.full(len(setup.hangs_on), 6)
        self._freedom[self.links] = free_axes(joints).sum(0)[setup.hangs_on[self.links]]
        self._groups: dict[Way, Group] = {}
        self._joint_groups: dict[Way, JointConstraints] = {}
        self._band: Band | None = None
        self._articulated: dict[tuple[bytes, bytes], tuple[ArticulatedGroup, JointConstraints | None]] = {}

    def run(self, work: Work) -> Array:
        """Returns a mask of the bodies that were swept."""
        state, awake = work.state, work.state.sleep.awake
        if len(self.links):
            awake = awake & ~self._move_articulated(work)
        if np.count_nonzero(awake):
            ways, spared = self._policy.ways(awake, self._survey(work, awake), self._setup.asset.preview_quality)
            self._notes.spared(spared)
            if self._is_uneven:
                bodies, gravity = self._setup.bodies, np.array(self._setup.asset.gravity)
                state.ballast = next_ballast(
                    state.ballast,
                    bodies,
                    work.patches,
                    state.motion.velocity,
                    gravity,
                    work.duration,
                    self._policy.mass_ratio,
                    self._assembly_mass,
                )
            for way in (Way.FINE, Way.DIRECT, Way.SWEPT, Way.BRACED):
                if np.count_nonzero(inside := ways == way):
                    self._move(work, way, inside)
            awake = ways > Way.DIRECT
        state.motion.carry(work.moving, work.duration)
        return awake

    def _survey(self, work: Work, awake: Array) -> Survey:
        state, demanding = work.state, work.joint_body[self._demanding.take(work.holding)]
        breakable = work.joint_body[self._breakable.take(work.holding)]
        impacts = partial(are_impacts, work.patches, state.motion.velocity, work.duration)
        by_body = work.island, self._setup.bodies.mass, state.motion.velocity, state.swept_until > state.time
        return Survey(*by_body, work.patch_body, work.joint_body, demanding, breakable, impacts)

    def _move(self, work: Work, way: Way, inside: Array) -> None:
        state, members, touching = work.state, marked(inside), marked(inside.take(work.patch_body))
        is_direct = way <= Way.DIRECT
        contacts = self._contacts(work, touching, is_swept=not is_direct)
        joints = self._joints(work, work.holding[inside.take(work.joint_body)], way)
        spin = float(length(state.motion.velocity[3:].take(joints.table.bodies.ravel(), 1)).max()) if joints else 0.0
        is_smooth = is_direct and _is_smooth(state, members, joints, contacts)
        settings = self._policy.step_settings(way, work.duration, spin, is_smooth=is_smooth)
        if is_direct:
            members, bins = bin_islands(members, work.island)
            mass = self._setup.bodies.mass.take(members)
            solver = DirectSolver(bins, mass.max() / mass.min())
        else:
            solver = IterativeSolver(settings.sweeps, band=self._band if way == Way.BRACED else None)
        group, bodies = self._groups.get(way), self._setup.bodies
        if not is_direct and self._is_uneven and state.ballast.take(members).max() > 1:
            group = Group(with_ballast(bodies, state.ballast), members, solver)
        elif group is None or not are_same(group.members, members):
            group = self._groups[way] = Group(bodies, members, solver)
        group.solver = solver
        whirling = (
            self._whirling(work, inside, joints) if joints and self._is_uneven and spin > WHIRL else marked(inside[:0])
        )
        start = state.motion.take(whirling) if len(whirling) else None
        before = state.motion.velocity.copy() if is_direct and contacts else None
        try:
            may_be_open = group.move(state, work.island, joints, contacts, work.moving, settings, work.duration)
        except NotConvergedError as error:
            raise GaveUpError(members[error.columns or slice(None)]) from None
        if before is not None and self._is_uneven and not state.grab:
            shot = flung(work.island, before, state.motion.velocity, work.patches.bodies, work.joint_body)
            if (shot := shot & inside).any():
                raise GaveUpError(marked(shot))
        if start:
            remove_gain(state.motion, start, bodies, whirling, work.island)
        if joints and may_be_open:
            self._notes.opened(joints.which, joints.errors(state.motion, angles=False), state.time + work.duration)
        work.keep(joints, contacts, touching)

    def _whirling(self, work: Work, inside: Array, joints: JointConstraints) -> Array:
        """The bodies of the islands in which a joint whirls, and which nothing may give energy."""
        state, pairs = work.state, np.concatenate([joints.table.bodies, work.patches.bodies], 1)
        spin = length(state.motion.velocity[3:].take(joints.table.bodies.ravel(), 1))
        is_chosen, is_source = np.zeros(len(inside), bool), self._sources.copy()
        is_chosen[work.island.take(joints.table.bodies.ravel()[spin > WHIRL])] = True
        is_source[[*work.moving, *([state.grab.body] if state.grab else [])]] = True
        is_chosen[work.island.take(pairs[:, is_source.take(pairs).any(0)])] = False
        return marked(inside & is_chosen.take(work.island))

    def _move_articulated(self, work: Work) -> Array:
        """Move the islands that hold an articulation. Returns a mask of their bodies."""
        setup, state = self._setup, work.state
        chosen = self._policy.articulated(work.island, state.sleep.awake, self.links, self._freedom, work.patch_body)
        chosen &= ~np.isin(work.island, work.island[state.swept_until > state.time])
        if (state.sleep.awake & ~chosen).take(self.links).any():
            self._notes.crowded(setup, state.sleep.awake & ~chosen, state.time)
        state.pace.acceleration *= chosen
        state.pace.age *= chosen
        is_loop, known, self._articulated = ~self._in_tree.take(work.holding), self._articulated, {}
        for members in bin_articulated(chosen, work.island, self._freedom):
            inside = np.zeros(len(chosen), bool)
            inside[members] = True
            touching, loops = marked(inside.take(work.patch_body)), work.holding[is_loop & inside.take(work.joint_body)]
            key = members.tobytes(), loops.tobytes()
            if key not in known:
                known[key] = ArticulatedGroup(setup, members), self._rows_of(loops, np.float64) if len(loops) else None
            group, joints = self._articulated[key] = known[key]
            if joints:
                joints.begin(state.joints.take(loops), work.duration)
            contacts = self._contacts(work, touching, is_swept=False)
            try:
                may_be_open = group.move(state, joints, contacts, work.moving, work.duration)
            except NotConvergedError:
                raise GaveUpError(members) from None
            if joints and may_be_open:
                self._notes.opened(loops, joints.errors(state.motion, angles=False), state.time + work.duration)
            work.keep(joints, contacts, touching)
        return chosen

    def _contacts(self, work: Work, which: Array, *, is_swept: bool) -> ContactConstraints | None:
        if not len(which):
            return None
        patches, memory, bodies = work.patches, work.state.contacts, self._setup.bodies
        if len(which) < len(memory.key):
            patches, memory = patches.take(which), memory.take(which)
        if is_swept:
            memory.colour = recolour(patches.bodies, bodies.dynamic, memory.colour)
            patches.to_single_precision()
        else:
            memory.colour = np.full(len(which), -1)
        belts = belt_velocity(bodies, rotation_of(work.state.motion.orientation)) if self._has_belts else None
        return ContactConstraints(
            patches, memory, bodies, belts, self._setup.asset.settings.bounce_threshold, work.duration
        )

    def _joints(self, work: Work, which: Array, way: Way) -> JointConstraints | None:
        if not len(which):
            return None
        joints, memory = self._joint_groups.get(way), work.state.joints
        if joints is None or not are_same(joints.which, which):
            joints = self._joint_groups[way] = self._rows_of(which, np.float32 if way == Way.SWEPT else np.float64)
            if way == Way.BRACED:
                self._band = Band(
                    joints.table.bodies, joints.locks, self._setup.bodies.dynamic, self._breakable.take(which)
                )
        # The sweeps would leave single-precision arrays in the state.
        joints.begin(
            memory if way <= Way.DIRECT and len(which) == len(memory.broken) else memory.take(which), work.duration
        )
        return joints

    def _rows_of(self, joints: Array, precision: type) -> JointConstraints:
        setup = self._setup
        return JointConstraints(setup.joints, setup.couplings, setup.joint_colour, joints, precision)


def _is_smooth(
    state: State, members: Array, joints: JointConstraints | None, contacts: ContactConstraints | None
) -> bool:
    """There is no spring, and no impact is to be expected."""
    if state.grab or (joints and joints.has_springs):
        return False
    if contacts:
        is_calm = np.abs(state.motion.velocity[:3].take(members, 1)).max() < CALM
        return bool(state.last_step and is_calm and not contacts.has_springs)
    return bool(joints and joints.only_locks)
