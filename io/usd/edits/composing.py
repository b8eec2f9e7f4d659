"""What a layer of edits needs beyond its opinions, found by composing it with the file."""

from pathlib import Path

from pxr import Sdf, Usd

from ....model.asset import Asset, Collider
from ....model.report import Report
from ....model.settings import MaterialSettings
from ....model.settings.declaration import same_value, settings_of
from .. import tables
from ..instances import make_editable
from ..opening import prepare_stage
from ..pieces import ENABLED
from ..reading import read_stage
from ..specs import copy_property, delete_prim, prims_below, relate, remove_property
from ..values import off_value
from ..writing.pieces import imported_pieces, write_pieces
from ..writing.prims import STORED_TYPES, value_type_of
from .differences import Differences, move
from .opinions import edit_schemas

# Opening an instance can uncover a binding, whose mending can open another.
MOST_ROUNDS = 3
SCALES = ("xformOp:scale", "xformOp:transform")


def open_instances(layer: Sdf.Layer, report: Report) -> None:
    stage = Usd.Stage.Open(layer)
    for spec in list(prims_below(layer.pseudoRoot)):
        for path in make_editable(stage, spec.path, layer):
            report.approximated(str(path), "instanceable", "something inside it was edited, so it is no longer shared")


def drop_strays(layer: Sdf.Layer, report: Report) -> None:
    """Opinions about prims that the file no longer has."""
    stage = Usd.Stage.Open(layer)
    prims = ((spec, stage.GetPrimAtPath(spec.path)) for spec in prims_below(layer.pseudoRoot))
    strays = [spec.path for spec, prim in prims if prim and not prim.HasDefiningSpecifier()]
    for path in Sdf.Path.RemoveDescendentPaths(strays):
        report.dropped(str(path), "", "the file no longer has this prim, so the edits at and below it are left out")
        delete_prim(layer.GetPrimAtPath(path))


def mend_targets(differences: Differences, report: Report) -> None:
    """Whatever named a prim that was moved names its new path, and nothing names one that was deleted."""
    layer = differences.layer
    if not any(spec.HasActive() for spec in prims_below(layer.pseudoRoot)):
        return
    stage, changes = Usd.Stage.Open(layer), {}
    relationships = [
        (each.GetPath(), each.GetTargets()) for prim in stage.Traverse() for each in prim.GetAuthoredRelationships()
    ]
    rescued: dict[Sdf.Path, Sdf.Path] = {}
    for path, targets in relationships:
        mended = [_mended(target, stage, differences, rescued) for target in targets]
        if mended != targets:
            changes[path] = [each for each in mended if each]
        if gone := [str(target) for target, each in zip(targets, mended, strict=True) if not each]:
            report.dropped(
                str(path.GetPrimPath()), path.name, f"it no longer names {', '.join(gone)}, which was deleted"
            )
    with Sdf.ChangeBlock():
        for home, new in rescued.items():
            differences.define(new.GetParentPath())
            move(layer, home, home, new)
        for path, targets in changes.items():
            relate(layer, path, targets)


def _mended(
    target: Sdf.Path, stage: Usd.Stage, differences: Differences, rescued: dict[Sdf.Path, Sdf.Path]
) -> Sdf.Path | None:
    layout, path = differences.layout, target.GetPrimPath()
    stated = layout.original.prim(old := layout.imported_path(path))
    if _is_active(stage, path) or not stated:
        return target
    if _is_active(stage, followed := layout.follow(old, layout.origin)):
        return target.ReplacePrefix(path, followed)
    if stated.typeName != "Material":
        return None
    # It lay below an object that was deleted, and others still use it.
    if path not in rescued:
        rescued[path] = layout.names.claim(layout.root, path.name)
    return target.ReplacePrefix(path, rescued[path])


def rescue_scene(differences: Differences) -> None:
    """The scene's settings are not deleted along with an object that held its prim."""
    layout, source = differences.layout, differences.context.asset.source
    if source.path and layout.is_gone(old := Sdf.Path(source.path), layout.origin):
        home = layout.follow(old, layout.origin)
        move(differences.layer, home, home, layout.names.claim(Sdf.Path.absoluteRootPath, old.name))


def _is_active(stage: Usd.Stage, path: Sdf.Path) -> bool:
    prim = stage.GetPrimAtPath(path)
    return bool(prim) and prim.IsActive()


def renew_pieces(differences: Differences, report: Report) -> None:
    """The file's pieces stay as long as nothing is said of their mesh, or of its scale."""
    context, layer, kept = differences.context, differences.layer, []
    for holder, mesh in imported_pieces(context):
        spec = layer.GetPrimAtPath(mesh)
        is_edited = bool(spec and (spec.properties or spec.HasActive() or spec.HasInfo("apiSchemas")))
        is_scaled = any(layer.GetAttributeAtPath(f"{above}.{name}") for above in mesh.GetPrefixes() for name in SCALES)
        is_beside = holder.GetParentPath() == mesh.GetParentPath()
        if mesh in context.decomposed and is_beside and not (is_edited or is_scaled):
            kept.append(mesh)
            continue
        Sdf.CreatePrimInLayer(layer, holder).active = False
        if enabled := context.layer.GetAttributeAtPath(mesh.AppendProperty(ENABLED)):
            copy_property(enabled, Sdf.CreatePrimInLayer(layer, mesh))
    for mesh in context.decomposed.keys() - kept:
        Sdf.CreatePrimInLayer(layer, mesh)
    open_instances(layer, report)
    write_pieces(context, layer, kept)


def read_back(differences: Differences, target: Path, report: Report) -> None:
    """Read the composed stage as an import would, and mend or report what is not as the scene has it.

    Bindings reach down, and a mass or a binding that PhysX did not see inside an instance acts once that is opened.
    """
    context = differences.context
    found, wrong = Asset(), []
    for rounds_left in reversed(range(MOST_ROUNDS)):
        stage = Usd.Stage.Open(differences.layer)
        prepare_stage(stage, target.name, Report())
        found = read_stage(stage, target, Report()).asset
        colliders = {each.node.source.path: each for each in found.colliders}
        pairs = [
            (collider, colliders[str(path)], path)
            for collider in context.asset.colliders
            if (path := context.collider_prims.get(collider.node, (None,))[0]) and str(path) in colliders
        ]
        wrong = [each for each in pairs if not _has_same_material(each[0], context.asset, each[1], found)]
        heavy = [each for each in pairs if _woken_masses(*each[:2])]
        if not (rounds_left and (wrong or heavy)):
            break
        for collider, _, path in wrong:
            _bind(differences, collider, path)
        for collider, other, path in heavy:
            prim = Sdf.CreatePrimInLayer(differences.layer, path)
            for row in _woken_masses(collider, other):
                remove_property(prim, row.attribute)
                value_type = value_type_of(STORED_TYPES.get(row.type, row.type))
                Sdf.AttributeSpec(prim, row.attribute, value_type).default = off_value(row)
        open_instances(differences.layer, report)
    for collider, *_ in wrong:
        report.warn(
            collider.node.name, "material", "the file gives it another physics material, and outranks the layer"
        )
    _compare_parts(differences, found, report)


def _woken_masses(ours: Collider, found: Collider) -> list[tables.Row]:
    rows = (row for row in tables.MASS.rows if getattr(ours.settings, row.setting) is None)
    return [row for row in rows if getattr(found.settings, row.setting) is not None]


def _has_same_material(ours: Collider, our_asset: Asset, found: Collider, found_asset: Asset) -> bool:
    def values(collider: Collider, asset: Asset) -> list[tuple[object, ...]]:
        """On each face, if they differ. PhysX takes no density from the default material."""
        by_face = collider.face_materials if collider.settings.shape == "TRIANGLE_MESH" else []
        slots = collider.mesh.material_slots if collider.mesh and by_face else None
        materials = (
            [by_face[each] or collider.material for each in slots.tolist()]
            if slots is not None
            else [collider.material]
        )
        table = {
            each: tuple(
                getattr(each.settings if each else asset.default_material, name) if each or name != "density" else None
                for name in settings_of(MaterialSettings)
            )
            for each in set(materials)
        }
        return [table[each] for each in (materials if len(set(table.values())) > 1 else materials[:1])]

    first, second = values(ours, our_asset), values(found, found_asset)
    return len(first) == len(second) and all(same_value(*pair) for pair in set(zip(first, second, strict=True)))


def _bind(differences: Differences, collider: Collider, path: Sdf.Path) -> None:
    context = differences.context
    material = context.material_paths[collider.material] if collider.material else context.default_material_path
    assert material is not None
    differences.define(material)
    edit_schemas(Sdf.CreatePrimInLayer(differences.layer, path), ["MaterialBindingAPI"], [])
    relate(differences.layer, path.AppendProperty("material:binding:physics"), [material])


def _compare_parts(differences: Differences, found: Asset, report: Report) -> None:
    context = differences.context
    stage = Usd.Stage.Open(context.layer)
    for kind, parts, is_kind in (
        ("body", found.bodies, lambda prim: prim.HasAPI(tables.BODY.api)),
        ("collider", found.colliders, lambda prim: prim.HasAPI(tables.COLLISION.api)),
        ("joint", found.joints, lambda prim: prim.GetTypeName() in tables.JOINT_TYPES.values()),
    ):
        ours = {str(each.GetPath()) for each in stage.Traverse(Usd.TraverseInstanceProxies()) if is_kind(each)}
        theirs = {each.node.source.path for each in parts}
        for path in sorted(ours - theirs):
            report.warn(path, "", f"the scene has this {kind}, but the layer over the file does not")
        for path in sorted(theirs - ours):
            report.warn(path, "", f"the layer over the file has this {kind}, but the scene does not")
