"""The writer's steps, in order."""

from pathlib import Path

from pxr import Sdf

from ....model.analysis.solver_settings import with_solver_settings
from ....model.asset import Asset, Node
from ....model.report import AssetError, Report
from ...common.kept import report_kept_for_others
from ...formats import USD, OptionValue
from ..opening import MAX_DEPTH
from .bodies import write_bodies
from .context import WriteContext
from .filters import write_filtered_pairs, write_groups
from .foreign import retarget_foreign
from .inertia import complete_inertias
from .joints import write_joints
from .layout import Layout
from .materials import write_materials, write_scene
from .nodes import write_nodes
from .options import Looks, WriteOptions
from .pieces import write_pieces
from .restoring import restore_originals
from .saving import save_layer
from .stale import remove_stale


def write_layer(
    asset: Asset, report: Report, options: WriteOptions | None = None, looks: Looks | None = None
) -> Sdf.Layer:
    """An anonymous layer. Without `looks` it has the physics alone."""
    return write_stage(asset, report, options or WriteOptions(), looks).layer


def write_stage(asset: Asset, report: Report, options: WriteOptions, looks: Looks | None = None) -> WriteContext:
    """The finished layer, along with where each part went."""
    looks = looks or Looks()
    _refuse_deep_nesting(asset, options)
    asset = tuned(asset, options, report)
    context = write_parts(asset, report, options, looks, Layout(asset, looks, options, report))
    restore_originals(context)
    write_pieces(context, context.layer)
    _write_metadata(context)
    return context


def tuned(asset: Asset, options: WriteOptions, report: Report) -> Asset:
    return with_solver_settings(asset, report) if options.tune_solver else asset


def write_parts(asset: Asset, report: Report, options: WriteOptions, looks: Looks, layout: Layout) -> WriteContext:
    """All that the model and Blender hold, in the context's layer."""
    context = WriteContext(asset, looks, options, report, layout, Sdf.Layer.CreateAnonymous(".usdc"), asset.owners())
    if layout.root_node is None and layout.root != Sdf.Path.absoluteRootPath:
        context.define(layout.root, "Xform")
    steps = (write_materials, write_scene, write_nodes, write_bodies, write_joints, write_groups, write_filtered_pairs)
    with Sdf.ChangeBlock():
        for step in (*steps, complete_inertias, remove_stale, retarget_foreign):
            step(context)
    report_kept_for_others(asset, USD, report)
    return context


def write_file(
    asset: Asset, path: Path, report: Report, options: WriteOptions | None = None, **keywords: OptionValue
) -> None:
    """The physics alone, without Blender. In place of `options`, it takes those of the export operator by name."""
    options = options or WriteOptions.from_keywords(keywords)
    if options.edits_only:
        raise AssetError(f"{Path(path).name}: only an export from Blender knows what was edited since an import")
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
    layer, units, original = context.layer, context.units, context.main_original
    if original:
        stated, keeps_time = original.layer.pseudoRoot, original.timeline == context.timeline
        for key in stated.ListInfoKeys():
            if keeps_time or key not in ("startTimeCode", "endTimeCode", "framesPerSecond"):
                layer.pseudoRoot.SetInfo(key, stated.GetInfo(key))
    layer.defaultPrim = context.layout.root.name
    # An operator holds its options in single precision.
    units = original.units if original and original.units.matches(units) else units
    layer.pseudoRoot.SetInfo("metersPerUnit", float(units.metres))
    layer.pseudoRoot.SetInfo("kilogramsPerUnit", float(units.kilograms))
    layer.pseudoRoot.SetInfo("upAxis", units.up_axis)
    layer.timeCodesPerSecond = context.timeline.rate
    if not layer.HasFramesPerSecond():
        layer.framesPerSecond = context.timeline.rate
    cover_samples(layer, context.timeline.start)


def cover_samples(layer: Sdf.Layer, start: float) -> None:
    """Make the layer's time range reach to the end of its animation."""
    if times := layer.ListAllTimeSamples():
        layer.startTimeCode, layer.endTimeCode = start, max(start, layer.endTimeCode, *times)
