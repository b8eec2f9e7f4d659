"""An object's rig as the scene has it now: in the running preview if there is one, and else as it is posed."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from bpy.types import Object

from ...engines.engine import Frame
from ...model.report import AssetError
from ...model.rigs import robot_at
from ...model.robot import Dof, Robot
from ...model.transforms import Array
from .. import preview
from ..authoring.objects import lineage
from ..blender_types import SceneContext
from ..preview.playback import Playback
from ..properties.access import physics_of
from ..properties.stored import Home, SettingsGroup
from ..scene.keyframes import is_animated
from ..scene.placement import unit_scale
from ..scene.reader import SceneAsset, read_scene


@dataclass(eq=False)
class Rig:
    """Positions are in metres and radians, in the order of `robot.dofs`."""

    read: SceneAsset
    robot: Robot
    scale: float
    playback: Playback | None = None

    @property
    def name(self) -> str:
        return self.robot.bodies[0].node.name

    def object_of(self, dof: Dof) -> Object:
        return self.read.objects[dof.joint.node]

    def stored_axis(self, dof: Dof) -> SettingsGroup:
        return cast(SettingsGroup, getattr(physics_of(self.object_of(dof)).joint, dof.block))

    def home_of(self, dof: Dof) -> Home:
        return physics_of(self.object_of(dof)).home

    def unit_of(self, dof: Dof) -> float:
        """What a stored position is multiplied by to give the model's."""
        return 1.0 if dof.is_angle else self.scale

    def index_of(self, name: str) -> int:
        names = [dof.name for dof in self.robot.dofs]
        if name not in names:
            raise AssetError(f"{name}: the rig of {self.name} has no such joint that moves; it has {', '.join(names)}")
        return names.index(name)

    def is_keyed(self, dof: Dof, target: str = "target_position") -> bool:
        return is_animated(self.object_of(dof), f"physics_assets.joint.{dof.block}.drive.{target}")

    def keeps_home(self, dof: Dof) -> bool:
        """Whether it starts at its home, wherever it is posed. Only an articulation's joint can."""
        return dof.is_articulated and dof.axis.start_position is not None and self.home_of(dof).is_set

    def posed(self) -> Array:
        """With no preview: the start, except where a joint keeps its home and has been posed away from it."""
        dofs = self.robot.dofs
        shown = self.robot.measured(np.array([self.home_of(dof).posed[dof.column] for dof in dofs]))
        return np.where([self.keeps_home(dof) for dof in dofs], shown, self.robot.start)

    def home(self) -> Array:
        homes = self.robot.start
        for index, dof in enumerate(self.robot.dofs):
            if self.home_of(dof).is_known and not self.keeps_home(dof):
                homes[index] = self.home_of(dof).positions[dof.column] * self.unit_of(dof)
        return homes

    def simulated(self, frame: Frame) -> Array:
        places = {joint: index for index, joint in enumerate(self.read.asset.joints)}
        return np.array([frame.joints.position[places[dof.joint], dof.column] for dof in self.robot.dofs])

    def positions(self) -> Array:
        if self.playback is None:
            return self.posed()
        return self.simulated(self.playback.frame) if self.playback.frame else self.robot.start


def authored_rig(context: SceneContext, obj: Object, *, meshes: bool = False) -> Rig:
    """Read afresh, whatever a preview shows. Masses and contacts need the `meshes`; a slider cannot wait for them."""
    return _found(context, obj, read_scene(context, physics_only=True, animation=False, meshes=meshes), None)


def current_rig(context: SceneContext, obj: Object) -> Rig:
    playback = playback_of(context)
    return _found(context, obj, playback.scene_asset, playback) if playback else authored_rig(context, obj)


def playback_of(context: SceneContext) -> Playback | None:
    session = preview.current(context.scene)
    return session.playback if session else None


def _found(context: SceneContext, obj: Object, read: SceneAsset, playback: Playback | None) -> Rig:
    nodes = {each: node for node, each in read.objects.items() if node not in read.instancers}
    # A link's visuals play no part in the physics, and so have no node.
    node = next((nodes[each] for each in lineage(obj) if each in nodes), None)
    if node is None or (robot := robot_at(read.asset, node)) is None:
        raise AssetError(f"{obj.name}: it is in no rig with a joint that moves")
    if any(joint.node in read.instancers for joint in robot.joints):
        raise AssetError(f"{obj.name}: its rig is inside an instance; make the instance real first")
    return Rig(read, robot, unit_scale(context.scene), playback)
