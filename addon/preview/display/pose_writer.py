"""Moves objects by rigid motions in the world, whatever their parents, scale and rotation mode.

With P an object's parent matrix times its parent inverse, and D the motion since the start, its basis is to be
B(t) = P(t)⁻¹ D(t) P(0) B(0). Leaving the scale out of B(0) gives the location and rotation to write. Below a parent
that is stretched the result is no rotation, and the parent inverse takes the whole motion instead.
"""

import numpy as np
from bpy.types import Depsgraph, Object, Scene
from mathutils import Matrix, Vector

from ....model.algebra import marked
from ....model.asset import Node
from ....model.transforms import Array, compose, invert
from ...scene import authored
from ...scene.keyframes import is_animated
from ...scene.placement import WorldMatrices, authored_channels, in_metres, unit_scale
from ...scene.reader import SceneAsset
from ...scene.timeline import current_frame
from .channels import Channel, ChannelWriter
from .followers import WORLD
from .rotations import channel_values

UNMOVED = 1e-5
"""An object that stays this near its authored transform is left alone."""
SKEW = 1e-4


class PoseWriter:
    """Arrays have a row for each follower, and are in metres."""

    def __init__(self, scene: Scene, scene_asset: SceneAsset, followers: dict[Node, int], start: WorldMatrices) -> None:
        """`followers` gives each node the index of its motion; `start` is for the frame that the asset was read at."""
        self._scene, self._scale, self._objects_of = scene, unit_scale(scene), scene_asset.objects
        self.nodes = list(followers)
        self.objects = [scene_asset.objects[node] for node in followers]
        self._motion = np.array(list(followers.values()), int)
        self._carriers = [next(filter(followers.__contains__, list(node.lineage())[1:]), None) for node in followers]
        self._carrier_motion = np.array([followers[each] if each else WORLD for each in self._carriers], int)
        self._carried = np.flatnonzero(self._carrier_motion != WORLD)
        self._channels = ChannelWriter(scene, self.objects)
        self._rows = {obj.session_uid: row for row, obj in enumerate(self.objects)}
        self._modes = np.array([obj.rotation_mode for obj in self.objects])
        self._mode_names = sorted(set(self._modes.tolist()))
        self._keyed = np.array([obj.animation_data is not None for obj in self.objects], bool)
        self._keyed_deltas = [row for row, obj in enumerate(self.objects) if is_animated(obj, "delta_")]
        self._loose: list[int] = []

        count = len(followers)
        self._parent_inverses, self.parents, self._start, self._undo_deltas = np.tile(np.eye(4), (4, count, 1, 1))
        for row, obj in enumerate(self.objects):
            self._start[row] = self._read_channels(row)
            self._parent_inverses[row] = in_metres(obj.matrix_parent_inverse, self._scale)
            if obj.parent:
                self.parents[row] = start.above(obj) @ self._parent_inverses[row]
        self._has_deltas = bool(self._keyed_deltas or (self._undo_deltas != np.eye(4)).any())
        self._into_parents = _inverses(self.parents)
        self._has_stretched_parents = not (skew(self.parents) < SKEW / 10).all()
        self._levers = self.parents @ self._start
        self.bases = self._start
        """Each object's basis without its scale, as last shown."""
        self.reset()

    def row_of(self, obj: Object) -> int | None:
        return self._rows.get(obj.session_uid)

    def last_written(self, identity: int) -> tuple[Vector, Matrix, Matrix] | None:
        """The location, 3x3 rotation and parent inverse last given to the object of this `session_uid`, if any."""
        row = self._rows.get(identity)
        if row is None or not self._stored[row]:
            return None
        basis, parent_inverse = self._written[row], self._parent_inverses[row]
        if self._skewed[row]:
            basis, parent_inverse = self._start[row], parent_inverse @ basis @ invert(self._start[row])
        (location,), (rotation,) = self.without_deltas([row], basis[None])
        return (
            Vector(location.tolist()),
            Matrix(rotation.tolist()),
            Matrix(in_metres(parent_inverse, 1 / self._scale).tolist()),
        )

    def _read_channels(self, row: int) -> Array:
        """Note the object's delta transform, and return its basis without scale."""
        obj = self.objects[row]
        values = authored_channels(obj, current_frame(self._scene))
        delta, own = authored.rotations(obj, values)
        self._undo_deltas[row, :3, :3] = delta.transposed()
        self._undo_deltas[row, :3, 3] = values["delta_location"]
        return compose(np.add(values["location"], values["delta_location"]) * self._scale, np.array(delta @ own))

    def reset(self) -> None:
        """Forget what was written. Call it after the objects were put back where they were authored."""
        self._stored, self._skewed = np.zeros((2, len(self.objects)), bool)
        self._written = self._start.copy()
        self._overwritten = False

    def put_back(self) -> None:
        authored.restore(self.objects[row] for row in np.flatnonzero(self._stored))
        self.reset()

    @property
    def has_moved_any(self) -> bool:
        return bool(self._stored.any())

    @property
    def has_moving_parents(self) -> bool:
        return bool(self._loose)

    def write_all_next(self) -> None:
        """Make the next write cover resting objects too: something else moved them, or a depsgraph missed a move."""
        self._overwritten = True

    @property
    def is_self_contained(self) -> bool:
        """Whether the objects stay as they are for as long as the motions do."""
        return not (self._loose or self._overwritten or self._keyed.any())

    def follow(self, loose: set[Node]) -> None:
        """From now on, look each time where the parents are that these nodes can move."""
        self._loose = [
            row
            for row, (node, carrier) in enumerate(zip(self.nodes, self._carriers, strict=True))
            if node.parent is not None
            and (self.objects[row].parent_type != "OBJECT" or node.parent is not carrier)
            and (self.objects[row].parent_type != "OBJECT" or not loose.isdisjoint(node.parent.lineage()))
        ]

    def write(
        self, motions: Array, now: WorldMatrices, *, with_keyed: bool = False, depsgraph: Depsgraph | None = None
    ) -> None:
        """`motions` are (k, 4, 4), and the last is the identity, for `WORLD`.

        `with_keyed` writes the objects with keyframes even if they rest, since Blender moves them on each frame.
        `depsgraph` is the one whose frame is being changed, if any.
        """
        self._look_at(now)
        motion = motions.take(self._motion, 0)
        if len(self._carried):
            motion[self._carried] = _pose_inverses(motions[self._carrier_motion[self._carried]]) @ motion[self._carried]
        self.bases = bases = self._into_parents @ motion @ self._levers
        change = np.abs(bases - self._written).max((1, 2), initial=0)
        due = np.where(self._stored, (change > 0) | self._overwritten, change > UNMOVED)
        due |= self._keyed & with_keyed
        self._overwritten = False
        rows = marked(due)
        if not len(rows):
            return
        for row in marked(due & ~self._stored).tolist():
            authored.store(self.objects[row])
        self._stored |= due
        self._written[rows] = bases = bases[rows]
        if self._has_stretched_parents or self._loose:
            self._skewed[rows] |= skew(bases) > SKEW
            for place in np.flatnonzero(self._skewed[rows]).tolist():
                bases[place] = self._write_parent_inverse(rows[place], bases[place])
        self._channels.write(rows, self._channel_values(rows, bases), depsgraph)

    def _look_at(self, now: WorldMatrices) -> None:
        for row in self._keyed_deltas:
            self._read_channels(row)
        for row in self._loose:
            parent = now.above(self.objects[row])
            if carrier := self._carriers[row]:
                parent = carrier.matrix @ invert(now.of(self._objects_of[carrier])) @ parent
            self._into_parents[row] = invert(parent @ self._parent_inverses[row])

    def _write_parent_inverse(self, row: int, basis: Array) -> Array:
        """Returns the basis that is left for the channels."""
        authored.store_parent_inverse(self.objects[row])
        matrix = self._parent_inverses[row] @ basis @ invert(self._start[row])
        self.objects[row].matrix_parent_inverse = Matrix(in_metres(matrix, 1 / self._scale).tolist())
        return self._start[row]

    def without_deltas(self, rows: Array | list[int], bases: Array) -> tuple[Array, Array]:
        """The locations, in Blender units, and the rotation matrices that the objects' own channels must give."""
        if not self._has_deltas:
            return bases[..., :3, 3] / self._scale, bases[..., :3, :3]
        deltas = self._undo_deltas[rows]
        return bases[..., :3, 3] / self._scale - deltas[:, :3, 3], deltas[:, :3, :3] @ bases[..., :3, :3]

    def _channel_values(self, rows: Array, bases: Array) -> list[Channel]:
        locations, rotations = self.without_deltas(rows, bases)
        channels = [("location", rows, locations)]
        for mode in self._mode_names:
            which = self._modes[rows] == mode if len(self._mode_names) > 1 else slice(None)
            if len(rows[which]):
                channels.append((authored.rotation_path(mode), rows[which], channel_values(rotations[which], mode)))
        return channels


def skew(matrices: Array) -> Array:
    """How far each is from a rigid motion."""
    linear = matrices[..., :3, :3]
    # NumPy multiplies by a transposed view at half the speed, hence the copy.
    return np.abs(linear @ linear.swapaxes(-1, -2).copy() - np.eye(3)).max((-1, -2))


def _inverses(matrices: Array) -> Array:
    try:
        return np.linalg.inv(matrices)
    except np.linalg.LinAlgError:
        return np.array([invert(each) for each in matrices])


def _pose_inverses(poses: Array) -> Array:
    inverses = poses.copy()
    inverses[:, :3, :3] = poses[:, :3, :3].swapaxes(1, 2)
    inverses[:, :3, 3:] = -inverses[:, :3, :3] @ poses[:, :3, 3:]
    return inverses
