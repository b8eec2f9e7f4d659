"""Imported geometry in a layer of edits: a mesh that was edited, and one that has to make room for its colliders."""

from pxr import Sdf, Usd

from ....model.report import Report
from .. import tables
from ..original import is_geometry_array
from ..reading.foreign import LOOK_APIS
from ..specs import copy_property, remove_property, same_stored, schemas_of, set_targets, targets_of
from ..writing.geometry import is_material_subset
from ..writing.restoring.visuals import BY_TOPOLOGY, HIDING, is_visual, name_first_uv_map
from .opinions import Override, block

TOPOLOGY = ("faceVertexCounts", "faceVertexIndices", "curveVertexCounts")


def write_edited_visual(override: Override, live: Usd.Prim, changed: set[str], report: Report) -> set[str]:
    """Write what Blender's geometry differs in from the file's. Returns the rest of `changed`."""
    stated, now = override.stated, override.now
    if name_first_uv_map(stated, now):
        for name in ("primvars:st", "primvars:st:indices"):
            remove_property(now, name)
    known = override.before.properties.keys() if override.before else ()
    blenders = [each for each in now.attributes if is_visual(each) and each.name not in (*known, *HIDING)]
    # Blender states these whatever the file said, and they are no edit.
    unasked = ("subdivisionScheme", *["doubleSided"] * (tables.COLLISION.api not in schemas_of(now)))
    for each in blenders:
        if each.name not in unasked:
            override.state(each, live.GetAttribute(each.name))
    has_new_faces = now.typeName != stated.typeName or any(
        each.name in TOPOLOGY and not same_stored(live.GetAttribute(each.name).Get(), each.default) for each in blenders
    )
    lost = []
    for each in stated.attributes:
        if each.name in now.attributes or not (is_geometry_array(each) or each.name.startswith(BY_TOPOLOGY)):
            continue
        replaced_by = "normals" if "normals" in each.name else each.name.removesuffix(":indices")
        if replaced_by in now.attributes or (has_new_faces and not each.name.startswith("subsetFamily:")):
            block(override.prim, each)
            lost += [each.name] * (replaced_by not in now.attributes and is_geometry_array(each))
    if (binding := stated.relationships.get("material:binding")) and binding.name not in now.relationships:
        block(override.prim, binding)
    for subset in stated.nameChildren:
        is_stale = is_material_subset(subset) or (has_new_faces and subset.typeName == "GeomSubset")
        if is_stale and subset.name not in now.nameChildren:
            Sdf.CreatePrimInLayer(override.layer, now.path.AppendChild(subset.name)).active = False
            lost += [subset.name] * (not is_material_subset(subset))
    if lost:
        report.dropped(str(now.path), ", ".join(lost), "it does not fit the edited faces")
    return (changed & {*now.properties.keys(), *known}) - {each.name for each in blenders}


def vacate(override: Override) -> None:
    """The geometry prim has become an Xform, to which its attributes and subsets mean nothing."""
    for each in override.stated.attributes:
        is_inherited = each.name in HIDING or (each.name.startswith("primvars:") and not is_geometry_array(each))
        if is_visual(each) and not (is_inherited or each.name.startswith("xformOp")):
            block(override.prim, each)
    for subset in override.stated.nameChildren:
        if subset.typeName == "GeomSubset":
            Sdf.CreatePrimInLayer(override.layer, override.now.path.AppendChild(subset.name)).active = False


def bring_back_below(override: Override, path: Sdf.Path, file: str, live: Usd.Prim) -> None:
    """Make the new prim at `path` the file's geometry, and nothing else that the file's prim was.

    It references the file, because a prim cannot reference its own parent.
    """
    layer, stated, layout = override.layer, override.stated, override.layout
    prim = layer.GetPrimAtPath(path)
    prim.referenceList.Prepend(Sdf.Reference(file, stated.path))
    looks = [each for each in schemas_of(stated) if each.startswith(LOOK_APIS)]
    prim.SetInfo("apiSchemas", Sdf.TokenListOp.CreateExplicit(list(dict.fromkeys([*looks, *schemas_of(prim)]))))
    for key, nothing in (("instanceable", False), ("kind", ""), ("displayName", "")):
        if stated.HasInfo(key):
            prim.SetInfo(key, nothing)
    if "xformOpOrder" in stated.attributes:
        Sdf.AttributeSpec(prim, "xformOpOrder", Sdf.ValueTypeNames.TokenArray, Sdf.VariabilityUniform).default = []
    for each in stated.properties:
        if not (is_visual(each) or each.name.startswith("xformOp") or each.name in prim.properties):
            block(prim, each)
    subsets = [each for each in stated.nameChildren if each.typeName == "GeomSubset"]
    for child in stated.nameChildren:
        if child not in subsets:
            Sdf.CreatePrimInLayer(layer, path.AppendChild(child.name)).active = False
    # A reference drops the targets that lie outside it.
    for old, new in ((stated, path), *((each, path.AppendChild(each.name)) for each in subsets)):
        for each in old.relationships:
            if is_visual(each) and not layer.GetRelationshipAtPath(new.AppendProperty(each.name)):
                copy = copy_property(each, Sdf.CreatePrimInLayer(layer, new))
                set_targets(copy, [layout.follow(target, layout.origin) for target in targets_of(each)])
    if layout.original.chosen_variants:
        _keep_chosen_variants(live, path, layer)


def _keep_chosen_variants(live: Usd.Prim, path: Sdf.Path, layer: Sdf.Layer) -> None:
    """A reference into the file sees the file's own selections, so what ours change has to be copied."""
    stage = Usd.Stage.Open(layer)
    prim, own = stage.GetPrimAtPath(path), layer.GetPrimAtPath(path)
    for each in live.GetAuthoredAttributes() if prim else ():
        other = prim.GetAttribute(each.GetName())
        is_ours = each.GetName() in own.properties or each.GetName().startswith("xformOp")
        if not is_ours and (not other or other.Get() != each.Get()):
            each.FlattenTo(prim)
