"""One step of the whole scene: steer, detect, wake, solve by group, break, sleep and check."""

import copy
from dataclasses import replace
from functools import partial

import numpy as np

from ..model.algebra import are_same, length, marked, multiply, rotate, rotation_of, split_poses
from ..model.asset import Asset
from ..model.report import Report
from ..model.settings import MaterialSettings
from ..model.transforms import Array, invert_pose, transform_points
from .bodies import Masses, Motion, read_masses
from .collision import CollisionDetector, Manifolds
from .constraints.contact_patches import Patches, combine_materials, read_patches
from .constraints.projection import snap_joints
from .handover import Handover
from .notes import Notes
from .policy import Policy
from .setup import Setup, read_setup, start_state
from .stages.depenetration import depenetrate
from .stages.islands import Islands
from .stages.sleep import remove_jitter, update_sleep
from .stages.solve import Dynamics, GaveUpError, Work
from .state import SimulationError, State
from .tolerances import BLOW_UP, UNFORESEEN_TRAVEL

SPECULATIVE_SIZES = 4
SPECULATIVE_DISTANCE = 0.25
"""A body without CCD gets speculative contacts up to the larger of these (its own sizes; metres) in a step."""
DEPENETRATION_TURN = 0.03
"""Radians in a step. If a body of the iterative solver turns faster, the step ends with depenetration."""


class World:
    def __init__(self, asset: Asset, report: Report, policy: Policy) -> None:
        self._policy = policy
        self.masses = read_masses(asset)
        """Those that `setup` was read with, which are the state's."""
        setup = read_setup(asset, self.masses, report)
        self.state = start_state(setup, self.masses)
        """To be read only, except by a step and through `edit`."""
        self._handover = self.state.handover
        self._is_shared, self._notes = False, Notes(asset, report)
        body_index = {None: 0} | {body: index for index, body in enumerate(asset.bodies, 1)}
        self.detector = CollisionDetector(asset, body_index, setup.poses, setup.bodies.dynamic, report)
        self._joints_as_built = asset.joints
        number = {id(each): index for index, each in enumerate(_materials(asset))}
        self._material_numbers = [number.get(id(each)) for each in self.detector.materials]
        self._max_speculative_travel = np.maximum(SPECULATIVE_SIZES * setup.bodies.size(), SPECULATIVE_DISTANCE)
        self._sunk_depth = setup.bodies.sunk_depth()
        self.use(setup)
        nothing = self.touching(np.zeros_like(setup.bodies.dynamic))
        self._no_patches = read_patches(nothing, self.state.motion, setup.bodies, self._surfaces)

    def use(self, setup: Setup) -> None:
        self.setup, asset = setup, setup.asset
        materials, in_use = _materials(asset), zip(self._material_numbers, self.detector.materials, strict=True)
        self._surfaces = combine_materials([own if number is None else materials[number] for number, own in in_use])
        self._conveyors: Array = np.any(setup.bodies.surface_velocity, 0) | np.any(setup.bodies.belt, 0)
        self._kinematic, self._has_conveyors = marked(setup.bodies.kinematic), bool(self._conveyors.any())
        self._always_speculative = setup.bodies.continuous | setup.bodies.kinematic
        self._dynamics, self._islands = Dynamics(setup, self._policy, self._notes), Islands(setup.bodies.dynamic)
        self._has_projection = bool((setup.joints.projected_side >= 0).any())
        self._has_breakable = bool(np.isfinite(setup.joints.break_load).any())

    def copy(self) -> "World":
        """It shares all that a step does not write to."""
        other = copy.copy(self)
        other.adopt(self.share())
        other.detector = copy.copy(self.detector)
        other.use(self.setup)
        return other

    def share(self) -> State:
        """The state, to keep. It is not copied now, but before the next change."""
        self._is_shared = True
        return self.state

    def adopt(self, state: State) -> None:
        self.state, self._is_shared = state, True
        self._follow_state()

    def _follow_state(self) -> None:
        if self.state.masses is not self.masses or self.state.handover is not self._handover:
            self.masses, self._handover = self.state.masses, self.state.handover
            self.use_asset(self.setup.asset, Report())

    def use_asset(self, asset: Asset, report: Report) -> None:
        self.use(read_setup(asset, self.masses, report, self._handover))

    def hand_over(self, handover: Handover) -> None:
        """A body that physics takes over keeps the velocity that its animation gave it."""
        state, changed = self.edit(), handover.animated ^ self._handover.animated
        state.handover, state.upcoming = handover, None
        self._follow_state()
        dynamic = self.setup.bodies.dynamic
        state.sleep.awake &= dynamic
        state.sleep.wake(np.array(sorted(changed), int), dynamic)
        state.motion.velocity[:, dynamic] *= self.setup.bodies.free[:, dynamic]
        state.disturbed |= changed

    def set_inertia(self, body: int, inertia: Array, frame: Array) -> None:
        """Give a body new principal moments and a new principal frame. As in PhysX, its pose and velocities stay."""
        masses = self.masses
        if np.allclose(frame, masses.frames[body], 0, 1e-9) and np.allclose(inertia, masses.inertia[:, body], 1e-9, 0):
            return
        state, own, change = self.edit(), [body], invert_pose(masses.frames[body]) @ frame
        state.masses = Masses(
            masses.mass,
            masses.inertia.copy(),
            np.concatenate([masses.frames[:body], [frame], masses.frames[body + 1 :]]),
        )
        state.masses.inertia[:, body] = state.stabilised_inertia[:, body] = inertia
        offset, turn = split_poses(change[None])

        def carry(position: Array, orientation: Array) -> tuple[Array, Array]:
            position, orientation = position.copy(), orientation.copy()
            position[:, own] += rotate(rotation_of(orientation[:, own]), offset)
            orientation[:, own] = multiply(orientation[:, own], turn)
            return position, orientation

        state.motion.position, state.motion.orientation = carry(state.motion.position, state.motion.orientation)
        state.before = state.before and carry(*state.before)
        if state.grab and state.grab.body == body:
            state.grab.point = transform_points(invert_pose(change), state.grab.point[:, 0])[:, None]
        self.detector.move_body_frame(body, invert_pose(change))
        self._follow_state()

    def edit(self) -> State:
        """The state, to write to."""
        if self._is_shared:
            self.state, self._is_shared = self.state.copy(), False
        return self.state

    def step(self, duration: float, destinations: dict[int, tuple[Array, float]]) -> None:
        """For each kinematic body that moves: a pose of its principal frame, and the share of the way there to go."""
        good = self.state
        still = not (destinations or good.disturbed or self._has_conveyors or good.sleep.awake.any())
        if still and good.before is None:
            self.state = replace(good, time=good.time + duration, last_step=duration)
            return
        detector = self.detector.snapshot()

        expected, swept_until = None, good.swept_until
        try:
            with np.errstate(all="ignore"):
                while True:
                    self.adopt(good)
                    self.detector.restore(detector)
                    state = self.edit()
                    state.before = None if still else (good.motion.position, good.motion.orientation)
                    state.swept_until = swept_until
                    try:
                        if (
                            expected := self._step(duration, self._steer(destinations, duration), good.motion, expected)
                        ) is None:
                            break
                    except GaveUpError as error:
                        swept_until = swept_until.copy()
                        swept_until[error.bodies] = good.time + self._policy.respite
                        self._notes.gave_up(error.bodies, good.time)
        except BaseException as error:
            self.adopt(good)
            self.detector.restore(detector)
            if isinstance(error, np.linalg.LinAlgError):
                raise self._too_uneven() from None
            raise
        self.state.time, self.state.last_step, self.state.disturbed = good.time + duration, duration, frozenset()

    def _steer(self, destinations: dict[int, tuple[Array, float]], duration: float) -> Array:
        """Give kinematic bodies the velocity that takes them there. Returns those that move."""
        motion = self.state.motion
        if len(self._kinematic):
            motion.velocity[:, self._kinematic] = 0
        moving = np.array(list(destinations), int)
        if len(moving):
            poses, share = map(np.array, zip(*destinations.values(), strict=True))
            way = motion.take(moving).displacement_to(*split_poses(poses))
            motion.velocity[:, moving] = way * (share / duration)
            self._check(moving)
        return moving

    def _step(self, duration: float, moving: Array, start: Motion, expected: Array | None) -> Array | None:
        """Contacts are looked for along the bodies' velocities, or along the `expected` ones.

        A stiff drive can take a link much further than its velocity foretold. If that missed a contact, the step is
        given up, and the mean velocities that it found are returned for a second attempt.
        """
        state, setup = self.state, self.setup
        motion, bodies = state.motion, setup.bodies
        holding = marked(setup.enabled & ~state.joints.broken)
        manifolds = self._detect_and_wake(duration, moving, setup.joints.bodies.take(holding, 1), expected)
        awake = state.sleep.awake
        holding = holding[awake.take(setup.joints.bodies.take(holding, 1)).any(0)]
        joint_bodies = setup.joints.bodies.take(holding, 1)
        patches = read_patches(manifolds, motion, bodies, self._surfaces) if len(manifolds) else self._no_patches
        self._note_sinking(patches)
        state.contacts = state.contacts.warm_started(manifolds.key)
        pairs = np.concatenate([patches.bodies, joint_bodies], 1)
        island = self._islands.of(pairs)
        swept = self._dynamics.run(Work(setup, state, patches, holding, island, moving, duration))
        self._check(marked(awake))
        if expected is None and (found := self._overtook(start, manifolds, duration)) is not None:
            return found
        if swept.any():
            remove_jitter(motion, start, bodies, swept, duration)
            loose = swept.copy()
            loose[joint_bodies] = False
            self._depenetrate(loose, duration)
        if self._has_projection:
            self._snap_joints(holding)
        if self._has_breakable:
            self._break_joints()
        rates = partial(
            self._policy.sleep_rates, island, self._dynamics.mechanisms, setup.asset.settings.steps_per_second
        )
        update_sleep(state.sleep, motion, motion.position - start.position, bodies, island, pairs, rates, duration)
        return None

    def _note_sinking(self, patches: Patches) -> None:
        """An overlap that was authored, or made by placing a body, only ever shrinks."""
        state, before = self.state, self.state.deepest
        depth = -patches.separation.min(0) * (patches.surface.stiffness == 0)
        share = depth / self._sunk_depth.take(patches.bodies).min(0)
        state.deepest = float(share.max(initial=0))
        if state.deepest > max(1, 1.01 * before) and state.last_step and not state.disturbed:
            self._notes.sank(patches.bodies[:, share.argmax()], depth[share.argmax()], state.time)

    def _overtook(self, start: Motion, known: Manifolds, duration: float) -> Array | None:
        """The step's mean velocities, if they take an articulation's link to a contact that was not known."""
        links, motion = self._dynamics.links, self.state.motion
        surprise = (motion.position - start.position - duration * start.velocity[:3]).take(links, 1)
        if not np.abs(surprise).max(initial=0) > UNFORESEEN_TRAVEL:
            return None
        mean, detector = start.displacement_to(motion.position, motion.orientation) / duration, self.detector.snapshot()
        found = self._detect(duration, self.state.sleep.awake, replace(start, velocity=mean))
        self.detector.restore(detector)
        return None if np.isin(found.key, known.key).all() else mean

    def _depenetrate(self, movable: Array, duration: float) -> None:
        motion, awake = self.state.motion, self.state.sleep.awake
        if duration * (np.abs(motion.velocity[3:]) * movable).max() > DEPENETRATION_TURN:
            detect = partial(self._detect, duration, awake, motion)
            found = depenetrate(detect, motion, self.setup.bodies, self._surfaces, movable, duration)
            self.state.upcoming = awake.copy(), found

    def _detect_and_wake(
        self, duration: float, moving: Array, joint_bodies: Array, expected: Array | None
    ) -> Manifolds:
        """Contacts of all that is awake. What those or a joint reach wakes too, and brings its own contacts."""
        state, bodies = self.state, self.setup.bodies
        sleep = state.sleep
        disturbing = self._conveyors
        if len(moving) or state.disturbed:
            disturbing = disturbing.copy()
            disturbing[[*moving, *state.disturbed]] = True
        if state.grab:
            sleep.wake(np.array([state.grab.body]), bodies.dynamic)

        def wake_neighbours(pairs: Array) -> bool:
            reached = pairs[(sleep.awake | disturbing).take(pairs)[::-1] & ~sleep.awake.take(pairs)]
            sleep.wake(reached, bodies.dynamic)
            return bool(bodies.dynamic.take(reached).any())

        while True:
            sleepers = bool((bodies.dynamic & ~sleep.awake).any())
            while sleepers and wake_neighbours(joint_bodies):
                pass
            upcoming, state.upcoming = state.upcoming, None
            if upcoming and expected is None and not disturbing.any() and not (sleep.awake & ~upcoming[0]).any():
                manifolds = upcoming[1]
                if not are_same(upcoming[0], sleep.awake):
                    is_awake = sleep.awake.take(manifolds.body_a) | sleep.awake.take(manifolds.body_b)
                    manifolds = manifolds.take(marked(is_awake))
            else:
                motion = state.motion if expected is None else replace(state.motion, velocity=expected)
                manifolds = self._detect(duration, sleep.awake | disturbing, motion)
            if not (sleepers and wake_neighbours(np.array([manifolds.body_a, manifolds.body_b]))):
                return manifolds

    def _detect(self, duration: float, active: Array, motion: Motion) -> Manifolds:
        bodies = self.setup.bodies
        travel = duration * (motion.velocity[:3] + duration * bodies.gravity)
        travel *= active & (self._always_speculative | (length(travel) < self._max_speculative_travel))
        turn = duration * length(motion.velocity[3:])
        found = self.detector.detect(motion.position, rotation_of(motion.orientation), travel, turn, active)
        return self._with_a_dynamic_body(found)

    def _with_a_dynamic_body(self, manifolds: Manifolds) -> Manifolds:
        """The detector takes a body for dynamic even while it follows its animation."""
        if not self._handover.animated:
            return manifolds
        dynamic = self.setup.bodies.dynamic
        return manifolds.take(marked(dynamic.take(manifolds.body_a) | dynamic.take(manifolds.body_b)))

    def _snap_joints(self, holding: Array) -> None:
        table = self.setup.joints
        side = table.projected_side.take(holding)
        snapping = holding[(side >= 0) & self.setup.bodies.dynamic.take(table.bodies[side, holding])]
        if len(snapping):
            snap_joints(table.take(snapping), self.state.motion)

    def _break_joints(self) -> None:
        table, memory = self.setup.joints, self.state.joints
        overloaded = (length(memory.load.reshape(2, 3, -1)) > table.break_load).any(0) & ~memory.broken
        for index in marked(overloaded):
            memory.broken[index], memory.load[:, index] = True, 0
            self.detector.release_joint(self._joints_as_built[index])

    def _check(self, bodies: Array) -> None:
        motion = self.state.motion
        sizes = np.abs(np.concatenate([motion.position, motion.orientation, motion.velocity]).take(bodies, 1))
        if not sizes.max(initial=0) < BLOW_UP:
            name = self.setup.asset.bodies[bodies[np.nan_to_num(sizes, nan=np.inf).max(0).argmax()] - 1].node.name
            problem = f"its motion stopped being finite at {self.state.time:.3f} s"
            raise SimulationError.about(name, f"{problem}; check its mass, velocity and joints")

    def _too_uneven(self) -> SimulationError:
        """A system is singular where the masses in it differ by more than double precision can tell apart."""
        bodies, (awake,) = self.setup.asset.bodies, self.setup.bodies.dynamic.nonzero()
        mass = self.masses.mass.take(awake)
        lightest, heaviest = (bodies[awake[place] - 1].node.name for place in (mass.argmin(), mass.argmax()))
        problem = f"at {self.state.time:.3f} s it is too light or small to be solved together with {heaviest}"
        return SimulationError.about(lightest, f"{problem}; check their masses and sizes")

    def touching(self, bodies: Array) -> Manifolds:
        """The present contacts of the marked bodies, asleep or not. Asking changes nothing."""
        motion, detector = self.state.motion, self.detector.snapshot()
        still = np.zeros_like(motion.position)
        manifolds = self.detector.detect(motion.position, rotation_of(motion.orientation), still, still[0], bodies)
        self.detector.restore(detector)
        return self._with_a_dynamic_body(manifolds)

    def place(self, body: int, pose: Array) -> None:
        """Put a body's principal frame at a pose, with no way there to show and no velocity."""
        self.disturb(body)
        state, (position, orientation) = self.edit(), split_poses(pose[None])
        state.motion[..., [body]] = Motion(position, orientation, np.zeros((6, 1)))
        state.pace.acceleration[:, body] = 0
        state.sleep.wake(np.array([body]), self.setup.bodies.dynamic)
        if state.before is not None:
            state.before = state.before[0].copy(), state.before[1].copy()
            state.before[0][:, [body]], state.before[1][:, [body]] = position, orientation

    def disturb(self, body: int) -> None:
        """Before a body or one of its colliders is put elsewhere: wake what it touches now, and what it will then."""
        state, dynamic = self.edit(), self.setup.bodies.dynamic
        if body not in state.disturbed and (dynamic & ~state.sleep.awake).any():
            manifolds = self.touching(np.arange(len(dynamic)) == body)
            state.sleep.wake(np.concatenate([manifolds.body_a, manifolds.body_b, [body]]), dynamic)
        state.disturbed |= {body}


def _materials(asset: Asset) -> list[MaterialSettings]:
    return [asset.default_material, *(material.settings for material in asset.materials)]
