"""The preview's motion as keyframes."""

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ....model.report import AssetError, Report
from ....model.transforms import Array, compose
from ...blender_types import Context
from ...properties.access import physics_of
from ...scene import authored
from ...scene.keyframes import checksum_of_motion, is_animated, own_action, write_curve
from ...scene.placement import authored_channels
from .. import running
from ..display.bones import bone_matrices
from ..display.pose_writer import SKEW, PoseWriter, skew
from ..display.rotations import channel_tracks
from .bone_keys import key_bones
from .jobs import Job, borrowed_session, playback_of, shown


def bake(context: Context, report: Report) -> Job:
    """Key the bodies and ragdolls' bones on each frame of the range, with a running preview's drags, and stop that."""
    scene = context.scene
    frames = np.arange(scene.frame_start, scene.frame_end + 1)
    with borrowed_session(context, report) as session:
        yield from shown(session, scene.frame_start, "Baking", 0)
        playback = playback_of(session)
        writer = playback.writer
        rows = [row for row, node in enumerate(writer.nodes) if node in playback.followers]
        rows = [row for row in rows if is_changeable(writer.objects[row], report)]
        armatures = [each for each in playback.bones if is_changeable(each.armature, report)]
        if not (rows or armatures):
            raise AssetError(f"{scene.name}: it has no dynamic body that could be given keyframes")
        bases = np.empty((len(frames), len(rows), 3, 4), np.float32)
        poses: list[list[Array]] = []
        for index, frame in enumerate(frames.tolist()):
            yield from shown(session, frame, "Baking", index / len(frames))
            bases[index] = playback_of(session, playback).writer.bases[rows, :3]
            poses.append([bone_matrices(each.armature, context.evaluated_depsgraph_get()) for each in armatures])
            yield "Baking", (index + 1) / len(frames)
        playback_of(session, playback)
        running.stop(scene)
        _write_keys(writer, rows, frames, bases, report)
        for each, matrices in zip(armatures, zip(*poses, strict=True), strict=True):
            key_bones(each.armature, each.rows, frames, np.array(matrices), report)
    return len(rows) + sum(len(each.bodies) for each in armatures)


def is_changeable(obj: Object, report: Report) -> bool:
    override = obj.override_library
    if obj.is_editable and not (override and override.is_system_override):
        return True
    report.dropped(obj.name, "", "it is linked from another file, so its pose cannot be changed here")
    return False


def _write_keys(writer: PoseWriter, rows: list[int], frames: Array, bases: Array, report: Report) -> None:
    objects = [writer.objects[row] for row in rows]
    tracks: list[dict[str, Array]] = [{} for _ in rows]
    for place, obj in enumerate(objects):
        _own_animation(obj, report)
        if skew(bases[:, place]).max() > SKEW:
            parent = writer.parents[rows[place]]
            tracks[place]["scale"] = _unstretch(obj, parent, bases[:, place], int(frames[0]), report)
    locations, rotations = writer.without_deltas(rows, bases)
    for mode in {obj.rotation_mode for obj in objects}:
        places, path = [at for at, obj in enumerate(objects) if obj.rotation_mode == mode], authored.rotation_path(mode)
        start = np.array([authored_channels(objects[place], frames[0])[path] for place in places])
        values = channel_tracks(rotations[:, places].astype(float), mode, start)
        for column, place in enumerate(places):
            tracks[place] |= {"location": locations[:, place], path: values[:, column]}
    for obj, channels in zip(objects, tracks, strict=True):
        for path, values in channels.items():
            for index, track in enumerate(values.T):
                write_curve(obj, path, frames, track, index)
        physics_of(obj).baked = checksum_of_motion(obj)
        obj.update_tag(refresh={"OBJECT", "TIME"})


def _own_animation(obj: Object, report: Report) -> None:
    if is_animated(obj, "location") or is_animated(obj, "rotation_"):
        report.dropped(obj.name, "animation", "its keyframes of location and rotation are replaced by the bake")
    own_action(obj)


def _unstretch(obj: Object, parent: Array, bases: Array, frame: int, report: Report) -> Array:
    """Channels cannot turn an object rigidly below a stretched parent, so its parent inverse takes the stretch out.

    Changes `bases` to match, and returns the scale for each.
    """
    _, sizes, axes = np.linalg.svd(parent[:3, :3])
    stretch = axes.T @ np.diag(np.maximum(sizes, 1e-12)) @ axes
    obj.matrix_parent_inverse = obj.matrix_parent_inverse @ Matrix(compose(rotation=np.linalg.inv(stretch)).tolist())
    bases[:] = stretch @ bases
    growth = np.linalg.norm(bases[:, :, :3], axis=1)
    bases[:, :, :3] /= growth[:, None]
    if skew(bases).max() > 10 * SKEW:
        report.approximated(obj.name, "transform", "its stretched parent shears it, which keyframes cannot hold")
    left, _, right = np.linalg.svd(bases[:, :, :3])
    bases[:, :, :3] = left @ right
    return growth * authored_channels(obj, frame)["scale"]
