"""After any sequence of edits, undos and redos in mid-preview, every mesh is where it would be with no preview.

The edits that docs/preview.md lists as meaning the pose shown are left out.
"""

import os
import random
from functools import partial

import bpy
import numpy as np
import pytest

from physics_assets.addon.preview import handlers
from support.previewing import box, empty, ops, tumbler, world
from support.props import select

edit = bpy.ops.object
SEEDS = range(int(os.environ.get("RANDOM_EDIT_SEEDS", "24")))


def partly_applied(*parts):
    chosen = {each: each in parts for each in ("location", "rotation", "scale")}
    return partial(edit.transform_apply, isolate_users=True, **chosen)


def set_mode(mode):
    bpy.context.object.rotation_mode = mode


def stretch_in_edit_mode():
    if bpy.context.object.type == "MESH":
        edit.mode_set(mode="EDIT"), bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.transform.resize(value=(1.2,) * 3), edit.mode_set(mode="OBJECT")


def if_simulated(move):
    """Moving a part within its body means the pose shown."""
    return lambda: bpy.context.object.physics_assets.body.enabled and move()


OF_ANY_SELECTION = {
    "apply all": partly_applied("location", "rotation", "scale"),
    "apply location": partly_applied("location"),
    "apply rotation": partly_applied("rotation"),
    "apply scale": partly_applied("scale"),
    "apply visual": edit.visual_transform_apply,
    "apply parent inverse": edit.parent_inverse_apply,
    "origin to cursor": partial(edit.origin_set, type="ORIGIN_CURSOR"),
    "origin to geometry": partial(edit.origin_set, type="ORIGIN_GEOMETRY"),
    "origin to volume": partial(edit.origin_set, type="ORIGIN_CENTER_OF_VOLUME"),
    "geometry to origin": partial(edit.origin_set, type="GEOMETRY_ORIGIN"),
    **{f"{mode} to deltas": partial(edit.transforms_to_deltas, mode=mode) for mode in ("ALL", "LOC", "ROT", "SCALE")},
    "parent": edit.parent_set,
    "parent and keep": partial(edit.parent_set, keep_transform=True),
    "parent without inverse": edit.parent_no_inverse_set,
    "parent without inverse and keep": partial(edit.parent_no_inverse_set, keep_transform=True),
    **{
        f"unparent {kind}": partial(edit.parent_clear, type=kind)
        for kind in ("CLEAR", "CLEAR_KEEP_TRANSFORM", "CLEAR_INVERSE")
    },
    "clear location": edit.location_clear,
    "clear rotation": edit.rotation_clear,
    "clear scale": edit.scale_clear,
    "duplicate": edit.duplicate,
    "duplicate linked": partial(edit.duplicate, linked=True),
    "single user": partial(edit.make_single_user, obdata=True),
    "convert": partial(edit.convert, target="MESH"),
    "add": edit.empty_add,
}
OF_ONE_OBJECT = {
    "delete": edit.delete,
    "move": if_simulated(partial(bpy.ops.transform.translate, value=(0.3, -0.2, 0.5))),
    "turn": if_simulated(partial(bpy.ops.transform.rotate, value=0.7, orient_axis="X")),
    "resize": partial(bpy.ops.transform.resize, value=(1.5,) * 3),
    "edit mode": stretch_in_edit_mode,
    **{mode: partial(set_mode, mode) for mode in ("QUATERNION", "XYZ")},
}
EDITS = OF_ANY_SELECTION | OF_ONE_OBJECT


def build():
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.cursor.location = (1, 2, 0.5)
    root = empty("Root", (1, 0, 0), rotation_euler=(0, 0, 1))
    parent = tumbler("Parent", scale=(2, 2, 2), parent=root)
    tumbler("Child", (0, 2, 0), parent=parent, rotation_euler=(1, 0, 0))
    tumbler("Loose", (5, 0, 0), rotation_euler=(0, 1, 0))
    holder = tumbler("Holder", (9, 0, 0), rotation_mode="QUATERNION")
    box("Part", (0.3, 0, 0), kind=None, parent=holder)
    box("Wall", (-4, 1, 0), kind=None, rotation_euler=(0.3, 0, 0))


def in_window_order(operator):
    """The window stores the undo step before any handler sees the edit. A script's operator calls them first."""
    bpy.app.handlers.depsgraph_update_post.remove(handlers._on_update)
    try:
        operator()
        bpy.ops.ed.undo_push()
    finally:
        bpy.app.handlers.depsgraph_update_post.append(handlers._on_update)
    for obj in bpy.context.view_layer.objects:
        obj.update_tag(refresh={"OBJECT"})
    bpy.context.view_layer.update()


def outcome(seed, previewing, steps=8):
    build()
    dice, done, undoable, redoable = random.Random(seed), [], 0, 0
    bpy.ops.ed.undo_push()
    for _ in range(steps):
        scene, frame, roll, as_window = bpy.context.scene, dice.randint(2, 9), dice.random(), dice.random() < 0.6
        if dice.random() < 0.85 and previewing:
            if not handlers.running.is_running(scene):
                ops.preview_start()
            scene.frame_set(frame)
        if roll < 0.2 and undoable:
            bpy.ops.ed.undo(), done.append("undo")
            undoable, redoable = undoable - 1, redoable + 1
        elif roll < 0.45 and redoable:
            bpy.ops.ed.redo(), done.append("redo")
            undoable, redoable = undoable + 1, redoable - 1
        else:
            name, names = dice.choice(list(EDITS)), sorted(scene.objects.keys())
            chosen = dice.sample(names, 1 if name in OF_ONE_OBJECT else min(dice.choice((1, 2, 2)), len(names)))
            select(*(scene.objects[each] for each in chosen)), done.append((name, chosen))
            operator = partial(attempt, EDITS[name])
            in_window_order(operator) if as_window else (operator(), bpy.ops.ed.undo_push())
            undoable, redoable = undoable + 1, 0
    ops.preview_stop()
    bpy.context.view_layer.update()
    meshes = [obj for obj in bpy.context.scene.objects if obj.type == "MESH"]
    return {obj.name: np.array([obj.matrix_world @ each.co for each in obj.data.vertices]) for obj in meshes}, done


def attempt(operator):
    """Blender refuses some, such as a loop of parents."""
    try:
        operator()
    except RuntimeError as error:
        assert "Traceback" not in str(error)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_meshes_end_where_they_would_with_no_preview(scene, seed):
    (wanted, done), (got, _) = outcome(seed, False), outcome(seed, True)
    assert got.keys() == wanted.keys()
    assert [name for name in wanted if not np.allclose(got[name], wanted[name], atol=1e-3)] == [], done


@pytest.mark.parametrize("change", [partial(set_mode, "ZXY"), partial(edit.transforms_to_deltas, mode="ALL")])
def test_another_euler_order_loses_nothing(scene, change):
    poses = []
    for previewing in (False, True):
        bpy.ops.wm.read_homefile(use_empty=True)
        select(body := tumbler(rotation_euler=(1, 0, 0), rotation_mode="YZX"))
        if previewing:
            ops.preview_start(), bpy.context.scene.frame_set(20)
        change(), ops.preview_stop()
        poses.append(world(body))
    assert poses[1] == pytest.approx(poses[0], abs=1e-5)
