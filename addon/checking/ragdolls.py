"""Mistakes in ragdolls."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from bpy.types import Object

from ...model.algebra import connected_labels
from ...model.asset import Asset, Body
from ...model.checks import Finding
from ..blender_types import SceneContext
from ..scene.ragdolls import bone_of, pose_bones, root_of


def check_ragdolls(context: SceneContext, asset: Asset) -> Iterator[Finding]:
    """Of those whose bodies are in the asset."""
    in_asset = {body.node.name: body for body in asset.bodies}
    ragdolls: dict[tuple[Object, Object | None], list[Body]] = defaultdict(list)
    for obj in context.view_layer.objects:
        if obj.name in in_asset and (tie := bone_of(obj)):
            ragdolls[tie[0], obj.parent].append(in_asset[obj.name])
        # In a ragdoll of the first release, each bone names its body.
        for body in filter(None, map(root_of, pose_bones(obj))):
            if body.name in in_asset:
                ragdolls[obj, body.parent].append(in_asset[body.name])
    if not ragdolls:
        return
    owners, number = asset.owners(), {body: index for index, body in enumerate(asset.bodies)}
    ends = [(owners[joint.target0], owners[joint.target1]) for joint in asset.joints if joint.settings.active]
    pairs = np.array([(number[first], number[second]) for first, second in ends if first and second], int)
    labels = connected_labels(pairs.reshape(-1, 2).T, len(number))
    for (armature, _), bodies in ragdolls.items():
        pieces: dict[int, list[Body]] = defaultdict(list)
        for body in bodies:
            pieces[int(labels[number[body]])].append(body)
        if len(pieces) > 1:
            loose, *_, main = (piece[0].node.name for piece in sorted(pieces.values(), key=len))
            problem = f"its ragdoll is in {len(pieces)} pieces: no joints lead from {loose} to {main}"
            yield Finding("ragdoll-in-pieces", armature.name, problem, other=loose)
