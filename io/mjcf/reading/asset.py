"""Reading a file, step by step."""

from pathlib import Path

import numpy as np

from ....model.asset import Asset
from ....model.report import Report
from ....model.transforms import as_vector
from ....model.unsimulated import CODE
from ...common.xml_tree import Element
from ...robots.assembly import Assembly
from ...robots.notes import keep
from ...robots.spelling import amounts
from .bodies import finish_bodies, joints_of, kept_joint, read_parts
from .compiled import Compiled
from .constraints import read_equalities
from .contacts import read_filters, read_groups
from .drives import read_drives
from .geoms import GeomReader
from .tendons import TendonReader

_KEPT_WHOLE = ("option", "size", "visual", "statistic", "sensor", "custom")
_WITH_FORCES = ("density", "viscosity", "wind")
_FLAGS_WITH_FORCES = ("frictionloss", "spring", "damper", "actuation")


def read_asset(root: Element, path: Path, report: Report) -> Asset:
    compiled = Compiled(root, path, report)
    model, parts = compiled.model, read_parts(compiled)
    assembly = Assembly(compiled.name, parts[0], report, self_collisions=True)
    assembly.asset.gravity = as_vector(model.opt.gravity * compiled.is_on("GRAVITY") + 0.0)
    joints = {
        index: joint
        for body, part in enumerate(parts)
        if part.moves
        for index, joint in zip(joints_of(model, body), part.joints, strict=True)
    }
    kept_joints = {index: kept_joint(compiled, index) for index in joints}
    geoms, tendons = GeomReader(compiled, assembly, parts), TendonReader(compiled, assembly, parts, joints)
    geoms.read()
    kept = Element("mujoco", {})
    kept.children = [each for each in compiled.root.children if each.tag in _KEPT_WHOLE]
    if not kept.find("option"):
        kept.add("option")
    kept.children += [geoms.kept_assets(), finish_bodies(compiled, parts), tendons.read()]
    kept.children += [read_drives(compiled, assembly, joints), _keyframes(compiled)]
    equalities = read_equalities(compiled, assembly, parts, joints, kept_joints)
    kept.add("equality").children = list(equalities.values())
    kept.add("contact").children = compiled.root.find_all("contact/pair")
    for index in (each for each in equalities if model.eq_active0[each] and each not in tendons.equalities):
        compiled.unsimulated["an equality that is no loop joint or linear mimic"].append(model.eq(index).name)
    read_groups(compiled, assembly, geoms.colliders)
    read_filters(compiled, assembly, parts, geoms.colliders)
    for index, joint in joints.items():
        keep(joint.node, "mjcf", kept_joints[index])
    keep(assembly.robot, "mjcf", kept)
    _report_unread(compiled, assembly)
    return assembly.finish()


def _keyframes(compiled: Compiled) -> Element:
    """With the joints and actuators that their numbers are for."""
    model = compiled.model
    kept = Element("keyframe", {"mocap": str(model.nmocap)})
    for index, key in enumerate(compiled.root.find_all("keyframe/key")):
        # MuJoCo writes six digits.
        key.set(qpos=amounts(*model.key_qpos[index]) * bool(key.get("qpos")))
        kept.children.append(key)
    for kind, count in (("joint", model.njnt), ("actuator", model.nactuator)) if kept.children else ():
        kept.children += [Element(kind, {"name": getattr(model, kind)(index).name}) for index in range(count)]
    return kept


def _report_unread(compiled: Compiled, assembly: Assembly) -> None:
    model, report, robot = compiled.model, compiled.report, assembly.robot.name
    for name in (each for each in _WITH_FORCES if np.any(getattr(model.opt, each))):
        compiled.unsimulated[f"the {name} of the air or water"].append(robot)
    for name in (each for each in _FLAGS_WITH_FORCES if not compiled.is_on(each.upper())):
        compiled.unsimulated[f"the flag that switches {name} off"].append(robot)
    for index in range(model.npair):
        compiled.unsimulated["the friction of an explicit pair of geoms"].append(model.pair(index).name)
    for what, names in compiled.unsimulated.items():
        others = f", here and on {len(names) - 1} others" * (len(names) > 1)
        report.warn(names[0], "", f"kept for MJCF export, but not simulated: {what}{others}", code=CODE)
    assembly.note(assembly.robot).unsimulated = list(compiled.unsimulated)
    for what, count in (("flex", model.nflex), ("skin", model.nskin), ("plugin", model.nplugin)):
        if count:
            report.dropped(compiled.file_name, what, f"only rigid bodies are read, and no {what} ({count} in the file)")
