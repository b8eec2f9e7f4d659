"""Shows ragdolls on their armatures: each bone keeps the place in its body that the animation last gave it."""

from collections import defaultdict

import numpy as np
from bpy.types import Depsgraph, Object, PoseBone, TransformConstraint
from mathutils import Matrix

from ....model.ragdolls.skeleton import Skeleton, carriers, deforming
from ....model.report import Report
from ....model.transforms import Array, invert_pose
from ...scene.meshes import read_array
from ...scene.placement import WorldMatrices, in_metres
from ...scene.ragdolls import BONE_CONSTRAINTS, bone_of, pose_bones, posing_constraints, release_bones
from ...scene.reader import SceneAsset
from ...scene.skeletons import read_bones

_TARGETS = {
    channel: [f"to_min_{axis}{suffix}" for axis in "xyz"]
    for channel, suffix in (("LOCATION", ""), ("ROTATION", "_rot"), ("SCALE", "_scale"))
}
"""With no range to map from, a Transformation constraint gives its least values."""


def bone_matrices(armature: Object, depsgraph: Depsgraph) -> Array:
    """(n, 4, 4) in the armature's space, as the depsgraph has them."""
    pose = armature.evaluated_get(depsgraph).pose
    assert pose is not None
    return read_array(pose.bones, "matrix", 16, np.float32).reshape(-1, 4, 4).swapaxes(1, 2).astype(float)


class BoneWriter:
    """For one armature. To be made with the scene at its first frame, in the authored pose."""

    def __init__(self, armature: Object, bodies: dict[str, int], scale: float) -> None:
        """`bodies` has the place in the asset of each bone's body."""
        self.armature, self._scale = armature, scale
        self.bodies = set(bodies.values())
        posed, rest = pose_bones(armature), read_bones(armature, np.eye(4))
        own, everything = [rest[name] for name in bodies], list(rest.values())
        members = {*deforming(everything), *own}
        carrier = carriers(Skeleton(everything, [bone for bone in everything if bone in members]), own)
        self.rows = [row for row, bone in enumerate(posed) if posing_constraints(bone)]
        """Of the bones that it moves, among all of the armature's."""
        self._names = [posed[row].name for row in self.rows]
        self._carriers = [carrier[rest[name]].name for name in self._names]
        self._body = np.array([bodies[name] for name in self._carriers], int)
        self._offsets: list[Array] = []
        """For each tick: (k, 4, 4) each bone in its body, in metres."""
        self._is_simulated: list[bool] = []
        self._written: Array | None = None

    @property
    def is_shown(self) -> bool:
        return self._written is not None

    def record(self, tick: int, poses: dict[int, Array], matrices: WorldMatrices, depsgraph: Depsgraph) -> None:
        """Note where the animation has the bones of the bodies that follow it at this tick, with these poses."""
        del self._offsets[tick:], self._is_simulated[tick:]
        offsets = self._offsets[-1] if tick else np.tile(np.eye(4), (len(self.rows), 1, 1))
        if held := self.bodies.intersection(poses):
            offsets, local = offsets.copy(), bone_matrices(self.armature, depsgraph)[self.rows]
            world = matrices.of(self.armature) @ in_metres(local, self._scale)
            for body in held:
                offsets[self._body == body] = invert_pose(poses[body]) @ world[self._body == body]
        self._offsets.append(offsets)
        self._is_simulated.append(held != self.bodies)

    def write(self, tick: int, poses: Array, depsgraph: Depsgraph) -> None:
        """`poses` are of all the asset's bodies. Where all follow the animation, Blender is left to show that."""
        tick = min(tick, len(self._offsets) - 1)
        if not self._is_simulated[tick]:
            self.put_back()
            return
        world = in_metres(poses[self._body] @ self._offsets[tick], 1 / self._scale)
        bones, shown = _by_name(self.armature), _by_name(self.armature.evaluated_get(depsgraph))
        for place, (name, carrier) in enumerate(zip(self._names, self._carriers, strict=True)):
            constraints = posing_constraints(bones[name]) if name in bones else []
            if carrier != name and carrier in shown:
                _match_influence(constraints, shown[carrier])
            if self._written is None or (world[place] != self._written[place]).any():
                _pose(constraints, Matrix(world[place].tolist()))
        self._written = world

    def put_back(self) -> None:
        if self.is_shown:
            release_bones(self.armature)
        self.reset()

    def reset(self) -> None:
        self._written = None


def _by_name(armature: Object) -> dict[str, PoseBone]:
    return {bone.name: bone for bone in pose_bones(armature)}


def _pose(constraints: list[TransformConstraint], matrix: Matrix) -> None:
    location, rotation, scale = matrix.decompose()
    values = {"LOCATION": location, "ROTATION": rotation.to_euler(), "SCALE": scale}
    for constraint in constraints:
        for name, value in zip(_TARGETS[constraint.map_to], values[constraint.map_to][:], strict=True):
            if getattr(constraint, name) != value:
                setattr(constraint, name, value)
        if not constraint.enabled:
            constraint.enabled = True


def _match_influence(constraints: list[TransformConstraint], carrier: PoseBone) -> None:
    """Whoever blends a body's bone back to its keyframes means the bones that ride on it too."""
    influence = next((each.influence for each in carrier.constraints if each.name == BONE_CONSTRAINTS["ROTATION"]), 1)
    for constraint in constraints:
        if constraint.influence != influence:
            constraint.influence = influence


def bone_writers(scene_asset: SceneAsset, scale: float, report: Report) -> list[BoneWriter]:
    found: dict[Object, dict[str, int]] = defaultdict(dict)
    for index, body in enumerate(scene_asset.asset.bodies):
        tie = None if body.node in scene_asset.instancers else bone_of(scene_asset.objects[body.node])
        if tie and found[tie[0]].setdefault(tie[1], index) != index:
            report.warn(body.node.name, "", f"its bone {tie[1]} has another body, and follows that one")
    for armature in found:
        if getattr(armature.data, "pose_position", "") == "REST":
            report.warn(armature.name, "", "it is set to Rest Position, so only the overlay shows its ragdoll's motion")
    return [BoneWriter(armature, bodies, scale) for armature, bodies in found.items()]
