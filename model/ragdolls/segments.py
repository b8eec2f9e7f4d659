"""The plan of a ragdoll: a segment for each body, with the joint that holds it to its parent."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..algebra import perpendicular
from ..transforms import Array, rotation_about
from .creatures import creature_bones
from .humanoids import Humanoid, Limb, find_humanoid
from .skeleton import Bone, Skeleton, distance, unit

DEFAULT_SWING, DEFAULT_TWIST = math.radians(45), math.radians(20)
WIDEST = math.radians(170)
SLENDER = 0.17
"""The radius of a creature's bone with no skin, as a share of its length."""
BENT = math.sin(math.radians(10))
"""A knee or an elbow that is bent by more in the rest pose shows which way it bends."""

Range = tuple[float, float]


class Part(NamedTuple):
    """A part of a person. Angles are in degrees, and a hinge has only `bend`."""

    bend: Range
    side: Range | None
    """Toward the middle of the body, and away from it; for an arm, down and up."""
    twist: float
    radius: float
    """For a figure with no skin, as a share of the height of its shoulders above its ankles."""
    width: float = 0
    """Likewise, of a part that is wider than it is long."""


HUMAN = {
    "pelvis": Part((0, 0), None, 0, 0.075, 0.24),
    "waist": Part((-20, 35), (-20, 20), 20, 0.07, 0.21),
    "chest": Part((-15, 25), (-15, 15), 20, 0.085, 0.25),
    "head": Part((-50, 50), (-35, 35), 60, 0.065),
    "thigh": Part((-30, 120), (-25, 50), 35, 0.052),
    "shin": Part((0, 140), None, 0, 0.037),
    "foot": Part((-45, 25), (-15, 15), 20, 0.032),
    "upper arm": Part((-70, 130), (-100, 80), 90, 0.033),
    "forearm": Part((0, 145), None, 0, 0.027),
    "hand": Part((-50, 50), (-50, 50), 60, 0.024),
}


@dataclass(frozen=True, eq=False)
class Segment:
    bone: Bone
    axes: Array
    """3x3. X lies along the segment, which bends about Z toward Y. These are the axes of its joint's frame 1."""
    end: Array
    radius: float
    """For want of skin, like `width`."""
    neutral: Array
    """The axes of frame 0, from which the limits count."""
    limits: tuple[Range, Range, Range] | Range
    """About X, Y and Z; or for a hinge, about Z."""
    width: float = 0.0
    part: str = ""
    """A key of `HUMAN`, or empty."""
    parent: Bone | None = None


def plan_ragdoll(skeleton: Skeleton, chosen: list[Bone] | None, swing: float, twist: float) -> list[Segment]:
    """Parents first, and joined into one tree."""
    found = find_humanoid(skeleton)
    human = {each.bone: each for each in _Figure(*found, swing, twist).segments()} if found else {}
    if chosen is None:
        skeleton = found[1] if found else skeleton.skinned()
    bones = set(chosen or human or creature_bones(skeleton))
    segments: dict[Bone, Segment] = {}
    for bone in (each for each in skeleton.order if each in bones):
        parent = next((each for each in skeleton.lineage(bone)[1:] if each in bones), None)
        if parent is None and segments:
            parent = skeleton.nearest(bone.head, list(segments))[1]
        # The pelvis has no joint of its own to offer, if a chosen bone lies above it.
        is_human = bone in human and not (parent and human[bone].part == "pelvis")
        own = human[bone] if is_human else _plain(skeleton, bone, bones, swing, twist)
        segments[bone] = replace(own, parent=parent)
    return list(segments.values())


def _plain(skeleton: Skeleton, bone: Bone, bones: set[Bone], swing: float, twist: float) -> Segment:
    """It reaches over the bones that ride in line with it."""
    last = bone
    while len(children := skeleton.children[last]) == 1 and children[0] not in bones:
        last = children[0]
    end = skeleton.tip[last]
    axes = _axes(end - bone.head if distance(end, bone.head) else bone.frame[:3, 1], bone.frame[:3, 2])
    length = distance(end, bone.head) or SLENDER * max(skeleton.reach.values())
    limits = (-twist, twist), (-swing, swing), (-swing, swing)
    return Segment(bone, axes, bone.head + length * axes[:, 0], SLENDER * length, axes, limits)


def _axes(along: Array, toward: Array) -> Array:
    along = unit(along)
    across = np.cross(along, toward)
    across = unit(across) if np.linalg.norm(across) > 1e-3 else perpendicular(along[:, None])[:, 0]
    return np.column_stack([along, np.cross(across, along), across])


def _swung(axes: Array, along: Array) -> Array:
    """Turned the shortest way, so that X points along a direction."""
    across = np.cross(axes[:, 0], unit(along))
    sine = float(np.linalg.norm(across))
    return rotation_about(across / sine, math.atan2(sine, axes[:, 0] @ unit(along))) @ axes if sine > 1e-9 else axes


class _Figure:
    def __init__(self, humanoid: Humanoid, skeleton: Skeleton, swing: float, twist: float) -> None:
        self._humanoid, self._skeleton = humanoid, skeleton
        self._swing, self._twist = swing / DEFAULT_SWING, twist / DEFAULT_TWIST
        self._up, self._forward = humanoid.up, humanoid.forward
        self._shoulders = (humanoid.arms[0][0].head + humanoid.arms[1][0].head) / 2
        self._size = float((self._shoulders - self._end(humanoid.legs[0], 1)) @ self._up)

    def segments(self) -> list[Segment]:
        humanoid, upright = self._humanoid, _axes(self._up, self._forward)
        parts = ("pelvis", "waist", "chest") if len(humanoid.trunk) == 3 else ("pelvis", "chest")
        ends = [*(bone.head for bone in humanoid.trunk[1:]), self._shoulders + 0.03 * self._size * self._up]
        found = [self._segment(*each, upright, upright) for each in zip(parts, humanoid.trunk, ends, strict=False)]
        if head := humanoid.head:
            found.append(self._segment("head", head, head.head + 0.15 * self._size * self._up, upright, upright))
        for limbs, build in ((humanoid.legs, self._leg), (humanoid.arms, self._arm)):
            for limb, other in (limbs, limbs[::-1]):
                outward = np.cross(self._up, self._forward)
                found += build(limb, outward * np.sign(outward @ (limb[1].head - other[1].head) or 1))
        return found

    def _leg(self, limb: Limb, outward: Array) -> list[Segment]:
        neutral = _axes(-self._up, self._forward)
        found = [self._upper("thigh", limb, neutral, outward), self._hinged("shin", limb, -self._forward)]
        if len(limb) > 2:
            toes = self._end(limb, 2) - limb[2].head
            level = toes - (toes @ self._up) * self._up
            axes = _axes(level if unit(toes) @ self._forward > BENT else self._forward, self._up)
            found.append(self._segment("foot", limb[2], self._end(limb, 2), axes, axes))
        return found

    def _arm(self, limb: Limb, outward: Array) -> list[Segment]:
        neutral = _axes(outward, self._forward)
        found = [self._upper("upper arm", limb, neutral, self._up), self._hinged("forearm", limb, self._forward)]
        if len(limb) > 2:
            axes = _axes(self._end(limb, 2) - limb[2].head, self._forward)
            found.append(self._segment("hand", limb[2], self._end(limb, 2), axes, axes))
        return found

    def _end(self, limb: Limb, place: int) -> Array:
        skeleton = self._skeleton
        return limb[place + 1].head if place + 1 < len(limb) else skeleton.tip[skeleton.main_chain(limb[place])[-1]]

    def _upper(self, part: str, limb: Limb, neutral: Array, away: Array) -> Segment:
        axes = _swung(neutral, limb[1].head - limb[0].head)
        # A turn about +Y takes X toward -Z.
        return self._segment(part, limb[0], limb[1].head, axes, neutral, mirrored=bool(neutral[:, 2] @ away > 0))

    def _hinged(self, part: str, limb: Limb, toward: Array) -> Segment:
        """At zero the limb is straight."""
        upper, lower = unit(limb[1].head - limb[0].head), unit(self._end(limb, 1) - limb[1].head)
        bend = lower - (lower @ upper) * upper
        is_bent = np.linalg.norm(bend) > BENT and unit(bend) @ toward > 0.5
        neutral = _axes(upper, bend if is_bent else toward)
        angle = math.atan2(lower @ neutral[:, 1], lower @ neutral[:, 0])
        return self._segment(part, limb[1], self._end(limb, 1), neutral @ rotation_about((0, 0, 1), angle), neutral)

    def _segment(
        self, name: str, bone: Bone, end: Array, axes: Array, neutral: Array, *, mirrored: bool = False
    ) -> Segment:
        part = HUMAN[name]
        limits = _radians(part.bend, 1)
        if part.side:
            side = (-part.side[1], -part.side[0]) if mirrored else part.side
            twist = _radians((-part.twist, part.twist), self._twist)
            limits = twist, _radians(side, self._swing), _radians(part.bend, self._swing)
        return Segment(bone, axes, end, part.radius * self._size, neutral, limits, part.width * self._size, name)


def _radians(degrees: Range, factor: float) -> Range:
    return max(factor * math.radians(degrees[0]), -WIDEST), min(factor * math.radians(degrees[1]), WIDEST)
