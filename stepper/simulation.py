"""The stepper's public face: time, what is shown between steps, and the changes that a user may make in a run."""

import copy
import dataclasses
import math
from functools import cached_property
from typing import Any

import numpy as np

from ..model.algebra import rotation_of
from ..model.asset import Asset, Body, Collider, Joint
from ..model.d6 import D6_BLOCK
from ..model.kinematics import JointStates
from ..model.report import AssetError, Report
from ..model.settings.declaration import get_value, set_value
from ..model.settings.joint import BLOCKS_IN_USE, D6_AXES
from ..model.trajectory import SAMPLES_PER_SECOND, as_trajectory, sample_count
from ..model.transforms import Array, Numbers, compose, invert_pose, transform_points
from ..model.unsimulated import report_unsimulated
from .bodies import Motion, principal_properties
from .constraints.grab import Grab
from .constraints.joint_states import read_joint_states
from .handover import Handover
from .policy import Policy
from .stages.animation import Animation
from .stages.islands import label_islands
from .state import Snapshot
from .tolerances import SAME_POSE, SAME_TIME, TOUCHING_DISTANCE
from .world import World

_TARGETS = ("drive.target_position", "drive.target_velocity")


class Simulation:
    """An asset in motion. Arrays are in the order of `bodies`, in SI units and world space.

    Bodies, colliders and joints are always named by those of the asset that the simulation was made from.
    """

    def __init__(self, asset: Asset, report: Report | None = None, policy: Policy | None = None) -> None:
        self.bodies: list[Body] = asset.bodies
        self.time = 0.0
        self._asset, self._structure = asset, _structure(asset)
        self._report = Report() if report is None else report
        report_unsimulated(asset, self._report)
        self._world = World(asset, self._report, policy or Policy())
        self._animation = Animation(asset, self._report)
        self._number: dict[Body | Collider | Joint, int] = {body: index for index, body in enumerate(asset.bodies, 1)}
        self._number |= {part: index for parts in (asset.colliders, asset.joints) for index, part in enumerate(parts)}
        self._destinations: dict[int, Array] = {}
        self._shown: tuple[Array, float, Array, Array] | None = None

    def advance(self, seconds: float) -> None:
        """Steps are taken at the scene's own rate, and poses between two steps are interpolated."""
        if not 0 <= seconds < math.inf:
            raise AssetError(f"{self._asset.name}: cannot advance by {seconds} seconds")
        world, end = self._world, self.time + seconds
        step = 1 / max(world.setup.asset.settings.steps_per_second, 1)
        try:
            if self._destinations and seconds > SAME_TIME:
                # Where a moved body goes after `end` is not known yet, so the steps are cut to stop there.
                if end - world.state.time < seconds / 2:
                    world.edit().time = self.time
                count = max(math.ceil((end - world.state.time) / step - 1e-6), 1)
                for left in range(count, 0, -1):
                    self._step((end - world.state.time) / left, 1 / left)
            while world.state.time < end - SAME_TIME:
                self._step(step, 1)
        finally:
            self.time = end if world.state.time > end - SAME_TIME else world.state.time
            if seconds > SAME_TIME:
                self._destinations = {}

    def _step(self, duration: float, share: float) -> None:
        time, keyed = self._world.state.time + duration, {}
        for index, pose in self._animation.body_poses(time).items():
            self._send(index, pose, keyed)
        for index, pose in self._animation.collider_poses(time).items():
            self.move_collider(self._asset.colliders[index], pose)
        for index, path, value in self._animation.joint_values(time):
            self.set_joint_value(self._asset.joints[index], path, value)
        ways = {index: (pose, 1.0) for index, pose in keyed.items()}
        self._world.step(duration, ways | {index: (pose, share) for index, pose in self._destinations.items()})

    def positions(self) -> Array:
        """(n, 3) of each body's node."""
        return self._node_poses()[0].T[1:].copy()

    def orientations(self) -> Array:
        """(n, 4) quaternions x, y, z, w."""
        return self._node_poses()[1].T[1:].copy()

    def _node_poses(self) -> tuple[Array, Array]:
        state = self._world.state
        ahead = state.time - self.time
        back = ahead / state.last_step if state.before is not None and ahead > SAME_TIME else 0.0
        if self._shown is None or self._shown[0] is not state.motion.position or self._shown[1] != back:
            shown = Motion(state.motion.position, state.motion.orientation, state.motion.velocity)
            if back and state.before is not None:
                shown.displace(back * shown.displacement_to(*state.before))
            self._shown = (
                state.motion.position,
                back,
                *self._world.masses.node_poses(shown.position, shown.orientation),
            )
        return self._shown[2:]

    def linear_velocities(self) -> Array:
        """(n, 3) of each centre of mass."""
        return self._world.state.motion.velocity[:3, 1:].T.copy()

    def angular_velocities(self) -> Array:
        return self._world.state.motion.velocity[3:, 1:].T.copy()

    def asleep(self) -> Array:
        """(n,) true for the dynamic bodies that sleep."""
        return (self._world.setup.bodies.dynamic & ~self._world.state.sleep.awake)[1:]

    def masses(self) -> Array:
        return self._world.masses.mass[1:].copy()

    def contact_points(self) -> tuple[Array, Array]:
        """(c, 3) points and (c, 3) normals, of sleeping bodies too."""
        manifolds = self._world.touching(self._world.setup.bodies.dynamic)
        slot, item = np.nonzero(manifolds.valid & (manifolds.separation < TOUCHING_DISTANCE))
        return (manifolds.point_a[:, slot, item] + manifolds.point_b[:, slot, item]).T / 2, manifolds.normal[:, item].T

    def joint_states(self) -> JointStates:
        return read_joint_states(self._world.setup.joints, self._world.state.joints, self._world.state.motion)

    def move_body(self, body: Body, pose: Array) -> None:
        """Where the node of a kinematic or static body is to be at the end of the next `advance`.

        A kinematic body travels there, and contacts feel its velocity. A static one is simply put there.
        """
        if body.settings.kind == "DYNAMIC":
            raise AssetError(f"{body.node.name}: a dynamic body can be placed or grabbed, but not moved")
        self._send(self._number[body], _finite(pose, body.node.name, "pose"), self._destinations)

    def animate(self, poses: dict[Body, Array]) -> None:
        """These dynamic bodies are kinematic in the next `advance`, and travel to these poses of their nodes.

        Those of the last call that are left out now go on by physics, with the velocity that they had.
        """
        world, before = self._world, self._world.state.handover
        for body in poses:
            if body.settings.kind != "DYNAMIC" or any(body in tree.links for tree in world.setup.trees):
                raise AssetError.about(body.node.name, "only a dynamic body outside an articulation can be handed over")
        animated = frozenset(self._number[body] for body in poses if not body.settings.disable_simulation)
        if animated != before.animated:
            world.hand_over(Handover(animated, before.seats | self._seats(before.animated - animated)))
            self._destinations = {at: pose for at, pose in self._destinations.items() if at not in before.animated}
        for body, pose in poses.items():
            self._send(self._number[body], _finite(pose, body.node.name, "pose"), self._destinations)

    def _seats(self, released: frozenset[int]) -> dict[int, Array]:
        """Of the joints that fit themselves to a pose, and that now come to hold something."""
        setup, motion = self._world.setup, self._world.state.motion
        poses = [
            compose(at, turn)
            for at, turn in zip(motion.position.T, np.moveaxis(rotation_of(motion.orientation), 2, 0), strict=True)
        ]
        moves = np.array(poses) @ np.linalg.inv(setup.poses)
        return {
            index: invert_pose(moves[first] @ joint.frame0) @ moves[second] @ joint.frame1
            for index, (joint, (first, second)) in enumerate(
                zip(setup.asset.joints, setup.joints.bodies.T, strict=True)
            )
            if joint.fits_pose and not setup.enabled[index] and not released.isdisjoint((first, second))
        }

    def place_body(self, body: Body, pose: Array) -> None:
        """Put any body's node at a pose at once, at rest and awake."""
        index = self._number[body]
        self._destinations.pop(index, None)
        self._place(index, _finite(pose, body.node.name, "pose") @ self._world.masses.frames[index])

    def _place(self, index: int, pose: Array) -> None:
        self._world.place(index, pose)
        self._shown = None

    def _send(self, index: int, node_pose: Array, destinations: dict[int, Array]) -> None:
        world, pose = self._world, node_pose @ self._world.masses.frames[index]
        motion, own = world.state.motion, slice(index, index + 1)
        present = np.column_stack([rotation_of(motion.orientation[:, own])[..., 0], motion.position[:, index]])
        destinations.pop(index, None)
        if np.abs(present - pose[:3]).max() < SAME_POSE:
            return
        if world.setup.bodies.kinematic[index]:
            destinations[index] = pose
        else:
            self._place(index, pose)

    def move_collider(self, collider: Collider, pose: Array) -> None:
        """Put a collider's node at a pose in its body's node, or in the world if it has none.

        A dynamic body's centre of mass and inertia follow. Its velocities stay, so the move gives it no push.
        """
        world, index = self._world, self._number[collider]
        pose = _finite(pose, collider.node.name, "pose")
        last = world.state.collider_poses.get(index)
        if last is None or np.abs(last - pose).max() >= SAME_POSE:
            body = world.setup.index_of[world.setup.asset.colliders[index].node]
            world.disturb(body)
            world.detector.move_collider(collider, invert_pose(world.masses.frames[body]) @ pose)
            world.edit().collider_poses[index] = pose
            if world.setup.bodies.dynamic[body]:
                self._update_inertia(body)

    def _update_inertia(self, index: int) -> None:
        body, poses, placed = self.bodies[index - 1], self._world.state.collider_poses, []
        for collider in self._compounds[body]:
            if (pose := poses.get(self._number[collider])) is not None:
                node = collider.node
                moved = dataclasses.replace(node, matrix=body.node.pose @ pose @ invert_pose(node.pose) @ node.matrix)
                collider = dataclasses.replace(collider, node=moved)
            placed.append(collider)
        self._world.set_inertia(index, *principal_properties(body, placed)[1:])

    @cached_property
    def _compounds(self) -> dict[Body | None, list[Collider]]:
        return self._asset.colliders_by_body()

    def retune(self, asset: Asset) -> None:
        """Take gains, limits, targets, materials, damping and gravity from an asset with the same parts. All wake."""
        if _structure(asset) != self._structure:
            raise AssetError(
                f"{asset.name}: its bodies, colliders or joints have changed, so it needs a new simulation"
            )
        world = self._world
        world.use_asset(asset, self._report)
        state = world.edit()
        state.joints.targets = world.setup.drive_targets()
        state.motion.velocity *= world.setup.bodies.free
        state.sleep.wake(np.flatnonzero(world.setup.bodies.dynamic), world.setup.bodies.dynamic)

    def set_joint_value(self, joint: Joint, path: str, value: float) -> None:
        """Change a joint's setting from now on, such as `angular.drive.target_position`. Drive targets are cheap."""
        world, index = self._world, self._number[joint]
        asset = world.setup.asset
        settings = asset.joints[index].settings
        block, _, rest = path.partition(".")
        if rest in _TARGETS and (axis := D6_BLOCK.get(block, block)) in D6_AXES:
            if block not in BLOCKS_IN_USE[settings.kind]:
                return
            start, own = divmod(D6_AXES.index(axis), 3)
            place = (_TARGETS.index(rest), 3 * start + (own - world.setup.joints.first_axis[index]) % 3, index)
            if world.state.joints.targets[place] == value:
                return
            world.edit().joints.targets[place] = _finite(value, joint.node.name, path)
        else:
            try:
                if get_value(settings, path) == value:
                    return
            except AttributeError:
                raise AssetError(f"{joint.node.name}: a joint has no setting {path}") from None
            world.use_asset(_with_joint_value(asset, index, path, value), self._report)
        world.edit().sleep.wake(world.setup.joints.bodies[:, index], world.setup.bodies.dynamic)

    def grab(self, body: Body, local_point: Numbers) -> None:
        """Take hold of a dynamic body at a point given in its node's pose, which has no scale."""
        world, index = self._world, self._number[body]
        setup, motion = world.setup, world.state.motion
        if not setup.bodies.dynamic[index]:
            raise AssetError(f"{body.node.name}: only a dynamic body can be grabbed")
        point = transform_points(invert_pose(world.masses.frames[index]), _finite(local_point, body.node.name, "point"))
        where = motion.position[:, index] + rotation_of(motion.orientation[:, [index]])[..., 0] @ point
        assembly = label_islands(
            setup.joints.bodies[:, setup.enabled & ~world.state.joints.broken], setup.bodies.dynamic
        )
        mass = setup.bodies.mass[assembly == assembly[index]].sum()
        moment = setup.bodies.inertia[:, index].mean() + setup.bodies.mass[index] * point @ point
        world.edit().grab = Grab(index, point[:, None], where[:, None], mass, moment, np.zeros((6, 1)))
        world.edit().sleep.wake(np.array([index]), setup.bodies.dynamic)

    def drag_to(self, world_point: Numbers) -> None:
        """Pull the grabbed point toward here; nothing happens while nothing is held."""
        if grab := self._world.state.grab:
            target = _finite(world_point, self.bodies[grab.body - 1].node.name, "point")[:, None]
            self._world.edit().grab = dataclasses.replace(grab, target=target)

    def release(self) -> None:
        """Let go. The body keeps its velocity."""
        if self._world.state.grab:
            self._world.edit().grab = None

    def snapshot(self) -> Snapshot:
        return Snapshot(self.time, self._world.share(), self._world.detector.snapshot(), dict(self._destinations))

    def restore(self, snapshot: Snapshot) -> None:
        """Go back, or forward, to a snapshot of this simulation. The run continues exactly as it did from there."""
        self.time, self._destinations = snapshot.time, dict(snapshot.destinations)
        self._world.adopt(snapshot.state)
        self._world.detector.restore(snapshot.detector)

    def is_at(self, snapshot: Snapshot) -> bool:
        """Whether restoring it would change nothing."""
        world = self._world
        return snapshot.equals(Snapshot(self.time, world.state, world.detector.snapshot(), self._destinations))

    def copy(self) -> "Simulation":
        """An independent simulation at the same moment. Each can restore the other's snapshots."""
        other = copy.copy(self)
        other._world, other._destinations = self._world.copy(), dict(self._destinations)
        return other

    def shares_settings(self, other: "Simulation") -> bool:
        """Whether one is a copy of the other, and neither has had its settings changed since."""
        return self._world.setup is other._world.setup

    # Their names in the first release.
    twin, is_twin = copy, shares_settings


def _finite(values: Numbers | float, subject: str, what: str) -> Array:
    array = np.array(values, float)
    if not np.isfinite(array).all():
        raise AssetError.about(subject, f"the {what} is not finite")
    return array


def _structure(asset: Asset) -> tuple:
    kinds = [(body.settings.kind, body.settings.disable_simulation) for body in asset.bodies]
    return kinds, len(asset.colliders), len(asset.joints), len(asset.materials)


def _with_joint_value(asset: Asset, index: int, path: str, value: float) -> Asset:
    """A copy with one setting changed; the caller's asset stays as it is."""
    copies = {joint: copy.copy(joint) for joint in asset.joints}
    for joint in copies.values():
        others = joint.coupled0, joint.coupled1, joint.leader
        joint.coupled0, joint.coupled1, joint.leader = (each and copies.get(each) for each in others)
    changed = copies[asset.joints[index]]
    changed.settings = copy.deepcopy(changed.settings)
    set_value(changed.settings, path, value)
    return dataclasses.replace(asset, joints=list(copies.values()))


def record_trajectory(
    asset: Asset, seconds: float, report: Report | None = None, policy: Policy | None = None
) -> dict[str, Any]:
    """The poses of every dynamic and kinematic body, 60 times a second, the first being the start."""
    simulation = Simulation(asset, report, policy)
    poses = [(simulation.positions(), simulation.orientations())]
    for _ in range(sample_count(seconds)):
        simulation.advance(1 / SAMPLES_PER_SECOND)
        poses.append((simulation.positions(), simulation.orientations()))
    return as_trajectory(asset.bodies, simulation.masses(), poses)
