"""Values that an earlier release kept as USD text, and that are settings now."""

from pxr import Sdf, Tf, Usd

from ...model.asset import Articulation, Asset, Joint, Material, Source
from ...model.report import Report
from ...model.settings import MaterialSettings
from . import tables
from .reading.bodies import read_articulation, read_pushes
from .reading.context import PrimReader
from .reading.couplings import read_couplings
from .reading.foreign import foreign_text
from .reading.joint_friction import read_joint_friction
from .units import StageUnits


def adopt_kept_settings(asset: Asset, report: Report | None = None) -> None:
    """Move what is now modelled from each part's kept text into its settings, and leave the rest as text.

    The asset is changed in place: settings, `Joint.leader`, `Joint.tendons` and each `source.foreign`. Text that cannot
    be parsed is left as it is. No joint gets a start position, since its pose may be one that the user gave it.
    """
    report = Report() if report is None else report
    sources = [part.source for part in (asset, *asset.nodes, *asset.materials, *asset.groups)]
    # A prim lives only as long as its stage.
    stages = {id(source): stage for source in sources if (stage := _stage_of(source))}
    prims = {id(each): _reader(stages[id(each)], each, report) for each in sources if id(each) in stages}

    for body in asset.bodies:
        if prim := prims.get(id(body.node.source)):
            prim.read(tables.PHYSX_BODY, body.settings)
            read_pushes(body.settings, body.node, prim)
    roots = {articulation.node for articulation in asset.articulations}
    for node in asset.nodes:
        if node not in roots and (prim := prims.get(id(node.source))) and tables.NEWTON_ARTICULATION.api in prim.apis:
            asset.articulations.append(Articulation(node))
    for articulation in asset.articulations:
        if prim := prims.get(id(articulation.node.source)):
            read_articulation(articulation.settings, prim)
    for material in asset.materials:
        if prim := prims.get(id(material.source)):
            _adopt_spring(material, prim)
    _adopt_joints(asset, prims)
    for source in sources:
        if prim := prims.get(id(source)):
            source.foreign = foreign_text(prim, report)


def _stage_of(source: Source) -> Usd.Stage | None:
    if not source.foreign:
        return None
    layer = Sdf.Layer.CreateAnonymous(".usda")
    try:
        layer.ImportFromString(source.foreign)
    except Tf.ErrorException:
        return None
    stage = Usd.Stage.Open(layer)
    return stage if stage.GetPrimAtPath(source.path) else None


def _reader(stage: Usd.Stage, source: Source, report: Report) -> PrimReader:
    return PrimReader(stage.GetPrimAtPath(source.path), Usd.TimeCode.EarliestTime(), StageUnits.of(stage), report)


def _adopt_spring(material: Material, prim: PrimReader) -> None:
    kept, settings = MaterialSettings(), material.settings
    prim.read(tables.PHYSX_MATERIAL, kept)
    if kept.compliant_acceleration:
        # The gains were read as those of a force, which depend on the unit of mass.
        settings.compliant_acceleration = True
        settings.compliant_stiffness /= prim.units.kilograms
        settings.compliant_damping /= prim.units.kilograms


def _adopt_joints(asset: Asset, prims: dict[int, PrimReader]) -> None:
    for joint in asset.joints:
        settings, source = joint.settings, joint.node.source
        if source.path and settings.armature:
            # It came from the name that PhysX no longer obeys, unless the text has the newer one.
            settings.older_armature = True
        if prim := prims.get(id(source)):
            read_joint_friction(settings, prim)
            if not (settings.mimic.enabled or joint.leader or joint.tendons):
                read_couplings(joint, prim, _joints_by_path(asset, joint) if _names_leader(prim) else {})


def _names_leader(prim: PrimReader) -> bool:
    return any("Mimic" in api for api in prim.apis)


def _joints_by_path(asset: Asset, follower: Joint) -> dict[str, Joint]:
    """Where a file was imported twice, a path means the joint that shares the most ancestors with the follower."""
    above = set(follower.node.lineage())
    nearest_last = sorted(asset.joints, key=lambda joint: len(above.intersection(joint.node.lineage())))
    return {joint.node.source.path: joint for joint in nearest_last}
