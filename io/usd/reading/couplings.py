"""Mimic joints and fixed tendons."""

from collections.abc import Mapping

from ....model.asset import Joint
from ....model.settings import TendonSettings
from ....model.settings.joint import COUPLED_KINDS, Mimic
from .. import tables
from ..couplings import mimic_from_stage, tendon_from_stage
from .context import PrimReader

AXIS_OF_TOKEN = {token: axis for axis, token in tables.ROTATION_TOKENS.items()}


def read_couplings(joint: Joint, prim: PrimReader, joints_by_path: Mapping[str, Joint]) -> None:
    if joint.settings.kind in COUPLED_KINDS:
        _read_mimic(joint, prim, joints_by_path)
        joint.tendons += [_tendon(name, joint, prim) for name in _tendon_names(prim)]


def _read_mimic(joint: Joint, prim: PrimReader, joints_by_path: Mapping[str, Joint]) -> None:
    """A joint has one mimic. Any other stays as text, which a check names."""
    instance = next((each for each in AXIS_OF_TOKEN if tables.PHYSX_MIMIC.name(each) in prim.apis), None)
    stored = Mimic()
    if instance:
        prim.read(tables.PHYSX_MIMIC, stored, instance)
        stored.enabled, stored.older_schema, stored.axis = True, True, AXIS_OF_TOKEN[instance]
    elif not prim.read(tables.NEWTON_MIMIC, stored):
        return
    relationship = tables.PHYSX_LEADER.format(instance) if instance else tables.NEWTON_LEADER
    for path in map(str, prim.targets(relationship)[:1]):
        joint.leader = joints_by_path.get(path)
        if joint.leader is None:
            prim.warn(relationship, f"its target {path} is no joint of the stage")
    joint.settings.mimic = mimic_from_stage(stored, joint, prim.units, is_physx=bool(instance))


def _tendon_names(prim: PrimReader) -> list[str]:
    kinds = (tables.TENDON.name(""), tables.TENDON_ROOT.name(""))
    return list(dict.fromkeys(api.partition(":")[2] for api in prim.apis if api.startswith(kinds)))


def _tendon(name: str, joint: Joint, prim: PrimReader) -> TendonSettings:
    stored = TendonSettings(name)
    prim.read(tables.TENDON, stored, name)
    stored.is_root = prim.read(tables.TENDON_ROOT, stored, name)
    stored.axis = AXIS_OF_TOKEN.get(next(iter(prim.value(tables.TENDON_AXIS.format(name), ())), ""), "X")
    return tendon_from_stage(stored, joint, prim.units)
