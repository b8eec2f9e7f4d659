"""The joints of ragdolls, which are stored as in the armature's rest pose, in the pose that it has now."""

import math

import numpy as np

from ....model.asset import Node
from ....model.seating import beyond_limits, seated
from ....model.transforms import Array, decompose, invert_pose
from ..placement import in_metres
from ..ragdolls import bone_of
from .context import Reading

NOTABLE = math.radians(15)
"""Animators go a little past a person's limits all the time."""


def pose_joints(reading: Reading) -> None:
    asset, objects = reading.result.asset, reading.result.objects
    to_rest: dict[Node | None, Array] = {}
    for body in asset.bodies:
        if body.node not in reading.result.instancers and (tie := bone_of(objects[body.node])):
            armature, name = tie
            assert armature.pose is not None
            rest = reading.matrices.of(armature) @ in_metres(armature.pose.bones[name].bone.matrix_local, reading.scale)
            to_rest[body.node] = decompose(rest)[0] @ invert_pose(body.node.pose)
    for joint in asset.joints:
        if joint.node.parent is joint.target0 and joint.target0 in to_rest and joint.target1 in to_rest:
            joint.frame1 = invert_pose(to_rest[joint.target1]) @ to_rest[joint.target0] @ joint.frame1
            if not np.isfinite(joint.frame1).all():
                continue
            if (beyond := beyond_limits(joint)) > NOTABLE:
                problem = f"its bone is posed {math.degrees(beyond):.0f}° past a limit, which is widened to that"
                reading.report.approximated(joint.node.name, "limits", problem)
            fitted = seated(joint, invert_pose(joint.frame0) @ joint.frame1)
            joint.settings, joint.frame0, joint.frame1 = fitted.settings, fitted.frame0, fitted.frame1
            joint.fits_pose = True
