"""Mistakes in the USD data that an import kept as it was, because it is none of our settings."""

import importlib.util
from collections.abc import Iterator

import bpy
from bpy.types import ID, Object

from ...model.checks import Finding
from ..blender_types import SceneContext
from ..properties.access import has_part, physics_of
from ..properties.stored import StoredJoint
from ..scene.reader.context import source_of

CUSTOM_GEOMETRY = "physxCollision:customGeometry"
MASS = ("physics:mass", "physics:centerOfMass", "physics:diagonalInertia", "physics:principalAxes")


def kept_mistakes(context: SceneContext) -> Iterator[tuple[str, str, Finding]]:
    """Each with its prim's path, and the attribute or schema."""
    datablocks = (context.scene, *context.view_layer.objects, *bpy.data.materials, *bpy.data.collections)
    kept = [(each, text) for each in datablocks if "phys" in (text := source_of(each).foreign).lower()]
    if not kept:
        return
    bpy.utils.expose_bundled_modules()
    if importlib.util.find_spec("pxr") is None:
        return
    for datablock, text in kept:
        for name, code, problem in _mistakes(text, datablock):
            yield source_of(datablock).path, name, Finding(code, datablock.name, problem, fixable=False)


def _mistakes(text: str, datablock: ID) -> Iterator[tuple[str, str, str]]:
    from ...io.usd.reading.foreign import APIS_BY_ATTRIBUTE, SPELLINGS

    apis, values = _contents(text)
    for name in values:
        is_material = name == "physics:density" and datablock.id_type == "MATERIAL"
        if (api := "PhysicsMaterialAPI" if is_material else APIS_BY_ATTRIBUTE.get(name)) and api not in apis:
            yield name, "ignored-usd", f"{name} is set, but {api} is not applied"
        elif SPELLINGS.get(name.lower(), name) != name:
            yield name, "ignored-usd", f"{name} should be spelled {SPELLINGS[name.lower()]}"
        elif name == CUSTOM_GEOMETRY and values[name]:
            yield name, "cpu-contacts", "it asks older versions of PhysX for custom geometry"
    is_object = isinstance(datablock, Object)
    joint = physics_of(datablock).joint if is_object else None
    for api in apis:
        schema, _, instance = api.partition(":")
        if schema == "PhysicsMassAPI" and is_object and has_part(datablock, "collider"):
            yield from ((name, "ignored-usd", "its mass is set inside an instance") for name in values if name in MASS)
        elif schema == "PhysicsMassAPI":
            yield api, "ignored-usd", "PhysicsMassAPI is on a prim that is neither a body nor a collider"
        elif schema == "PhysicsRigidBodyAPI":
            yield api, "body-without-transform", "PhysicsRigidBodyAPI is on a prim that has no transform"
        elif schema == "PhysicsDriveAPI" and joint and joint.enabled and joint.kind == "SPHERICAL":
            yield api, "drive-on-spherical", f"it has {api}"
        elif schema in ("PhysicsDriveAPI", "PhysicsLimitAPI", "PhysxLimitAPI") and not _has_instance(joint, instance):
            yield api, "ignored-usd", f"{api} names an axis that this prim does not have"


def _has_instance(joint: StoredJoint | None, instance: str) -> bool:
    from ...io.usd.tables import INSTANCES
    from ...model.settings.joint import BLOCKS_IN_USE

    return joint is not None and joint.enabled and instance in map(INSTANCES.get, BLOCKS_IN_USE[joint.kind])


def _contents(text: str) -> tuple[list[str], dict[str, object]]:
    """The applied schemas and the properties of the one prim that has any; nothing if the text is damaged."""
    from pxr import Sdf, Tf

    layer = Sdf.Layer.CreateAnonymous(".usda")
    try:
        layer.ImportFromString(text)
    except Tf.ErrorException:
        return [], {}
    prim = layer.pseudoRoot
    while prim.nameChildren:
        prim = prim.nameChildren[0]
    apis = prim.GetInfo("apiSchemas").GetAddedOrExplicitItems() if prim.HasInfo("apiSchemas") else []
    return list(apis), {each.name: getattr(each, "default", None) for each in prim.properties}
