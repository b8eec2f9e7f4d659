"""Whether a robot is fixed to the world, which URDF does not say."""

import numpy as np

from ....model.transforms import Array
from ...robots.assembly import Part

LEG = 2
"""The fewest joints in a leg."""


def moves_about(root: Part) -> bool:
    """A prop, or something with two wheels, rotors or legs. An arm, a hand or a cabinet stands still."""
    poses: dict[Part | None, Array] = {root.parent: np.eye(4)}
    paths: dict[Part | None, list[Part]] = {root.parent: []}
    for part in (parts := list(root.below())):
        poses[part], paths[part] = poses[part.parent] @ part.local, paths[part.parent] + [part] * bool(part.moves)
    inner = {each for part in parts for each in paths[part][:-1]}
    tips = [part for part in parts if part.moves and part not in inner]
    wheels = [
        each
        for each in tips
        if (settings := each.moves[0].settings).kind == "REVOLUTE"
        and settings.angular.motion == "FREE"
        and not settings.mimic.enabled
        and len(paths[each]) <= 3
    ]
    legs = set()
    for tip in (each for each in tips if len(paths[each]) >= LEG):
        # A leg starts at the trunk and reaches further down than sideways. Fingers start at the end of an arm.
        hip = paths[tip][0]
        reach = min((poses[each][:3, 3] - poses[hip][:3, 3] for each in tip.below()), key=lambda each: each[2])
        has_ball = any(each.moves[0].settings.kind == "SPHERICAL" for each in paths[tip])
        if has_ball or (poses[tip][2, 3] < 0 and -reach[2] > np.hypot(*reach[:2])):
            legs.add(hip)
    return not tips or len(wheels) >= 2 or len(legs) >= 2
