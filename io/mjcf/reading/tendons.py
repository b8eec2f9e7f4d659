"""Fixed tendons along a chain of joints, and spatial tendons between two sites as distance joints."""

import itertools

import mujoco
import numpy as np

from ....model.asset import Joint
from ....model.settings import JointSettings, TendonSettings
from ....model.transforms import Array
from ...common.xml_tree import Element
from ...robots.assembly import Assembly, Part, is_single
from ...robots.notes import keep
from ...robots.spelling import amounts
from ..imported import DISTANCE_SLACK, distance_values, tendon_values
from .compiled import Compiled, pose_of

_MODELLED = "range limited stiffness damping springlength width solreflimit solimplimit solreffriction solimpfriction"


def terms_of(model: mujoco.MjModel, tendon: int) -> dict[int, float]:
    """A fixed tendon's joints, with their coefficients. It is empty for a spatial tendon."""
    terms: dict[int, float] = {}
    for each in _wraps(model, tendon):
        if model.wrap_type[each] == int(mujoco.mjtWrap.mjWRAP_JOINT):
            terms[int(model.wrap_objid[each])] = terms.get(int(model.wrap_objid[each]), 0) + float(model.wrap_prm[each])
    return terms


def site_frame(model: mujoco.MjModel, site: int) -> tuple[int, Array]:
    return int(model.site_bodyid[site]), pose_of(model.site_pos[site], model.site_quat[site])


def _wraps(model: mujoco.MjModel, tendon: int) -> range:
    return range(model.tendon_adr[tendon], model.tendon_adr[tendon] + model.tendon_num[tendon])


def _constraint_gains(model: mujoco.MjModel, tendon: int, reference: Array, impedance: Array) -> tuple[float, float]:
    """The spring and damper that MuJoCo's soft constraint amounts to on the tendon's length."""
    most = float(np.clip(impedance[1], 1e-4, 0.9999))
    mass = 1 / max(float(model.tendon_invweight0[tendon]), 1e-12)
    time, ratio = max(float(reference[0]), 2 * model.opt.timestep), float(reference[1])
    rates = (1 / (time * ratio) ** 2, 2 / time) if reference[0] > 0 else (-float(reference[0]), -ratio)
    return mass * rates[0] / (1 - most), mass * rates[1]


class TendonReader:
    def __init__(self, compiled: Compiled, assembly: Assembly, parts: list[Part], joints: dict[int, Joint]) -> None:
        self._compiled, self._assembly, self._parts, self._joints = compiled, assembly, parts, joints
        self._model = model = compiled.model
        is_tendon = (model.eq_type == int(mujoco.mjtEq.mjEQ_TENDON)) & (model.eq_obj2id < 0) & (model.eq_active0 != 0)
        self._held = {int(model.eq_obj1id[each]): int(each) for each in np.flatnonzero(is_tendon)}
        self.equalities: set[int] = set()
        """Those that hold a tendon at its length, and have become its spring."""

    def read(self) -> Element:
        """Returns those that are no object of their own."""
        model, kept = self._model, Element("tendon", {})
        for index in range(model.ntendon):
            element = self._compiled.whole("tendon", name := model.tendon(index).name)
            self._compiled.note_unknown(name, element, _MODELLED)
            acts = model.tendon_limited[index] or model.tendon_stiffness[index] or model.tendon_damping[index]
            if element.tag == "spatial" and acts and self._read_distance(index, element):
                continue
            kept.children.append(element)
            is_read = (acts or index in self._held) and element.tag == "fixed" and self._read_fixed(index, element)
            if acts and not is_read:
                self._compiled.unsimulated["a tendon that wraps, branches or passes a ball"].append(name)
        return kept

    def _chain(self, terms: dict[int, float]) -> list[int]:
        """The joints from the first of these to the last, if they are hinges and sliders on one path."""
        model, chain = self._model, []
        dof = model.jnt_dofadr[max(terms)]
        while dof >= 0 and not terms.keys() <= set(chain):
            chain.insert(0, int(model.dof_jntid[dof]))
            dof = model.dof_parentid[dof]
        if not terms.keys() <= set(chain) or not all(
            each in self._joints and is_single(self._joints[each]) for each in chain
        ):
            return []
        joints = [self._joints[each] for each in chain]
        return chain if all(a.target1 is b.target0 for a, b in itertools.pairwise(joints)) else []

    def _read_fixed(self, index: int, element: Element) -> bool:
        model, terms = self._model, terms_of(self._model, index)
        if not (chain := self._chain(terms)):
            return False
        gearings = [terms.get(each, 0.0) for each in chain]
        # In PhysX a joint feels the mean over the tendon of its own leverage and of that of the joints beyond it.
        levers = -len(chain) * np.diff([*gearings, 0.0])
        shares = [
            TendonSettings(element.get("name"), "X", *each) for each in zip(gearings, levers.tolist(), strict=True)
        ]
        root, (slack, taut) = shares[0], model.tendon_lengthspring[index].tolist()
        root.is_root, root.offset = True, float(model.tendon_length0[index])
        root.stiffness, root.damping = float(model.tendon_stiffness[index]), float(model.tendon_damping[index])
        root.rest_length = slack
        if slack != taut:
            root.lower, root.upper, root.limit_stiffness, root.stiffness = slack, taut, root.stiffness, 0.0
        if model.tendon_limited[index]:
            root.lower, root.upper = model.tendon_range[index].tolist()
            root.limit_stiffness = _constraint_gains(
                model, index, model.tendon_solref_lim[index], model.tendon_solimp_lim[index]
            )[0]
        if (equality := self._held.get(index)) is not None:
            root.stiffness, root.damping = _constraint_gains(
                model, index, model.eq_solref[equality], model.eq_solimp[equality]
            )
            root.rest_length = root.offset + float(model.eq_data[equality, 0])
            self.equalities.add(equality)
        for joint, share in zip(chain, shares, strict=True):
            self._joints[joint].tendons.append(share)
        element.set(imported=amounts(*tendon_values(shares)))
        return True

    def _read_distance(self, index: int, element: Element) -> bool:
        model, name, wraps = self._model, element.get("name"), _wraps(self._model, index)
        if [model.wrap_type[each] for each in wraps] != [int(mujoco.mjtWrap.mjWRAP_SITE)] * 2:
            return False
        (first, near), (second, far) = (site_frame(model, model.wrap_objid[each]) for each in wraps)
        if model.body_weldid[first] == model.body_weldid[second]:
            return False
        limit = (settings := JointSettings("DISTANCE", exclude_from_articulation=True)).distance
        is_limited = model.tendon_limited[index]
        lower, upper = (model.tendon_range if is_limited else model.tendon_lengthspring)[index].tolist()
        slack = DISTANCE_SLACK * (lower != upper)
        limit.minimum, limit.maximum = lower + slack if lower > 0 else None, max(upper - slack, 0.0)
        if lower > 0 and lower + slack >= upper - slack:
            limit.minimum = limit.maximum = (lower + upper) / 2
        if slack and upper - lower < slack * (1 + (lower > 0)):
            message = (
                f"PhysX lets a distance joint pass its bounds by {100 * slack:g} cm, so this range is not kept exactly"
            )
            self._compiled.report.approximated(name, "distance", message)
        gains = float(model.tendon_stiffness[index]), float(model.tendon_damping[index])
        if not is_limited:
            limit.spring, (limit.spring_stiffness, limit.spring_damping) = True, gains
        elif any(gains):
            self._compiled.unsimulated["the spring of a limited tendon"].append(name)
        joint = self._assembly.add_loop(name, settings, (self._parts[first], self._parts[second]), [near, far])
        self._assembly.note(joint.node).imported = distance_values(limit)
        element.set(name="")
        keep(joint.node, "mjcf", element)
        return True
