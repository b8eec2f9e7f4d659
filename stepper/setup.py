"""An asset as the tables that a step reads, and the state that it starts from."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from ..model.algebra import split_poses
from ..model.asset import Asset, Body, Joint, Node
from ..model.kinematics import BASE, JointTree, as_weld, forward_kinematics, joint_coordinates, joint_trees
from ..model.report import AssetError, Report
from ..model.settings.joint import BLOCKS_IN_USE, D6_AXES, AngularAxis, LinearAxis
from ..model.settings.scene import PREVIEW_QUALITIES
from ..model.transforms import Array
from .bodies import Bodies, Masses, Motion, read_bodies
from .constraints.contacts import ContactMemory
from .constraints.couplings import Couplings, coupled_coordinates, read_couplings
from .constraints.joint_table import JointTable, free_axes, is_one_sided, read_joints
from .constraints.joints import JointMemory
from .constraints.mechanisms import Axes, Coupling, read_axes, read_joint_couplings
from .handover import NO_HANDOVER, Handover
from .solvers.colouring import recolour
from .state import Pace, Sleep, State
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
    hangs_on: Array
    """For each body, the joint that holds it in an articulation's tree, or −1."""
    axes: Axes
    joint_couplings: list[Coupling]

    def drive_targets(self) -> Array:
        return np.array([self.joints.drives.target_position, self.joints.drives.target_velocity])


def read_setup(asset: Asset, masses: Masses, report: Report, handover: Handover = NO_HANDOVER) -> Setup:
    if not np.isfinite(asset.gravity).all():
        raise AssetError.about(asset.name, "gravity is not a finite number")
    if asset.preview_quality not in PREVIEW_QUALITIES:
        raise AssetError.about(asset.name, f"the preview's quality must be one of {', '.join(PREVIEW_QUALITIES)}")
    number = {body: index for index, body in enumerate(asset.bodies, 1)}
    index_of = {node: number[body] if body else 0 for node, body in asset.owners().items()}
    poses = np.array([np.eye(4), *(body.node.pose for body in asset.bodies)]) @ masses.frames
    trees = joint_trees(asset)
    links = {link for tree in trees for link in tree.links}
    for body in asset.bodies:
        if body in links and any((*body.settings.lock_position, *body.settings.lock_rotation)):
            report.dropped(body.node.name, "lock_position", "as in PhysX, a link of an articulation has no locked axes")
    bodies = handover.bodies(read_bodies(asset, masses, links))
    names = [asset.name, *(body.node.name for body in asset.bodies)]
    _refuse(names, ~np.all(np.isfinite(poses), (1, 2)), "its transform is not finite")
    _refuse(names, _has_nan(bodies), "a setting of its body is not a number")

    tree_of = {joint: index for index, tree in enumerate(trees) for joint in tree.joints}
    welds = {tree.joints[0]: as_weld(tree.joints[0]) for tree in trees if tree.fixed_base}
    as_solved = handover.joints([welds.get(joint, joint) for joint in asset.joints])
    for joint in (joint for joint, weld in welds.items() if weld is not joint):
        report.approximated(joint.node.name, "kind", "as in PhysX, the joint at an articulation's base does not move")
    joints = read_joints(as_solved, [tree_of.get(joint, -1) for joint in asset.joints], index_of, poses)
    axes = read_axes(as_solved, joints)
    joint_couplings = read_joint_couplings(asset, joints, trees)
    faulty = _has_nan(joints) | _has_nan(axes)
    for coupling in joint_couplings:
        faulty[coupling.terms[0].joint] |= any(
            each is not None and math.isnan(each) for each in (*coupling[1:], *itertools.chain(*coupling.terms))
        )
    _refuse([joint.node.name for joint in asset.joints], faulty, "a frame or setting of its joint is not a number")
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
    holds = enabled & ~np.array([joint.settings.broken for joint in asset.joints], bool)
    hangs_on = _hang_links(asset, trees, joints, bodies, holds)
    return Setup(
        asset, index_of, poses, bodies, trees, joints, couplings, enabled, colour, hangs_on, axes, joint_couplings
    )


def _hang_links(asset: Asset, trees: list[JointTree], joints: JointTable, bodies: Bodies, holds: Array) -> Array:
    number: dict[Body | Joint, int] = {body: index for index, body in enumerate(asset.bodies, 1)}
    number |= {joint: index for index, joint in enumerate(asset.joints)}
    hangs_on = np.full(len(bodies.mass), -1)
    # Converters bolt a floating base to the world with an ordinary weld. Hung on that, it needs no freedom and no rows.
    is_bolt = (
        holds & ~free_axes(joints).any(0) & np.isinf(joints.break_load).all(0) & (joints.mass_scale == 1).all((0, 1))
    )
    is_bolt &= ~(bodies.dynamic | bodies.kinematic)[joints.bodies].all(0)
    for tree in trees:
        root = number[tree.links[0]]
        hangs_on[root] = next(iter(np.flatnonzero(is_bolt & (joints.bodies == root).any(0))), -1)
        for joint, link in zip(tree.joints, tree.moving_links, strict=True):
            if holds[number[joint]]:
                hangs_on[number[link]] = number[joint]
    return hangs_on


def start_state(setup: Setup, masses: Masses) -> State:
    asset, bodies = setup.asset, setup.bodies
    velocity = items_last([np.zeros((2, 3)), *(body.world_velocities() for body in asset.bodies)], 6)
    names = [asset.name, *(body.node.name for body in asset.bodies)]
    _refuse(names, ~np.all(np.isfinite(velocity), 0), "its initial velocity is not finite")
    poses, velocity = setup.poses.copy(), velocity * bodies.free

    joints = JointMemory.blank(len(asset.joints))
    joints.targets = setup.drive_targets()
    joints.broken[:] = [joint.settings.broken for joint in asset.joints]
    angles, owners = {}, asset.owners()
    for tree in setup.trees:
        angles |= _start_tree(tree, setup, owners, poses, velocity)
    joints.twist[:] = [angles.get(joint, 0) for joint in asset.joints]
    motion = Motion(*split_poses(poses), velocity * bodies.free)
    if setup.couplings.weight.any():
        coupled = setup.joints.take(setup.couplings.joint.ravel())
        joints.coupled = coupled_coordinates(setup.couplings, coupled, motion, joints.coupled, 0)[1]
        joints.coupled_at_start = joints.coupled.copy()

    awake = bodies.dynamic & [False, *(not body.settings.starts_asleep for body in asset.bodies)]
    awake |= bodies.thrust.any(0)
    motion.velocity *= awake
    countdown = np.array([0.0, *(body.settings.wake_counter for body in asset.bodies)])
    sleep = Sleep(awake, np.arange(len(awake)), countdown, np.zeros_like(velocity))
    contacts, zeros = ContactMemory.blank(np.zeros(0, np.int64)), np.zeros(len(awake))
    pace = Pace(np.zeros_like(velocity), zeros.copy(), zeros.astype(int))
    return State(masses, motion, sleep, contacts, joints, bodies.inertia.copy(), pace, zeros + 1, zeros)


def _start_tree(
    tree: JointTree, setup: Setup, owners: dict[Node | None, Body | None], poses: Array, velocity: Array
) -> dict[Joint, float]:
    """Put an articulation's links where its joints' start positions and speeds have them.

    `poses`, (n, 4, 4), and `velocity`, (6, n), are of the principal frames, and are changed in place. Only a floating
    root keeps its own velocity. Returns the angle of each joint that has one turning axis, with its whole turns.
    """

    def index_of(body: Body | None) -> int:
        return setup.index_of[body.node if body else None]

    coordinates, speeds, angles = [], [], {}
    for joint, d6 in zip(tree.joints, tree.d6_joints(), strict=True):
        axes = [getattr(d6.settings, name) for name in D6_AXES]
        free = np.array([axis.motion != "LOCKED" for axis in axes])
        authored = zip(axes, joint_coordinates(d6.frame0, d6.frame1), strict=True)
        coordinates.append(
            free * [own if axis.start_position is None else axis.start_position for axis, own in authored]
        )
        speeds.append(free * [axis.start_velocity for axis in axes])
        if free[3:].sum() == 1:
            angles[joint] = float(coordinates[-1][3:].sum())

    links, base = tree.linkage(owners, lambda body: setup.poses[index_of(body)]), index_of(tree.base(owners))
    indices = [index_of(body) for body in tree.moving_links]
    placed = forward_kinematics(poses[base], links, coordinates)
    for link, (pose, frame0, frame1), child, speed in zip(links, placed, indices, speeds, strict=True):
        poses[child], parent = pose, base if link.parent == BASE else indices[link.parent]
        sign, centre = (-1 if link.is_reversed else 1), pose[:3, 3]
        spin = sign * frame1[:3, :3] @ speed[3:]
        carried = velocity[:3, parent] + np.cross(velocity[3:, parent], centre - poses[parent, :3, 3])
        velocity[:3, child] = carried + sign * frame0[:3, :3] @ speed[:3] + np.cross(spin, centre - frame1[:3, 3])
        velocity[3:, child] = velocity[3:, parent] + spin
    return angles


def _has_nan(table: Table) -> Array:
    parts = [
        _has_nan(column) if isinstance(column, Table) else np.isnan(column).any(tuple(range(column.ndim - 1)))
        for column in vars(table).values()
    ]
    return np.any(parts, 0)


def _refuse(names: list[str], faulty: Array, cause: str) -> None:
    if faulty.any():
        raise AssetError.about(names[faulty.argmax()], f"cannot be simulated: {cause}")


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
