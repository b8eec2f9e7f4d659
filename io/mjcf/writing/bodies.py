"""The tree of bodies with their masses and joints, and where each joint starts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....model.asset import Joint
from ....model.kinematics import joint_motion
from ....model.mass import MassProperties
from ....model.report import AssetError
from ....model.transforms import Array, compose, invert_pose
from ...common.xml_tree import Element
from ...robots.assembly import mass_values
from ...robots.axes import Coordinate, coordinates_of
from ...robots.losses import report_for_all
from ...robots.names import name_in_file
from ...robots.notes import is_unchanged, robot_of
from ...robots.spelling import amounts, coordinates
from ...robots.tree import Link, is_plain
from .output import JointName, Output, State, placement, wxyz

MOST_DEPTH = 490
"""MuJoCo's parser stops at 500 levels of elements."""
CARRIER_WEIGHT = 100.0
"""How many times heavier than all dynamic bodies together a kinematic body is to what is jointed to it."""
_LEAST = 2e-15
"""MuJoCo refuses a smaller mass or moment on a body that moves."""


class Weld(NamedTuple):
    """Holds a stand-in to the link whose frame it has."""

    stand_in: Link
    link: Link
    joint: Joint | None


def add_stand_ins(output: Output) -> list[Weld]:
    """Bodies that MuJoCo needs and the asset does not have.

    A loop's joint with a limit, a drive or a slide has to be a joint of the tree, so it gets a second copy of its body,
    with half of the mass. A mocap body has no velocity, so what is jointed to it hangs on a heavy body that follows it.
    """
    tree, welds = output.tree, []
    coupled = {each for joint in tree.joints for each in (joint.coupled0, joint.coupled1, joint.leader)}
    for joint in [each for each in tree.loops if not is_plain(each) or each in coupled]:
        tree.loops.remove(joint)
        if len(coordinates_of(joint, balls=True, articulated=False)) == 6 and _is_loose(joint):
            continue
        backwards = not tree.moves(joint.target1)
        parent, link = tree.ends(joint)[:: -1 if backwards else 1]
        heavy = tree.link_of[(body := tree.owners[link.node]) and body.node]
        assert heavy.mass is not None
        heavy.mass = replace(heavy.mass, mass=heavy.mass.mass / 2, inertia=heavy.mass.inertia / 2)
        welds.append(Weld(Link(heavy.node, body=heavy.body, mass=heavy.mass), heavy, joint))
        tree.hang(welds[-1].stand_in, parent, joint, backwards=backwards)
        message = "the joint closes a loop, so it holds a copy of its body, which is welded on and has half of the mass"
        output.report.approximated(joint.node.name, "kind", message)
    total = CARRIER_WEIGHT * sum(link.mass.mass for link in tree.world.below() if link.mass and tree.moves(link.node))
    for link in [each for each in tree.world.children if each.is_kinematic]:
        if held := [each for each in link.children if each.chain]:
            reach = max(np.linalg.norm(each.pose[:3, 3] - link.pose[:3, 3]) for top in held for each in top.below())
            mass = MassProperties(total, np.zeros(3), np.eye(3) * total * max(float(reach), 0.1) ** 2)
            carrier = Link(link.node, mass=mass, parent=tree.world, children=held, pose=link.pose, is_free=True)
            link.children = [each for each in link.children if each not in held]
            for each in held:
                each.parent = carrier
            tree.world.children.append(carrier)
            welds.append(Weld(carrier, link, None))
    return welds


def _is_loose(joint: Joint) -> bool:
    chain = coordinates_of(joint, balls=True, articulated=False)
    return not (joint.settings.slerp.enabled or any(each.limits or each.settings.drive.enabled for each in chain))


def write_bodies(output: Output) -> None:
    tree = output.tree
    links = list(tree.world.below())[1:]
    # An engine has to give the pose of every body.
    folded = set() if output.for_running else {link for link in links if _is_between_joints(link)}
    # The asset's own bodies come first, so that they keep their names.
    for link in sorted(links, key=lambda each: tree.link_of[each.node] is not each):
        assert link.node is not None
        if tree.link_of[link.node] is not link:
            output.body_names[link] = output.names.new("body", f"{name_in_file(link.node)}_stand_in")
        elif link not in folded:
            output.body_names[link] = output.names.of("body", link.node)
    depths = {tree.world: 0}
    for link in (each for each in links if each not in folded):
        parent, chain = link.parent, link.chain
        while parent and parent in folded:
            parent, chain = parent.parent, parent.chain + chain
        assert parent is not None and link.node is not None
        depths[link] = depths[parent] + 1
        if depths[link] > MOST_DEPTH:
            raise AssetError.about(link.node.name, f"MuJoCo reads no chain of more than {MOST_DEPTH} bodies")
        pose = placement(invert_pose(parent.pose) @ link.pose)
        output.elements[link] = element = output.elements[parent].add("body", name=output.body_names[link], **pose)
        _write_body(output, link, element)
        if link.is_free:
            _write_free_joint(output, link, element)
        _write_joints(output, link, chain, element)
    _report_chains(output)


def _is_between_joints(link: Link) -> bool:
    """A light body that an import put between the joints of one of MuJoCo's bodies."""
    is_bare = not (link.colliders or any(node.visuals for node in link.nodes))
    if link.note.role != "helper" or not (is_bare and link.chain and len(link.children) == 1):
        return False
    return bool(link.children[0].chain) and not any(each.in_ball for each in link.chain)


def _write_body(output: Output, link: Link, element: Element) -> None:
    assert link.node is not None
    name, is_own = element.get("name"), output.tree.link_of[link.node] is link
    if is_own and link.body:
        output.document.bodies[link.body] = name
    if is_own and link.is_kinematic:
        element.set(mocap="true")
        output.document.mocap[link.node] = name
    elif link.mass and (link.body is None or link.body.settings.disable_gravity):
        element.set(gravcomp="1")
    if is_own and (kept := output.kept(link.node)) and kept.tag == "body":
        element.set(**kept.attributes | element.attributes)
    if link.mass and not _needs_no_mass(output, link):
        moments, axes = link.mass.principal()
        moments = np.maximum(moments, _LEAST)
        # The margin keeps the rounding of a flat plate's moments from breaking the rule again.
        if (excess := 2 * moments.max() - moments.sum() * (1 - 1e-6)) > 0:
            if excess > 1e-4 * moments.max():
                message = "MuJoCo refuses a moment above the sum of the other two, so those two are raised"
                output.report.approximated(link.node.name, "inertia", message)
            moments += excess / 2 * (np.arange(3) != moments.argmax())
        frame = {"pos": "0 0 0"} | placement(compose(link.mass.center, axes))
        element.add("inertial", **frame, mass=amounts(max(link.mass.mass, _LEAST)), diaginertia=amounts(*moments))


def _needs_no_mass(output: Output, link: Link) -> bool:
    """A base that had none in its file, and is still welded to the world."""
    note, above = output.note(link.node), link
    while above.parent and not (above.chain or above.is_free):
        above = above.parent
    is_massless = link.body and note.role == "massless" and is_unchanged(note.imported, mass_values(link.body.settings))
    return bool(is_massless) and above.parent is None


def _twist(link: Link | None, point: Array) -> Array:
    """The authored velocity of its body at a point of the world, and its spin."""
    if link is None or link.body is None or link.mass is None or link.body.settings.kind != "DYNAMIC":
        return np.zeros(6)
    (linear, angular), pose = link.body.world_velocities(), link.body.node.pose
    return np.array([*linear + np.cross(angular, point - pose[:3, 3] - pose[:3, :3] @ link.mass.center), *angular])


def _write_free_joint(output: Output, link: Link, element: Element) -> None:
    assert link.node is not None
    kept = output.kept(link.node)
    imported = kept.find("joint") if kept and output.tree.link_of[link.node] is link else None
    name = output.names.new("joint", (imported and imported.get("name")) or f"{element.get('name')}_free")
    if imported:
        element.add("joint", **imported.attributes | {"name": name, "type": "free"})
        output.names.remember(robot_of(link.node), "joint", imported.get("name"), name)
    else:
        element.add("freejoint", name=name)
    pose, body = link.node.pose, output.tree.owners[link.node]
    twist = _twist(output.tree.link_of[body and body.node], pose[:3, 3])
    is_default = np.allclose(pose, link.pose, atol=1e-6) and not twist.any()
    output.states.append(State(name, [*pose[:3, 3], *wxyz(pose)], [*twist[:3], *twist[3:] @ pose[:3, :3]], is_default))


def _write_joints(output: Output, link: Link, chain: list[Coordinate], body: Element) -> None:
    to_body = invert_pose(link.pose)
    if link.joint and chain and link.joint not in output.tree.articulated:
        _take_speeds_from_bodies(link)
    for each in chain:
        group = [other for other in chain if other.in_ball and other.joint is each.joint] if each.in_ball else [each]
        if each is not group[0]:
            continue
        joint, (anchor, direction) = each.joint, each.line
        if len(output.tree.chains[joint]) == len(group):
            name = output.names.of("joint", joint.node)
        else:
            name = output.names.new("joint", f"{name_in_file(joint.node)}_{'ball' if each.in_ball else each.block}")
        element = body.add("joint", name=name, type="ball" if each.in_ball else "hinge" if each.turns else "slide")
        element.set(**output.tuning(joint.node, "joint"), **placement(compose(to_body[:3] @ (*anchor, 1))))
        shift = 0.0 if each.in_ball else output.note(joint.node).ref
        for member in group:
            output.document.joints[joint, member.block], output.joint_elements[member] = JointName(name, shift), element
        _write_friction(element, each)
        if each.in_ball:
            _write_ball(output, group, to_body, element)
            continue
        element.set(axis=coordinates(to_body[:3, :3] @ direction), ref=_unless_zero(each.rest + shift))
        if limits := each.limits:
            # MuJoCo takes an empty range for no limit.
            element.set(range=amounts(limits[0] + shift, max(limits[1], limits[0] + 1e-5) + shift))
            _soften_limit(output, each, element)
        output.states.append(
            State(name, [each.start + shift], [each.speed], each.start == each.rest and not each.speed)
        )


def _soften_limit(output: Output, coordinate: Coordinate, element: Element) -> None:
    """With a low impedance, a negative `solref` is a spring and a damper that give an acceleration."""
    axis, joint = coordinate.settings, coordinate.joint
    if axis.stiffness and joint not in output.tree.articulated:
        inertia = output.mechanism.effective_inertia(joint, coordinate.block)
        gains = amounts(-axis.stiffness / inertia, -axis.damping / inertia)
        element.set(solreflimit=gains, solimplimit="0.001 0.001 0.001")


def _take_speeds_from_bodies(link: Link) -> None:
    """Outside an articulation the bodies have the velocities, and the joint gets the share that it allows."""
    point, columns = link.pose[:3, 3], []
    for anchor, direction in (each.line for each in link.chain):
        columns.append([*np.cross(direction, point - anchor), *direction])
    columns = [own if each.turns else [*own[3:], 0, 0, 0] for each, own in zip(link.chain, columns, strict=True)]
    if (relative := _twist(link, point) - _twist(link.parent, point)).any():
        for each, speed in zip(
            link.chain, np.linalg.lstsq(np.transpose(columns), relative, rcond=None)[0], strict=True
        ):
            each.speed = float(speed)


def _unless_zero(value: float) -> str:
    return amounts(value) if value else ""


def _write_friction(element: Element, coordinate: Coordinate) -> None:
    axis, settings = coordinate.settings, coordinate.joint.settings
    armature = axis.armature if axis.armature is not None else settings.armature * (not settings.older_armature)
    values = {"damping": axis.viscous_friction, "frictionloss": axis.dynamic_friction, "armature": armature}
    higher_terms = element.get("damping").split()[1:]
    element.set(**{name: _unless_zero(value) for name, value in values.items()})
    if higher_terms:
        element.set(damping=" ".join([amounts(axis.viscous_friction), *higher_terms]))


def _write_ball(output: Output, group: list[Coordinate], to_body: Array, element: Element) -> None:
    axes = to_body[:3, :3] @ np.transpose([each.line[1] for each in group])
    turn, spin = axes @ [each.start - each.rest for each in group], axes @ [each.speed for each in group]
    position = wxyz(joint_motion(np.array([0, 0, 0, *turn])))
    output.states.append(State(element.get("name"), [*position], [*spin], not (turn.any() or spin.any())))
    if angles := [each.limits[1] for each in group if each.limits]:
        element.set(range=amounts(0, max(*angles, 1e-5)))
        if not output.kept(node := group[0].joint.node) or min(angles) != max(angles):
            message = "MuJoCo limits a ball's whole angle, twist included, and gets the wider of the cone's angles"
            output.report.approximated(node.name, "cone", message)


def _report_chains(output: Output) -> None:
    several = [
        joint.node.name
        for joint, chain in output.tree.chains.items()
        if sum(each.turns and not each.in_ball for each in chain) > 1
    ]
    message = "its turns become hinges about Z, Y and X in a row, which differ from it at large angles"
    report_for_all(output.report, several, "kind", message, dropped=False)
