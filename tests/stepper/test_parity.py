"""The stepper against recorded PhysX runs. Those of `parity` itself go through the command line, in `tests/project`."""

import json

import pytest

from physics_assets.stepper import record_trajectory
from support.files import DATA, PARITY, shared_files
from support.motion import assert_same_motion, tolerance_of, worst_errors
from support.scenes import with_bystanders

SCENES = [
    *sorted((DATA / "parity_features").glob("*.usda")),
    *sorted((DATA / "mechanisms").glob("*.usda")),
    *sorted((DATA / "articulated").glob("*.usda")),
    # To keep the suite short. `benchmarks/agreement.py` runs them all.
    *sorted((DATA / "parity_more").glob("*.usda"))[::3],
]


@pytest.mark.parametrize("scene", SCENES, ids=lambda path: path.stem)
def test_moves_as_in_physx(scene, read_usd):
    reference = json.loads(scene.with_suffix(".json").read_text())
    seconds = (len(reference["bodies"][0]["position"]) - 1) / reference["rate"]
    assert_same_motion(reference, record_trajectory(read_usd(scene), seconds))


@pytest.mark.parametrize("scene", shared_files("data/robots", "*.usdc"), ids=lambda path: path and path.stem)
def test_a_real_robot_moves_as_in_physx(scene, read_usd):
    reference = json.loads(scene.with_suffix(".json").read_text())
    errors, tolerance = worst_errors(reference, record_trajectory(read_usd(scene), 2)), tolerance_of(reference)
    # PhysX cooks the hulls of this cabinet's handles 1.4% smaller than we do, and than it does itself in centimetres.
    assert {name for name in errors if errors[name] > tolerance[name]} == (
        {"mass"} if "cabinet" in scene.stem else set()
    )


def test_the_comparison_sees_a_wrong_motion(read_usd):
    asset = read_usd(PARITY / "friction_slide.usda")
    asset.materials[0].settings.dynamic_friction *= 1.2
    with pytest.raises(AssertionError, match="position is off"):
        assert_same_motion(json.loads((PARITY / "friction_slide.json").read_text()), record_trajectory(asset, 2))


@pytest.mark.parametrize("name", ["ccd_bullet", "push_out_fast", "shape_resting_heights", "sleeper_is_woken"])
def test_a_strike_ends_as_in_physx_in_a_large_scene_too(name, read_usd):
    (scene,) = DATA.glob(f"parity*/{name}.usda")
    reference = json.loads(scene.with_suffix(".json").read_text())
    assert_same_motion(reference, record_trajectory(with_bystanders(read_usd(scene)), 2))
