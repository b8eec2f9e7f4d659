"""The writer's steps, in order."""

from pathlib import Path

from pxr import Sdf

from ....model.asset import Asset, Node
from ....model.report import AssetError, Report
from ...common.kept import report_kept_for_others
from ...formats import USD, OptionValue
from ..opening import MAX_DEPTH
from .bodies import write_bodies
from .context import WriteContext
from .filters import write_filtered_pairs, write_groups
from .foreign import retarget_foreign
from .joints import write_joints
from .layout import Layout
from .materials import write_materials, write_scene
from .nodes import write_nodes
from .options import Looks, WriteOptions
from .saving import save_layer


def write_layer(
    asset: Asset, report: Report, options: WriteOptions | None = None, looks: Looks | None = None
) -> Sdf.Layer:
    """An anonymous layer. Without `looks` it has the physics alone."""
    options, looks = options or WriteOptions(), looks or Looks()
    _refuse_deep_nesting(asset, options)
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
    save_layer(write_layer(asset, report, options), Path(path), report)


def _refuse_deep_nesting(asset: Asset, options: WriteOptions) -> None:
    """Before any work is done, and with the object's name. The exact depth is checked when the layer is saved."""
    may_move = {body.node for body in asset.bodies} if options.nested_bodies in ("AUTO", "UNNEST") else set()
    depths: dict[Node | None, int] = {None: 0}
    under_a_body: set[Node | None] = set()
    for node in asset.nodes:
        depths[node] = 1 if node in may_move and node.parent in under_a_body else depths[node.parent] + 1
        if node in may_move or node.parent in under_a_body:
            under_a_body.add(node)
        if depths[node] > MAX_DEPTH:
            raise AssetError.about(node.name, f"it is nested deeper than the limit of {MAX_DEPTH} levels for USD")


def _write_metadata(context: WriteContext) -> None:
    layer, asset, units = context.layer, context.asset, context.units
    layer.defaultPrim = context.layout.root.name
    layer.pseudoRoot.SetInfo("metersPerUnit", float(units.metres))
    layer.pseudoRoot.SetInfo("kilogramsPerUnit", float(units.kilograms))
    layer.pseudoRoot.SetInfo("upAxis", units.up_axis)
    layer.timeCodesPerSecond = layer.framesPerSecond = asset.frames_per_second
    if times := layer.ListAllTimeSamples():
        layer.startTimeCode, layer.endTimeCode = 0, max(times)
