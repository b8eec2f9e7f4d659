"""What needs the window's timers and keys. The script runs inside Blender, and asserts there."""

from pathlib import Path

import pytest

from support.blender_program import run_in_window


@pytest.mark.outside_program
def test_edits_undo_and_long_jobs(tmp_path):
    run_in_window(Path(__file__).with_name("scripts") / "edit_and_bake.py", tmp_path, size=(640, 480))


@pytest.mark.outside_program
def test_slow_work_leaves_the_window_free_and_esc_cancels_it(tmp_path):
    run_in_window(Path(__file__).with_name("scripts") / "cancel_slow_work.py", tmp_path, size=(640, 480))


@pytest.mark.outside_program
def test_edits_by_hand_and_a_render_with_motion_blur(tmp_path):
    run_in_window(Path(__file__).with_name("scripts") / "edit_and_render.py", tmp_path, size=(640, 480))
