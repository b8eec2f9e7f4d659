"""Distance joints as spatial tendons, and fixed tendons."""

import math

from ....model.asset import Joint, Node
from ....model.couplings import TendonPath, tendon_paths
from ....model.kinematics import joint_trees
from ...common.xml_tree import Element
from ...robots.axes import ENDLESS
from ...robots.names import name_in_file
from ...robots.notes import is_unchanged, robot_of
from ...robots.spelling import amounts
from ..imported import DISTANCE_SLACK, distance_values, tendon_values
from .constraints import add_site
from .kept import follow_renames, write_element
from .output import RIGID, Output


def write_tendons(output: Output) -> None:
    paths = [path for tree in joint_trees(output.asset) for path in tendon_paths(tree, output.tree.owners)]
    unwritten = {(robot_of(path[0][0].node), path[0][1].name, path[0][0]): path for path in paths}
    for robot, kept in output.robots.items():
        for element in kept.find_all("tendon/fixed") + kept.find_all("tendon/spatial"):
            key = next((key for key in unwritten if key[:2] == (robot, element.get("name"))), None)
            imported = [float(word) for word in element.get("imported").split()]
            element.set(imported="")
            if not imported or (key and is_unchanged(imported, tendon_values([own for _, own in unwritten[key]]))):
                write_element(output, robot, "tendon", element)
                if key and imported:
                    del unwritten[key]
    for (robot, _, _), path in unwritten.items():
        _write_fixed(output, robot, path)
    on_paths = {id(share) for path in paths for _, share in path}
    for joint in output.tree.joints:
        if any(id(share) not in on_paths for share in joint.tendons):
            output.report.dropped(joint.node.name, "tendons", "no tendon of an articulation reaches the joint")
        limit = joint.settings.distance
        if joint.settings.kind == "DISTANCE" or (joint.settings.kind == "D6" and limit.maximum is not None):
            _write_distance(output, joint)


def _write_fixed(output: Output, robot: Node | None, path: TendonPath) -> None:
    (first, root), terms = path[0], [(output.tree.chains.get(joint), share.gearing) for joint, share in path]
    joints = [(output.joint_name(chain[0]), gearing) for chain, gearing in terms if chain]
    if not (root.active and joints):
        return
    name = output.names.new("tendon", root.name)
    output.names.remember(robot, "tendon", root.name, name)
    element = output.sections["tendon"].add("fixed", name=name, **{"class": RIGID})
    for joint, gearing in joints:
        element.add("joint", joint=joint.name, coef=amounts(gearing))
    shift = sum(joint.shift * gearing for joint, gearing in joints) - root.offset
    # PhysX turns each link against the tendon's base, so a joint feels the leverage of all the joints beyond it too.
    felt = [sum(share.force_coefficient for _, share in path[place:]) / len(path) for place in range(len(path))]
    gearings = [share.gearing for _, share in path]
    scale = abs(sum(a * b for a, b in zip(felt, gearings, strict=True))) / (sum(each**2 for each in gearings) or 1)
    element.set(stiffness=amounts(root.stiffness * scale), damping=amounts(root.damping * scale))
    element.set(springlength=amounts(root.rest_length + shift))
    if root.limit_stiffness and (root.lower, root.upper) != (None, None):
        lower, upper = -ENDLESS if root.lower is None else root.lower, ENDLESS if root.upper is None else root.upper
        element.set(range=amounts(lower + shift, max(upper, lower + 1e-5) + shift))
    message = f"in MuJoCo the tendon {root.name} pulls on each joint by its gearing, and its limits are hard"
    output.report.approximated(first.node.name, "tendons", message)


def _write_distance(output: Output, joint: Joint) -> None:
    limit, kept, name = joint.settings.distance, output.kept(joint.node), output.names.of("tendon", joint.node)
    element = Element("spatial", {"name": name} | output.tuning(joint.node, "spatial"))
    element.children = kept.children if kept else []
    is_same = is_unchanged(output.note(joint.node).imported, distance_values(limit))
    ends = list(zip(output.tree.ends(joint), (joint.frame0, joint.frame1), strict=True))
    if not (_is_at_its_sites(output, joint, element) and follow_renames(output, robot_of(joint.node), element) == ""):
        sites = [add_site(output, link, name_in_file(joint.node), frame) for link, frame in ends]
        element.children = [Element("site", {"site": site}) for site in sites]
    output.sections["tendon"].children.append(element)
    output.document.tendons[joint] = name
    if is_same and kept:
        return
    is_distance = joint.settings.kind == "DISTANCE"
    lower, upper = (is_distance and limit.minimum) or 0.0, ENDLESS if limit.maximum is None else limit.maximum
    slack = DISTANCE_SLACK * (is_distance and not math.isclose(lower, upper))
    lower, upper = max(lower - slack, 0), max(upper + slack, lower + 1e-5)
    element.set(range="", stiffness="", damping="", springlength="")
    if limit.spring and is_distance:
        element.set(stiffness=amounts(limit.spring_stiffness), damping=amounts(limit.spring_damping))
        element.set(springlength=amounts(lower, upper))
        if slack and limit.spring_damping:
            output.report.approximated(joint.node.name, "distance.spring_damping", "MuJoCo damps a slack tendon too")
    else:
        element.set(range=amounts(lower, upper))


def _is_at_its_sites(output: Output, joint: Joint, element: Element) -> bool:
    """Whether the joint still runs between the two sites that it was imported with."""
    wanted = [each.get("site") for each in element.children]
    ends = zip(wanted, output.tree.ends(joint), (joint.frame0, joint.frame1), strict=False)
    return len(wanted) == 2 and all(
        any(
            output.note(node).name == site and math.dist(node.matrix[:3, 3], frame[:3, 3]) < 1e-5 for node in link.nodes
        )
        for site, link, frame in ends
    )
