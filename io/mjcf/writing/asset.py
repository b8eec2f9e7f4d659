"""Writing a file, step by step."""

from pathlib import Path

from ....model.asset import Asset
from ....model.report import Report
from ....model.settings import SceneSettings
from ...common.companions import write_with_companions
from ...common.file_names import portable
from ...common.kept import report_kept_for_others
from ...formats import MJCF
from ...robots.losses import report_for_all, report_losses
from ...robots.names import name_in_file
from ...robots.spelling import amounts
from .actuators import write_actuators
from .bodies import add_stand_ins, write_bodies
from .constraints import write_equalities
from .contacts import write_filters
from .geoms import GeomWriter
from .kept import write_kept, write_keys
from .output import RIGID, Document, Output
from .stepping import fit_step_to_gains
from .tendons import write_tendons

LONGEST_STEP = 0.002
_WRITTEN = {
    "scene": "steps_per_second invert_group_filter",
    "body": "linear_velocity angular_velocity local_velocity disable_gravity disable_simulation solve_contacts",
    "collider": "",
    "material": "dynamic_friction static_friction restitution friction_combine",
    "joint": "collide armature *.armature older_armature *.start_* *.drive.enabled *.drive.mode *.drive.stiffness "
    "*.drive.damping *.drive.max_force *.drive.target_* slerp.* cone.angle? cone.starts_at_zero distance.m??imum "
    "distance.spring* linear*.stiffness linear*.damping angular*.stiffness angular*.damping",
    "articulation": "self_collisions",
}


def write_file(asset: Asset, path: Path | str, report: Report, *, absolute_controls: bool = False) -> None:
    """Write MJCF, with its meshes and images in a folder `NAME_assets` beside it."""
    path = Path(path)
    document = build_document(asset, report, name=path.stem, absolute_controls=absolute_controls)
    files = list(dict.fromkeys(file for file, _ in document.files))
    write_with_companions(path, document.text, files, portable(f"{path.stem}_assets"))


def build_document(
    asset: Asset,
    report: Report,
    *,
    name: str = "scene",
    absolute_controls: bool = False,
    for_running: bool = False,
) -> Document:
    """The document in memory, with the name in it of each body, joint and drive.

    A drive's control is the distance from its target, so that the file moves as previewed with all controls at zero.
    With `absolute_controls` it is the target itself. `for_running`, there are no visuals and nothing that was kept from
    an import: every drive has an actuator of its own, and the document says what the preview simulates and no more.
    """
    output = Output(asset, report, for_running=for_running)
    _write_options(output)
    welds = add_stand_ins(output)
    write_bodies(output)
    GeomWriter(output).write()
    write_filters(output)
    write_equalities(output, welds)
    write_tendons(output)
    write_actuators(output, absolute=absolute_controls)
    fit_step_to_gains(output)
    write_kept(output)
    write_keys(output)
    _report_unwritten(output)
    root = output.document.root
    root.set(model=name_in_file(next(iter(output.robots))) if len(output.robots) == 1 else name)
    root.children = [each for each in output.sections.values() if each.children or each.attributes]
    return output.document


def _write_options(output: Output) -> None:
    output.sections["compiler"].set(angle="radian", inertiafromgeom="false")
    option, rate = output.sections["option"], output.asset.settings.steps_per_second
    imported = [found for kept in output.robots.values() if (found := kept.find("option"))]
    if imported:
        option.set(**imported[0].attributes)
        option.children = imported[0].children
    else:
        # Elliptic cones with a high ratio keep what rests on a slope, or is held in a grip, from creeping.
        option.set(integrator="implicitfast", cone="elliptic", impratio="10")
    if any(each.attributes != imported[0].attributes for each in imported[1:]):
        output.report.dropped(
            "Scene", "option", "of several imported files' solver options, only the first are written"
        )
    step = float(option.get("timestep") or LONGEST_STEP)
    if rate != SceneSettings().steps_per_second:
        step = min(step, 1 / rate)
    option.set(timestep=f"{step:.12g}", gravity=amounts(*output.asset.gravity))
    # MuJoCo is unstable with a time constant below two steps.
    reference, impedance = amounts(2 * step, 1), "0.99 0.999 0.001"
    rigid = output.sections["default"].add("default", **{"class": RIGID})
    # A critically damped limit bounces at this time constant, and an overdamped one does not.
    rigid.add(
        "joint",
        solreflimit=amounts(2 * step, 3),
        solimplimit=impedance,
        solreffriction=reference,
        solimpfriction=impedance,
    )
    rigid.add("geom", solref=reference, solimp="0.95 0.99 0.001")
    rigid.add("equality", solref=reference, solimp=impedance)
    rigid.add("tendon", solreflimit=reference, solimplimit=impedance)


def _report_unwritten(output: Output) -> None:
    asset, report = output.asset, output.report
    report_losses(asset, MJCF, _WRITTEN, report)
    if output.for_running:
        return
    report_kept_for_others(asset, MJCF, report)
    for link in output.body_names:
        if link.node and link.is_kinematic and any(each.animation for each in link.node.lineage()):
            report.dropped(
                link.node.name, "animation", "MJCF has no animation; this is a mocap body, to be moved by you"
            )
    keyed = [joint.node.name for joint in asset.joints if joint.animation]
    report_for_all(report, keyed, "animation", "MJCF has no animation, so the drive keeps its first target")
