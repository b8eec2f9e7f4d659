"""Mimic joints and fixed tendons."""

from collections.abc import Mapping

from pxr import Tf

from ....model.asset import Joint
from ....model.settings.joint import COUPLED_KINDS
from .. import tables
from ..couplings import mimic_to_stage, tendon_to_stage
from .context import WriteContext
from .prims import PrimWriter


def write_couplings(prims: Mapping[Joint, PrimWriter], context: WriteContext) -> None:
    instances = _tendon_instances(context.asset.joints)
    for joint, prim in prims.items():
        if joint.settings.kind in COUPLED_KINDS:
            _write_mimic(joint, prims, context)
            _write_tendons(joint, prim, instances, context)
            continue
        for field, is_used in (("mimic", joint.settings.mimic.enabled), ("tendons", joint.tendons)):
            if is_used:
                context.report.dropped(joint.node.name, field, "PhysX couples no joint of this type")


def _write_mimic(joint: Joint, prims: Mapping[Joint, PrimWriter], context: WriteContext) -> None:
    """In one schema only, since PhysX would enforce both."""
    mimic, prim, leader = joint.settings.mimic, prims[joint], joint.leader
    if not (mimic.enabled or leader):
        return
    if leader is None or leader not in prims:
        if mimic.enabled:
            context.report.dropped(joint.node.name, "mimic", "it has no leader, so it is left out")
        return
    kinds = {joint.settings.kind, leader.settings.kind}
    is_compliant = bool(mimic.natural_frequency or mimic.damping_ratio)
    # Only Newton's schema can be switched off, and it is for two hinges or two sliders.
    is_physx = mimic.enabled and (mimic.older_schema or is_compliant or kinds not in ({"REVOLUTE"}, {"PRISMATIC"}))
    if mimic.enabled and len(kinds) == 2 and "PRISMATIC" in kinds and context.units.metres < 1:
        message = "between a slider and a hinge, PhysX makes it lag in a stage whose unit is shorter than a meter"
        context.report.warn(joint.node.name, "mimic", message)
    stored = mimic_to_stage(joint, context.units, is_physx=is_physx)
    targets = [prims[leader].path]
    if is_physx:
        instance = tables.ROTATION_TOKENS[mimic.axis]
        prim.write(tables.PHYSX_MIMIC, stored, instance)
        prim.relate(tables.PHYSX_LEADER.format(instance), targets)
    else:
        prim.write(tables.NEWTON_MIMIC, stored, apply=True)
        prim.relate(tables.NEWTON_LEADER, targets)


def _tendon_instances(joints: list[Joint]) -> dict[str, str]:
    """For each tendon's name, one that USD allows and that no other tendon has."""
    names = dict.fromkeys(tendon.name for joint in joints for tendon in joint.tendons)
    instances = {name: name for name in names if Tf.IsValidIdentifier(name)}
    for name in names:
        if name not in instances:
            instance = Tf.MakeValidIdentifier(name)
            while instance in instances.values():
                instance += "_"
            instances[name] = instance
    return instances


def _write_tendons(joint: Joint, prim: PrimWriter, instances: Mapping[str, str], context: WriteContext) -> None:
    written = set()
    for tendon in joint.tendons:
        instance = instances[tendon.name]
        if instance in written:
            context.report.dropped(joint.node.name, "tendons", f"it is in {tendon.name} twice; the first is written")
            continue
        written.add(instance)
        if instance != tendon.name:
            context.report.approximated(joint.node.name, "tendons", f"{tendon.name} is written as {instance}")
        schema = tables.TENDON_ROOT if tendon.is_root else tables.TENDON
        prim.write(schema, tendon_to_stage(tendon, joint, context.units), instance)
        if joint.settings.kind == "D6":
            token = tables.ROTATION_TOKENS[tendon.axis]
            prim.set(tables.TENDON_AXIS.format(instance), "token[]", [token], uniform=True)
