"""The simulated state of bodies and joints, as `object.physics_assets.state` gives it."""

import numpy as np
from bpy.types import Object
from mathutils import Quaternion

from ...engines.engine import Frame
from ...model.asset import Body, Joint, Node
from ...model.kinematics import JointStates
from ..scene.reader import SceneAsset

_SCALAR_AXIS = {"PRISMATIC": 0, "REVOLUTE": 3}


class Readings:
    """Lengths are in Blender units."""

    def __init__(self, scene_asset: SceneAsset, followers: dict[Node, int], scale: float) -> None:
        asset, objects = scene_asset.asset, scene_asset.objects
        self._scale, self._joints = scale, asset.joints

        def indices(parts: list[Body] | list[Joint]) -> dict[int, int]:
            nodes = {part.node: index for index, part in enumerate(parts) if part.node not in scene_asset.instancers}
            return {objects[node].session_uid: index for node, index in nodes.items()}

        self._body_indices = indices(asset.bodies) | {objects[node].session_uid: at for node, at in followers.items()}
        self._joint_indices = indices(asset.joints)

    def body_index(self, obj: Object) -> int | None:
        return self._body_indices.get(obj.session_uid)

    def value(self, frame: Frame, obj: Object, name: str) -> object:
        """None if the object has no such value in this preview."""
        if name.startswith("joint_"):
            index = self._joint_indices.get(obj.session_uid)
            return None if index is None else self._joint_value(frame.joints, index, name)
        index = self.body_index(obj)
        return None if index is None else self._body_value(frame, index, name)

    def _body_value(self, frame: Frame, index: int, name: str) -> object:
        orientation = Quaternion(np.roll(frame.orientations[index], 1).tolist())
        return {
            "position": (frame.positions[index] / self._scale).tolist(),
            "orientation": orientation,
            "rotation": orientation.to_euler(),
            "linear_velocity": (frame.linear_velocities[index] / self._scale).tolist(),
            "angular_velocity": frame.angular_velocities[index].tolist(),
            "asleep": bool(frame.asleep[index]),
        }[name]

    def _joint_value(self, states: JointStates, index: int, name: str) -> object:
        units = np.repeat([1 / self._scale, 1], 3)
        position, velocity = states.position[index] * units, states.velocity[index] * units
        if (axis := _SCALAR_AXIS.get(self._joints[index].settings.kind)) is not None:
            along, rate = position[axis], velocity[axis]
        else:
            along = np.linalg.norm(position[:3])
            rate = position[:3] @ velocity[:3] / along if along > 1e-9 else 0.0
        return {
            "joint_position": float(along),
            "joint_velocity": float(rate),
            "joint_offset": position[:3].tolist(),
            "joint_angles": position[3:].tolist(),
            "joint_force": states.force[index].tolist(),
            "joint_torque": states.torque[index].tolist(),
            "joint_broken": bool(states.broken[index]),
        }[name]
