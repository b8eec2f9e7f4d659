"""Blender and the worker process: a crash there is a note, and the window is never kept waiting."""

import itertools
import math
import os
import signal
import subprocess
import sys
from dataclasses import replace

import bmesh
import bpy
import pytest

import physics_assets
from physics_assets.addon import api, preview
from physics_assets.addon.preview import runs
from physics_assets.addon.preview.tools.baking import bake
from physics_assets.model.geometry import cooking
from support import jobs
from support.previewing import box, ops, play, session, where

SPHERE_COUNTS = itertools.count(701)


def cube_that_aborts_coacd():
    """Each face is an n-gon with points along its edges."""
    bpy.ops.mesh.primitive_cube_add(rotation=(0, math.radians(30), 0))
    cube, shape = bpy.context.object, bmesh.new()
    shape.from_mesh(cube.data)
    bmesh.ops.subdivide_edges(shape, edges=shape.edges[:], cuts=2, use_grid_fill=True)
    for axis in range(3):
        for side in (-1, 1):
            faces = [face for face in shape.faces if face.calc_center_median()[axis] * side > 0.99]
            bmesh.ops.dissolve_faces(shape, faces=faces, use_verts=False)
    shape.to_mesh(cube.data)
    bpy.ops.object.transform_apply()
    api.add_body(cube), api.add_collider(cube, "CONVEX_DECOMPOSITION")


def test_a_mesh_that_aborts_coacd_is_simulated_and_exported(scene, tmp_path):
    cube_that_aborts_coacd()
    api.add_ground_plane(-2)
    (body,) = api.simulate(1, report := api.Report())["bodies"]
    assert body["mass"] == pytest.approx(8000, rel=0.01) and body["position"][-1][2] > -1.1
    # Whether CoACD aborts depends on its build.
    assert all(entry.subject == "Cube" and "another setting" in entry.message for entry in report)
    api.export_file(tmp_path / "cube.dae")


def test_no_slow_cook_runs_in_blender_and_no_thread_is_started(tmp_path):
    code = f"""
import os, sys, threading, bpy, physics_assets
physics_assets.register()
from physics_assets.addon import api
cube = bpy.data.objects["Cube"]
api.add_body(cube), api.add_collider(cube, "SDF", sdf_resolution=8)
api.export_file({str(tmp_path / "cube.dae")!r})
api.add_collider(cube, "CONVEX_DECOMPOSITION", max_hulls=3)
api.check(0.1), bpy.ops.physics_assets.preview_start(), bpy.context.scene.frame_set(5)
os._exit(("coacd" in sys.modules) + 2 * (threading.active_count() > 1))
"""
    assert subprocess.run([sys.executable, "-P", "-c", code], timeout=120).returncode == 0


@pytest.fixture
def cooked_by(monkeypatch):
    """Makes a body whose slow cook is these attempts."""

    def make(*attempts):
        real = cooking._slow_cook
        monkeypatch.setattr(
            cooking, "_slow_cook", lambda each: (slow := real(each)) and replace(slow, attempts=attempts)
        )
        body = box("Arm: left")
        # A setting of its own keeps the outcome apart from the other tests' in the cache.
        api.add_collider(body, "SPHERE_FILL", max_spheres=next(SPHERE_COUNTS))
        return body

    return make


def test_when_every_attempt_crashes_the_collider_is_one_hull_with_a_note(scene, cooked_by):
    body = cooked_by(jobs.crash, jobs.crash)
    api.add_ground_plane()
    ops.preview_start()
    play(30)
    assert where(body)[2] == pytest.approx(0.1, abs=1e-3)
    (note,) = session().report
    assert note.subject == "Arm: left" and "one convex hull" in note.message and "crashed" in note.message


def test_cooking_leaves_the_window_free_and_a_script_waits(scene, cooked_by):
    body = cooked_by(jobs.spheres)
    running = preview.start(bpy.context, wait=False)
    assert (running.frame, running.cooking.name, running.cooking.done) == (None, body.name, 0)
    scene.frame_set(5)
    assert where(body)[2] < 0.9 and running.cooking is None


def test_cancelling_a_cook_stops_the_preview(scene, cooked_by):
    cooked_by(jobs.hang)
    preview.start(bpy.context, wait=False)
    assert ops.preview_cancel() == {"FINISHED"}
    assert not preview.is_running(scene) and not ops.preview_cancel.poll()


def test_a_frame_that_never_comes_can_be_cancelled_in_a_preview_and_in_a_bake(scene, monkeypatch):
    monkeypatch.setattr(runs, "engine_class", lambda name: jobs.Sluggish)
    body = box(location=(0, 0, 0))
    ops.preview_start()
    session().go_to(30)
    assert session().is_behind
    ops.preview_cancel()
    assert scene.frame_current == 1 and not session().is_behind
    job = bake(bpy.context, api.Report())
    assert [next(job)[0] for _ in range(4)] == ["Baking"] * 4
    job.close()
    assert body.animation_data is None and scene.frame_current == 1


def test_a_worker_that_is_killed_stops_the_preview_with_the_cause(scene):
    body = box()
    ops.preview_start()
    play(5)
    os.kill(session().playback.cache._worker.pid, signal.SIGTERM)
    scene.frame_set(200)
    assert "the worker process crashed" in session().error and body.location.z == 1
    ops.preview_start()
    assert where(body)[2] < 0


def test_unregistering_ends_the_worker(scene):
    box()
    ops.preview_start()
    processes = session().playback.cache._worker._processes
    physics_assets.unregister()
    assert len(processes) == 2 and None not in [each.poll() for each in processes]
