"""OpenUSD's own validators and physics parser, on what we export. Blender 4.5's USD has neither."""

import runpy

import pytest
from pxr import UsdPhysics

from support.files import EXAMPLES, PARITY
from support.usd import exported, imported

if not hasattr(UsdPhysics, "RigidBodyDesc"):
    pytest.skip("this USD has no physics parser or validators", allow_module_level=True)

from pxr import UsdValidation

pytestmark = pytest.mark.usefixtures("scene")


def _findings(stage):
    registry = UsdValidation.ValidationRegistry()
    names = [each.name for each in registry.GetAllValidatorMetadata()]
    assert sum(name.startswith("usdPhysicsValidators") for name in names) >= 4
    chosen = [name for name in names if name.startswith(("usdPhysics", "usdGeom", "usdShadeValidators:Material"))]
    errors = UsdValidation.ValidationContext(registry.GetOrLoadValidatorsByName(chosen)).Validate(stage)
    return [error.GetMessage() for error in errors]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_the_validators_find_nothing_in_the_examples(example, tmp_path):
    runpy.run_path(str(example))["build"]()
    stage, _ = exported(tmp_path / "out.usda")
    assert _findings(stage) == []


def test_the_validators_find_nothing_in_the_converted_parity_scenes(tmp_path):
    for path in sorted(PARITY.glob("*.usda")):
        imported(path)
        stage, _ = exported(tmp_path / path.name)
        assert _findings(stage) == [], path.name
