"""Which settings can change while the simulation runs, and taking their new values into its asset."""

from typing import Literal

import numpy as np
from bpy.types import ID, Object, Scene

from ....model.settings import BodySettings, JointSettings, MaterialSettings, SceneSettings, TendonSettings
from ....model.settings.body import ConstantForce, SurfaceVelocity
from ....model.settings.declaration import settings_of
from ....model.settings.joint import Mimic
from ....model.transforms import as_vector
from ...blender_types import PropertyGroup
from ...properties.access import physics_of
from ...properties.generated import to_model
from ...scene.placement import unit_scale
from ...scene.reader import SceneAsset
from ...scene.reader.parts import joint_settings, joint_tendons

_LIVE = {
    BodySettings: (
        "linear_damping", "angular_damping", "max_", "disable_gravity", "gyroscopic", "lock_", "sleep_threshold",
    ),
    ConstantForce: ("enabled", "mode", "force", "torque", "local"),
    SurfaceVelocity: ("enabled", "linear", "angular", "local"),
    JointSettings: (
        "swing_shape", "gear_ratio", "rack_ratio", "break_", "armature", "older_armature", "inverse_", "project",
        "drive_limits",
    ),
    Mimic: ("ratio", "angular_offset", "linear_offset", "natural_frequency", "damping_ratio"),
    TendonSettings: (
        "gearing", "force_coefficient", "stiffness", "damping", "rest_length", "offset", "limit_", "lower", "upper",
    ),
    MaterialSettings: ("static_", "dynamic_", "restitution", "friction_", "damping_", "compliant_"),
    SceneSettings: ("steps_per_second", "bounce_threshold"),
}  # fmt: skip
"""How the names of live settings start. All of a joint's limits, drives and friction are live too."""


def effect_of(group: PropertyGroup, name: str) -> Literal["none", "live", "rebuild"]:
    kind: type | None = getattr(group, "settings_class", None)
    name = name.removeprefix("use_")
    declared = settings_of(kind).get(name) if kind else None
    if kind is None or declared is None:
        return "rebuild"
    if not declared.simulated:
        return "none"
    if kind in _LIVE:
        return "live" if name.startswith(_LIVE[kind]) else "rebuild"
    is_of_axis = group.path_from_id().startswith("physics_assets.joint.")
    return "live" if is_of_axis and not name.startswith("start") else "rebuild"


def take_settings(scene: Scene, scene_asset: SceneAsset, edited: set[ID]) -> None:
    """Read the live settings of these datablocks into the asset."""
    asset, objects, scale = scene_asset.asset, scene_asset.objects, unit_scale(scene)
    if any(isinstance(each, Object) for each in edited):
        for joint in (each for each in asset.joints if objects[each.node] in edited):
            stored, active = physics_of(objects[joint.node]).joint, joint.settings.active
            joint.settings, joint.tendons = joint_settings(stored, scale), joint_tendons(stored, scale)
            joint.settings.active = active
        for body in (each for each in asset.bodies if objects[each.node] in edited):
            spin = body.settings.angular_velocity
            body.settings = to_model(physics_of(objects[body.node]).body, BodySettings, scale)
            body.settings.angular_velocity = spin
    for material, datablock in scene_asset.materials.items():
        if datablock in edited:
            material.settings = to_model(physics_of(datablock), MaterialSettings, scale)
    if scene in edited:
        asset.gravity = as_vector(np.array(scene.gravity) * scale * scene.use_gravity)
        asset.settings = to_model(physics_of(scene), SceneSettings, scale)
        asset.default_material = to_model(physics_of(scene).default_material, MaterialSettings, scale)
