"""The simulated state of bodies and joints, as `object.physics_assets.state` gives it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from mathutils import Quaternion

from ...model.asset import Node
from ..scene_reader import SceneAsset
from .history import History

_SCALAR_AXIS = {"PRISMATIC": 0, "REVOLUTE": 3}


class Readings:
    """Lengths are in Blender units. The arrays of a frame are fetched once, when first asked for."""

    def __init__(self, scene_asset: SceneAsset, followers: dict[Node, int], history: History, scale: float) -> None:
        asset, objects = scene_asset.asset, scene_asset.objects
        self._history, self._scale, self._joints = history, scale, asset.joints

        def indices(parts: list[Any]) -> dict[int, int]:
            nodes = {part.node: index for index, part in enumerate(parts) if part.node not in scene_asset.instancers}
            return {objects[node].session_uid: index for node, index in nodes.items()}

        self._body_indices = indices(asset.bodies) | {objects[node].session_uid: at for node, at in followers.items()}
        self._joint_indices = indices(asset.joints)
        self._revision = -1
        self._fetched: dict[str, Any] = {}

    def body_index(self, obj: Any) -> int | None:
        return self._body_indices.get(obj.session_uid)

    def value(self, obj: Any, name: str) -> Any:
        """None if the object has no such value in this preview."""
        if name.startswith("joint_"):
            index = self._joint_indices.get(obj.session_uid)
            return None if index is None else self._joint_value(index, name)
        index = self.body_index(obj)
        return None if index is None else self._body_value(index, name)

    def _fetch(self, method: str) -> Any:
        if self._revision != self._history.revision:
            self._revision, self._fetched = self._history.revision, {}
        if method not in self._fetched:
            self._fetched[method] = getattr(self._history.simulation, method)()
        return self._fetched[method]

    def _body_value(self, index: int, name: str) -> Any:
        def orientation() -> Any:
            return Quaternion(np.roll(self._fetch("orientations")[index], 1).tolist())

        values: dict[str, Callable[[], Any]] = {
            "position": lambda: (self._fetch("positions")[index] / self._scale).tolist(),
            "orientation": orientation,
            "rotation": lambda: orientation().to_euler(),
            "linear_velocity": lambda: (self._fetch("linear_velocities")[index] / self._scale).tolist(),
            "angular_velocity": lambda: self._fetch("angular_velocities")[index].tolist(),
            "asleep": lambda: bool(self._fetch("asleep")[index]),
        }
        return values[name]()

    def _joint_value(self, index: int, name: str) -> Any:
        states = self._fetch("joint_states")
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
