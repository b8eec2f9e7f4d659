"""Opening a USD file: refusing what is not one, and turning physical PointInstancers into prims."""

import itertools
import math
from pathlib import Path
from typing import Any

from pxr import Gf, Sdf, Tf, Usd, UsdGeom, UsdPhysics, UsdUtils

from ...model.report import AssetError, Report

MAX_PRIMS = 500_000
MAX_DEPTH = 256
BINARY_SIGNATURES = (b"PXR-USDC", b"PK\x03\x04")
TEXT_ENCODINGS = {b"\xef\xbb\xbf": "utf-8-sig", b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16"}


def open_stage(path: Path, report: Report) -> Any:
    """The file's stage. Whatever we have to add to it lies in its session layer."""
    path = Path(path)
    # USD prints its diagnostics unless something listens; the ones that matter are reported below.
    listener = UsdUtils.CoalescingDiagnosticDelegate()
    try:
        stage = Usd.Stage.Open(_root_layer(path), Usd.Stage.LoadAll)
    except Tf.ErrorException as error:
        raise AssetError(f"{path.name}: not a readable USD file: {_cause(error)}") from None
    finally:
        listener.TakeUncoalescedDiagnostics()
        del listener
    for problem in stage.GetCompositionErrors():
        report.warn(path.name, "", " ".join(str(problem).split()))
    instancers = [prim for prim in _bounded_prims(stage, path) if prim.GetTypeName() == "PointInstancer"]
    physical = [UsdGeom.PointInstancer(prim) for prim in instancers if _has_physical_prototype(prim)]
    if sum(each.GetInstanceCount(start_time(stage)) for each in physical) > MAX_PRIMS:
        raise AssetError(f"{path.name}: its PointInstancers pass the limit of {MAX_PRIMS:,} prims")
    for instancer in physical:
        _expand(instancer, report)
    if physical:
        _bounded_prims(stage, path)
    return stage


def start_time(stage: Any) -> Any:
    return Usd.TimeCode(stage.GetStartTimeCode())


def _root_layer(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            head = file.read(64)
    except OSError as error:
        raise AssetError(f"{path}: cannot be read: {error.strerror}") from error
    if not head:
        raise AssetError(f"{path.name}: the file is empty")
    if head.startswith(b"version https://git-lfs"):
        raise AssetError(f"{path.name}: this is a Git LFS pointer, not the file; run `git lfs pull`")
    if head.startswith(BINARY_SIGNATURES):
        return _fresh_layer(path)
    data = path.read_bytes()
    encoding = next((name for mark, name in TEXT_ENCODINGS.items() if data.startswith(mark)), "utf-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    text = text.replace("\r\n", "\n").replace("\r", "\n").lstrip()
    if not text.startswith("#usda"):
        raise AssetError(f"{path.name}: not a USD file: it starts with {text[:20]!r}")
    if text.encode() == data.replace(b"\r\n", b"\n"):
        return _fresh_layer(path)
    # USD reads plain UTF-8 only. The copy is never saved, and is named to lie beside the file for relative paths.
    name = str(path.resolve().with_name(f"{path.stem}.as-utf8.usda"))
    layer = Sdf.Layer.Find(name) or Sdf.Layer.New(Sdf.FileFormat.FindByExtension("usda"), name)
    layer.ImportFromString(text)
    return layer


def _fresh_layer(path: Path) -> Any:
    """USD keeps open layers by name, so one that is still held would hide a newer file."""
    name = str(path.resolve())
    if held := Sdf.Layer.Find(name):
        held.Reload(force=True)
    layer = held or Sdf.Layer.FindOrOpen(name)
    if not layer:
        raise AssetError(f"{path.name}: not a readable USD file")
    return layer


def _cause(error: Any) -> str:
    messages = [getattr(each, "commentary", str(each)) for each in error.args]
    return " ".join(messages[0].split())[:300] if messages else "unknown cause"


def _bounded_prims(stage: Any, path: Path) -> list[Any]:
    prims = list(itertools.islice(stage.Traverse(Usd.TraverseInstanceProxies()), MAX_PRIMS + 1))
    if len(prims) > MAX_PRIMS:
        raise AssetError(f"{path.name}: with its instances expanded it passes the limit of {MAX_PRIMS:,} prims")
    if any(prim.GetPath().pathElementCount > MAX_DEPTH for prim in prims):
        raise AssetError(f"{path.name}: its prims nest deeper than the limit of {MAX_DEPTH}")
    return prims


def _has_physical_prototype(instancer: Any) -> bool:
    prototypes = map(
        instancer.GetStage().GetPrimAtPath, UsdGeom.PointInstancer(instancer).GetPrototypesRel().GetTargets()
    )
    return any(
        prim.HasAPI(UsdPhysics.CollisionAPI) or prim.HasAPI(UsdPhysics.RigidBodyAPI)
        for prototype in prototypes
        if prototype
        for prim in Usd.PrimRange(prototype, Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate))
    )


def _expand(instancer: Any, report: Report) -> None:
    """Make the instancer an Xform with one referencing prim for each point, and hide its prototypes."""
    prim = instancer.GetPrim()
    stage, path = prim.GetStage(), prim.GetPath()
    time = start_time(stage)
    prototypes = instancer.GetPrototypesRel().GetTargets()
    indices = instancer.GetProtoIndicesAttr().Get(time) or []
    listener = UsdUtils.CoalescingDiagnosticDelegate()
    matrices = instancer.ComputeInstanceTransformsAtTime(time, time, instancer.IncludeProtoXform, instancer.IgnoreMask)
    listener.TakeUncoalescedDiagnostics()
    if prim.IsInstanceProxy() or len(matrices) != len(indices):
        cause = "it lies inside an instance" if prim.IsInstanceProxy() else "its arrays disagree with each other"
        report.dropped(str(path), "", f"the physics of this PointInstancer is left out: {cause}")
        return
    report.approximated(str(path), "", f"the PointInstancer becomes {len(indices)} linked objects")
    if any(attribute.ValueMightBeTimeVarying() for attribute in prim.GetAuthoredAttributes()):
        report.dropped(str(path), "positions", "the animation of the points is left out")
    mask = instancer.ComputeMaskAtTime(time) or [True] * len(indices)
    velocities = {
        "physics:velocity": instancer.GetVelocitiesAttr().Get(time) or [],
        "physics:angularVelocity": instancer.GetAngularVelocitiesAttr().Get(time) or [],
    }
    to_world = Gf.Transform(UsdGeom.XformCache(time).GetLocalToWorldTransform(prim)).GetRotation()
    is_body = [stage.GetPrimAtPath(each).HasAPI(UsdPhysics.RigidBodyAPI) for each in prototypes]
    has_children = [bool(stage.GetPrimAtPath(each).GetAllChildren()) for each in prototypes]
    hidden = [*(child.GetPath() for child in prim.GetAllChildren()), *prototypes]
    layer = stage.GetSessionLayer()
    with Sdf.ChangeBlock():
        for each in hidden:
            Sdf.CreatePrimInLayer(layer, each).specifier = Sdf.SpecifierClass
        parent = Sdf.CreatePrimInLayer(layer, path)
        parent.typeName = "Xform"
        digits = int(math.log10(len(indices) or 1)) + 1
        for number, (index, matrix) in enumerate(zip(indices, matrices, strict=True)):
            if not mask[number]:
                continue
            spec = Sdf.PrimSpec(parent, f"{prototypes[index].name}_instance{number:0{digits}}", Sdf.SpecifierDef)
            spec.referenceList.Prepend(Sdf.Reference(primPath=prototypes[index]))
            spec.instanceable = has_children[index]
            Sdf.AttributeSpec(spec, "xformOp:transform:point", Sdf.ValueTypeNames.Matrix4d).default = matrix
            Sdf.AttributeSpec(spec, "xformOpOrder", Sdf.ValueTypeNames.TokenArray).default = ["xformOp:transform:point"]
            for name, values in velocities.items():
                if is_body[index] and number < len(values):
                    Sdf.AttributeSpec(spec, name, Sdf.ValueTypeNames.Vector3f).default = to_world.TransformDir(
                        values[number]
                    )


def path_for_other_readers(stage: Any, scratch: Path) -> Path:
    """A file that composes to this stage: its own, or else a layer in `scratch` that holds what we added."""
    root, session = stage.GetRootLayer(), stage.GetSessionLayer()
    if session.empty and Path(root.identifier).is_file():
        return Path(root.identifier)
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.TransferContent(session)
    for key in root.pseudoRoot.ListInfoKeys():
        if not key.startswith("subLayer"):
            layer.pseudoRoot.SetInfo(key, root.pseudoRoot.GetInfo(key))
    layer.subLayerPaths.append(root.identifier)
    layer.Export(str(scratch / "import.usda"))
    return scratch / "import.usda"
