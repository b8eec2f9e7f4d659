"""The steps of an export of the edits only, in order."""

import dataclasses
from pathlib import Path

from pxr import Sdf, Tf, Usd, UsdGeom, UsdUtils

from ....model.asset import Asset
from ....model.report import AssetError, Report
from ..aliases import usable_path
from ..instances import make_editable
from ..opening import open_as_it_is, start_time
from ..original import Original, digest_of
from ..point_instancers import expand
from ..specs import prims_below
from ..units import StageUnits
from ..writing.context import WriteContext
from ..writing.layer import cover_samples, tuned, write_parts
from ..writing.options import Looks, WriteOptions
from .composing import drop_strays, mend_targets, open_instances, read_back, renew_pieces, rescue_scene
from .differences import Differences
from .layout import LayoutInPlace
from .preparing import lay_roots_back, use_scene_of

WHOLE_INSTEAD = "export the whole scene instead"


def write_baseline(asset: Asset, looks: Looks) -> None:
    """Remember how the asset is written right after its import. `looks.originals` holds that import alone."""
    report = Report()
    context, layout = _write_in_place(asset, looks, WriteOptions(), report, None)
    layout.original.baseline_text = context.layer.ExportToString()
    layout.original.baseline_report = list(map(str, report))


def refuse_unusable(original: Original, target: Path, options: WriteOptions) -> None:
    """What can be told before any work is done."""
    source = original.path
    if target.suffix.lower() == ".usdz":
        raise AssetError(f"{target.name}: a package cannot name a file outside it; write the edits as .usda or .usdc")
    if not source.is_file():
        raise AssetError(
            f"{source}: the imported file is not there, and the edits need it; put it back, give its new place "
            f"under Object > Physics Assets > Imported from USD, or {WHOLE_INSTEAD}"
        )
    if usable_path(source) != source.resolve():
        raise AssetError(f"{source}: a layer cannot name a file with this path; rename it, or {WHOLE_INSTEAD}")
    if target.exists() and any(Path(each).is_file() and target.samefile(each) for each in _files_of(source)):
        part = "the imported file" if target.samefile(source) else f"a part of the imported file {source.name}"
        raise AssetError(f"{target.name}: this is {part}, which the edits are laid over; choose another name")
    for name, default in vars(StageUnits()).items():
        asked, own = getattr(options.units, name), getattr(original.units, name)
        if asked != default and not dataclasses.replace(original.units, **{name: asked}).matches(original.units):
            raise AssetError(
                f"{target.name}: the edits keep the units and up axis of {source.name}: {own}, not {asked}"
            )


def _files_of(source: Path) -> list[str]:
    """With those of the variants that are not selected."""
    listener = UsdUtils.CoalescingDiagnosticDelegate()
    try:
        layers = UsdUtils.ComputeAllDependencies(Sdf.AssetPath(str(source)))[0]
    except Tf.ErrorException:
        layers = []  # Opening the file says what is wrong with it.
    listener.TakeUncoalescedDiagnostics()
    return [str(source), *(each.realPath for each in layers)]


def write_edits(asset: Asset, looks: Looks, options: WriteOptions, target: Path, report: Report) -> Sdf.Layer:
    """An anonymous layer that names the imported file by its absolute path."""
    (original,) = looks.originals.values()
    file = _open_source(original, report)
    # USD prints its diagnostics unless something listens. Those of the file were reported by its import.
    listener = UsdUtils.CoalescingDiagnosticDelegate()
    live = Usd.Stage.Open(_empty_layer(file, original))
    if digest_of(live) != original.digest:
        message = "it has changed since the import; the edits are laid over it as it is now, which was not previewed"
        report.warn(original.path.name, "", message)
    written = Report()
    context, layout = _write_in_place(asset, looks, options, written, live)
    differences = Differences(context, layout, live, _empty_layer(file, original))
    differences.write()
    if instancers := _edited_instancers(differences):
        differences = Differences(context, layout, live, _empty_layer(file, original))
        for each in instancers:
            expand(each, start_time(live), written, differences.layer)
        differences.write()
    known = set(original.baseline_report)
    report.extend(each for each in written if str(each) not in known)

    layer = differences.layer
    renew_pieces(differences, report)
    if layer.ExportToString() != live.GetRootLayer().ExportToString():
        rescue_scene(differences)
        open_instances(layer, report)
        mend_targets(differences, report)
        drop_strays(layer, report)
        read_back(differences, target, report)
        if original.default_prim and layout.follow(original.default_prim, layout.origin) != original.default_prim:
            layer.defaultPrim = layout.root.name
        cover_samples(layer, original.timeline.start)
    listener.TakeUncoalescedDiagnostics()
    return layer


def _write_in_place(
    asset: Asset, looks: Looks, options: WriteOptions, report: Report, live: Usd.Stage | None
) -> tuple[WriteContext, LayoutInPlace]:
    ((origin, original),) = looks.originals.items()
    options = dataclasses.replace(options, units=original.units)
    use_scene_of(original, origin, asset)
    asset = tuned(asset, options, report)
    lay_roots_back(original, origin, asset)
    layout = LayoutInPlace(asset, looks, options, report, lambda path: bool(live and live.GetPrimAtPath(path)))
    return write_parts(asset, report, options, looks, layout), layout


def _open_source(original: Original, report: Report) -> Sdf.Layer:
    source = original.path
    stage = open_as_it_is(source, report)
    if not Path(stage.GetRootLayer().identifier).is_file():
        raise AssetError(
            f"{source.name}: USD does not read this file as it is, because of its encoding or its suffix, so no layer "
            f"can be laid over it; {WHOLE_INSTEAD}"
        )
    if not StageUnits.of(stage).matches(original.units):
        raise AssetError(f"{source.name}: its units or up axis have changed since the import; import it again")
    return stage.GetRootLayer()


def _empty_layer(file: Sdf.Layer, original: Original) -> Sdf.Layer:
    """It composes to the stage that was imported. USD takes a stage's metadata from its root layer alone."""
    layer = Sdf.Layer.CreateAnonymous(".usda")
    for key in file.pseudoRoot.ListInfoKeys():
        if not key.startswith(("subLayer", "primOrder", "layerRelocates")):
            layer.pseudoRoot.SetInfo(key, file.pseudoRoot.GetInfo(key))
    layer.subLayerPaths.append(file.identifier)
    for path, selections in original.chosen_variants.items():
        make_editable(Usd.Stage.Open(layer), Sdf.Path(path), layer)
        for name, variant in selections.items():
            Sdf.CreatePrimInLayer(layer, path).variantSelections[name] = variant
    return layer


def _edited_instancers(differences: Differences) -> list[UsdGeom.PointInstancer]:
    """Those whose points were imported as objects, and have opinions. The file has no prim for a point."""
    original, live = differences.layout.original, differences.live
    prims = (live.GetPrimAtPath(each.path) for each in prims_below(differences.layer.pseudoRoot) if each.nameChildren)
    found = [each for each in prims if each and each.GetTypeName() == "PointInstancer"]
    return [
        UsdGeom.PointInstancer(each)
        for each in found
        if (stated := original.prim(each.GetPath())) and stated.typeName == "Xform"
    ]
