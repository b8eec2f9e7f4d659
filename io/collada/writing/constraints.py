"""Joints as rigid constraints, and filtered pairs as constraints that hold nothing."""

import itertools

import numpy as np

from ....model.asset import Asset, Joint, Node
from ....model.filtering import covered_colliders
from ....model.settings.joint import JOINT_KINDS
from ....model.transforms import Array, compose, cycle_axes, invert_pose
from ...common.xml_tree import Element
from ..mapping import PX_JOINT
from .actors import Actor, actors_by_node
from .axes import add_limits, add_px_drives, add_px_limits, add_rest_springs, warn_of_physx3_limits
from .elements import add_notes, add_pose, add_px, add_rows, px_pose, xml_name
from .joint_fit import fit_joint
from .nodes import NodeWriter
from .output import Output

_TWIST_X_TO_Z = compose(rotation=cycle_axes("Z", "X"))
# A pair of large subtrees would need a constraint for every two of their bodies.
_MOST_CONSTRAINTS_FOR_A_PAIR = 256


class ConstraintWriter:
    def __init__(self, output: Output, asset: Asset, actors: list[Actor], nodes: NodeWriter, model: Element) -> None:
        self._output = output
        self._asset = asset
        self._actors = actors_by_node(asset, actors)
        self._nodes = nodes
        self._model = model

    def write_joint(self, joint: Joint) -> None:
        output, name = self._output, joint.node.name
        for path in joint.animation:
            output.report.dropped(name, path, "animation is not written")
        if joint.settings.kind in ("GEAR", "RACK_AND_PINION"):
            output.report.dropped(name, "kind", f"COLLADA has no {JOINT_KINDS[joint.settings.kind][0].lower()} joint")
            output.report_unwritten(name, joint.settings, {"kind"})
            return
        fitted = fit_joint(output, joint)
        if output.extras:
            warn_of_physx3_limits(output.report, name, fitted.settings)
        add_notes(self._add(name, fitted), name, node=self._nodes.ids[joint.node] if output.extras else "")

    def write_filtered_pairs(self) -> None:
        """Two bodies that a joint connects do not collide, even if the joint leaves all six axes free."""
        asset, report = self._asset, self._output.report
        covered = covered_colliders(asset)

        def whole_actors(node: Node) -> list[Actor]:
            colliders = dict.fromkeys(asset.colliders[number] for number in covered[node])
            actors = dict.fromkeys(self._actors[each.node] for each in colliders)
            return list(actors) if all(each in colliders for actor in actors for each in actor.colliders) else []

        for first, second in asset.filtered_pairs:
            ours, theirs = whole_actors(first), whole_actors(second)
            small = len(ours) * len(theirs) <= _MOST_CONSTRAINTS_FOR_A_PAIR
            pairs = [(a, b) for a, b in itertools.product(ours, theirs) if a is not b] if small else []
            pairs = [pair for pair in pairs if any(each.body.settings.kind == "DYNAMIC" for each in pair)]
            if not pairs:
                report.dropped(first.name, "filtered_pairs", f"COLLADA cannot keep it from touching '{second.name}'")
                continue
            report.approximated(first.name, "filtered_pairs", f"a free joint keeps it from touching '{second.name}'")
            for a, b in pairs:
                free = Joint(first, target0=a.body.node, target1=b.body.node, frame0=b.pose, frame1=b.pose)
                element = self._add(f"{a.body.node.name}_ignores_{b.body.node.name}", free)
                if self._output.extras:
                    add_notes(element, filtered_pair=f"{self._nodes.ids[first]} {self._nodes.ids[second]}")

    def _add(self, name: str, joint: Joint) -> Element:
        output, settings = self._output, joint.settings
        element = self._model.add("rigid_constraint", sid=output.ids.new(name, "joint"), name=xml_name(name))
        poses = [
            self._add_attachment(element, "ref_attachment", joint.target0, joint.frame0),
            self._add_attachment(element, "attachment", joint.target1, joint.frame1),
        ]
        common = element.add("technique_common")
        common.add("enabled", "true" if settings.active and (output.extras or not settings.broken) else "false")
        common.add("interpenetrate", "false" if settings.collide else "true")
        add_limits(common, settings, "YZX, twist X" if output.extras else "XYZ, twist Z")
        if not output.extras:
            add_rest_springs(common, settings)
            return element
        px = add_px(element, "px_d6joint")
        for side, pose in enumerate(poses):
            px.add(f"px:local_pose{side}", px_pose(pose))
        add_rows(px, PX_JOINT, settings)
        add_px_limits(common, px, settings)
        add_px_drives(px, settings, self._asset.settings.steps_per_second)
        return element

    def _add_attachment(self, element: Element, tag: str, target: Node | None, frame: Array) -> Array:
        extras, actor = self._output.extras, self._actors.get(target)
        local = (invert_pose(actor.pose) if actor else np.eye(4)) @ (frame if extras else frame @ _TWIST_X_TO_Z)
        reference = "" if not actor else f"#{self._model.get('id')}/{actor.sid}" if extras else actor.sid
        add_pose(element.add(tag, rigid_body=reference), local)
        return local
