"""Equalities as joints that close loops, and as mimics."""

import mujoco
import numpy as np

from ....model.asset import Joint
from ....model.settings import JointSettings
from ....model.transforms import compose
from ...common.xml_tree import Element
from ...robots.assembly import Assembly, Part, couple, is_single
from ...robots.notes import keep
from .compiled import Compiled, pose_of
from .tendons import site_frame

CONNECT, WELD, JOINT = (int(getattr(mujoco.mjtEq, f"mjEQ_{each}")) for each in ("CONNECT", "WELD", "JOINT"))
_MODELLED = "body1 body2 site1 site2 joint1 joint2 anchor relpose polycoef active"


def read_equalities(
    compiled: Compiled, assembly: Assembly, parts: list[Part], joints: dict[int, Joint], kept_joints: dict[int, Element]
) -> dict[int, Element]:
    """Returns those that became neither."""
    model, left = compiled.model, {}
    for index in range(model.neq):
        name, kind = model.eq(index).name, model.eq_type[index]
        tuning = compiled.element("equality", name, _MODELLED)
        tuning.tag = "equality"
        is_on = model.eq_active0[index] and compiled.is_on("EQUALITY") and compiled.is_on("CONSTRAINT")
        if is_on and kind in (CONNECT, WELD) and (loop := _read_loop(compiled, assembly, parts, index)):
            keep(loop.node, "mjcf", tuning)
        elif is_on and kind == JOINT and _read_mimic(compiled, joints, index):
            tuning.set(name=name)
            kept_joints[model.eq_obj1id[index]].children.append(tuning)
        else:
            left[index] = compiled.whole("equality", name)
    return left


def _read_loop(compiled: Compiled, assembly: Assembly, parts: list[Part], index: int) -> Joint | None:
    model, data = compiled.model, compiled.model.eq_data[index]
    ends, is_weld = [model.eq_obj1id[index], model.eq_obj2id[index]], model.eq_type[index] == WELD
    if model.eq_objtype[index] == int(mujoco.mjtObj.mjOBJ_SITE):
        ends, frames = map(list, zip(*(site_frame(model, each) for each in ends), strict=True))
    else:
        frames = (
            [pose_of(data[3:6], data[6:10]), compose(data[:3])] if is_weld else [compose(data[:3]), compose(data[3:6])]
        )
    if model.body_weldid[ends[0]] == model.body_weldid[ends[1]] or (is_weld and not data[10]):
        return None
    first, second = parts[ends[0]], parts[ends[1]]
    if not is_weld:
        # A ball's frames may have any turn. Equal ones leave it at zero.
        frames[1][:3, :3] = second.node.matrix[:3, :3].T @ (first.node.matrix @ frames[0])[:3, :3]
    settings = JointSettings("FIXED" if is_weld else "SPHERICAL", exclude_from_articulation=True)
    return assembly.add_loop(model.eq(index).name, settings, (first, second), frames)


def _read_mimic(compiled: Compiled, joints: dict[int, Joint], index: int) -> bool:
    """The polynomial is in the joints' distances from their `ref`, which are our positions."""
    model = compiled.model
    ends, data = (int(model.eq_obj1id[index]), int(model.eq_obj2id[index])), model.eq_data[index]
    follower, leader = (joints.get(each) for each in ends)
    if not (follower and leader and is_single(follower) and is_single(leader)) or follower.leader or np.any(data[2:5]):
        return False
    roots = [model.body_rootid[model.jnt_bodyid[each]] for each in ends]
    floats = any(model.body_jntnum[each] and not model.jnt_type[model.body_jntadr[each]] for each in roots)
    ahead = leader
    while ahead and ahead is not follower:
        ahead = ahead.leader
    if ahead or (floats and roots[0] != roots[1]):
        return False
    couple(follower, leader, float(data[1]), float(data[0]))
    return True
