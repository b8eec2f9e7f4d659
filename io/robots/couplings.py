"""Mimics, gears and racks, which are all one coordinate following another."""

from collections.abc import Iterator
from typing import NamedTuple

from ...model.asset import Joint
from ...model.report import Report
from .axes import Coordinate, coupled_coordinate
from .tree import LinkTree


class Coupling(NamedTuple):
    """follower = ratio × leader + offset."""

    joint: Joint
    """The follower of a mimic, or the gear or rack itself."""
    follower: Coordinate
    leader: Coordinate
    ratio: float
    offset: float


def couplings_of(tree: LinkTree, report: Report) -> Iterator[Coupling]:
    def find(joint: Joint | None, axis: str = "X") -> Coordinate | None:
        return coupled_coordinate(tree.chains.get(joint, []), axis) if joint else None

    for joint in tree.joints:
        settings, mimic = joint.settings, joint.settings.mimic
        if settings.kind in ("GEAR", "RACK_AND_PINION"):
            follower, leader, field = find(joint.coupled1), find(joint.coupled0), "kind"
            ratio = -settings.gear_ratio if settings.kind == "GEAR" else 1 / (settings.rack_ratio or float("inf"))
            # These couple speeds, so the two joints keep whatever offset they start with.
            offset = follower.start - ratio * leader.start if follower and leader else 0.0
        elif mimic.enabled:
            follower, leader, field = find(joint, mimic.axis), find(joint.leader, mimic.leader_axis), "mimic"
            ratio, offset = mimic.ratio, mimic.linear_offset if settings.kind == "PRISMATIC" else mimic.angular_offset
        else:
            continue
        if follower and leader and follower is not leader:
            yield Coupling(joint, follower, leader, ratio, offset)
        else:
            report.dropped(joint.node.name, field, "it does not couple two hinges or sliders that are in the file")
