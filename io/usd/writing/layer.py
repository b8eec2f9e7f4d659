"""The writer's steps, in order."""

from pathlib import Path

from pxr import Sdf, Tf, UsdUtils

from ....model.asset import Asset
from ....model.report import AssetError, Report
from ...common.atomic import replacing
from ...common.kept import report_kept_for_others
from ...formats import USD, OptionValue
from .bodies import write_bodies
from .context import WriteContext
from .filters import write_filtered_pairs, write_groups
from .foreign import retarget_foreign
from .joints import write_joints
from .layout import Layout
from .materials import write_materials, write_scene
from .nodes import write_nodes
from .options import Looks, WriteOptions


def write_layer(
    asset: Asset, report: Report, options: WriteOptions | None = None, looks: Looks | None = None
) -> Sdf.Layer:
    """An anonymous layer. Without `looks` it has the physics alone."""
    options, looks = options or WriteOptions(), looks or Looks()
    layer = Sdf.Layer.CreateAnonymous(".usdc")
    context = WriteContext(asset, looks, options, report, Layout(asset, looks, options, report), layer, asset.owners())
    context.define(context.layout.root, "Xform")
    steps = (write_scene, write_materials, write_nodes, write_bodies, write_joints, write_groups, write_filtered_pairs)
    with Sdf.ChangeBlock():
        for step in (*steps, retarget_foreign, _write_metadata):
            step(context)
    report_kept_for_others(asset, USD, report)
    return layer


def write_file(
    asset: Asset, path: Path, report: Report, options: WriteOptions | None = None, **keywords: OptionValue
) -> None:
    """The physics alone, without Blender. In place of `options`, it takes those of the export operator by name."""
    options = options or WriteOptions.from_keywords(keywords)
    for node in asset.nodes:
        if node.visuals:
            report.dropped(node.name, "visuals", "only an export from Blender writes visual meshes to USD")
    with replacing(path) as scratch:
        save_layer(write_layer(asset, report, options), scratch)


def save_layer(layer: Sdf.Layer, path: Path) -> None:
    """Save in the format that the suffix names. A `.usdz` takes in the files beside `path` that the layer uses."""
    suffix = path.suffix.lower()
    if suffix not in USD.suffixes:
        raise AssetError(f"{path.name}: a USD file's name ends in {', '.join(USD.suffixes)}")
    # USD picks the format by a lower-case suffix, and a package's first file must be a plain layer.
    saved = path.with_suffix(".usdc" if suffix == ".usdz" else suffix)
    try:
        succeeded = layer.Export(str(saved))
        if succeeded and suffix == ".usdz":
            loose = [each for each in path.parent.rglob("*") if each.is_file()]
            succeeded = UsdUtils.CreateNewUsdzPackage(Sdf.AssetPath(str(saved)), str(saved := path.with_suffix(suffix)))
            for each in loose:
                each.unlink()
    except Tf.ErrorException as error:
        raise AssetError(f"{path.name}: cannot be written: {' '.join(str(error).split())}") from error
    if not succeeded:
        raise AssetError(f"{path.name}: USD could not write it")
    saved.replace(path)


def _write_metadata(context: WriteContext) -> None:
    layer, asset, units = context.layer, context.asset, context.units
    layer.defaultPrim = context.layout.root.name
    layer.pseudoRoot.SetInfo("metersPerUnit", float(units.metres))
    layer.pseudoRoot.SetInfo("kilogramsPerUnit", float(units.kilograms))
    layer.pseudoRoot.SetInfo("upAxis", units.up_axis)
    layer.timeCodesPerSecond = layer.framesPerSecond = asset.frames_per_second
    if times := layer.ListAllTimeSamples():
        layer.startTimeCode, layer.endTimeCode = 0, max(times)
