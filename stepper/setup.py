"""An asset as the tables that a step reads, and the state that it starts from."""

import math
from dataclasses import dataclass

import numpy as np

from ..model.articulations import JointTree, joint_trees
from ..model.asset import Asset, Joint, Node
from ..model.report import AssetError, Report
from ..model.settings.joint import BLOCKS_IN_USE, AngularAxis, LinearAxis
from ..model.transforms import Array
from .algebra import split_poses
from .articulations import as_weld, start_tree
from .bodies import Bodies, Masses, read_bodies
from .constraints.contacts import ContactMemory
from .constraints.couplings import Couplings, coupled_coordinates, read_couplings
from .constraints.joint_table import JointTable, is_one_sided, read_joints
from .constraints.joints import JointMemory
from .motion import Motion
from .sleep import Sleep
from .solvers.colouring import recolour
from .state import State
from .table import Table, items_last


@dataclass(eq=False)
class Setup:
    """What stays as it is until the simulation is retuned."""

    asset: Asset
    index_of: dict[Node | None, int]
    """The body that each node belongs to."""
    poses: Array
    """(n, 4, 4) the principal frames as authored."""
    bodies: Bodies
    trees: list[JointTree]
    joints: JointTable
    couplings: Couplings
    enabled: Array
    """The joints that hold something."""
    joint_colour: Array

    def drive_targets(self) -> Array:
        return np.array([self.joints.drives.target_position, self.joints.drives.target_velocity])


def read_setup(asset: Asset, masses: Masses, report: Report) -> Setup:
    if not np.isfinite(asset.gravity).all():
        raise AssetError(f"{asset.name}: gravity is not a finite number")
    number = {body: index for index, body in enumerate(asset.bodies, 1)}
    index_of = {node: number[body] if body else 0 for node, body in asset.owners().items()}
    poses = np.array([np.eye(4), *(body.node.pose for body in asset.bodies)]) @ masses.frames
    bodies, names = read_bodies(asset, masses), [asset.name, *(body.node.name for body in asset.bodies)]
    _refuse(names, ~np.all(np.isfinite(poses), (1, 2)), "its transform is not finite")
    _refuse(names, _has_nan(bodies), "a setting of its body is not a number")

    trees = joint_trees(asset)
    tree_of = {joint: index for index, tree in enumerate(trees) for joint in tree.joints}
    welds = {tree.joints[0]: as_weld(tree.joints[0]) for tree in trees if tree.fixed_base}
    as_solved = [welds.get(joint, joint) for joint in asset.joints]
    for joint in (joint for joint, weld in welds.items() if weld is not joint):
        report.approximated(joint.node.name, "kind", "as in PhysX, the joint at an articulation's base does not move")
    joints = read_joints(as_solved, [tree_of.get(joint, -1) for joint in asset.joints], index_of, poses)
    _refuse(
        [joint.node.name for joint in asset.joints], _has_nan(joints), "a frame or setting of its joint is not a number"
    )
    if asset.settings.solver == "TGS":
        _drop_limit_bounces(asset.joints, joints, report)
    couplings = read_couplings(asset.joints, joints, bodies.dynamic, report)
    for joint in asset.joints:
        if joint not in tree_of:
            _report_changed_limits(joint, report)

    disabled = np.array([False, *(body.settings.disable_simulation for body in asset.bodies)])
    enabled = np.array([joint.settings.active for joint in asset.joints], bool)
    enabled &= bodies.dynamic[joints.bodies].any(0) & ~disabled[joints.bodies].any(0)
    enabled &= joints.bodies[0] != joints.bodies[1]
    colour = np.zeros(len(enabled), int)
    colour[enabled] = recolour(joints.bodies[:, enabled], bodies.dynamic, np.full(enabled.sum(), -1))
    return Setup(asset, index_of, poses, bodies, trees, joints, couplings, enabled, colour)


def start_state(setup: Setup) -> State:
    asset, bodies = setup.asset, setup.bodies
    velocity = items_last([np.zeros((2, 3)), *(body.world_velocities() for body in asset.bodies)], 6)
    names = [asset.name, *(body.node.name for body in asset.bodies)]
    _refuse(names, ~np.all(np.isfinite(velocity), 0), "its initial velocity is not finite")
    poses, velocity = setup.poses.copy(), velocity * bodies.free

    joints = JointMemory.blank(len(asset.joints))
    joints.targets = setup.drive_targets()
    joints.broken[:] = [joint.settings.broken for joint in asset.joints]
    angles = {}
    for tree in setup.trees:
        angles |= start_tree(tree, setup.index_of, poses, velocity)
    joints.twist[:] = [angles.get(joint, 0) for joint in asset.joints]
    motion = Motion(*split_poses(poses), velocity * bodies.free)
    if setup.couplings.weight.any():
        coupled = setup.joints.take(setup.couplings.joint.ravel())
        joints.coupled = coupled_coordinates(setup.couplings, coupled, motion, joints.coupled, 0)[1]
        joints.coupled_at_start = joints.coupled.copy()

    awake = bodies.dynamic & [False, *(not body.settings.starts_asleep for body in asset.bodies)]
    motion.velocity *= awake
    countdown = np.array([0.0, *(body.settings.wake_counter for body in asset.bodies)])
    sleep = Sleep(awake, np.arange(len(awake)), countdown, np.zeros_like(velocity))
    return State(motion, sleep, ContactMemory.blank(np.zeros(0, np.int64)), joints, bodies.inertia.copy())


def _has_nan(table: Table) -> Array:
    parts = [
        _has_nan(column) if isinstance(column, Table) else np.isnan(column).any(tuple(range(column.ndim - 1)))
        for column in vars(table).values()
    ]
    return np.any(parts, 0)


def _refuse(names: list[str], faulty: Array, cause: str) -> None:
    if faulty.any():
        raise AssetError(f"{names[faulty.argmax()]}: cannot be simulated: {cause}")


def _drop_limit_bounces(joints: list[Joint], table: JointTable, report: Report) -> None:
    """PhysX 5 bounces only off a limit that a step starts beyond, and its TGS solver lets no step do so."""
    for index in np.flatnonzero(table.limits.restitution.any(0)):
        message = "as in PhysX, a limit does not bounce with the TGS solver; set the scene's solver to PGS"
        report.warn(joints[index].node.name, "restitution", message)
    table.limits.restitution[:] = 0


def _report_changed_limits(joint: Joint, report: Report) -> None:
    cone = joint.settings.cone
    if joint.settings.kind == "SPHERICAL" and cone.stiffness > 0 and None not in (cone.angle0, cone.angle1):
        message = "PhysX 5 pushes a soft cone's joint out to the limit from inside too, which the preview does not"
        report.warn(joint.node.name, "cone.stiffness", message)
    for name in BLOCKS_IN_USE[joint.settings.kind]:
        axis = getattr(joint.settings, name)
        if not isinstance(axis, LinearAxis | AngularAxis) or axis.motion != "LIMITED":
            continue
        if is_one_sided(axis) and name not in ("angular", "angular_x"):
            report.dropped(joint.node.name, name, "as in PhysX, a limit with only one bound does not act")
        elif isinstance(axis, AngularAxis) and max(-axis.lower, axis.upper) > math.pi + 1e-6:
            report.approximated(
                joint.node.name, name, "as in PhysX, a limit beyond ±180° acts at ±180° outside an articulation"
            )
