"""The part of the Joint panel that ties a joint to others of its articulation: its mimic and its tendons."""

from bpy.types import UILayout

from ..addon.properties.access import has_part, physics_of
from ..addon.properties.format_version import has_unsaved_tendons
from ..addon.properties.stored import SettingsGroup, StoredJoint
from ..model.settings.joint import COUPLED_KINDS
from .fields import draw_settings
from .sections import labelled_row, section, switched_section
from .text import ARTICULATION_ONLY, draw_hint, draw_text

WRONG_KIND = "It needs a revolute, prismatic or D6 joint"
TENDON_SPRING = ("active", "stiffness", "damping", "rest_length", "offset", "lower", "upper", "limit_stiffness")


def draw_mimic(layout: UILayout, joint: StoredJoint) -> None:
    mimic = joint.mimic
    # One that is on would be exported, so it stays within reach.
    if joint.kind not in COUPLED_KINDS and not mimic.enabled:
        return
    if not (body := switched_section(layout, "mimic", "Mimic", mimic)):
        return
    draw_hint(body, ARTICULATION_ONLY)
    labelled_row(body, "Leader").prop(joint, "leader", text="")
    leader = physics_of(joint.leader).joint if joint.leader and has_part(joint.leader, "joint") else None
    if joint.kind not in COUPLED_KINDS or (leader and leader.kind not in COUPLED_KINDS):
        draw_text(body, WRONG_KIND, "ERROR")
    elif mimic.enabled and leader is None:
        draw_text(body, "Choose the joint to follow", "ERROR")
    axes = ["axis"] * (joint.kind == "D6") + ["leader_axis"] * bool(leader and leader.kind == "D6")
    own, followed = _unit_of(joint), _unit_of(leader or joint)
    offset = "linear_offset" if joint.kind == "PRISMATIC" else "angular_offset"
    units = {"ratio": "" if own == followed else f"{own}/{followed}", "natural_frequency": "rad/s"}
    draw_settings(
        body, mimic, *axes, "ratio", offset, "natural_frequency", "damping_ratio", "older_schema", units=units
    )


def draw_tendons(layout: UILayout, joint: StoredJoint) -> None:
    count = len(joint.tendons)
    if joint.kind not in COUPLED_KINDS and not count:
        return
    if not (body := section(layout, "tendons", f"Tendons ({count})" if count else "Tendons")):
        return
    draw_hint(body, ARTICULATION_ONLY)
    if joint.kind not in COUPLED_KINDS:
        draw_text(body, WRONG_KIND, "ERROR")
    if has_unsaved_tendons(joint):
        draw_text(body, "To change its tendons, first open and save the file that it is linked from", "INFO")
        body = body.column()
        body.enabled = False
    for index, tendon in enumerate(joint.tendons):
        _draw_tendon(body, joint, tendon, index)
    body.operator("physics_assets.add_tendon", icon="ADD")


def _draw_tendon(layout: UILayout, joint: StoredJoint, tendon: SettingsGroup, index: int) -> None:
    row = labelled_row(layout, "Tendon")
    row.prop(tendon, "name", text="")
    row.operator("physics_assets.remove_tendon", text="", icon="REMOVE").index = index
    units = {} if joint.kind == "PRISMATIC" else {"gearing": "m/rad", "force_coefficient": "m"}
    share = [*["axis"] * (joint.kind == "D6"), "gearing", "force_coefficient", "is_root"]
    draw_settings(layout, tendon, *share, *TENDON_SPRING * tendon.is_root, units=units)
    layout.separator(type="LINE")


def _unit_of(joint: StoredJoint) -> str:
    return "m" if joint.kind == "PRISMATIC" else "rad"
