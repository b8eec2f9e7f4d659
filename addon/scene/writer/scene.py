"""The steps of writing an asset into the scene, in order."""

import math

import bpy
import numpy as np
from bpy.types import Object, Scene

from ....model.asset import Asset, Material, Node
from ....model.report import Report
from ....model.settings import JointSettings, MaterialSettings, SceneSettings
from ....model.settings.declaration import same_value, settings_of, walk_settings
from ....model.transforms import as_vector
from ...blender_types import Context
from ...properties.access import physics_of
from ...properties.format_version import stamp
from ...properties.generated import SCALED_UNITS, from_model, to_model
from ..keyframes import write_curve, write_transforms
from ..placement import unit_scale
from ..reader import has_physics
from ..timeline import frames_per_second
from .objects import as_matrix, make_objects
from .parts import store_source, write_groups, write_materials, write_parts


def write_asset(
    context: Context,
    asset: Asset,
    objects: dict[Node, Object],
    report: Report,
    materials: dict[Material, bpy.types.Material] | None = None,
) -> dict[Node, Object]:
    """Add the asset to the active collection, select it, and return each node's object.

    `objects` and `materials` hold what the importer has made already, with geometry in Blender units.
    """
    scene, scale = context.scene, unit_scale(context.scene)
    imported = set(objects.values())
    others = [obj for obj in scene.objects if obj not in imported]
    has_content = bool(asset.bodies or asset.colliders or asset.joints or asset.source.path)
    scene_is_in_use = any(map(has_physics, others))
    if has_content and scene_is_in_use:
        _fit_into(scene, asset, scale, report)
    collection = context.collection if context.collection.is_editable else scene.collection
    objects = make_objects(asset, objects, collection, scale, report)
    write_parts(asset, objects, write_materials(asset, materials or {}), scale, report)
    write_groups(asset, objects, collection)
    _write_animation(scene, asset, objects, scale, set_rate=not any(obj.animation_data for obj in others))
    # Last, since a failed import can remove datablocks but cannot take these back.
    if has_content and not scene_is_in_use:
        _write_scene_settings(scene, asset, scale)
    context.view_layer.update()
    for obj in list(context.view_layer.objects.selected):
        obj.select_set(False)
    for obj in set(objects.values()).intersection(context.view_layer.objects):
        obj.select_set(True)
    return objects


def _write_scene_settings(scene: Scene, asset: Asset, scale: float) -> None:
    scene.use_gravity = True
    scene.gravity = [each / scale for each in asset.gravity]
    from_model(physics_of(scene), asset.settings, scale)
    from_model(physics_of(scene).default_material, asset.default_material, scale)
    store_source(scene, asset.source)
    stamp(scene)


def _fit_into(scene: Scene, asset: Asset, scale: float, report: Report) -> None:
    """A scene that already has physics keeps its settings; the asset keeps its friction."""
    kept = "the scene already has physics, and keeps its own value; the file's is"
    if not same_value(as_vector(np.array(scene.gravity) * scale * scene.use_gravity), asset.gravity):
        report.dropped(scene.name, "gravity", f"{kept} ({', '.join(f'{each:g}' for each in asset.gravity)})")
    current = to_model(physics_of(scene), SceneSettings, scale)
    for name in settings_of(SceneSettings):
        if not same_value(getattr(current, name), getattr(asset.settings, name)):
            report.dropped(scene.name, name, f"{kept} {getattr(asset.settings, name)}")
    if asset.source.kept:
        report.dropped(
            scene.name, "foreign", "the scene already has physics, so the file's other scene schemas are left out"
        )
    default = to_model(physics_of(scene).default_material, MaterialSettings, scale)
    asset.default_material.density = default.density = None
    unbound = [collider for collider in asset.colliders if collider.material is None]
    if unbound and not all(
        same_value(getattr(default, name), getattr(asset.default_material, name))
        for name in settings_of(MaterialSettings)
    ):
        asset.materials.append(Material("Imported Default", asset.default_material))
        for collider in unbound:
            collider.material = asset.materials[-1]


def _write_animation(scene: Scene, asset: Asset, objects: dict[Node, Object], scale: float, *, set_rate: bool) -> None:
    tracks = [node.animation for node in asset.nodes if node.animation]
    tracks += [samples for joint in asset.joints for samples in joint.animation.values()]
    if not tracks:
        return
    if set_rate:
        scene.render.fps = max(1, round(asset.frames_per_second))
        scene.render.fps_base = scene.render.fps / asset.frames_per_second
    rate = frames_per_second(scene)
    scene.frame_end = max(scene.frame_end, scene.frame_start + math.ceil(max(each.times[-1] for each in tracks) * rate))
    for node, obj in objects.items():
        if node.animation:
            into_basis = obj.matrix_parent_inverse.inverted_safe()
            bases = [into_basis @ as_matrix(matrix, scale) for matrix in node.animation.values]
            write_transforms(obj, scene.frame_start + node.animation.times * rate, bases)
    declarations = dict(walk_settings(JointSettings))
    for joint in asset.joints:
        for path, samples in joint.animation.items():
            values = samples.values / (scale if declarations[path].unit in SCALED_UNITS else 1)
            write_curve(
                objects[joint.node], f"physics_assets.joint.{path}", scene.frame_start + samples.times * rate, values
            )
