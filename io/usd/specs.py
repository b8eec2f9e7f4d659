"""Looking at, comparing and copying the specs of layers."""

from collections.abc import Callable, Iterator
from typing import cast

import numpy as np
from pxr import Gf, Sdf, UsdUtils

# Blender holds single precision, and a frame is worked out from several such numbers.
RELATIVE_TOLERANCE = 2e-6
PLACES = ("xformOp:", "physics:localPos", "points", "extent")
"""Attributes in which that rounding can turn a zero into a small number."""


def prims_below(spec: Sdf.PrimSpec) -> Iterator[Sdf.PrimSpec]:
    """Parents before their children."""
    waiting = list(reversed(spec.nameChildren))
    while waiting:
        yield (prim := waiting.pop())
        waiting += reversed(prim.nameChildren)


def delete_prim(spec: Sdf.PrimSpec) -> None:
    del spec.realNameParent.nameChildren[spec.name]  # pyright: ignore[reportIndexIssue] (the stubs know only a view)


def owner_of(spec: Sdf.PropertySpec) -> Sdf.PrimSpec:
    return cast(Sdf.PrimSpec, spec.owner)


def change_asset_paths(layer: Sdf.Layer, change: Callable[[str], str]) -> None:
    UsdUtils.ModifyAssetPaths(layer, change, keepEmptyPathsInArrays=True)  # pyright: ignore[reportCallIssue] (old stubs)


def asset_paths(layer: Sdf.Layer) -> list[str]:
    """The files that a layer names, in an order that is the same in every run."""
    found: set[str] = set()
    change_asset_paths(layer, lambda each: found.add(each) or each)
    return sorted(found - {""})


def schemas_of(spec: Sdf.PrimSpec | None) -> list[str]:
    return list(spec.GetInfo("apiSchemas").GetAddedOrExplicitItems()) if spec else []


def targets_of(spec: Sdf.PropertySpec | None) -> list[Sdf.Path]:
    """Of a relationship, or the connections of an attribute."""
    return list(_path_list(spec).GetAddedOrExplicitItems()) if spec else []


def set_targets(spec: Sdf.PropertySpec, targets: list[Sdf.Path]) -> None:
    paths = _path_list(spec)
    paths.ClearEditsAndMakeExplicit()
    paths.explicitItems = list(dict.fromkeys(targets))


def relate(layer: Sdf.Layer, path: Sdf.Path, targets: list[Sdf.Path]) -> None:
    """Give the relationship these targets, whatever weaker layers say."""
    spec = layer.GetRelationshipAtPath(path)
    set_targets(
        spec or Sdf.RelationshipSpec(Sdf.CreatePrimInLayer(layer, path.GetPrimPath()), path.name, False), targets
    )


def _path_list(spec: Sdf.PropertySpec) -> Sdf.ListEditorProxy_SdfPathKeyPolicy:
    if isinstance(spec, Sdf.RelationshipSpec):
        return spec.targetPathList
    assert isinstance(spec, Sdf.AttributeSpec)
    return spec.connectionPathList


def copy_property(spec: Sdf.PropertySpec, prim: Sdf.PrimSpec, name: str = "") -> Sdf.PropertySpec:
    """Put it on the prim, in place of any of that name. Its targets stay what they were."""
    path, targets = prim.path.AppendProperty(name or spec.name), targets_of(spec)
    remove_property(prim, path.name)
    Sdf.CopySpec(spec.layer, spec.path, prim.layer, path)
    copy = prim.layer.GetPropertyAtPath(path)
    if targets:
        set_targets(copy, targets)
    if isinstance(copy, Sdf.AttributeSpec) and copy.HasInfo("spline"):
        copy.ClearInfo("timeSamples")
    return copy


def remove_property(prim: Sdf.PrimSpec, name: str) -> None:
    if existing := prim.properties.get(name):
        prim.RemoveProperty(existing)


def samples_of(spec: Sdf.PropertySpec) -> list[float]:
    return list(spec.layer.ListTimeSamplesForPath(spec.path))


def same_attribute(first: Sdf.AttributeSpec, second: Sdf.AttributeSpec) -> bool:
    """The same default and the same samples."""
    times = samples_of(first)
    if times != samples_of(second) or not same_stored(first.default, second.default, first.name):
        return False
    pairs = ((each.layer.QueryTimeSample(each.path, time) for each in (first, second)) for time in times)
    return all(same_stored(one, other, first.name) for one, other in pairs)


def same_stored(first: object, second: object, name: str = "") -> bool:
    """Equality that forgives single precision, whichever of USD's types the values have."""
    if type(first) is type(second) and first == second:
        return True
    if isinstance(first, str | Sdf.AssetPath | Sdf.ValueBlock | None) or second is None:
        return False
    try:
        one, other = _numbers(first), _numbers(second)
    except (TypeError, ValueError):
        return False
    if one.shape != other.shape:
        return False
    finite = np.abs(one[np.isfinite(one)])
    tolerance = RELATIVE_TOLERANCE * finite.max(initial=1.0 if name.startswith(PLACES) else 0.0)
    signs = (1, -1) if isinstance(first, Gf.Quatf | Gf.Quatd | Gf.Quath) else (1,)
    return any(np.allclose(one, sign * other, 0, tolerance, equal_nan=True) for sign in signs)


def _numbers(value: object) -> np.ndarray:
    is_quaternion = isinstance(value, Gf.Quatf | Gf.Quatd | Gf.Quath)
    return np.array([value.real, *value.imaginary] if is_quaternion else value, float)
