"""Springs and actuators as drives."""

import math
from collections import defaultdict

import mujoco
import numpy as np

from ....model.asset import Joint
from ....model.joint_axes import moving_axes
from ...common.xml_tree import Element
from ...robots.assembly import Assembly, is_single
from ...robots.losses import report_for_all
from ...robots.servos import Servo, drive_values, set_drive, shares_of
from ...robots.spelling import amounts
from .compiled import Compiled
from .tendons import terms_of

_ON_JOINT = (int(mujoco.mjtTrn.mjTRN_JOINT), int(mujoco.mjtTrn.mjTRN_JOINTINPARENT))
_PLAIN_DYNAMICS = [
    int(getattr(mujoco.mjtDyn, f"mjDYN_{each}")) for each in ("NONE", "FILTER", "FILTEREXACT", "INTEGRATOR")
]
_MODELLED = (
    "joint jointinparent tendon gear gainprm biasprm biastype gaintype dyntype dynprm actdim actrange actlimited "
)
_MODELLED += "actearly ctrlrange ctrllimited forcerange forcelimited lengthrange inheritrange input"


def read_drives(compiled: Compiled, assembly: Assembly, joints: dict[int, Joint]) -> Element:
    """Returns the actuators, each with the joints whose drives it became."""
    model, kept = compiled.model, Element("actuator", {})
    servos: dict[int, dict[Element, tuple[Servo, float]]] = defaultdict(dict)
    shared: list[str] = []
    for index in range(model.nactuator):
        kept.children.append(element := compiled.whole("actuator", name := model.actuator(index).name))
        control = compiled.start.ctrl[model.actuator_ctrladr[index] :][: model.actuator_ctrlnum[index]]
        element.set(ctrl=amounts(*control))
        terms = _terms(compiled, index)
        if not (
            terms and all(each in joints and is_single(joints[each]) for each in terms) and _is_affine(model, index)
        ):
            compiled.unsimulated["an actuator that is no motor or servo on hinges and sliders"].append(name)
            continue
        compiled.note_unknown(name, element, f"{_MODELLED} ctrl")
        servo, gain = _servo(compiled, index, float(control[0]))
        if model.actuator_dyntype[index] and (servo.stiffness or servo.damping):
            compiled.unsimulated["an actuator's filter or integrator"].append(name)
        shared += [name] * bool(len(terms) > 1 and (servo.stiffness or servo.damping))
        for joint, share in shares_of(servo, terms).items():
            # The pull on the joint for a unit of the control, over the joint's part in the actuator's length.
            servos[joint][element] = share, math.copysign(sum(map(abs, terms.values())), terms[joint]) * gain
    for index, joint in joints.items():
        _read_drive(compiled, index, joint, servos[index])
        if blocks := list(moving_axes(joint.settings).values()):
            assembly.note(joint.node).imported = drive_values(blocks[0].drive)
        own = [servo for servo, _ in servos[index].values()]
        if own and not any(each.stiffness or each.damping for each in own):
            assembly.note(joint.node).motor = min(sum(each.max_force for each in own), _most_force(model, index))
    message = "it pulls on a tendon, and becomes a drive on each joint, which is the same while they move alike"
    report_for_all(compiled.report, shared, "actuator", message, dropped=False)
    return kept


def _terms(compiled: Compiled, index: int) -> dict[int, float]:
    """How far the actuator moves for a unit of each joint."""
    model = compiled.model
    target, gear = int(model.actuator_trnid[index, 0]), float(model.actuator_gear[model.actuator_outadr[index], 0])
    is_tendon = model.actuator_trntype[index] == int(mujoco.mjtTrn.mjTRN_TENDON)
    terms = (
        terms_of(model, target) if is_tendon else {target: 1.0} if model.actuator_trntype[index] in _ON_JOINT else {}
    )
    return {joint: gear * each for joint, each in terms.items() if gear * each}


def _is_affine(model: mujoco.MjModel, index: int) -> bool:
    is_fixed = model.actuator_gaintype[index] == int(mujoco.mjtGain.mjGAIN_FIXED)
    is_linear = model.actuator_biastype[index] <= int(mujoco.mjtBias.mjBIAS_AFFINE)
    pulls_back = not model.actuator_biastype[index] or model.actuator_biasprm[index, 1:3].max() <= 0
    return (
        model.actuator_ctrlnum[index] == 1
        and is_fixed
        and is_linear
        and pulls_back
        and model.actuator_dyntype[index] in _PLAIN_DYNAMICS
    )


def _servo(compiled: Compiled, index: int, control: float) -> tuple[Servo, float]:
    """On the actuator's own length; and its gain, which is zero where the control is not the target."""
    model = compiled.model
    gain, place = float(model.actuator_gainprm[index, 0]), model.actuator_ctrladr[index]
    integrates = model.actuator_dyntype[index] == int(mujoco.mjtDyn.mjDYN_INTEGRATOR)
    controls = model.actuator_ctrlrange[place] if model.actuator_ctrllimited[place] else None
    control = float(control if controls is None else np.clip(control, *controls))
    if integrates:
        control, controls = float(compiled.start.act[model.actuator_actadr[index]]), None
    bias = model.actuator_biasprm[index, :3] * bool(model.actuator_biastype[index])
    forces = model.actuator_forcerange[index] if model.actuator_forcelimited[index] else None
    return Servo.of_actuator(gain, bias.tolist(), control, controls, forces), gain * (not integrates)


def _most_force(model: mujoco.MjModel, joint: int) -> float:
    return float(np.abs(model.jnt_actfrcrange[joint]).max()) if model.jnt_actfrclimited[joint] else math.inf


def _read_drive(compiled: Compiled, index: int, joint: Joint, servos: dict[Element, tuple[Servo, float]]) -> None:
    model, name = compiled.model, compiled.model.joint(index).name
    spring, place = float(model.jnt_stiffness[index]), model.jnt_qposadr[index]
    if not is_single(joint):
        for axis in moving_axes(joint.settings).values():
            set_drive(axis.drive, [Servo(spring)])
        if spring and joint.settings.kind == "SPHERICAL":
            compiled.unsimulated["the spring of a limited ball"].append(name)
        return
    (axis,), ref = moving_axes(joint.settings).values(), float(model.qpos0[place])
    own = [servo for servo, _ in servos.values()]
    most = _most_force(model, index)
    passive = [Servo(spring, pull=spring * float(model.qpos_spring[place]))] if spring else []
    set_drive(axis.drive, own + passive, ref=ref, max_force=math.inf if spring else most)
    if spring and any(each.stiffness and min(each.max_force, most) < math.inf for each in own):
        compiled.report.approximated(name, "drive", "its spring and its actuator are one drive, with no force limit")
    if any(each.pull and not (each.stiffness or each.damping) for each in own):
        compiled.unsimulated["a motor's control at the start"].append(name)
    stiffness, damping = sum(each.stiffness for each in own), sum(each.damping for each in own)
    for element, (servo, pull) in servos.items():
        # An export moves the control by so much for each unit that the drive's target was moved.
        moved = servo.stiffness / stiffness * axis.drive.stiffness if stiffness else servo.damping if damping else 0.0
        target = "position" if axis.drive.stiffness else "velocity"
        is_aimed = pull and moved and (stiffness or not spring)
        share = moved / pull if is_aimed else 0.0
        element.add("drive", joint=name, control=amounts(share), target=target)
