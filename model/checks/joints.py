"""Mistakes in what a joint connects, and in where its frames lie."""

import math
from collections.abc import Iterator

import numpy as np

from ..asset import Joint
from ..d6 import D6_KINDS
from ..seating import joined_frame
from ..transforms import invert_pose, quaternion_from_rotation
from .findings import Finding, about
from .survey import Survey

FRAME_GAP = 1e-3
FRAME_TURN = math.radians(0.5)
COUPLED_KINDS = {"GEAR": ("REVOLUTE", "REVOLUTE"), "RACK_AND_PINION": ("REVOLUTE", "PRISMATIC")}


def check(survey: Survey) -> Iterator[Finding]:
    for joint in survey.asset.joints:
        node, settings = joint.node, joint.settings
        if joint.missing_targets:
            yield about(node, "missing-target", f"{' and '.join(joint.missing_targets)} cannot be found")
        if not settings.active or joint.missing_targets:
            continue
        first, second = survey.ends(joint)
        if joint.target0 is not None and (joint.target0 is joint.target1 or (first and first is second)):
            yield about(node, "same-body", f"both of its ends are on {(first.node if first else joint.target0).name}")
        elif not (survey.is_dynamic(joint.target0) or survey.is_dynamic(joint.target1)):
            yield about(node, "no-dynamic-body", "neither of its ends is on a dynamic body")
        if settings.kind in COUPLED_KINDS:
            yield from _coupling(joint)
        elif settings.kind in D6_KINDS and np.isfinite(joint.frame0 + joint.frame1).all():
            yield from _frames(joint)


def _frames(joint: Joint) -> Iterator[Finding]:
    if np.abs(joint.frame0 - joint.frame1).max() < 1e-6:
        return
    snap = invert_pose(joint.frame0 @ joined_frame(joint)) @ joint.frame1
    gap, turn = math.hypot(*snap[:3, 3]), 2 * math.acos(min(quaternion_from_rotation(snap)[3], 1))
    apart = [f"{1000 * gap:.1f} mm"] * (gap > FRAME_GAP) + [f"{math.degrees(turn):.1f}°"] * (turn > FRAME_TURN)
    if apart:
        problem = f"its frames are {' and '.join(apart)} apart on locked axes"
        yield about(joint.node, "frames-apart", problem, "joint.frame1_location")


def _coupling(joint: Joint) -> Iterator[Finding]:
    settings = joint.settings
    for side, (other, kind) in enumerate(
        zip((joint.coupled0, joint.coupled1), COUPLED_KINDS[settings.kind], strict=True)
    ):
        if other is None or other.settings.kind != kind:
            named = "nothing" if other is None else other.node.name
            problem = f"it names {named} where it needs a {kind.lower()} joint"
            yield about(joint.node, "wrong-coupling", problem, f"joint.coupled{side}")
    if joint.coupled0 and joint.coupled0 is joint.coupled1:
        yield about(joint.node, "wrong-coupling", f"it names {joint.coupled0.node.name} twice", "joint.coupled1")
    name = "gear_ratio" if settings.kind == "GEAR" else "rack_ratio"
    if getattr(settings, name) == 0:
        yield about(joint.node, "zero-ratio", "its ratio is 0", f"joint.{name}")
