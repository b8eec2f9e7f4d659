"""OpenUSD's own validators and physics parser, on what we export. Blender 4.5's USD has neither."""

import runpy

import pytest
from pxr import UsdPhysics

from physics_assets.addon import api
from support.files import EXAMPLES, PARITY
from support.stages import KEPT, open_stage, validator_findings
from support.usd import add_cube, exported, imported

if not hasattr(UsdPhysics, "RigidBodyDesc"):
    pytest.skip("this USD has no physics parser or validators", allow_module_level=True)

pytestmark = pytest.mark.usefixtures("scene")


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_the_validators_find_nothing_in_the_examples(example, tmp_path):
    runpy.run_path(str(example))["build"]()
    stage, _ = exported(tmp_path / "out.usda")
    assert validator_findings(stage) == []


def test_the_validators_find_nothing_in_the_converted_parity_scenes(tmp_path):
    for path in sorted(PARITY.glob("*.usda")):
        imported(path)
        stage, _ = exported(tmp_path / path.name)
        assert validator_findings(stage) == [], path.name


@pytest.mark.parametrize("edits_only", [False, True])
def test_an_export_gives_the_validators_nothing_that_its_file_did_not(edits_only, tmp_path):
    for path in KEPT:
        imported(path)
        api.add_joint(add_cube("Added", (0, 9, 0), body=True, shape="CONVEX_DECOMPOSITION"), None, "REVOLUTE")
        stage, _ = exported(tmp_path / path.name, edits_only=edits_only)
        assert set(validator_findings(stage)) <= set(validator_findings(open_stage(path))), path.name
