"""Writing a file, step by step."""

from pathlib import Path

from ....model.asset import Asset
from ....model.report import Report
from ....model.rigs import at_start
from ...common import limits
from ...common.garbage import collector_paused
from ...common.kept import report_kept_for_others
from ...common.numbers import format_number, format_numbers
from ...common.xml_tree import Element
from ...formats import COLLADA
from ..bounds import has_bouncing_limit
from ..container import write_container
from ..mapping import SCENE_CORE, SCENE_EXTRAS
from .actors import Actor, find_actors
from .bodies import BodyWriter
from .constraints import ConstraintWriter
from .elements import add_notes
from .looks import LookWriter
from .materials import MaterialWriter
from .meshes import MeshWriter
from .nodes import NodeWriter
from .output import Output

_SCENE = "Scene"


@collector_paused()
def write_file(asset: Asset, path: Path | str, report: Report, *, extras: bool = True) -> None:
    """Write COLLADA 1.4.1: a `.zae` with its images inside, or a `.dae` with them in `textures/` beside it.

    Without `extras` the file is the core schema alone, with the specification's joint axes.
    """
    # COLLADA has no joint state, so the links are written where they start.
    asset, path, output = at_start(asset), Path(path), Output(report, extras)
    parts = len(asset.bodies) + len(asset.colliders) + len(asset.joints) + len(asset.filtered_pairs)
    limits.INSTANCES.check(max(len(asset.nodes), parts), f"{path.name}: cannot be written")
    meshes, looks = MeshWriter(output), LookWriter(output)
    actors = find_actors(asset, output.ids)
    nodes = NodeWriter(output, meshes, looks)
    nodes.write(asset, {actor.body.node for actor in actors})
    _write_physics(output, asset, actors, nodes, meshes)
    _report_unwritten(output, asset)
    write_container(path, output.document(), looks.images)


def _write_physics(output: Output, asset: Asset, actors: list[Actor], nodes: NodeWriter, meshes: MeshWriter) -> None:
    model = Element("physics_model", {"id": output.ids.new(_SCENE, "model")})
    instance = Element("instance_physics_model", {"url": f"#{model.get('id')}"})
    materials = MaterialWriter(output, asset)
    bodies = BodyWriter(output, nodes, meshes, materials)
    for actor in actors:
        bodies.write(actor, model, instance)
    constraints = ConstraintWriter(output, asset, actors, nodes, model)
    for joint in asset.joints:
        constraints.write_joint(joint)
    constraints.write_filtered_pairs()
    for constraint in model.find_all("rigid_constraint"):
        instance.add("instance_rigid_constraint", constraint=constraint.get("sid"))
    materials.report_default()

    scene = output.libraries["physics_scenes"].add("physics_scene", id=output.ids.new(_SCENE, "physics"))
    if model.children:
        output.libraries["physics_models"].children.append(model)
        scene.children.append(instance)
    common = scene.add("technique_common")
    common.add("gravity", format_numbers(asset.gravity))
    common.add("time_step", format_number(1 / asset.settings.steps_per_second))
    add_notes(scene, solver=asset.settings.solver if output.extras else "")
    output.scene.children.insert(0, Element("instance_physics_scene", {"url": f"#{scene.get('id')}"}))


def _report_unwritten(output: Output, asset: Asset) -> None:
    report = output.report
    swept = output.extras and any(body.settings.ccd for body in asset.bodies)
    if swept and not asset.settings.ccd:
        report.approximated(_SCENE, "ccd", "COLLADA has no switch for the scene, so bodies with CCD will use it")
    elif asset.settings.ccd and not swept:
        report.dropped(_SCENE, "ccd", "COLLADA has it only in the PhysX extras of bodies that use it")
    if output.extras and asset.settings.solver != "PGS" and any(has_bouncing_limit(j.settings) for j in asset.joints):
        report.warn(_SCENE, "solver", "limits with restitution do not bounce with TGS, but will in PhysX 3")
    output.report_unwritten(_SCENE, asset.settings, {*SCENE_CORE, *(SCENE_EXTRAS if output.extras else ["ccd"])})
    for articulation in asset.articulations:
        report.approximated(articulation.node.name, "articulation", "its joints are written as ordinary joints")
        output.report_unwritten(articulation.node.name, articulation.settings, ())
    for group in asset.groups:
        report.dropped(group.name, "group", "COLLADA has no collision groups")
        output.report_unwritten(group.name, group.settings, ())
    for node in asset.nodes:
        if node.animation:
            report.dropped(node.name, "animation", "animation is not written")
    report_kept_for_others(asset, COLLADA, report)
