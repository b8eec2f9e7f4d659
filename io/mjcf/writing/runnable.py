"""An asset as MuJoCo is to run it: no visuals, nothing kept from an import, and a name for each part."""

from dataclasses import dataclass
from typing import NamedTuple

from ....model.asset import Asset
from ....model.report import Report
from .asset import build_document
from .output import JointName


class Control(NamedTuple):
    """A drive's target adds `scale × target + offset` to an actuator's `ctrl`, which is nothing at its authored value.

    A drive's target position and target velocity have the same actuator, so their shares are summed.
    """

    actuator: str
    scale: float
    offset: float


@dataclass(frozen=True)
class Runnable:
    """Bodies and joints are named by their places in the asset's lists."""

    xml: str
    assets: dict[str, bytes]
    """With `xml`, the arguments of `MjModel.from_xml_string`."""
    key: str
    """The keyframe to reset to for the start. It is empty where MuJoCo's own start is the asset's."""
    bodies: dict[int, str]
    """Each has the frame of its node's `pose`. Kinematic and animated static bodies are mocap bodies."""
    joints: dict[int, dict[str, JointName]]
    """By the block of each moving axis, such as `angular` or `linear_x`. The three turns of a ball share a name.

    A weld has no entry, nor has a joint that is one of `equalities` or `tendons` alone.
    """
    equalities: dict[int, list[str]]
    tendons: dict[int, str]
    controls: dict[tuple[int, str], Control]
    """By joint and dotted path, such as `angular.drive.target_position`."""


def runnable(asset: Asset, report: Report) -> Runnable:
    document = build_document(asset, report, for_running=True)
    joints: dict[int, dict[str, JointName]] = {}
    controls: dict[tuple[int, str], Control] = {}
    number = {joint: index for index, joint in enumerate(asset.joints)}
    for (joint, block), name in document.joints.items():
        joints.setdefault(number[joint], {})[block] = name
    for (joint, block), actuator in document.actuators.items():
        drive = getattr(joint.settings, block).drive
        for target, scale in (("target_position", actuator.per_position), ("target_velocity", actuator.per_velocity)):
            control = Control(actuator.name, scale, -scale * getattr(drive, target))
            controls[number[joint], f"{block}.drive.{target}"] = control
    return Runnable(
        xml=document.text().decode(),
        assets=document.assets(),
        key=document.key,
        bodies={index: document.bodies[body] for index, body in enumerate(asset.bodies)},
        joints=joints,
        equalities={number[joint]: names for joint, names in document.equalities.items()},
        tendons={number[joint]: name for joint, name in document.tendons.items()},
        controls=controls,
    )
