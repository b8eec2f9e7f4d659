"""Reads, frame by frame, which bodies follow their animation, and where that has them."""

from bpy.types import Depsgraph, Object

from ...engines.engine import FrameInput
from ...model.kinematics import joint_trees
from ...model.report import Report
from ...model.transforms import decompose
from ..scene.placement import WorldMatrices
from ..scene.reader import SceneAsset
from ..scene.switches import is_on, switches_of
from .display.bones import BoneWriter


class HandoverReader:
    def __init__(self, scene_asset: SceneAsset, bones: list[BoneWriter], scale: float, report: Report) -> None:
        asset = scene_asset.asset
        self._bones, self._scale = bones, scale
        self._objects = [scene_asset.objects[body.node] for body in asset.bodies]
        self._switches: dict[int, list[Object]] = {}
        switched = {index: body for index, body in enumerate(asset.bodies) if body.has_switch}
        links = {link for tree in joint_trees(asset) for link in tree.links} if switched else set()
        for index, body in switched.items():
            if body in links:
                report.dropped(body.node.name, "animated", "a link of an articulation cannot follow its animation")
            else:
                self._switches[index] = switches_of(self._objects[index])
        self._of_ragdolls = {index for each in bones for index in each.bodies}
        self._never_simulated = {index for index in self._of_ragdolls if asset.bodies[index].settings.kind != "DYNAMIC"}

    def __bool__(self) -> bool:
        return bool(self._switches or self._never_simulated)

    def objects(self) -> set[Object]:
        """Those whose animation matters, if only for a ragdoll's starting pose."""
        bodies = {self._objects[index] for index in (*self._switches, *self._of_ragdolls)}
        return bodies.union(*self._switches.values())

    def read(self, tick: int, depsgraph: Depsgraph, found: FrameInput) -> None:
        """For the frame that the depsgraph is at."""
        animated = {index for index, switches in self._switches.items() if is_on(switches, depsgraph)}
        held = animated | self._never_simulated
        # Bones that show the simulation hide where their animation would have them.
        if hiding := [each for each in self._bones if each.is_shown and not held.isdisjoint(each.bodies)]:
            for each in hiding:
                each.put_back()
            depsgraph.update()
        matrices = WorldMatrices(depsgraph, self._scale)
        poses = {index: decompose(matrices.of(self._objects[index]))[0] for index in sorted(held)}
        for index, pose in poses.items():
            (found.animated if index in animated else found.bodies)[index] = pose
        for each in self._bones:
            each.record(tick, poses, matrices, depsgraph)
