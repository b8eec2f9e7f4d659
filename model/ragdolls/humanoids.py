"""Finding the trunk, head and limbs of a figure that stands on two legs: by the bones' names, or else by shape."""

import math
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from ..transforms import Array
from .skeleton import Bone, Skeleton, distance, unit

Limb = list[Bone]
"""Its upper and lower bone, and its hand or foot if it has one."""

LEG_NAMES = (("thigh", "upleg", "upperleg"), ("shin", "calf", "lowerleg", "leg", "knee"), ("foot", "ankle"))
ARM_NAMES = (("upperarm", "uparm", "arm"), ("forearm", "lowerarm", "elbow"), ("hand", "wrist"))
"""Those of Rigify, Mixamo, Unreal, VRM and 3ds Max, with their words run together."""
SIDES = ({"l", "left"}, {"r", "right"})

LEG_JOINTS, ARM_JOINTS = (0.09, 0.47, 0.85), (0.2, 0.53, 0.8)
"""Where a person's joints lie on the way from the middle of the trunk to the tip of the toes or fingers."""
ALIKE = 0.05
"""Two chains mirror each other if their bones' lengths differ by less than this share of the whole."""
UPRIGHT = math.cos(math.radians(45))
"""Of the angle between the legs and the trunk. A cat has the names of a person, but stands otherwise."""
SPINE_JOINTS = (0.3, 0.6)
"""Where the waist and the chest begin, on the way from the hips to the shoulders."""


@dataclass(frozen=True, eq=False)
class Humanoid:
    trunk: list[Bone]
    """The pelvis, and then up to two more."""
    head: Bone | None
    legs: list[Limb]
    arms: list[Limb]
    up: Array
    forward: Array


def find_humanoid(skeleton: Skeleton) -> tuple[Humanoid, Skeleton] | None:
    """With the skeleton that it was found in, which may be the skinned part of the one given."""
    legs, arms = _named(skeleton, LEG_NAMES), _named(skeleton, ARM_NAMES)
    if not (legs and arms):
        skeleton = skeleton.skinned()
        legs, arms = _shaped(skeleton)
    humanoid = _assembled(skeleton, legs, arms) if legs and arms else None
    return (humanoid, skeleton) if humanoid else None


def _is_called(bone: Bone, names: tuple[str, ...]) -> bool:
    """Whatever comes before the name is some program's prefix. A word after it, such as twist, makes another bone."""
    words = [word for word in bone.words if not any(word in side for side in SIDES)]
    return any("".join(words[start:]) in names for start in range(len(words)))


def _named(skeleton: Skeleton, names: tuple[tuple[str, ...], ...]) -> list[Limb]:
    """The left one first."""
    limbs = []
    for side in SIDES:
        own = [bone for bone in skeleton.order if side.intersection(bone.words)]
        lowers = [bone for bone in own if _is_called(bone, names[1]) and not _is_called(bone, names[0][:2])]
        chains = [
            [upper, lower]
            for upper in own
            if _is_called(upper, names[0])
            for lower in lowers
            if upper in skeleton.lineage(lower)[1:] and lower.words != upper.words
        ]
        if not chains:
            return []
        limb = max(chains, key=lambda chain: skeleton.reach[chain[0]])
        limbs.append(limb + [bone for bone in skeleton.below(limb[1]) if _is_called(bone, names[2])][:1])
    return limbs


def _shaped(skeleton: Skeleton) -> tuple[list[Limb], list[Limb]]:
    """The legs and arms are the two long pairs of chains that mirror each other."""
    found = [
        (skeleton.main_chain(first), skeleton.main_chain(second))
        for bone in skeleton.order
        for first, second in combinations(skeleton.children[bone], 2)
        if _mirror(skeleton, first, second)
    ]
    pairs: list[tuple[list[Bone], list[Bone]]] = []
    for pair in sorted(found, key=lambda pair: -skeleton.reach[pair[0][0]]):
        taken = {chain[0] for other in pairs for chain in other}
        if all(taken.isdisjoint(skeleton.lineage(chain[0])) for chain in pair):
            pairs.append(pair)
    reaches = [skeleton.reach[pair[0][0]] for pair in pairs]
    if len(pairs) < 2 or (len(pairs) > 2 and reaches[2] > 0.75 * reaches[1]):
        return [], []
    legs, arms = sorted(pairs[:2], key=lambda pair: (len(skeleton.lineage(pair[0][0])), pair[0][0].head[2]))
    return _split(skeleton, legs, LEG_JOINTS), _split(skeleton, arms, ARM_JOINTS)


def _mirror(skeleton: Skeleton, first: Bone, second: Bone) -> bool:
    """Judged by the first three bones, since a hand may hold something that the other does not."""
    chains = [skeleton.main_chain(each)[:3] for each in (first, second)]
    if not 2 <= len(chains[0]) == len(chains[1]):
        return False
    lengths = np.array([[distance(a.head, b.head) for a, b in pairwise(chain)] for chain in chains])
    reaches = skeleton.reach[first], skeleton.reach[second]
    return bool(np.ptp(lengths, axis=0).sum() < ALIKE * lengths[0].sum()) and min(reaches) > 0.75 * max(reaches)


def _split(skeleton: Skeleton, chains: tuple[list[Bone], list[Bone]], shares: tuple[float, ...]) -> list[Limb]:
    """Of each chain, the bones that start nearest to where a person has joints."""
    middle, limbs = (chains[0][0].head + chains[1][0].head) / 2, []
    for chain in sorted(chains, key=lambda chain: -chain[1].head[0]):
        points = np.array([middle, *(bone.head for bone in chain), skeleton.tip[chain[-1]]])
        way = np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))
        # The tip itself may stand for the last joint: such a limb has no hand or foot.
        picks = np.array(list(combinations(range(len(way)), 3)))
        gaps = np.diff(way[picks], axis=1, prepend=0) / way[picks[:, 2:]] - np.diff(shares, prepend=0) / shares[2]
        errors = (gaps**2).sum(1) + (way[picks[:, 2]] / way[-1] - shares[2]) ** 2
        limbs.append([chain[index] for index in picks[errors.argmin()] if index < len(chain)])
    return limbs


def _assembled(skeleton: Skeleton, legs: list[Limb], arms: list[Limb]) -> Humanoid | None:
    hips, shoulders = ((limbs[0][0].head + limbs[1][0].head) / 2 for limbs in (legs, arms))
    up, top = unit(shoulders - hips), skeleton.fork(arms[0][0], arms[1][0])
    pelvis = skeleton.fork(top, legs[0][0], legs[1][0])
    limb_bones = {bone for limb in (*legs, *arms) for bone in skeleton.below(limb[0])}
    if (
        top in limb_bones
        or pelvis in limb_bones
        or any(unit(leg[0].head - leg[-1].head) @ up < UPRIGHT for leg in legs)
    ):
        return None

    def height(bone: Bone) -> float:
        return float((bone.head - hips) @ up) / distance(hips, shoulders)

    above_legs = set(skeleton.lineage(legs[0][0]) + skeleton.lineage(legs[1][0]))
    spine = [bone for bone in skeleton.lineage(top) if bone not in above_legs]
    waist_and_chest = {min(spine, key=lambda bone: abs(height(bone) - share)) for share in SPINE_JOINTS if spine}
    trunk = [pelvis, *(bone for bone in reversed(spine) if bone in waist_and_chest)]
    limb_bones |= {bone for arm in arms for bone in skeleton.lineage(arm[0])}
    head = _head(skeleton, [bone for bone in skeleton.below(trunk[-1]) if bone not in limb_bones], top, up)
    return Humanoid(trunk, head, legs, arms, up, _forward(skeleton, legs, up))


def _head(skeleton: Skeleton, candidates: list[Bone], top: Bone, up: Array) -> Bone | None:
    if named := [bone for bone in candidates if _is_called(bone, ("head",))]:
        return named[0]
    highest = max(candidates, key=lambda bone: float(skeleton.tip[bone] @ up), default=None)
    if highest is None or (skeleton.tip[highest] - top.head) @ up <= 0:
        return None
    neck = [bone for bone in reversed(skeleton.lineage(highest)) if bone in candidates]
    if wearers := [bone for bone in neck if len(bone.skin)]:
        return max(wearers, key=lambda bone: float(np.ptp(bone.skin, axis=0).prod()))
    return next((bone for bone in neck if len(skeleton.children[bone]) > 1), highest)


def _forward(skeleton: Skeleton, legs: list[Limb], up: Array) -> Array:
    """Where the toes point. A figure with no feet has its first leg on its left."""
    forward = unit(np.cross(legs[0][0].head - legs[1][0].head, up))
    toes = [skeleton.tip[skeleton.main_chain(leg[2])[-1]] - leg[2].head for leg in legs if len(leg) > 2]
    return -forward if toes and unit(np.sum(toes, 0)) @ forward < -0.3 else forward
