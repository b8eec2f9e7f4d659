"""One step of the whole scene: steer, detect, wake, solve by group, break, sleep and check."""

import numpy as np

from ..model.asset import Asset
from ..model.report import Report
from ..model.settings import MaterialSettings
from ..model.transforms import Array
from . import plan
from .algebra import length, rotation_of, split_poses
from .articulations import articulated_inertia
from .bodies import read_masses
from .collision import CollisionDetector, Manifolds
from .constraints.contacts import ContactMemory, Contacts, Patches, read_patches
from .constraints.joints import Joints
from .constraints.rows import Constraints
from .constraints.snapping import snap_joints
from .constraints.surfaces import combine_materials
from .group import Group
from .islands import dynamic_end, label_islands
from .setup import Setup, read_setup, start_state
from .solvers.colouring import recolour
from .solvers.direct import DirectSolver
from .solvers.iterative import IterativeSolver
from .state import SimulationError

LOOK_AHEAD_SIZES = 4
LOOK_AHEAD_DISTANCE = 0.25
"""A body without CCD that moves more than both of these in a step (its own sizes; metres) may tunnel, as in PhysX."""
BLOW_UP = 1e9
"""A position or velocity beyond this has left physics behind."""


class World:
    def __init__(self, asset: Asset, report: Report) -> None:
        self.masses = read_masses(asset)
        setup = read_setup(asset, self.masses, report)
        self.state = start_state(setup)
        body_index = {None: 0} | {body: index for index, body in enumerate(asset.bodies, 1)}
        self.detector = CollisionDetector(asset, body_index, setup.poses, setup.bodies.dynamic, report)
        self._joints_as_built = asset.joints
        number = {id(each): index for index, each in enumerate(_materials(asset))}
        self._material_numbers = [number.get(id(each)) for each in self.detector.materials]
        size = 2 * np.sqrt(self.masses.inertia.sum(0) / self.masses.mass)
        self._look_ahead = np.maximum(LOOK_AHEAD_SIZES * size, LOOK_AHEAD_DISTANCE)
        self.use(setup)

    def use(self, setup: Setup) -> None:
        self.setup, asset = setup, setup.asset
        materials, in_use = _materials(asset), zip(self._material_numbers, self.detector.materials, strict=True)
        self._surfaces = combine_materials([own if number is None else materials[number] for number, own in in_use])
        self._conveyors = setup.bodies.surface_velocity.any(0)
        self._groups: dict[bool, Group] = {}
        self._joint_groups: dict[bool, Joints] = {}

    def step(self, duration: float, destinations: dict[int, tuple[Array, float]]) -> None:
        """For each kinematic body that moves: a pose of its principal frame, and the share of the way there to go."""
        good = self.state
        still = not (destinations or good.disturbed or good.sleep.awake.any() or self._conveyors.any())
        if still and good.before is None:
            good.time, good.last_step = good.time + duration, duration
            return
        self.state, detector = good.copy(), self.detector.snapshot()
        state = self.state
        state.before = None if still else (good.motion.position, good.motion.orientation)
        try:
            with np.errstate(all="ignore"):
                self._step(duration, self._steer(destinations, duration))
        except BaseException:
            self.state = good
            self.detector.restore(detector)
            raise
        state.time, state.last_step, state.disturbed = good.time + duration, duration, frozenset()

    def _steer(self, destinations: dict[int, tuple[Array, float]], duration: float) -> Array:
        """Give kinematic bodies the velocity that takes them there. Returns those that move."""
        motion = self.state.motion
        motion.velocity[:, self.setup.bodies.kinematic] = 0
        moving = np.array(list(destinations), int)
        if len(moving):
            poses, share = map(np.array, zip(*destinations.values(), strict=True))
            way = motion.take(moving).displacement_to(*split_poses(poses))
            motion.velocity[:, moving] = way * (share / duration)
            self._check(moving)
        return moving

    def _step(self, duration: float, moving: Array) -> None:
        state, setup = self.state, self.setup
        motion, bodies = state.motion, setup.bodies
        origin = motion.position.copy()
        holding = np.flatnonzero(setup.enabled & ~state.joints.broken)
        manifolds = self._detect_and_wake(duration, moving, setup.joints.bodies.take(holding, 1))
        awake = state.sleep.awake
        holding = holding[awake.take(setup.joints.bodies.take(holding, 1)).any(0)]
        joint_bodies = setup.joints.bodies.take(holding, 1)
        patches = read_patches(manifolds, motion, bodies, self._surfaces)
        memory = state.contacts.recall(manifolds.key)

        island = label_islands(np.concatenate([patches.bodies, joint_bodies], 1), bodies.dynamic)
        patch_body, joint_body = dynamic_end(patches.bodies, bodies.dynamic), dynamic_end(joint_bodies, bodies.dynamic)
        direct = plan.choose_direct(island, awake, bodies.mass, island.take(patch_body), island.take(joint_body))
        start = motion.take(moving)
        for exact, inside in ((True, direct), (False, awake & ~direct)):
            if inside.any():
                touching = np.flatnonzero(inside.take(patch_body))
                contacts = self._contacts(patches, memory, touching, exact)
                joints = self._joints(holding[inside.take(joint_body)], exact, duration)
                self._advance(np.flatnonzero(inside), island, exact, contacts, joints, moving, duration)
                if contacts and len(touching) == len(memory.key):
                    memory = contacts.memory
                elif contacts:
                    memory[..., touching] = contacts.memory
                motion[..., moving] = start
        if len(moving):
            start.displace(duration * start.velocity)
            motion[..., moving] = start

        state.contacts = memory
        self._snap_and_break(holding)
        self._check(np.flatnonzero(awake))
        touches = np.bincount(patches.bodies.ravel(), minlength=len(awake))
        state.sleep.settle(motion, motion.position - origin, bodies, island, touches, duration)

    def _detect_and_wake(self, duration: float, moving: Array, joint_bodies: Array) -> Manifolds:
        """Contacts of all that is awake. What those or a joint reach wakes too, and brings its own contacts."""
        state, bodies = self.state, self.setup.bodies
        motion, sleep = state.motion, state.sleep
        stirring = self._conveyors.copy()
        stirring[[*moving, *state.disturbed]] = True
        if state.grab:
            sleep.wake(np.array([state.grab.body]), bodies.dynamic)
        rotation = rotation_of(motion.orientation)
        travel = duration * (motion.velocity[:3] + duration * bodies.gravity)
        travel *= bodies.continuous | bodies.kinematic | (length(travel) < self._look_ahead)
        turn = duration * length(motion.velocity[3:])

        def wake_neighbours(pairs: Array) -> bool:
            reached = pairs[(sleep.awake | stirring).take(pairs)[::-1] & ~sleep.awake.take(pairs)]
            sleep.wake(reached, bodies.dynamic)
            return bool(bodies.dynamic.take(reached).any())

        while True:
            sleepers = bool((bodies.dynamic & ~sleep.awake).any())
            while sleepers and wake_neighbours(joint_bodies):
                pass
            active = sleep.awake | stirring
            manifolds = self.detector.detect(motion.position, rotation, travel * active, turn, active)
            if not (sleepers and wake_neighbours(np.array([manifolds.body_a, manifolds.body_b]))):
                return manifolds

    def _contacts(self, patches: Patches, memory: ContactMemory, which: Array, exact: bool) -> Contacts | None:
        if not len(which):
            return None
        if len(which) < len(memory.key):
            patches, memory = patches.take(which), memory.take(which)
        bodies = self.setup.bodies
        memory.colour = np.full(len(which), -1) if exact else recolour(patches.bodies, bodies.dynamic, memory.colour)
        return Contacts(patches, memory, bodies, self.setup.asset.settings.bounce_threshold)

    def _joints(self, which: Array, exact: bool, duration: float) -> Joints | None:
        if not len(which):
            return None
        joints, setup = self._joint_groups.get(exact), self.setup
        if joints is None or not np.array_equal(joints.which, which):
            joints = self._joint_groups[exact] = Joints(setup.joints, setup.couplings, setup.joint_colour, which)
        joints.begin(self.state.joints.take(which), duration)
        return joints

    def _advance(
        self,
        members: Array,
        island: Array,
        exact: bool,
        contacts: Contacts | None,
        joints: Joints | None,
        moving: Array,
        duration: float,
    ) -> None:
        state, motion = self.state, self.state.motion
        spin = float(length(motion.velocity[3:].take(joints.table.bodies.ravel(), 1)).max()) if joints else 0.0
        if exact:
            members, bins = plan.bin_islands(members, island)
            mass = self.setup.bodies.mass.take(members)
            solver = DirectSolver(bins, mass.max() / mass.min())
            substeps = plan.direct_substeps(len(members), duration, spin)
        else:
            substeps, sweeps = plan.iterative_substeps(duration, spin)
            solver = IterativeSolver(sweeps)
        group = self._groups.get(exact)
        if group is None or not np.array_equal(group.members, members):
            group = self._groups[exact] = Group(self.setup.bodies, members, solver)
        group.solver = solver

        grab = state.grab if state.grab and state.grab.body in members else None
        constraints: list[Constraints] = [each for each in (grab, joints, contacts) if each]
        if joints and joints.articulated_per_mass.any():
            response = group.response(rotation_of(motion.orientation.take(members, 1)), [], 0)
            joints.drive_inertia = articulated_inertia(joints, motion, response)
        substep = duration / substeps
        if joints and state.time == 0:
            # Frames that were authored apart snap together before they can feel any force.
            group.project(motion, [joints], duration, 0, 1e-3, 32)
        for _ in range(substeps):
            group.advance(motion, constraints, substep, moving)
        if exact:
            group.project(motion, constraints, duration, substep, 1e-4, 4)
        elif joints:
            group.project(motion, [joints], duration, substep / solver.sweeps, 1e-3, 1)
        if joints:
            state.joints[..., joints.which] = joints.memory

    def _snap_and_break(self, holding: Array) -> None:
        if not len(holding):
            return
        table, memory = self.setup.joints, self.state.joints
        side = table.projected_side.take(holding)
        snapping = holding[(side >= 0) & self.setup.bodies.dynamic.take(table.bodies[side, holding])]
        if len(snapping):
            snap_joints(table.take(snapping), self.state.motion)
        overloaded = (length(memory.load.reshape(2, 3, -1)) > table.break_load).any(0) & ~memory.broken
        for index in np.flatnonzero(overloaded):
            memory.broken[index], memory.load[:, index] = True, 0
            self.detector.release_joint(self._joints_as_built[index])

    def _check(self, bodies: Array) -> None:
        motion = self.state.motion
        size = np.abs(np.concatenate([motion.position, motion.orientation, motion.velocity]).take(bodies, 1)).max(
            0, initial=0
        )
        if not (size < BLOW_UP).all():
            name = self.setup.asset.bodies[bodies[np.nan_to_num(size, nan=np.inf).argmax()] - 1].node.name
            raise SimulationError(
                f"{name}: its motion stopped being finite at {self.state.time:.3f} s; check its mass, velocity and joints"
            )

    def touching(self, bodies: Array) -> Manifolds:
        """The present contacts of the marked bodies, asleep or not. Asking changes nothing."""
        motion, detector = self.state.motion, self.detector.snapshot()
        still = np.zeros_like(motion.position)
        manifolds = self.detector.detect(motion.position, rotation_of(motion.orientation), still, still[0], bodies)
        self.detector.restore(detector)
        return manifolds

    def disturb(self, body: int) -> None:
        """Before a body or one of its colliders is put elsewhere: wake what it touches now, and what it will then."""
        state, dynamic = self.state, self.setup.bodies.dynamic
        if body not in state.disturbed and (dynamic & ~state.sleep.awake).any():
            manifolds = self.touching(np.arange(len(dynamic)) == body)
            state.sleep.wake(np.concatenate([manifolds.body_a, manifolds.body_b, [body]]), dynamic)
        state.disturbed |= {body}


def _materials(asset: Asset) -> list[MaterialSettings]:
    return [asset.default_material, *(material.settings for material in asset.materials)]
