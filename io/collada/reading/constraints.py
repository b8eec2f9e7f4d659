"""Rigid constraints as joints."""

import math
from dataclasses import dataclass

import numpy as np

from ....model.asset import Asset, Joint, Node
from ....model.settings import JointSettings
from ....model.settings.declaration import get_value
from ....model.settings.joint import LINEAR_AXES
from ....model.transforms import Array, compose, cycle_axes, decompose
from ...common.xml_tree import Element, find_first
from ..bounds import axis_bounds
from ..mapping import DRIVE_BLOCKS, PX_JOINT
from .axes import read_limits, read_px_drives, read_px_limits, read_rest_springs
from .document import Document, name_of, note, px_extras
from .joint_kinds import simplify
from .models import BodyInstance, Instances, ModelInstance
from .nodes import NodeTree
from .rows import read_rows
from .transforms import read_px_pose, read_transform, same_place

_TWIST_Z_TO_X = compose(rotation=cycle_axes("X", "Z"))


@dataclass
class _End:
    """One side of a constraint."""

    node: Node | None
    core_frame: Array
    px_frame: Array | None
    missing: bool = False

    @staticmethod
    def on(instance: BodyInstance) -> "_End":
        return _End(instance.body.node, instance.core_frame, instance.px_frame)


class ConstraintReader:
    def __init__(self, document: Document, tree: NodeTree, instances: Instances, asset: Asset, px_chain: bool) -> None:
        self._document = document
        self._tree = tree
        self._instances = instances
        self._asset = asset
        self._px_chain = px_chain
        self._hosts: set[Node] = set()
        self._candidates: dict[ModelInstance, tuple[list[_End], Array]] = {}
        """A model's bodies, and their poses on the standard chain and on the PhysX one."""

    def read(self, element: Element, model: ModelInstance) -> None:
        document = self._document
        px = next(iter(px_extras(element, "px_d6joint")), None)
        slots = "YZX, twist X" if px else document.habits.angle_slots
        settings = self._read_settings(element, px, slots)
        attachments = [element.find("ref_attachment"), element.find("attachment")]
        ends = [self._end(attachment, model) for attachment in attachments]
        pair = [nodes[0] for url in note(element, "filtered_pair").split() if (nodes := self._tree.named(url))]
        if len(pair) == 2:
            self._asset.filtered_pairs.append((pair[0], pair[1]))
            return
        settings.active &= not (ends[0].missing or ends[1].missing)

        poses = [read_px_pose(document, find_first([px], f"local_pose{side}")) for side in (0, 1)]
        px_poses = [
            pose for pose, end in zip(poses, ends, strict=True) if pose is not None and end.px_frame is not None
        ]
        on_px_chain = len(px_poses) == 2
        local = px_poses if on_px_chain else [read_transform(document, attachment) for attachment in attachments]
        frames = [_world_frame(end, each, on_px_chain) for end, each in zip(ends, local, strict=True)]
        for side in (0, 1):
            if ends[side].missing or not (attachments[side] or on_px_chain):
                frames[side] = frames[1 - side].copy()
        if document.habits.loses_first_body and ends[0].node is None and not _meet(settings, *frames):
            found = self._find_first_body(element, model, settings, ends[1].node, local[0], frames[1], on_px_chain)
            ends[0] = found or ends[0]
            frames[0] = _world_frame(ends[0], local[0], on_px_chain)

        noted = self._instances.node_for(note(element, "node"), "joint", model.parent)
        parent = ends[0].node or model.parent
        node = (
            noted
            if noted and noted not in self._hosts
            else self._tree.add(name_of(element) or "Joint", parent, frames[0])
        )
        turn = _TWIST_Z_TO_X if slots == "XYZ, twist Z" else np.eye(4)
        joint = Joint(node, settings, ends[0].node, ends[1].node, frames[0] @ turn, frames[1] @ turn)
        simplify(joint, node.pose)
        if node is not noted:
            node.matrix = joint.frame0.copy()
        elif not same_place(node.pose, joint.frame0):
            joint.node = self._tree.add(name_of(element), node, joint.frame0.copy())
        self._hosts.add(joint.node)
        self._asset.joints.append(joint)

    def _read_settings(self, element: Element, px: Element | None, slots: str) -> JointSettings:
        document, settings, common = self._document, JointSettings(), element.find("technique_common")
        settings.active = document.boolean(find_first([common], "enabled"), True)
        read_limits(document, common, settings, slots, bool(px))
        if not px:
            settings.collide = not document.boolean(find_first([common], "interpenetrate"), False)
            read_rest_springs(document, common, settings)
            return settings
        read_rows(document, [px], PX_JOINT, settings)
        read_px_limits(document, common, px, settings)
        read_px_drives(document, px, settings, self._asset.settings.steps_per_second)
        if document.habits.forces_may_be_in_grams and _has_forces(settings):
            document.warn(px, "this writer may base forces and stiffnesses on grams; they are read as they stand")
        return settings

    def _end(self, attachment: Element | None, model: ModelInstance) -> _End:
        world = _End(None, model.origin, model.origin if self._px_chain else None)
        reference = (attachment.get("rigid_body") or attachment.get("node")).strip() if attachment else ""
        if not attachment or reference in ("", "#", "@world"):
            return world
        if instance := self._instances.find_body(reference, model):
            return _End.on(instance)
        identifier = reference.rpartition("/")[2]
        nodes = (self._tree.named_below(identifier, model.parent) if model.parent else []) or self._tree.named(
            identifier
        )
        if nodes:
            return _End(nodes[0], nodes[0].matrix, nodes[0].pose if self._px_chain else None)
        self._document.error(attachment, f"the rigid body '{reference}' is missing, so the joint is switched off")
        world.missing = True
        return world

    def _find_first_body(
        self,
        element: Element,
        model: ModelInstance,
        settings: JointSettings,
        second: Node | None,
        local0: Array,
        frame1: Array,
        on_px_chain: bool,
    ) -> _End | None:
        """The body on which frame 0 meets frame 1, and the one on which they are best aligned if there are several."""
        if model not in self._candidates:
            others = [_End.on(each) for each in dict.fromkeys(model.bodies.values())]
            poses = [[decompose(_base(end, chain))[0] for end in others] for chain in (False, True)]
            self._candidates[model] = others, np.reshape(poses, (2, -1, 4, 4))
        others, poses = self._candidates[model]
        frames = poses[int(on_px_chain)] @ local0
        meeting = [
            index for index in np.flatnonzero(_meet(settings, frames, frame1)) if others[index].node is not second
        ]
        if not meeting:
            self._document.warn(element, "its frames are apart; this writer may have left out the first body")
            return None
        end = others[min(meeting, key=lambda index: float(np.abs(frames[index] - frame1).sum()))]
        assert end.node
        self._document.warn(element, f"names no first body, but its frames meet on '{end.node.name}', which is taken")
        return end


def _base(end: _End, on_px_chain: bool) -> Array:
    return end.px_frame if on_px_chain and end.px_frame is not None else end.core_frame


def _world_frame(end: _End, local: Array, on_px_chain: bool) -> Array:
    base = _base(end, on_px_chain)
    pose = decompose(base)[0] @ decompose(local)[0]
    pose[:3, 3] = (base @ local)[:3, 3]
    return pose


def _meet(settings: JointSettings, frames0: Array, frame1: Array) -> Array:
    """For one frame 0 or many: whether the origins are as close as the linear limits ask, to the digits printed."""
    gaps = np.einsum("...i,...ij->...j", frame1[:3, 3] - frames0[..., :3, 3], frames0[..., :3, :3])
    slack = 1e-3 + 2e-5 * float(np.abs(frame1[:3, 3]).max())
    lower, upper = np.transpose([axis_bounds(getattr(settings, name)) for name in LINEAR_AXES])
    return np.all((lower - slack <= gaps) & (gaps <= upper + slack), axis=-1)


def _has_forces(settings: JointSettings) -> bool:
    drives = [get_value(settings, path) for paths in DRIVE_BLOCKS.values() for path in paths]
    limits = (settings.linear_x, settings.angular_x, settings.angular_y)
    return (
        math.isfinite(min(settings.break_force, settings.break_torque))
        or any(drive.enabled and (drive.mode == "FORCE" or math.isfinite(drive.max_force)) for drive in drives)
        or any(limit.stiffness or limit.damping for limit in limits)
    )
