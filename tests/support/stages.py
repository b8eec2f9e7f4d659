"""What a composed stage says, as plain values that can be compared, asked of USD alone."""

import numpy as np
import pytest
from pxr import Sdf, Usd, UsdGeom, UsdPhysics

from .files import DATA

KEPT = sorted((DATA / "kept_usd").glob("*.usda"))


def open_stage(path):
    stage = Usd.Stage.Open(str(path))
    stage.Reload()
    return stage


def _plain(value):
    if isinstance(value, Sdf.AssetPath):
        return value.path.startswith("/"), value.resolvedPath.rpartition("/")[2] or value.path
    return value


def statements(path):
    """Every authored value of the stage, by prim and name."""
    stage = open_stage(path)
    found = {
        ("/", key): stage.GetMetadata(key) for key in ("defaultPrim", "upAxis", "metersPerUnit", "customLayerData")
    }
    for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
        said = {"type": prim.GetTypeName(), "variants": prim.GetVariantSets().GetAllVariantSelections()}
        said |= dict.fromkeys(prim.GetPrimTypeInfo().GetAppliedAPISchemas(), "applied")
        keys = ("kind", "assetInfo", "customData", "displayName", "instanceable")
        said |= {key: prim.GetMetadata(key) for key in keys if prim.HasAuthoredMetadata(key)}
        said |= {each.GetName(): each.GetTargets() for each in prim.GetAuthoredRelationships()}
        said |= {each.GetName(): (_plain(each.Get()), each.GetConnections()) for each in prim.GetAuthoredAttributes()}
        found |= {(str(prim.GetPath()), name): value for name, value in said.items()}
    return found


def differences(first, second):
    """The prims and names of which the two files say different things."""
    old, new = statements(first), statements(second)
    return sorted(key for key in old.keys() | new.keys() if repr(old.get(key)) != repr(new.get(key)))


def world_matrix(stage, path, time=0.0):
    return np.array(UsdGeom.Xformable(stage.GetPrimAtPath(path)).ComputeLocalToWorldTransform(time)).T


def prims_with(stage, api):
    prims = stage.Traverse(Usd.TraverseInstanceProxies())
    return [prim for prim in prims if api in prim.GetPrimTypeInfo().GetAppliedAPISchemas()]


def colliding(stage):
    """The prims that an engine makes shapes of."""
    return [
        each for each in prims_with(stage, "PhysicsCollisionAPI") if each.GetAttribute("physics:collisionEnabled").Get()
    ]


def validator_findings(stage):
    """The calling test is skipped with Blender 4.5's USD, which has no validators."""
    if not hasattr(UsdPhysics, "RigidBodyDesc"):
        pytest.skip("this USD has no physics parser or validators")
    from pxr import UsdValidation

    registry = UsdValidation.ValidationRegistry()
    names = [each.name for each in registry.GetAllValidatorMetadata()]
    assert sum(name.startswith("usdPhysicsValidators") for name in names) >= 4
    chosen = [name for name in names if name.startswith(("usdPhysics", "usdGeom", "usdShadeValidators:Material"))]
    errors = UsdValidation.ValidationContext(registry.GetOrLoadValidatorsByName(chosen)).Validate(stage)
    return [error.GetMessage() for error in errors]
