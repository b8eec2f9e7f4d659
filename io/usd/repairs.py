"""Meshes that Blender's importer would misread, mended in the stage's session layer.

Blender 4.5 crashes on a bad index. Every Blender fills the faces that are marked as holes, and turns a left-handed face
over in a way that changes the corner from which PhysX fans it.
"""

import numpy as np
from pxr import Sdf, Usd, UsdGeom, Vt

from ...model.geometry.polygons import fan_triangles, folded_faces
from ...model.report import NOT_PHYSICS, Report
from ...model.transforms import Array
from .instances import make_editable

PER_FACE = ("uniform", "faceVarying")


def repair_meshes(stage: Usd.Stage, paths: list[Sdf.Path], time: Usd.TimeCode, report: Report) -> None:
    sound: set[Sdf.Path] = set()
    for path in paths:
        prim = stage.GetPrimAtPath(path)
        shared = prim.GetPrimInPrototype().GetPath() if prim.IsInstanceProxy() else path
        if shared in sound:
            continue
        mesh = UsdGeom.Mesh(prim)
        points = np.array(mesh.GetPointsAttr().Get(time) or [], float).reshape(-1, 3)
        counts = np.array(mesh.GetFaceVertexCountsAttr().Get(time) or [], int)
        indices = np.array(mesh.GetFaceVertexIndicesAttr().Get(time) or [], int)
        if damage := _damage(points, counts, indices):
            report.error(str(path), damage[0], f"{damage[1]}; the faces that it spoils are left out, and the UVs")
            _mend(_editable(stage, path), points, counts, indices)
        elif not _restate_faces(mesh, points, counts, indices, time, report):
            sound.add(shared)


def _restate_faces(
    mesh: UsdGeom.Mesh, points: Array, counts: Array, indices: Array, time: Usd.TimeCode, report: Report
) -> bool:
    """Take the holes out, and make a left-handed mesh with concave faces right-handed. Returns whether it had to."""
    kept = ~np.isin(np.arange(len(counts)), np.array(mesh.GetHoleIndicesAttr().Get(time) or [], int))
    is_left_handed = mesh.GetOrientationAttr().Get(time) == "leftHanded"
    turn_over = is_left_handed and len(folded_faces(points, *fan_triangles(counts, indices))) > 0
    if kept.all() and not turn_over:
        return False
    faces = np.repeat(np.arange(len(counts)), counts)
    corners, first = np.arange(len(indices)), (np.cumsum(counts) - counts)[faces]
    if turn_over:
        corners = first + (first - corners) % counts[faces]
    corners = corners[kept[faces]]
    if not kept.all():
        report.approximated(
            str(mesh.GetPath()), "holeIndices", "the faces that are holes are deleted", code=NOT_PHYSICS
        )

    stage = mesh.GetPrim().GetStage()
    mesh = _editable(stage, mesh.GetPath())
    with Usd.EditContext(stage, stage.GetSessionLayer()):
        _keep_faces(mesh, kept, counts, indices[corners])
        if turn_over:
            mesh.GetOrientationAttr().Set("rightHanded")
        chosen = {"uniform": (np.flatnonzero(kept), len(counts)), "faceVarying": (corners, len(indices))}
        arrays = [(mesh.GetNormalsAttr(), mesh.GetNormalsInterpolation())]
        for primvar in UsdGeom.PrimvarsAPI(mesh).GetAuthoredPrimvars():
            attribute = primvar.GetIndicesAttr() if primvar.IsIndexed() else primvar.GetAttr()
            arrays.append((attribute, primvar.GetInterpolation()))
        for attribute, interpolation in arrays:
            if interpolation in chosen:
                places, count = chosen[interpolation]
                _keep_elements(attribute, places, count, time)
    return True


def _keep_elements(attribute: Usd.Attribute, chosen: Array, count: int, time: Usd.TimeCode) -> None:
    """Of an array that has the same number of values for each of `count` faces or corners."""
    values = attribute.Get(time)
    if not attribute.GetTypeName().isArray or not values or not count or len(values) % count:
        return
    places = np.arange(len(values)).reshape(count, -1)[chosen].ravel()
    attribute.Set(type(values)([values[place] for place in places.tolist()]))


def _keep_faces(mesh: UsdGeom.Mesh, kept: Array, counts: Array, kept_indices: Array) -> None:
    mesh.GetFaceVertexCountsAttr().Set(counts[kept].tolist())
    mesh.GetFaceVertexIndicesAttr().Set(kept_indices.tolist())
    mesh.GetHoleIndicesAttr().Block()
    renumbered = np.cumsum(kept) - 1
    for subset in UsdGeom.Subset.GetGeomSubsets(mesh, "face"):
        old = np.intersect1d(np.array(subset.GetIndicesAttr().Get() or [], int), np.flatnonzero(kept))
        subset.GetIndicesAttr().Set(renumbered[old].tolist())


def _damage(points: Array, counts: Array, indices: Array) -> tuple[str, str] | None:
    if not np.isfinite(points).all():
        return "points", "a point is not a number"
    if (counts < 0).any() or counts.sum() != len(indices):
        return "faceVertexCounts", "they do not add up to the number of indices"
    if ((indices < 0) | (indices >= len(points))).any():
        return "faceVertexIndices", "an index is out of range"
    return None


def _editable(stage: Usd.Stage, path: Sdf.Path) -> UsdGeom.Mesh:
    # The mesh may be an instance itself, with its subsets inside.
    make_editable(stage, path.AppendChild("Subset"), stage.GetSessionLayer())
    return UsdGeom.Mesh(stage.GetPrimAtPath(path))


def _mend(mesh: UsdGeom.Mesh, points: Array, counts: Array, indices: Array) -> None:
    counts = np.maximum(counts, 0)
    counts = counts[np.cumsum(counts) <= len(indices)]
    indices = indices[: counts.sum()]
    finite = np.asarray(np.isfinite(points).all(1))
    usable = np.append(finite, False)[np.where((indices >= 0) & (indices < len(points)), indices, -1)]
    faces = np.repeat(np.arange(len(counts)), counts)
    kept = np.bincount(faces[~usable], minlength=len(counts)) == 0
    kept &= ~np.isin(np.arange(len(counts)), np.array(mesh.GetHoleIndicesAttr().Get() or [], int))
    points = np.where(finite[:, None], points, points[finite][0] if finite.any() else 0)

    stage = mesh.GetPrim().GetStage()
    with Usd.EditContext(stage, stage.GetSessionLayer()):
        mesh.GetPointsAttr().Set(Vt.Vec3fArray.FromNumpy(points.astype(np.float32)))
        _keep_faces(mesh, kept, counts, indices[kept[faces]])
        mesh.GetNormalsAttr().Block()
        for primvar in UsdGeom.PrimvarsAPI(mesh).GetAuthoredPrimvars():
            if primvar.GetInterpolation() in PER_FACE:
                primvar.GetAttr().Block()
