"""The parts that an object can carry: the model's settings, plus what only Blender's side needs."""

from typing import Any, cast

import bpy
from bpy.types import Object

from ...model.settings import ArticulationSettings, BodySettings, ColliderSettings, JointSettings, TendonSettings
from ..blender_types import Context, PropertyGroup
from .access import physics_of
from .generated import OVERRIDABLE, shared_details, switch, with_settings
from .stored import StoredJoint


def reference(name: str, label: str, description: str, kind: type = Object, **details: Any) -> object:
    """A pointer to a datablock, which follows it through renaming, duplicating and appending."""
    return bpy.props.PointerProperty(type=kind, name=label, description=description, **shared_details(name) | details)


def reference_list(item: type, label: str, description: str) -> object:
    return bpy.props.CollectionProperty(
        type=item, name=label, description=description, override={*OVERRIDABLE, "USE_INSERTION"}
    )


def vector(name: str, label: str, description: str, subtype: Any, **details: Any) -> object:
    return bpy.props.FloatVectorProperty(
        name=label, description=description, subtype=subtype, precision=3, **shared_details(name), **details
    )


class PhysicsAssetsObjectReference(bpy.types.PropertyGroup):
    object: reference(
        "object", "Object", "The object, with its colliders; one that is no body brings everything below it"
    )


class PhysicsAssetsGroupReference(bpy.types.PropertyGroup):
    group: reference(
        "group",
        "Group",
        "A collection that is a collision group",
        bpy.types.Collection,
        poll=lambda _, collection: physics_of(collection).enabled,
    )


class PhysicsAssetsUsdSource(bpy.types.PropertyGroup):
    """See `model.asset.Source`."""

    path: bpy.props.StringProperty(name="Path", description="The prim that this was imported from")
    prim_type: bpy.props.StringProperty(name="Prim Type", description="The type of that prim")
    given_name: bpy.props.StringProperty(name="Given Name", description="The name that the import gave")
    purpose: bpy.props.StringProperty(name="Purpose", description="How the prim was hidden, if it was")
    foreign: bpy.props.StringProperty(
        name="Other Schemas", description="USD data that is kept and written back as it is"
    )
    ignored_material: bpy.props.StringProperty(
        name="Ignored Material", description="The material bound inside the instance, which PhysX does not see"
    )
    instanced: bpy.props.BoolProperty(name="Instanceable", description="Export what lies below as a shared prototype")
    record: bpy.props.PointerProperty(
        type=bpy.types.Text,
        name="Import",
        description="What is remembered of the file that this came from",
    )


class PhysicsAssetsImport(bpy.types.PropertyGroup):
    """On the text datablock that holds the record of one USD import, and that its parts point to."""

    filepath: bpy.props.StringProperty(
        name="File",
        description="The imported file, which an export of the edits only is laid over",
        subtype="FILE_PATH",
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
    )


class PhysicsAssetsKeptData(bpy.types.PropertyGroup):
    """An item of `Source.kept`. Its name is the format's."""

    text: bpy.props.StringProperty(name="Text", description="What the file held, which is written back as it is")


@with_settings(BodySettings)
class PhysicsAssetsBody(bpy.types.PropertyGroup):
    enabled: switch("enabled", "Rigid Body", "The object moves as one with the colliders on and below it")
    use_spin_axis: switch(
        "use_spin_axis", "Spin About Axis", "Give the initial spin as a speed about an axis of the body"
    )
    spin_axis: vector("spin_axis", "Axis", "The axis of the spin, in the body's own space", "XYZ", default=(0, 0, 1))
    spin_speed: bpy.props.FloatProperty(
        name="Speed",
        description="The spin about that axis (per second)",
        unit="ROTATION",
        step=100,
        **shared_details("spin_speed"),
    )


@with_settings(ColliderSettings)
class PhysicsAssetsCollider(bpy.types.PropertyGroup):
    enabled: switch("enabled", "Collider", "The object collides, as part of the nearest body at or above it")
    fit: switch("fit", "Fit to Mesh", "Take size and offset from the bounds of the evaluated mesh", default=True)
    follow: switch("follow", "Follow Mesh", "Keep the exact shape, but move, turn and stretch it as the mesh is edited")
    material: reference(
        "material",
        "Material",
        "When empty: the object's first material that has physics, or else the scene's default",
        bpy.types.Material,
    )


def _target(side: int, label: str) -> object:
    name = f"body{side}"
    notify = shared_details(name)["update"]

    def update(joint: StoredJoint, context: Context) -> None:
        # Blender clears the pointer without a word when the object is removed. The name left here tells
        # that from a joint to the world.
        target = getattr(joint, name)
        setattr(joint, f"{name}_name", target.name if target else "")
        notify(joint, context)

    return reference(
        name, label, "A body, or any object that stands still; when empty, the world", update=update, poll=_is_no_joint
    )


def _is_no_joint(_: object, candidate: Object) -> bool:
    return not physics_of(candidate).joint.enabled


def _is_other_joint(joint: StoredJoint, candidate: Object) -> bool:
    return physics_of(candidate).joint.enabled and candidate != joint.id_data


@with_settings(TendonSettings)
class PhysicsAssetsTendon(bpy.types.PropertyGroup):
    pass


@with_settings(JointSettings)
class PhysicsAssetsJoint(bpy.types.PropertyGroup):
    """The object's own pose is frame 0. Frame 1 lies at `frame1_location` and `frame1_rotation` from it."""

    enabled: switch("enabled", "Joint", "The object is a joint, placed where the two bodies meet")
    body0: _target(0, "First Body")
    body1: _target(1, "Second Body")
    body0_name: bpy.props.StringProperty(description="The first body's name when it was chosen", override=OVERRIDABLE)
    body1_name: bpy.props.StringProperty(description="The second body's name when it was chosen", override=OVERRIDABLE)
    coupled0: reference("coupled0", "Hinge", "The revolute joint of the first wheel", poll=_is_other_joint)
    coupled1: reference(
        "coupled1",
        "Coupled To",
        "The second wheel's revolute joint, or the rack's prismatic joint",
        poll=_is_other_joint,
    )
    leader: reference("leader", "Leader", "The joint that this one mimics", poll=_is_other_joint)
    tendons: reference_list(PhysicsAssetsTendon, "Tendons", "The fixed tendons that run over this joint")
    frame1_location: vector(
        "frame1_location",
        "Location",
        "Where the second body's frame starts, along the joint's axes",
        "TRANSLATION",
        unit="LENGTH",
    )
    frame1_rotation: vector(
        "frame1_rotation", "Rotation", "How the second body's frame is turned at the start (XYZ Euler)", "EULER"
    )


def activate_edited_armature(group: PropertyGroup, name: str) -> None:
    """Whoever sets an imported joint's armature wants it to act."""
    if name == "armature" and getattr(group, "older_armature", False):
        cast(StoredJoint, group).older_armature = False


@with_settings(ArticulationSettings)
class PhysicsAssetsArticulation(bpy.types.PropertyGroup):
    enabled: switch(
        "enabled",
        "Articulation Root",
        "Solve the tree of joints here, or below here, as one mechanism that cannot stretch",
    )


CLASSES = (
    PhysicsAssetsObjectReference,
    PhysicsAssetsGroupReference,
    PhysicsAssetsUsdSource,
    PhysicsAssetsImport,
    PhysicsAssetsKeptData,
    PhysicsAssetsBody,
    PhysicsAssetsCollider,
    PhysicsAssetsTendon,
    PhysicsAssetsJoint,
    PhysicsAssetsArticulation,
)
