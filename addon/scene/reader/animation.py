"""Keyframes, drivers and constraints, sampled over the scene's frame range."""

from collections.abc import Callable

import numpy as np
from bpy.types import Object

from ....model.asset import Joint, Node, Samples
from ....model.settings import JointSettings
from ....model.settings.declaration import walk_settings
from ....model.settings.joint import BLOCKS_IN_USE
from ....model.transforms import Array, invert
from ...properties.generated import SCALED_UNITS
from ..keyframes import current_value
from ..placement import WorldMatrices
from ..ragdolls import bone_of
from ..timeline import frames_per_second, may_be_animated
from .context import Reading

ANIMATABLE = {path: declared for path, declared in walk_settings(JointSettings) if declared.animatable}


def sample_animation(reading: Reading, visit: Callable[[int], None]) -> None:
    objects, scene = reading.result.objects, reading.scene
    # Physics moves these in a file, from where their animation has them at the start.
    simulated = {
        body.node
        for body in reading.result.asset.bodies
        if body.settings.kind == "DYNAMIC" and (body.has_switch or bone_of(objects[body.node]))
    }
    nodes = [node for node in objects if node not in simulated and _may_move(node, reading)]
    targets = [
        (joint, path)
        for joint in reading.result.asset.joints
        if objects[joint.node].animation_data
        for path in ANIMATABLE
        if path.split(".")[0] in BLOCKS_IN_USE[joint.settings.kind]
    ]
    if not nodes and not targets:
        return
    frames = range(scene.frame_start, scene.frame_end + 1)
    matrices, values = [], []
    for frame in frames:
        visit(frame)
        world = WorldMatrices(reading.depsgraph, reading.scale)
        matrices.append([_local_matrix(node, objects, world) for node in nodes])
        values.append([_target(joint, path, reading) for joint, path in targets])
    times = (np.array(frames) - scene.frame_start) / frames_per_second(scene)
    for node, track in zip(nodes, zip(*matrices, strict=True), strict=True):
        node.animation = _changing(times, np.array(track))
    for (joint, path), track in zip(targets, zip(*values, strict=True), strict=True):
        if samples := _changing(times, np.array(track)):
            joint.animation[path] = samples


def _may_move(node: Node, reading: Reading) -> bool:
    """Whether the node may move relative to its parent node, which can lie several Blender parents above it."""
    obj = reading.result.objects[node]
    above = reading.result.objects[node.parent] if node.parent else None
    if node in reading.result.instancers and obj.parent != above:
        if may_be_animated(obj):
            reading.report.dropped(obj.name, "animation", "the animation inside an instance is left out")
        return False
    while obj is not None and obj != above:
        if may_be_animated(obj):
            return True
        obj = obj.parent
    return False


def _local_matrix(node: Node, objects: dict[Node, Object], world: WorldMatrices) -> Array:
    matrix = world.of(objects[node])
    return invert(world.of(objects[node.parent])) @ matrix if node.parent else matrix


def _target(joint: Joint, path: str, reading: Reading) -> float:
    value = current_value(reading.result.objects[joint.node], f"physics_assets.joint.{path}", reading.depsgraph)
    return value * (reading.scale if ANIMATABLE[path].unit in SCALED_UNITS else 1)


def _changing(times: Array, values: Array) -> Samples | None:
    """The samples up to the last change; None if there is no change."""
    steps = np.abs(values - values[-1]).reshape(len(times), -1).max(1)
    moving = np.flatnonzero(steps > 1e-6)
    return Samples(times[: moving[-1] + 2], values[: moving[-1] + 2]) if len(moving) else None
