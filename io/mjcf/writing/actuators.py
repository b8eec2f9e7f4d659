"""Drives as actuators. Those that were imported and have the same gains still are written as they came."""

import math
from dataclasses import replace

import numpy as np

from ....model.asset import Node
from ....model.settings.joint import AngularDrive, LinearDrive
from ....model.transforms import invert_pose
from ...common.xml_tree import Element
from ...robots.axes import Coordinate
from ...robots.names import name_in_file
from ...robots.notes import is_unchanged, robot_of
from ...robots.servos import GAINS, drive_values
from ...robots.spelling import amounts, coordinates
from .kept import write_element
from .output import RIGID, Actuator, Output


def write_actuators(output: Output, *, absolute: bool) -> None:
    _ActuatorWriter(output, absolute).write()


class _ActuatorWriter:
    def __init__(self, output: Output, absolute: bool) -> None:
        self._output, self._absolute = output, absolute
        self._by_name = {
            (robot_of(each.joint.node), output.note(each.joint.node).name): each for each in output.joint_elements
        }
        self._aimed = {
            (self._by_name.get((robot, each.get("joint"))), each.get("target"))
            for robot, root in output.robots.items()
            for each in root.find_all("actuator/general/drive")
            if float(each.get("control"))
        }
        """The targets that an imported actuator's control can move."""
        edited = {each.joint for each in output.joint_elements if not self._is_as_imported(each)}
        self._edited = {each: None for each in output.joint_elements if each.joint in edited}

    def write(self) -> None:
        output = self._output
        kept = [
            (robot, each) for robot, root in output.robots.items() for each in (root.find("actuator") or root).children
        ]
        driven = {element: self._driven_by(robot, element) for robot, element in kept}
        # An actuator on a tendon stands or falls with all its joints, and they with their other actuators.
        while spread := [
            each
            for terms in driven.values()
            if any(each in self._edited for each in terms)
            for each in terms
            if each and each not in self._edited
        ]:
            self._edited |= dict.fromkeys(spread)
        for each in self._edited:
            output.joint_elements[each].set(stiffness="", springref="", actuatorfrcrange="")
        for robot, element in kept:
            terms = driven[element]
            if not any(each in self._edited for each in terms):
                self._write_kept(robot, element, terms)
            elif element.get("joint") and (only := next(iter(terms))) in self._edited:
                # The new one takes its name and its place, on which the caller's controls depend.
                self._write_drive(only, element.get("name"), absolute=True)
                if made := output.document.actuators.get((only.joint, only.block)):
                    output.names.remember(robot, "actuator", element.get("name"), made.name)
            else:
                message = "a drive that it became was edited, so each of its joints gets an actuator of its own"
                output.report.approximated(element.get("name"), "actuator", message)
        for each in self._edited:
            self._write_drive(each, "", absolute=self._absolute)

    def _is_as_imported(self, coordinate: Coordinate) -> bool:
        imported, now = self._output.note(coordinate.joint.node).imported, drive_values(coordinate.settings.drive)
        if self._output.kept(coordinate.joint.node) is None:
            return False
        if coordinate.joint.settings.kind == "SPHERICAL":
            return True
        aimed = [
            GAINS + place for place, each in enumerate(("position", "velocity")) if (coordinate, each) in self._aimed
        ]
        return bool(imported) and is_unchanged(np.delete(imported, aimed).tolist(), np.delete(now, aimed).tolist())

    def _driven_by(self, robot: Node, element: Element) -> dict[Coordinate | None, float]:
        """The joints whose drives an imported actuator became, each with the control for a unit of its target."""
        return {
            self._by_name.get((robot, each.get("joint"))): float(each.get("control"))
            for each in element.find_all("drive")
        }

    def _write_kept(self, robot: Node, element: Element, terms: dict[Coordinate | None, float]) -> None:
        output, controls = self._output, [float(word) for word in element.get("ctrl").split()]
        was = controls[0] if controls else 0.0
        place = GAINS + any(each.get("target") == "velocity" for each in element.children)
        for each, factor in terms.items():
            if each:
                controls[0] += factor * (
                    drive_values(each.settings.drive)[place] - output.note(each.joint.node).imported[place]
                )
        element.children = [each for each in element.children if each.tag != "drive"]
        element.set(ctrl="")
        if write_element(output, robot, "actuator", element):
            output.controls += [round(each, 6) for each in controls]
            bounds = [float(word) for word in element.get("ctrlrange").split()]
            if bounds and abs(controls[0] - was) > 1e-4 and not bounds[0] - 1e-4 <= controls[0] <= bounds[1] + 1e-4:
                output.report.approximated(element.get("name"), "ctrlrange", "the drive's target lies outside it")

    def _write_drive(self, coordinate: Coordinate, name: str, *, absolute: bool) -> None:
        output, joint, drive = self._output, coordinate.joint, self._drive_of(coordinate)
        element, (joint_name, shift) = output.joint_elements[coordinate], output.joint_name(coordinate)
        if (joint, coordinate.block) in output.document.actuators:
            return
        effort = amounts(-drive.max_force, drive.max_force) if drive.max_force < math.inf else ""
        if not (drive.enabled and (drive.stiffness or drive.damping) and drive.max_force > 0):
            if drive.max_force > 0 and not coordinate.in_ball:
                element.set(actuatorfrcrange=effort)
            return
        name = name or (f"{name_in_file(joint.node)}_{coordinate.block}" if coordinate.in_ball else joint_name)
        stiffness, damping = drive.stiffness, drive.damping
        output.gains[coordinate], gain = (stiffness, damping), stiffness or damping
        # force = gain × control + bias - stiffness × position - damping × velocity
        pull = stiffness * (drive.target_position + shift) + damping * drive.target_velocity
        bias = 0.0 if absolute else pull
        made = Actuator(
            output.names.new("actuator", name), stiffness / gain, damping / gain, (stiffness * shift - bias) / gain
        )
        output.document.actuators[joint, coordinate.block] = made
        output.controls.append((pull - bias) / gain)
        if bias:
            gains = {"gainprm": amounts(gain), "biastype": "affine", "biasprm": amounts(bias, -stiffness, -damping)}
        else:
            gains = {"kp": amounts(stiffness), "kv": amounts(damping)} if stiffness else {"kv": amounts(damping)}
        tag = "general" if bias else "position" if stiffness else "velocity"
        actuator = output.sections["actuator"].add(tag, name=made.name, joint=joint_name, **gains, **{"class": RIGID})
        actuator.set(forcerange=effort)
        if coordinate.in_ball and stiffness and joint not in output.tree.articulated:
            message = "MuJoCo takes its three targets for a rotation vector, which differs from them at large angles"
            output.report.approximated(joint.node.name, "target_position", message)
        if coordinate.in_ball:
            link = next(each for each in output.elements if coordinate in each.chain)
            actuator.set(gear=coordinates(invert_pose(link.pose)[:3, :3] @ coordinate.line[1]))

    def _drive_of(self, coordinate: Coordinate) -> LinearDrive | AngularDrive:
        """With gains that give a force."""
        drive, settings, block = coordinate.settings.drive, coordinate.joint.settings, coordinate.block
        if coordinate.turns and settings.kind == "D6" and (slerp := settings.slerp).enabled:
            gains = {"stiffness": slerp.stiffness, "damping": slerp.damping, "max_force": slerp.max_force}
            drive, block = replace(drive, enabled=True, mode=slerp.mode, **gains), "slerp"
            message = "it becomes a drive about each axis, which differs from it at large angles"
            self._output.report.approximated(coordinate.joint.node.name, "slerp", message)
        if not drive.enabled or drive.mode == "FORCE":
            return drive
        inertia = self._output.mechanism.drive_inertia(coordinate.joint, block)
        message = "the gains are multiplied by the inertia that the joint moves at the start"
        self._output.report.approximated(coordinate.joint.node.name, f"{block}.drive.mode", message)
        return replace(drive, stiffness=drive.stiffness * inertia, damping=drive.damping * inertia)
