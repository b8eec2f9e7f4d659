"""Reading a file, step by step."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from ....model.asset import Asset
from ....model.report import AssetError, Report
from ....model.settings import SceneSettings
from ....model.settings.declaration import settings_of
from ....model.settings.scene import SOLVERS
from ....model.transforms import as_vector
from ....model.visuals import Visual
from ...common.garbage import collector_paused
from ...common.xml_tree import Element
from ..bounds import has_bouncing_limit
from ..container import Container
from .bodies import read_body, settle_mass
from .colliders import ColliderReader
from .constraints import ConstraintReader
from .document import Document, name_of, note
from .looks import Looks
from .materials import Materials
from .meshes import Geometries
from .models import Instances
from .nodes import NodeTree
from .pose_chain import place_bodies, uses_px_chain
from .robots import read_robots

POSE_CHAINS = ("AUTO", "PHYSX", "STANDARD")

_NOT_READ = {
    "library_animations/animation": "animation is not read",
    "library_force_fields/force_field": "force fields are not read",
    "library_articulated_systems/articulated_system/motion": "a robot's top speeds and accelerations are not read",
}


def read_file(path: Path | str, report: Report, *, pose_chain: str = "AUTO", ignore_unit: bool = False) -> Asset:
    """Read a `.dae`, plain or gzip, or a `.zae`. Local damage is reported; a file that is no use raises `AssetError`.

    `pose_chain` places bodies, shapes and joints by the PhysX poses ("PHYSX"), by the nodes and the core's
    transforms ("STANDARD"), or by the PhysX poses where every body has one ("AUTO").
    With `ignore_unit`, lengths are metres whatever the file says.
    """
    if pose_chain not in POSE_CHAINS:
        raise ValueError(f"pose_chain must be one of {', '.join(POSE_CHAINS)}, not {pose_chain!r}")
    path = Path(path)
    container = Container(path, report)
    try:
        # Absurd magnitudes are looked for in the results, and reported there.
        with np.errstate(all="ignore"), collector_paused():
            return _read_asset(
                Document(container.read_document(), path.name, report, ignore_unit), container, pose_chain
            )
    except MemoryError:
        raise AssetError(f"{path.name}: there is not enough memory to read it") from None


def read_visuals(path: Path, report: Report) -> list[Visual]:
    """A file as a robot's mesh: with its unit and its nodes' transforms, and as in RViz without its up axis."""
    container, own = Container(path, report), Report()
    document = Document(container.read_document(), path.name, own, ignore_unit=False)
    document.to_z_up = np.eye(4)
    tree = NodeTree(document, Geometries(document), Looks(document, container))
    with np.errstate(all="ignore"):
        if scene := _visual_scene(document):
            tree.read(scene)
    # Exporters leave their program's cameras and lights in such files.
    of_meshes = (each for each in own if each.field not in ("instance_camera", "instance_light"))
    report.extend(replace(each, subject=path.name) for each in of_meshes)
    return [visual.transformed(node.matrix) for node in tree.below(None) for visual in node.visuals]


def _read_asset(document: Document, container: Container, pose_chain: str) -> Asset:
    asset, geometries = Asset(), Geometries(document)
    tree = NodeTree(document, geometries, Looks(document, container))
    if visual_scene := _visual_scene(document):
        tree.read(visual_scene)
    physics_scene = _physics_scene(document)
    if physics_scene:
        _read_scene_settings(document, physics_scene, asset)

    instances = Instances(document, tree, physics_scene)
    px_chain = uses_px_chain(document, instances.bodies, pose_chain)
    place_bodies(document, tree, instances, px_chain)
    asset.bodies = [instance.body for instance in instances.bodies]
    materials = Materials(document)
    collider_reader = ColliderReader(document, tree, geometries, materials, {body.node for body in asset.bodies})
    for instance in instances.bodies:
        read_body(document, instance)
        colliders = collider_reader.read(instance)
        settle_mass(document, instance, colliders)
        asset.colliders += colliders
    asset.materials = materials.all()
    if materials.default:
        asset.default_material = materials.default.settings

    constraint_reader = ConstraintReader(document, tree, instances, asset, px_chain)
    for model in instances.models:
        for element in model.element.find_all("rigid_constraint"):
            constraint_reader.read(element, model)
    read_robots(document, tree, instances, asset)
    asset.nodes = list(tree.below(None))
    asset.filtered_pairs = list(dict.fromkeys(asset.filtered_pairs))
    _infer_scene_settings(physics_scene, asset)
    stand_ins = {each.body for each in instances.bodies if note(each.element, "collider_only")}
    asset.bodies = [body for body in asset.bodies if body not in stand_ins or body.settings.kind != "STATIC"]
    _report_unread(document, instances, asset)
    return asset


def _visual_scene(document: Document) -> Element | None:
    """The instanced one, or else the first."""
    scenes = document.root.find_all("library_visual_scenes/visual_scene")
    instance = document.root.find("scene/instance_visual_scene")
    scene = (instance and document.follow(instance, "url", "visual_scene")) or next(iter(scenes), None)
    for other in scenes:
        if other is not scene:
            document.dropped(other, f"only one visual scene is read, and not '{name_of(other)}'")
    return scene


def _physics_scene(document: Document) -> Element | None:
    """The instanced scenes as one, with the first one's gravity and step."""
    instances = document.root.find_all("scene/instance_physics_scene")
    scenes = list(dict.fromkeys(filter(None, (document.follow(each, "url", "physics_scene") for each in instances))))
    for other in scenes[1:]:
        document.warn(other, f"the physics scene '{name_of(other)}' is merged into the first")
        scenes[0].children += other.find_all("instance_physics_model")
    return scenes[0] if scenes else None


def _read_scene_settings(document: Document, scene: Element, asset: Asset) -> None:
    element = scene.find("technique_common/gravity")
    if element and (gravity := document.numbers(element, (3,), None)):
        asset.gravity = as_vector(document.to_z_up[:3, :3] @ gravity * document.metres + 0.0)
        if 9 < math.hypot(*gravity) < 10.5 and not math.isclose(document.metres, 1, rel_tol=0.2):
            document.warn(
                element,
                f"in a unit of {document.metres:g} m, gravity is only {math.hypot(*asset.gravity):.3g} m/s². "
                "If the file was meant in metres, import it with Ignore Unit",
            )
    elif not element and document.habits.gravity_off_when_absent:
        asset.gravity = (0.0, 0.0, 0.0)
    if step := document.amount(scene.find("technique_common/time_step")):
        declared = settings_of(SceneSettings)["steps_per_second"]
        asset.settings.steps_per_second = rate = round(min(max(1 / step, declared.minimum), declared.maximum))
        if not math.isclose(rate * step, 1, rel_tol=1e-3):
            message = f"a step of {step:g} s becomes {rate} steps a second"
            document.report.approximated(document.file_name, "steps_per_second", message)


def _infer_scene_settings(scene: Element | None, asset: Asset) -> None:
    """What the scene must allow for the parts' settings to act, as they do in PhysX 3."""
    asset.settings.ccd = any(body.settings.ccd for body in asset.bodies)
    if scene and note(scene, "solver") in SOLVERS:
        asset.settings.solver = note(scene, "solver")
    elif any(has_bouncing_limit(joint.settings) for joint in asset.joints):
        asset.settings.solver = "PGS"


def _report_unread(document: Document, instances: Instances, asset: Asset) -> None:
    for path, message in _NOT_READ.items():
        if found := document.root.find_all(path):
            document.report.dropped(document.file_name, found[0].tag, message)
    used = {model.element for model in instances.models}
    for model in document.root.find_all("library_physics_models/physics_model"):
        if model not in used and model.children:
            document.dropped(model, "no physics scene that the document instances has this model in it")
    if not asset.nodes:
        document.report.warn(document.file_name, "scene", "the file has no nodes and no bodies in its scene")
