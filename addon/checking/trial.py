"""What goes wrong when the asset is simulated: joints that open or break, and bodies that never come to rest."""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from ...engines.engine import Frame, FrameInput
from ...model.analysis.springs import Mechanism, movable_blocks
from ...model.asset import Asset, Joint
from ...model.checks.findings import Finding, about
from ...model.checks.survey import Survey
from ...model.kinematics import joint_trees
from ...model.report import AssetError, Report
from ...model.transforms import Array
from ..preview.runs import open_run

RATE = 30
"""Frames a second."""
GAP = 0.005
"""m. A joint whose locked axes open farther has come apart."""
SNAP_TIME = 0.25
"""s. Frames that start apart have a rule of their own, and get this long to close."""
DRIFT, TURN = 0.005, math.radians(2)
"""A body that moves or turns more than this in the last stretch of the run has not settled."""
LAST_STRETCH = 0.5


def check_by_trial(asset: Asset, seconds: float) -> Iterator[Finding]:
    count = max(round(seconds * RATE), 2)
    watched = max(round(min(LAST_STRETCH / seconds, 0.25) * count), 1)
    last_frames, gaps = deque[Frame](maxlen=watched + 1), np.zeros(len(asset.joints))
    try:
        with open_run(asset, count / seconds, Report()) as run:
            started_open = run.frame(0).joints.gap > GAP
            for tick in range(1, count + 1):
                run.extend(FrameInput())
                last_frames.append(frame := run.frame(tick))
                gaps = np.maximum(gaps, frame.joints.gap * (~started_open | (tick * seconds / count > SNAP_TIME)))
    except AssetError as error:
        if not error.subject:
            raise
        yield Finding("unstable", error.subject, error.problem)
        return
    for joint, gap, is_broken in zip(asset.joints, gaps, last_frames[-1].joints.broken, strict=True):
        if is_broken and not joint.settings.broken:
            yield about(joint.node, "breaks", f"it breaks within {seconds:g} s")
        elif gap > GAP and joint.settings.active:
            yield about(joint.node, "comes-apart", f"it opens by {1000 * gap:.0f} mm")
    yield from _unsettled(asset, list(last_frames), seconds)


def _unsettled(asset: Asset, frames: list[Frame], seconds: float) -> Iterator[Finding]:
    """One finding for a rig, on its liveliest body. What a motor or keyframes keep in motion is meant to move."""
    positions = np.array([frame.positions for frame in frames])
    orientations = np.array([frame.orientations for frame in frames])
    drift = np.linalg.norm(positions - positions[-1], axis=2).max(0)
    turn = 2 * np.arccos(np.abs((orientations * orientations[-1]).sum(2)).min(0).clip(0, 1))
    unrest = np.maximum(drift / DRIFT, turn / TURN)
    mechanism, owners = Mechanism(asset), asset.owners()
    down = np.array(asset.gravity)
    lowest = max((part.node.matrix[:3, 3] @ down for part in (*asset.bodies, *asset.colliders)), default=0.0)
    # A meter below where anything started, and as fast as after half a second of free fall.
    falling = (positions[-1] @ down > lowest + np.linalg.norm(down)) & (
        frames[-1].linear_velocities @ down > down @ down / 2
    )
    moving = np.argsort(-unrest, kind="stable")[: (unrest > 1).sum()].tolist()
    rigs: dict[int, set[int]] = {}
    powered, numbers = set(), {body: index for index, body in enumerate(asset.bodies)}
    for index in moving:
        if index not in rigs:
            joints = mechanism.joints_around(body := asset.bodies[index])
            ends = [owners[node] for joint in joints for node in (joint.target0, joint.target1)]
            rig = {index, *(numbers[end] for end in ends if end)}
            rigs |= dict.fromkeys(rig, rig)
            if body.settings.kind != "DYNAMIC" or any(map(_is_powered, joints)):
                powered |= rig
    stirred, done = _stirred(asset, powered, moving, positions[-1]), set()
    has_ground = any((body := owners[each.node]) is None or body.settings.kind != "DYNAMIC" for each in asset.colliders)
    floating = {link for tree in joint_trees(asset) if not tree.fixed_base and tree.joints for link in tree.links}
    for index in moving:
        node = asset.bodies[index].node
        if index in done or asset.bodies[index].settings.kind != "DYNAMIC":
            continue
        done |= rigs[index]
        if falling[index] and asset.bodies[index] in floating and not has_ground:
            # A robot is saved without a floor, which the scene that it is put in brings.
            continue
        if falling[index]:
            yield about(node, "falls", "it is below everything, and nothing holds it")
        elif stirred.isdisjoint(rigs[index]):
            motion = f"{1000 * drift[index]:.0f} mm and {math.degrees(turn[index]):.0f}°"
            yield about(node, "restless", f"after {seconds:g} s it still moves by {motion}")


def _stirred(asset: Asset, powered: set[int], moving: list[int], positions: Array) -> set[int]:
    """The powered bodies, and the moving ones within their reach, directly or by way of each other."""
    if not powered:
        return powered
    bounds, reach = Survey(asset).body_bounds, np.zeros(len(asset.bodies))
    for index, body in enumerate(asset.bodies):
        if body in bounds:
            reach[index] = np.linalg.norm(np.abs(bounds[body] - body.node.matrix[:3, 3]).max(0))
    stirred, others = list(powered), np.array([index for index in moving if index not in powered], int)
    for index in stirred:
        is_near = np.linalg.norm(positions[others] - positions[index], axis=1) <= reach[others] + reach[index]
        stirred += others[is_near].tolist()
        others = others[~is_near]
    return set(stirred)


def _is_powered(joint: Joint) -> bool:
    drives = [getattr(joint.settings, block).drive for block in movable_blocks(joint)]
    ends = [node for target in (joint.target0, joint.target1) if target for node in target.lineage()]
    is_keyed = bool(joint.animation) or any(node.animation for node in ends)
    return is_keyed or any(drive.enabled and drive.target_velocity for drive in drives)
