"""The `physics_assets` property of each kind of datablock."""

import bpy
from bpy.types import Object, Scene

from ...model.settings import GroupSettings, MaterialSettings, SceneSettings
from ..runtime import PROPERTY_EDIT
from . import overlays, parts, preview, robots
from .generated import block_classes, pointer, shared_details, switch, with_settings
from .parts import reference_list


class Stored:
    format_version: bpy.props.IntProperty(name="Format Version", description="The version of the stored physics")
    usd: pointer(parts.PhysicsAssetsUsdSource)
    kept: reference_list(
        parts.PhysicsAssetsKeptData, "Kept Data", "What imported files held that is no setting of ours"
    )


class PhysicsAssetsObject(Stored, bpy.types.PropertyGroup):
    body: pointer(parts.PhysicsAssetsBody)
    collider: pointer(parts.PhysicsAssetsCollider)
    joint: pointer(parts.PhysicsAssetsJoint)
    articulation: pointer(parts.PhysicsAssetsArticulation)
    filtered: reference_list(
        parts.PhysicsAssetsObjectReference, "Passes Through", "Objects that this one, with its colliders, never touches"
    )
    use_part_density: switch("use_part_density", "Density", "Give a density to the colliders below this object")
    part_density: bpy.props.FloatProperty(
        name="Density",
        description="For the colliders below this object that have no mass or density of their own (kg/m³)",
        default=1000,
        min=0,
        **shared_details("part_density", turns_on="use_part_density"),
    )
    animated: bpy.props.BoolProperty(
        name="Animated",
        description="The dynamic bodies here follow their animation. Key it off, and physics takes over at their speed",
        **shared_details("animated", animatable=True),
    )
    unbaked: pointer(bpy.types.Action, name="Unbaked Action", description="The armature's action before its bake")
    baked: bpy.props.StringProperty(description="A checksum of the keyframes that Bake gave the object")
    home: pointer(robots.PhysicsAssetsHome)
    authored: pointer(preview.PhysicsAssetsAuthoredPose)
    state: pointer(preview.PhysicsAssetsLiveState)


@with_settings(MaterialSettings)
class PhysicsAssetsMaterial(Stored, bpy.types.PropertyGroup):
    enabled: switch(
        "enabled", "Physics Material", "Colliders with this material take their friction and bounce from it"
    )


@with_settings(MaterialSettings)
class PhysicsAssetsDefaultMaterial(bpy.types.PropertyGroup):
    """For colliders with no physics material. PhysX does not use its density."""


@with_settings(GroupSettings)
class PhysicsAssetsGroup(Stored, bpy.types.PropertyGroup):
    enabled: switch("enabled", "Collision Group", "The objects in this collection form a collision group")
    filtered: reference_list(
        parts.PhysicsAssetsGroupReference, "Passes Through", "Groups that this one never touches; it may list itself"
    )
    excludes: reference_list(
        parts.PhysicsAssetsObjectReference, "Except", "Objects below a member that are not members"
    )


@with_settings(SceneSettings)
class PhysicsAssetsScene(Stored, bpy.types.PropertyGroup):
    """Gravity is the scene's own."""

    default_material: pointer(PhysicsAssetsDefaultMaterial)
    preview: pointer(preview.PhysicsAssetsPreview)
    overlays: pointer(overlays.PhysicsAssetsOverlays)
    robot: pointer(robots.PhysicsAssetsRobotOptions)


GROUPS: dict[type, type] = {
    Object: PhysicsAssetsObject,
    bpy.types.Material: PhysicsAssetsMaterial,
    bpy.types.Collection: PhysicsAssetsGroup,
    Scene: PhysicsAssetsScene,
}
CLASSES = (
    *block_classes,
    *parts.CLASSES,
    *preview.CLASSES,
    *overlays.CLASSES,
    *robots.CLASSES,
    PhysicsAssetsDefaultMaterial,
    *GROUPS.values(),
)
HANDLERS = {PROPERTY_EDIT: parts.activate_edited_armature}


def register() -> None:
    for datablock, group in GROUPS.items():
        datablock.physics_assets = pointer(group, name="Physics Assets", description="Rigid-body physics")
    bpy.types.Text.physics_assets = pointer(  # pyright: ignore[reportAttributeAccessIssue]
        parts.PhysicsAssetsImport, name="Physics Assets", description="The record of an import"
    )


def unregister() -> None:
    for datablock in (*GROUPS, bpy.types.Text):
        del datablock.physics_assets  # pyright: ignore[reportAttributeAccessIssue]
