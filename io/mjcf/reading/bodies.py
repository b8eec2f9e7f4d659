"""Bodies and their joints, in the pose of the keyframe `home`."""

import mujoco
import numpy as np

from ....model.mass import MassProperties
from ....model.settings import JointSettings
from ....model.settings.joint import ANGULAR_AXES, LINEAR_AXES
from ....model.transforms import as_vector, compose, invert_pose
from ...common.xml_tree import Element
from ...robots.assembly import Move, Part, single_move
from ...robots.notes import keep
from ...robots.spelling import amounts
from .compiled import Compiled, pose_of

FREE, BALL, HINGE = (int(getattr(mujoco.mjtJoint, f"mjJNT_{each}")) for each in ("FREE", "BALL", "HINGE"))
_MODELLED = "type pos axis range limited ref springref springdamper align"
_TUNING = "solreflimit solimplimit solreffriction solimpfriction"


def read_parts(compiled: Compiled) -> list[Part]:
    """By MuJoCo's body numbers. The world is an object only if it has geoms."""
    model, start = compiled.model, compiled.start
    parts = [Part("world" if model.body_geomnum[0] else "")]
    for index in range(1, model.nbody):
        local = pose_of(model.body_pos[index], model.body_quat[index])
        parts.append(part := Part(model.body(index).name, parts[model.body_parentid[index]], local))
        part.note.order = index
        if mass := float(model.body_mass[index]):
            axes = pose_of(model.body_ipos[index], model.body_iquat[index])[:3, :3]
            part.mass = MassProperties(mass, model.body_ipos[index].copy(), (axes * model.body_inertia[index]) @ axes.T)
        joints = joints_of(model, index)
        if (mocap := model.body_mocapid[index]) >= 0:
            part.attachment, part.local = "kinematic", pose_of(start.mocap_pos[mocap], start.mocap_quat[mocap])
        elif joints and model.jnt_type[joints[0]] == FREE:
            position = start.qpos[model.jnt_qposadr[joints[0]] :]
            part.attachment, part.local = "free", pose_of(position[:3], position[3:7])
            part.note.rest = (
                [] if np.allclose(part.local, local) else (invert_pose(part.local) @ local).ravel().tolist()
            )
        elif joints:
            part.attachment, part.moves = "jointed", [_read_move(compiled, each) for each in joints]
    return parts


def joints_of(model: mujoco.MjModel, body: int) -> range:
    return range(model.body_jntadr[body], model.body_jntadr[body] + model.body_jntnum[body])


def _read_move(compiled: Compiled, index: int) -> Move:
    model, start = compiled.model, compiled.start
    name, place, dof = model.joint(index).name, model.jnt_qposadr[index], model.jnt_dofadr[index]
    lower, upper = model.jnt_range[index].tolist()
    is_limited = model.jnt_limited[index] and compiled.is_on("LIMIT") and compiled.is_on("CONSTRAINT")
    if model.jnt_type[index] == BALL:
        motion = pose_of(np.zeros(3), start.qpos[place : place + 4])
        move = Move(name, JointSettings("SPHERICAL", axis="Z"), compose(model.jnt_pos[index]), motion)
        blocks = [move.settings.cone]
        if is_limited:
            move.settings.cone.angle0 = move.settings.cone.angle1 = upper
            message = "MuJoCo limits the ball's whole angle; the cone limits its swing from Z, and not its twist"
            compiled.report.approximated(name, "cone", message)
        elif model.jnt_stiffness[index]:
            # Only a D6 joint has drives about three axes.
            move.settings.kind, blocks = "D6", [getattr(move.settings, each) for each in ANGULAR_AXES]
            for each in LINEAR_AXES:
                getattr(move.settings, each).motion = "LOCKED"
    else:
        ref, turns = float(model.qpos0[place]), model.jnt_type[index] == HINGE
        move = single_move(
            name, turns, model.jnt_axis[index], float(start.qpos[place]) - ref, model.jnt_pos[index].copy()
        )
        blocks = [axis := move.settings.angular if turns else move.settings.linear]
        move.note.ref, axis.start_velocity = ref, float(start.qvel[dof])
        if is_limited:
            axis.motion, axis.lower, axis.upper = "LIMITED", lower - ref, upper - ref
    move.settings.armature = float(model.dof_armature[dof])
    for block in blocks:
        block.viscous_friction = float(model.dof_damping[dof])
        block.static_friction = block.dynamic_friction = float(model.dof_frictionloss[dof])
    return move


def kept_joint(compiled: Compiled, index: int) -> Element:
    """With its spring, which its drive stands for as long as that is not edited."""
    model, name = compiled.model, compiled.model.joint(index).name
    kept = compiled.element("joint", name, _MODELLED)
    kept.tag = "joint"
    if model.jnt_type[index] == FREE:
        kept.attributes = {key: text for key, text in kept.attributes.items() if set(text) - set("0. ")}
        compiled.note_unknown(name, kept, f"{_TUNING} actuatorfrcrange actuatorfrclimited")
        return kept
    if model.jnt_stiffnesspoly[index].any() or model.dof_dampingpoly[model.jnt_dofadr[index]].any():
        compiled.unsimulated["the higher terms of a stiffness or damping"].append(name)
    stiffness = [model.jnt_stiffness[index], *model.jnt_stiffnesspoly[index]]
    kept.set(stiffness=amounts(*np.trim_zeros(stiffness, "b")), armature="", frictionloss="")
    if any(stiffness) and model.jnt_type[index] != BALL:
        kept.set(springref=amounts(model.qpos_spring[model.jnt_qposadr[index]]))
    compiled.note_unknown(name, kept, f"{_TUNING} stiffness springref damping actuatorfrcrange actuatorfrclimited")
    return kept


def finish_bodies(compiled: Compiled, parts: list[Part]) -> Element:
    """Velocities, gravity and what is kept. Returns what is kept of the world body."""
    model, start = compiled.model, compiled.start
    for step in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel):
        step(model, start)
    kept = [compiled.element("body", part.name, "pos quat mocap") for part in parts]
    for kind, bodies, positions in (
        ("camera", model.cam_bodyid, model.cam_pos),
        ("light", model.light_bodyid, model.light_pos),
    ):
        for index, body in enumerate(bodies):
            name = getattr(model, kind)(index).name
            kept[body].children.append(element := compiled.element(kind, name))
            turn = (
                {"quat": amounts(*model.cam_quat[index])}
                if kind == "camera"
                else {"dir": amounts(*model.light_dir[index])}
            )
            element.set(name=name, pos=amounts(*positions[index]), **turn)
    for index, part in list(enumerate(parts))[1:]:
        if part.body and model.body_gravcomp[index] == 1:
            part.body.settings.disable_gravity = True
            kept[index].set(gravcomp="")
        if part.mass:
            compiled.note_unknown(part.name, kept[index], "sleep simple")
        if part.body and part.body.settings.kind == "DYNAMIC" and start.qvel.any():
            mujoco.mj_objectVelocity(model, start, mujoco.mjtObj.mjOBJ_BODY, index, twist := np.zeros(6), 0)
            part.body.settings.angular_velocity, part.body.settings.linear_velocity = map(
                as_vector, twist.reshape(2, 3)
            )
        if part.attachment == "free":
            kept[index].children.append(joint := kept_joint(compiled, model.body_jntadr[index]))
            joint.set(name=model.joint(model.body_jntadr[index]).name)
        keep(part.node, "mjcf", kept[index])
    kept[0].tag = "worldbody"
    return kept[0]
