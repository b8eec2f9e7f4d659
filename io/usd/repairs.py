"""Damaged meshes, mended in the stage's session layer: Blender 4.5's importer crashes on a bad index."""

import numpy as np
from pxr import Sdf, Usd, UsdGeom, Vt

from ...model.report import Report
from ...model.transforms import Array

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
        else:
            sound.add(shared)


def _damage(points: Array, counts: Array, indices: Array) -> tuple[str, str] | None:
    if not np.isfinite(points).all():
        return "points", "a point is not a number"
    if (counts < 0).any() or counts.sum() != len(indices):
        return "faceVertexCounts", "they do not add up to the number of indices"
    if ((indices < 0) | (indices >= len(points))).any():
        return "faceVertexIndices", "an index is out of range"
    return None


def _editable(stage: Usd.Stage, path: Sdf.Path) -> UsdGeom.Mesh:
    """What lies in an instance cannot be overridden, so the instances above it become copies."""
    for above in path.GetPrefixes():
        if stage.GetPrimAtPath(above).IsInstance():
            Sdf.CreatePrimInLayer(stage.GetSessionLayer(), above).instanceable = False
    return UsdGeom.Mesh(stage.GetPrimAtPath(path))


def _mend(mesh: UsdGeom.Mesh, points: Array, counts: Array, indices: Array) -> None:
    counts = np.maximum(counts, 0)
    counts = counts[np.cumsum(counts) <= len(indices)]
    indices = indices[: counts.sum()]
    finite = np.asarray(np.isfinite(points).all(1))
    usable = np.append(finite, False)[np.where((indices >= 0) & (indices < len(points)), indices, -1)]
    faces = np.repeat(np.arange(len(counts)), counts)
    kept = np.bincount(faces[~usable], minlength=len(counts)) == 0
    points = np.where(finite[:, None], points, points[finite][0] if finite.any() else 0)

    stage = mesh.GetPrim().GetStage()
    with Usd.EditContext(stage, stage.GetSessionLayer()):
        mesh.GetPointsAttr().Set(Vt.Vec3fArray.FromNumpy(points.astype(np.float32)))
        mesh.GetFaceVertexCountsAttr().Set(counts[kept].tolist())
        mesh.GetFaceVertexIndicesAttr().Set(indices[kept[faces]].tolist())
        mesh.GetNormalsAttr().Block()
        for primvar in UsdGeom.PrimvarsAPI(mesh).GetAuthoredPrimvars():
            if primvar.GetInterpolation() in PER_FACE:
                primvar.GetAttr().Block()
        renumbered = np.cumsum(kept) - 1
        for subset in UsdGeom.Subset.GetGeomSubsets(mesh, "face"):
            old = np.intersect1d(np.array(subset.GetIndicesAttr().Get() or [], int), np.flatnonzero(kept))
            subset.GetIndicesAttr().Set(renumbered[old].tolist())
