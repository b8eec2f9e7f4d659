"""Equalities: the joints that close loops, and mimics, gears and racks."""

import numpy as np

from ....model.asset import Joint
from ....model.d6 import as_d6
from ....model.transforms import Array, compose, invert_pose
from ...common.xml_tree import Element
from ...robots.couplings import couplings_of
from ...robots.names import name_in_file
from ...robots.notes import robot_of
from ...robots.spelling import amounts, coordinates
from ...robots.tree import Link
from .bodies import Weld
from .output import RIGID, Output, placement, wxyz

HINGE_SPAN = 0.05
"""Two points this far to either side of a hinge stand for its axis."""


def write_equalities(output: Output, welds: list[Weld]) -> None:
    for joint in output.tree.loops:
        _close_loop(output, joint)
    for stand_in, link, joint in welds:
        bodies = {"body1": output.body_names[stand_in], "body2": output.body_names[link]}
        name = output.names.new("equality", bodies["body1"])
        output.sections["equality"].add("weld", name=name, **bodies, relpose="0 0 0 1 0 0 0", **{"class": RIGID})
        if joint:
            output.document.equalities.setdefault(joint, []).append(name)
    for joint, follower, leader, ratio, offset in couplings_of(output.tree, output.report):
        kept = output.kept(joint.node)
        imported = kept.find("equality") if kept else None
        name = output.names.new("equality", (imported and imported.get("name")) or name_in_file(joint.node))
        element = output.sections["equality"].add("joint", **imported.attributes if imported else {"class": RIGID})
        element.set(name=name, joint1=output.joint_name(follower).name, joint2=output.joint_name(leader).name)
        # The polynomial is in the distances of both joints from their `ref`.
        element.set(polycoef=amounts(round(ratio * leader.rest + offset - follower.rest, 7), ratio, 0, 0, 0))
        output.document.equalities.setdefault(joint, []).append(name)
        if imported:
            output.names.remember(robot_of(joint.node), "equality", imported.get("name"), name)


def add_site(output: Output, link: Link, name: str, pose: Array) -> str:
    """`pose` is in the asset's world."""
    site = Element("site", {"name": output.names.new("site", name), **placement(link.local(pose)), "group": "4"})
    output.elements[link].children.append(site)
    return site.get("name")


def _close_loop(output: Output, joint: Joint) -> None:
    d6, (first, second), kind = as_d6(joint), output.tree.ends(joint), joint.settings.kind
    bodies = {"body1": output.body_names[first], "body2": output.body_names[second]}
    for shift in (-HINGE_SPAN, HINGE_SPAN) if kind == "REVOLUTE" else (0.0,):
        frames = [frame @ compose((shift, 0, 0)) for frame in (d6.frame0, d6.frame1)]
        near, far = first.local(frames[0]), second.local(frames[1])
        name = output.names.of("equality", joint.node)
        tuning = output.tuning(joint.node, "equality")
        element = output.sections["equality"].add("weld" if kind == "FIXED" else "connect", name=name, **tuning)
        output.document.equalities.setdefault(joint, []).append(name)
        if kind == "FIXED":
            relative = near @ invert_pose(far)
            pose = coordinates([*near[:3, 3], *wxyz(relative)])
            element.set(**bodies, anchor=coordinates(far[:3, 3]), relpose=pose)
        elif np.allclose((first.pose @ near)[:3, 3], (second.pose @ far)[:3, 3], atol=1e-6, rtol=0):
            element.set(**bodies, anchor=coordinates(near[:3, 3]))
        else:
            # One anchor would take the loop for closed in the file's pose.
            element.set(site1=add_site(output, first, name, frames[0]), site2=add_site(output, second, name, frames[1]))
