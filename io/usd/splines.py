"""Animation by splines, which the USD of Blender 4.5 parses but does not evaluate."""

import math

import numpy as np
from pxr import Sdf, Usd

from .instances import make_editable

MAX_ANIMATION_SAMPLES = 20_000


def sample_times(keys: list[float]) -> list[float]:
    """The keys and each whole time code between them, or fewer of those if they would pass the limit."""
    step = max(1, math.ceil((keys[-1] - keys[0]) / MAX_ANIMATION_SAMPLES))
    return np.union1d(keys, np.arange(math.ceil(keys[0]), keys[-1], step)).tolist()


def sample_splines(stage: Usd.Stage, prims: list[Usd.Prim]) -> None:
    """Give each attribute that has a spline the same animation as time samples, in the session layer.

    The spline is put beside them. The samples outrank it, and an export writes the spline alone.
    """
    layer = stage.GetSessionLayer()
    # The stubs are older than splines.
    found = [
        (each.GetPath(), each.GetSpline())  # pyright: ignore[reportAttributeAccessIssue]
        for prim in prims
        for each in prim.GetAuthoredAttributes()
        if each.HasSpline() and not each.GetNumTimeSamples()  # pyright: ignore[reportAttributeAccessIssue]
    ]
    for path, spline in found:
        if not (knots := list(spline.GetKnots().keys())):
            continue
        make_editable(stage, path.GetPrimPath(), layer)
        # A spline may go on, or repeat, beyond its knots.
        ends = [stage.GetStartTimeCode(), stage.GetEndTimeCode()] if stage.HasAuthoredTimeCodeRange() else []
        with Usd.EditContext(stage, layer):
            stage.GetAttributeAtPath(path).SetSpline(spline)  # pyright: ignore[reportAttributeAccessIssue]
        with Sdf.ChangeBlock():
            for time in sample_times(sorted({*knots, *ends})):
                if (value := spline.Eval(time)) is not None:
                    layer.SetTimeSample(path, time, value)
