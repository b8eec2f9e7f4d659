"""Where objects are in the world as authored, in metres."""

import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix

from ...model.transforms import Array, compose, decompose, invert
from . import authored
from .keyframes import curves_of
from .ragdolls import bone_of
from .timeline import frame_of


def unit_scale(scene: Scene) -> float:
    """Metres in a Blender unit."""
    units = scene.unit_settings
    return 1.0 if units.system == "NONE" else units.scale_length


def in_metres(matrix: Matrix | Array, scale: float) -> Array:
    """Geometry is rescaled too, so only the translation changes."""
    result = np.array(matrix, float)
    result[..., :3, 3] *= scale
    return result


def authored_channels(obj: Object, frame: float) -> dict[str, list[float]]:
    """The transform channels as they would be at a frame with no preview running."""
    channels = authored.channels(obj)
    for curve in curves_of(obj):
        if curve.data_path in channels:
            channels[curve.data_path][curve.array_index] = curve.evaluate(frame)
    return channels


def has_active_constraints(obj: Object) -> bool:
    return any(each.enabled and each.influence > 0 for each in obj.constraints)


class WorldMatrices:
    """Built from the authored transform channels, since Blender does not evaluate hidden objects."""

    def __init__(self, depsgraph: Depsgraph | None, scale: float) -> None:
        """Without a depsgraph, only objects that nothing animates, constrains or previews can be asked for."""
        self._given_depsgraph = depsgraph
        self._scale = scale
        self._known: dict[Object, Array] = {}

    @property
    def _depsgraph(self) -> Depsgraph:
        assert self._given_depsgraph is not None
        return self._given_depsgraph

    def of(self, obj: Object) -> Array:
        if obj not in self._known:
            self._known[obj] = self._compute(obj)
        return self._known[obj]

    def above(self, obj: Object) -> Array:
        """Where the object's parent is, or the bone, vertex or point of a path that it hangs from."""
        if obj.parent is None:
            return np.eye(4)
        if obj.parent_type == "OBJECT" and obj.parent.type != "CURVE":
            return self.of(obj.parent)
        shown = obj.evaluated_get(self._depsgraph)
        local = in_metres(shown.matrix_parent_inverse @ shown.matrix_basis, self._scale)
        return in_metres(shown.matrix_world, self._scale) @ invert(local)

    def _compute(self, obj: Object) -> Array:
        if tie := bone_of(obj):
            return self._on_bone(obj, *tie)
        if obj.constraints and has_active_constraints(obj):
            return in_metres(obj.evaluated_get(self._depsgraph).matrix_world, self._scale)
        return self._unconstrained(obj)

    def _on_bone(self, body: Object, armature: Object, bone: str) -> Array:
        """A render does not evaluate a ragdoll's bodies, which it does not show."""
        pose = armature.evaluated_get(self._depsgraph).pose
        assert pose is not None
        frame = decompose(self.of(armature) @ in_metres(pose.bones[bone].matrix, self._scale))[0]
        return frame @ compose(scale=decompose(self._unconstrained(body))[1])

    def _unconstrained(self, obj: Object) -> Array:
        if obj.parent is None:
            return in_metres(self._basis(obj), self._scale)
        return self.above(obj) @ in_metres(authored.parent_inverse(obj) @ self._basis(obj), self._scale)

    def _basis(self, obj: Object) -> Matrix:
        if not authored.is_previewing(obj):
            if obj.animation_data is None:
                return obj.matrix_basis
            if (evaluated := obj.evaluated_get(self._depsgraph)).is_evaluated:
                # A render animates only its own copies.
                return (evaluated if self._depsgraph.mode == "RENDER" else obj).matrix_basis
        return authored.basis(obj, authored_channels(obj, frame_of(self._depsgraph)))
