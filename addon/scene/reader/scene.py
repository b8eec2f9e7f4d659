"""The steps of reading a scene, in order."""

from collections.abc import Iterable

import numpy as np
from bpy.types import Depsgraph, Object

from ....model.asset import Body, Collider
from ....model.report import AssetError, Report
from ....model.settings import MaterialSettings, SceneSettings
from ....model.transforms import as_vector
from ...blender_types import SceneContext
from ...properties.access import physics_of
from ...properties.format_version import newer_warning
from ...properties.generated import to_model
from ..meshes import MeshReader, NoMeshes
from ..placement import WorldMatrices, unit_scale
from ..timeline import frames_per_second, may_be_animated, visiting_frames
from .animation import sample_animation
from .context import Reading, SceneAsset, source_of
from .parts import read_parts
from .ragdolls import pose_joints
from .scope import needed_for_physics, read_nodes, with_compounds


def read_scene(
    context: SceneContext,
    objects: Iterable[Object] | None = None,
    report: Report | None = None,
    *,
    physics_only: bool = False,
    animation: bool = True,
    meshes: bool = True,
) -> SceneAsset:
    """The model of `objects`, or of the view layer: hidden objects count, and excluded collections do not.

    `physics_only` leaves out objects that play no part in the simulation. With `animation` the model starts at
    the scene's first frame and holds the frame range as samples; without, it is the current frame and no
    frame is changed. Without `meshes` the colliders have none, which is much quicker and enough for kinematics.
    """
    scene, scale = context.scene, unit_scale(context.scene)
    depsgraph = context.evaluated_depsgraph_get()
    report = Report() if report is None else report
    reader = (MeshReader if meshes else NoMeshes)(depsgraph, scale)
    reading = Reading(scene, depsgraph, scale, report, WorldMatrices(depsgraph, scale), reader)
    everything = list(context.view_layer.objects)
    chosen = everything if objects is None else with_compounds(objects, everything, reading)
    if physics_only:
        chosen = needed_for_physics(chosen)
    with visiting_frames(scene) as visit:
        if animation and scene.frame_current != scene.frame_start and any(map(may_be_animated, everything)):
            visit(scene.frame_start)
        read_nodes(chosen, reading, physics_only=physics_only)
        _refuse_broken_transforms(reading)
        read_parts(reading, unused_materials=objects is None and not physics_only)
        pose_joints(reading)
        _read_scene_settings(reading)
        if animation:
            sample_animation(reading, visit)
    if warning := newer_warning():
        report.warn(scene.name, "", warning)
    return reading.result


def read_compound(depsgraph: Depsgraph, body: Object) -> tuple[Body, list[Collider]]:
    """One body and its colliders. This updates nothing, and so can be called from a handler."""
    scene = depsgraph.scene
    assert scene is not None
    scale = unit_scale(scene)
    reading = Reading(scene, depsgraph, scale, Report(), WorldMatrices(depsgraph, scale), MeshReader(depsgraph, scale))
    read_nodes([body, *body.children_recursive], reading, physics_only=True)
    read_parts(reading, unused_materials=False)
    asset = reading.result.asset
    return asset.bodies[0], asset.colliders_by_body()[asset.bodies[0]]


def _refuse_broken_transforms(reading: Reading) -> None:
    nodes = reading.result.asset.nodes
    for index in np.flatnonzero(~np.isfinite([node.matrix for node in nodes]).reshape(len(nodes), 16).all(1)):
        raise AssetError.about(nodes[index].name, "its transform is not a number")


def _read_scene_settings(reading: Reading) -> None:
    asset, scene = reading.result.asset, reading.scene
    asset.gravity = as_vector(np.array(scene.gravity) * reading.scale * scene.use_gravity)
    asset.settings = to_model(physics_of(scene), SceneSettings, reading.scale)
    asset.default_material = to_model(physics_of(scene).default_material, MaterialSettings, reading.scale)
    asset.frames_per_second = frames_per_second(scene)
    asset.preview_quality = physics_of(scene).preview.quality
    asset.source = source_of(scene)
