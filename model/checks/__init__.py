"""The mistakes in an asset, each with what PhysX will do about it. docs/checks.md lists them."""

import numpy as np

from ..asset import Asset
from ..rigs import at_start
from . import (
    articulations,
    bodies,
    colliders,
    inertias,
    joint_axes,
    joints,
    kept,
    mechanisms,
    overlaps,
    pairs,
    robots,
    solver,
    values,
)
from .findings import RULES, Finding, errors_first
from .survey import Survey

__all__ = ["RULES", "Finding", "check_asset", "errors_first"]


def check_asset(asset: Asset) -> list[Finding]:
    """Errors first. Nothing is changed, and no slow cook is run."""
    # Values that are not numbers are among the mistakes looked for, and reach every formula.
    with np.errstate(all="ignore"):
        survey = Survey(at_start(asset))
        areas = (
            values,
            bodies,
            inertias,
            colliders,
            joints,
            joint_axes,
            articulations,
            mechanisms,
            robots,
            solver,
            pairs,
            overlaps,
            kept,
        )
        return errors_first(finding for area in areas for finding in area.check(survey))
