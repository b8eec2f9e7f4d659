"""Opening a USD file: refusing what is not one, and preparing the rest to be read."""

import itertools
import re
import shutil
import tempfile
from pathlib import Path

from pxr import Sdf, Tf, Usd, UsdGeom, UsdShade, UsdUtils

from ...model.report import AssetError, Report
from .aliases import is_alias, usable_path
from .packages import check_package
from .point_instancers import expand, has_physical_prototype
from .repairs import repair_meshes
from .splines import sample_splines
from .variants import Choices, choose_variants

MAX_PRIMS = 500_000
MAX_DEPTH = 256
BINARY_FORMATS = {b"PXR-USDC": (".usdc", ".usd"), b"PK": (".usdz",)}
WINDOWS_INFINITY = re.compile(r"(?<=[-=(, ])1\.#INF0*(?=\s*[,)\n])")
DECIMAL_COMMA = re.compile(r"= *\(?(-?\d+,\d+)")
TEXT_ENCODINGS = {b"\xef\xbb\xbf": "utf-8-sig", b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16"}


def open_stage(path: Path, report: Report, variant: Choices = "") -> Usd.Stage:
    """The file's stage. Whatever we have to add to it lies in its session layer."""
    path = Path(path)
    stage = open_as_it_is(path, report, variant)
    for problem in stage.GetCompositionErrors():  # pyright: ignore[reportAttributeAccessIssue] (not in the stubs)
        report.warn(path.name, "", " ".join(str(problem).split()))
    prepare_stage(stage, path.name, report)
    return stage


def prepare_stage(stage: Usd.Stage, name: str, report: Report) -> None:
    """Restate in the session layer what we or Blender would not read as it is."""
    prims = bounded_prims(stage, name)
    _warn_of_missing_images(prims, name, report)
    mesh_paths = [prim.GetPath() for prim in prims if prim.GetTypeName() == "Mesh"]
    instancers = [prim.GetPath() for prim in prims if prim.GetTypeName() == "PointInstancer"]
    sample_splines(stage, prims)
    physical = [
        UsdGeom.PointInstancer(each) for each in map(stage.GetPrimAtPath, instancers) if has_physical_prototype(each)
    ]
    if sum(each.GetInstanceCount(start_time(stage)) for each in physical) > MAX_PRIMS:
        raise AssetError(f"{name}: its PointInstancers pass the limit of {MAX_PRIMS:,} prims")
    repair_meshes(stage, mesh_paths, start_time(stage), report)
    for instancer in physical:
        expand(instancer, start_time(stage), report, stage.GetSessionLayer())
    if physical:
        bounded_prims(stage, name)


def open_as_it_is(path: Path, report: Report, variant: Choices = "") -> Usd.Stage:
    # USD prints its diagnostics unless something listens; the ones that matter are reported below.
    listener = UsdUtils.CoalescingDiagnosticDelegate()
    try:
        stage = Usd.Stage.Open(_root_layer(path, report), Usd.Stage.LoadAll)
        if variant:
            bounded_prims(stage, path.name)
            choose_variants(stage, variant, path.name)
    except Tf.ErrorException as error:
        raise AssetError(f"{path.name}: not a readable USD file: {cause_of(error)}") from None
    finally:
        listener.TakeUncoalescedDiagnostics()
        del listener
    return stage


def start_time(stage: Usd.Stage) -> Usd.TimeCode:
    return Usd.TimeCode(stage.GetStartTimeCode())


def _root_layer(path: Path, report: Report) -> Sdf.Layer:
    try:
        with path.open("rb") as file:
            head = file.read(64)
    except OSError as error:
        raise AssetError(f"{path}: cannot be read: {error.strerror}") from error
    if not head:
        raise AssetError(f"{path.name}: the file is empty")
    if head.startswith(b"version https://git-lfs"):
        raise AssetError(f"{path.name}: this is a Git LFS pointer, not the file; run `git lfs pull`")
    suffix = path.suffix.lower()
    if head.startswith(b"PK") and suffix == ".usdz":
        check_package(path, report)
    for signature, formats in BINARY_FORMATS.items():
        if head.startswith(signature):
            return _fresh_layer(path) if suffix in formats else _stand_in(path, _content_under_suffix(path, formats[0]))
    data = path.read_bytes()
    encoding = next((name for mark, name in TEXT_ENCODINGS.items() if data.startswith(mark)), "utf-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    text = text.replace("\r\n", "\n").replace("\r", "\n").lstrip()
    if not text.startswith("#usda"):
        raise AssetError(f"{path.name}: not a USD file: it starts with {text[:20]!r}")
    # USD's parser recurses, and would take Blender down. Variants and dictionaries open braces too, hence the margin.
    steps = (1 if brace == "{" else -1 for brace in re.findall("[{}]", text))
    if max(itertools.accumulate(steps), default=0) > 4 * MAX_DEPTH:
        raise AssetError(f"{path.name}: its prims nest deeper than the limit of {MAX_DEPTH}")
    if WINDOWS_INFINITY.search(text):
        text = WINDOWS_INFINITY.sub("inf", text)
    try:
        if suffix in (".usda", ".usd") and text.encode() == data.replace(b"\r\n", b"\n"):
            return _fresh_layer(path)
        content = Sdf.Layer.CreateAnonymous(".usda")
        content.ImportFromString(text)
    except Tf.ErrorException:
        if found := DECIMAL_COMMA.search(text):
            line = text.count("\n", 0, found.start()) + 1
            raise AssetError(f"{path.name}: line {line} has a decimal comma ({found[1]}); USD needs a point") from None
        raise
    return _stand_in(path, content)


def _content_under_suffix(path: Path, suffix: str) -> Sdf.Layer:
    if suffix == ".usdz":
        raise AssetError(f"{path.name}: this is a zip archive; if it is a USD package, its name must end in .usdz")
    content = Sdf.Layer.CreateAnonymous(".usda")
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copyfile(path, Path(scratch, f"copy{suffix}"))
        # By way of text: transferred arrays would keep the copy mapped, and Windows could not delete it.
        content.ImportFromString(Sdf.Layer.OpenAsAnonymous(str(copy)).ExportToString())
    return content


def _stand_in(path: Path, content: Sdf.Layer) -> Sdf.Layer:
    """For a file that USD will not read as it is: a layer never saved, named to lie beside it for relative paths."""
    name = str(usable_path(path).with_suffix(".as-read.usda"))
    layer = Sdf.Layer.Find(name) or Sdf.Layer.New(Sdf.FileFormat.FindByExtension("usda"), name)
    layer.TransferContent(content)
    return layer


def _fresh_layer(path: Path) -> Sdf.Layer:
    """USD keeps open layers by name, so one that is still held would hide a newer file."""
    name = str(usable_path(path))
    if held := Sdf.Layer.Find(name):
        held.Reload(force=True)
    layer = held or Sdf.Layer.FindOrOpen(name)
    if not layer:
        raise AssetError(f"{path.name}: not a readable USD file")
    return layer


def cause_of(error: Exception) -> str:
    messages = [getattr(each, "commentary", str(each)) for each in error.args]
    return " ".join(messages[0].split())[:300] if messages else "unknown cause"


def bounded_prims(stage: Usd.Stage, subject: str) -> list[Usd.Prim]:
    """All prims, unless they pass a limit. `subject` starts the message that refuses them."""
    prims = list(itertools.islice(stage.Traverse(Usd.TraverseInstanceProxies()), MAX_PRIMS + 1))
    if len(prims) > MAX_PRIMS:
        raise AssetError(f"{subject}: with its instances expanded it passes the limit of {MAX_PRIMS:,} prims")
    if any(prim.GetPath().pathElementCount > MAX_DEPTH for prim in prims):
        raise AssetError(f"{subject}: its prims nest deeper than the limit of {MAX_DEPTH}")
    return prims


def _warn_of_missing_images(prims: list[Usd.Prim], file_name: str, report: Report) -> None:
    for attribute in (prim.GetAttribute("inputs:file") for prim in prims if prim.GetTypeName() == "Shader"):
        image = attribute.Get() if attribute else None
        if isinstance(image, Sdf.AssetPath) and image.path and not image.resolvedPath:
            layer = attribute.GetPropertyStack(Usd.TimeCode.Default())[0].layer
            if not UsdShade.UdimUtils.ResolveUdimTilePaths(image.path, layer):
                report.warn(file_name, "image", f"the image file '{image.path}' was not found")


def path_for_other_readers(stage: Usd.Stage, scratch: Path) -> Path:
    """A file that composes to this stage: its own, or else a layer in `scratch` that holds what we added."""
    root, session = stage.GetRootLayer(), stage.GetSessionLayer()
    if session.empty and Path(root.identifier).is_file() and not is_alias(Path(root.identifier)):
        return Path(root.identifier)
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.TransferContent(session)
    for key in root.pseudoRoot.ListInfoKeys():
        if not key.startswith("subLayer"):
            layer.pseudoRoot.SetInfo(key, root.pseudoRoot.GetInfo(key))
    layer.subLayerPaths.append(root.identifier)
    layer.Export(str(scratch / "import.usda"))
    return scratch / "import.usda"
