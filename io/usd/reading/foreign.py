"""What a prim says that we do not model, kept as USDA text so that an export can write it back."""

import re

from pxr import Sdf, Usd, UsdGeom, UsdPhysics, Vt

from ....model.report import Report
from ....model.unsimulated import IDLE_KEY, is_harmless_schema
from .. import tables
from .context import PrimReader, ReadContext

# Blender's importer carries these, or we rebuild them.
LOOK_PREFIXES = ("primvars:", "material:", "userProperties:", "inputs:", "outputs:", "ui:", "skel:", "subsetFamily:")
LOOK_APIS = ("MaterialBindingAPI", "ShapingAPI", "ShadowAPI", "SkelBindingAPI", "MaterialXConfigAPI", "LightAPI")
# Left on a PointInstancer that was expanded into prims.
INSTANCER_ARRAYS = (*UsdGeom.PointInstancer.GetSchemaAttributeNames(), "prototypes")
COOKED_DATA = ("PhysxCookedDataAPI", "physxCookedData:")
# Newton's schemas share one namespace.
NEWTON_PREFIXES = {
    tables.NEWTON_AXES.api: ("newton:limit", *(row.attribute for row in tables.NEWTON_AXES.rows)),
    tables.NEWTON_MIMIC.api: ("newton:mimic",),
}
SCHEMAS = [each for each in (*vars(tables).values(), *tables.SHAPE_TUNING.values()) if isinstance(each, tables.Schema)]
APIS_BY_ATTRIBUTE = {
    row.attribute.format(instance): schema.name(instance)
    # Mass and material both have a density; the mass comes last, and so wins.
    for schema in (*SCHEMAS, tables.MASS)
    for row in schema.rows
    for instance in tables.INSTANCES.values()
    if schema.api
    and schema.needs_api
    and row.setting != "collides"
    and schema not in (tables.TENDON, tables.TENDON_ROOT)
}
SPELLINGS = {row.attribute.lower(): row.attribute for schema in SCHEMAS for row in schema.rows}
# PhysX may obey these where we do not read them: a force on a child prim, a second mimic, a ball's unequal axes.
OBEYED_ELSEWHERE = (
    tables.CONSTANT_FORCE,
    tables.PHYSX_MIMIC,
    tables.NEWTON_MIMIC,
    tables.AXIS_FRICTION,
    tables.AXIS_ARMATURE,
)
# Any other name of our tables that is left over is misplaced or misspelled, and PhysX ignores it too.
IDLE = re.compile(
    "|".join(
        name.replace("{}", "[^:]+")
        for schema in SCHEMAS
        if schema not in (*OBEYED_ELSEWHERE, tables.TENDON, tables.TENDON_ROOT)
        for name in (schema.api, *(row.attribute for row in schema.rows))
    ),
    re.IGNORECASE,
)


def foreign_text(prim: PrimReader, report: Report) -> str:
    """A layer with the stage's units and one prim, at this prim's own path; empty where all was understood."""
    names = [name for name in prim.authored if name not in prim.understood and _is_foreign(name, prim)]
    apis = [api for api in prim.apis if api not in prim.understood and not api.startswith(LOOK_APIS)]
    if any(each.startswith(COOKED_DATA) for each in (*names, *apis)):
        report.dropped(prim.path, COOKED_DATA[0], "cooked data goes stale, and PhysX cooks it again")
        names, apis = ([each for each in group if not each.startswith(COOKED_DATA)] for group in (names, apis))
    if tables.MASS.api in apis:
        prim.warn(tables.MASS.api, "PhysX ignores mass and density on a prim that is neither body nor collider")
    for name in names:
        _warn_if_misplaced(name, prim)
    # A schema that we know may have attributes that we do not, and they need it applied.
    apis = [api for api in prim.apis if api in apis or any(_belongs_to(name, api) for name in names)]
    kind = Usd.ModelAPI(prim.prim).GetKind()
    if not (names or apis or kind):
        return ""
    stage = Usd.Stage.CreateInMemory()
    UsdGeom.SetStageMetersPerUnit(stage, prim.units.metres)
    UsdPhysics.SetStageKilogramsPerUnit(stage, prim.units.kilograms)
    UsdGeom.SetStageUpAxis(stage, prim.units.up_axis)
    copy = stage.OverridePrim(prim.path)
    for name in names:
        prim.prim.GetProperty(name).FlattenTo(copy)
    if apis:
        copy.SetMetadata("apiSchemas", Sdf.TokenListOp.Create(prependedItems=apis))
    if kind:
        copy.SetMetadata("kind", kind)
    if idle := [name for name in (*apis, *names) if IDLE.fullmatch(name)]:
        stage.GetRootLayer().customLayerData = {IDLE_KEY: Vt.StringArray(idle)}
    return stage.GetRootLayer().ExportToString()


def report_lost_schemas(context: ReadContext) -> None:
    """A prim that becomes no part of the asset, such as a material for particles, has nowhere to keep its schemas."""
    for path, prim in context.prims.items():
        if path in context.nodes or path in context.materials or prim.type_name.startswith("Physics"):
            continue
        if lost := [api for api in prim.apis if not is_harmless_schema(api)]:
            context.report.dropped(path, ", ".join(lost), f"it is neither simulated nor kept on a {prim.type_name}")


def _is_foreign(name: str, prim: PrimReader) -> bool:
    if name.startswith(LOOK_PREFIXES) or name == "physics:simulationOwner":
        return False
    if (attribute := prim.prim.GetAttribute(name)) and attribute.GetResolveInfo().ValueIsBlocked():
        return False
    if name.startswith("xformOp"):
        return not prim.is_a(UsdGeom.Xformable)
    # An attribute with no namespace belongs to the geometry, unless the prim's type does not define it.
    return ":" in name or not (prim.prim.GetPrimDefinition().GetPropertyDefinition(name) or name in INSTANCER_ARRAYS)


def _belongs_to(name: str, api: str) -> bool:
    """Whether `physxLimit:rotX:contactDistance` is of `PhysxLimitAPI:rotX`, and the like."""
    if api == tables.MASS.api:
        return APIS_BY_ATTRIBUTE.get(name) == api
    if api in NEWTON_PREFIXES:
        return name.startswith(NEWTON_PREFIXES[api])
    if api.startswith("PhysxTendonAxis"):
        return name.startswith(f"physxTendon:{api.partition(':')[2]}:")
    kind, _, instance = api.partition(":")
    namespace = kind[0].lower() + kind[1:].removesuffix("API")
    return kind.startswith("Physx") and name.startswith(f"{namespace}:{instance}")


def _warn_if_misplaced(name: str, prim: PrimReader) -> None:
    is_materials = prim.type_name == "Material" and any(row.attribute == name for row in tables.MATERIAL.rows)
    api = tables.MATERIAL.api if is_materials else APIS_BY_ATTRIBUTE.get(name)
    if api and api not in prim.apis:
        prim.warn(name, f"{api} is not applied, so PhysX ignores this attribute")
    elif SPELLINGS.get(name.lower(), name) != name:
        prim.warn(name, f"PhysX ignores this attribute; it is spelled {SPELLINGS[name.lower()]}")
