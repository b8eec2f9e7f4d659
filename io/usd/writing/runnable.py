"""An export for an engine to run, with what is needed to steer it and to read its motion."""

from typing import NamedTuple

from ....model.asset import Asset
from ....model.joint_axes import moving_axes
from ....model.report import Report
from .. import tables
from ..values import stored_factor
from .layer import write_stage
from .options import WriteOptions
from .prims import PrimWriter


class Runnable(NamedTuple):
    text: str
    """USDA, in meters and kilograms with Z up."""
    rate: int
    """The steps a second that it asks for."""
    bodies: list[str]
    """The path of each of the asset's bodies."""
    drives: dict[tuple[int, str], tuple[str, str, float]]
    """By joint and dotted path, for each drive's targets: the prim, the attribute, and its unit in the model's."""


def write_runnable(asset: Asset, report: Report, tune_solver: bool) -> Runnable:
    context = write_stage(asset, report, WriteOptions(tune_solver=tune_solver))
    # New writers see the schemas that other writers of the same prims have applied.
    prims = [PrimWriter(context.layer, context.prims[body.node].path, "", context.units) for body in asset.bodies]
    for prim in prims:
        # It changes no motion, and lets the contacts be shown.
        prim.apply("PhysxContactReportAPI")
        prim.set("physxContactReport:threshold", "float", 0.0)
    drives = {
        (index, f"{name}.drive.{row.setting}"): (
            str(context.joint_paths[joint]),
            row.attribute.format(tables.INSTANCES[name]),
            stored_factor(row, axis.drive, context.units),
        )
        for index, joint in enumerate(asset.joints)
        for name, axis in moving_axes(joint.settings).items()
        for row in tables.DRIVE.rows
        if row.setting.startswith("target_") and (axis.drive.enabled or joint.settings.slerp.enabled)
    }
    rate = max(context.asset.settings.steps_per_second, 1)
    return Runnable(context.layer.ExportToString(), rate, [str(prim.path) for prim in prims], drives)
