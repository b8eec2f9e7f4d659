"""The other engine's bodies after a comparison, as outlines where that engine has them on the scene's frame."""

from typing import TYPE_CHECKING

import numpy as np
from bpy.types import Scene

from ...engines.engine import poses_of
from ...engines.external import between
from ...model.geometry.cooking import cook
from ...model.report import Report
from ...model.trajectory import SAMPLES_PER_SECOND
from ...model.transforms import Array, invert_pose
from ..scene.timeline import current_frame, frames_per_second
from .collider_figures import outline
from .figures import ORIGIN, Style, diamond
from .frames import FRAMES
from .layers import Layer, make_layers

if TYPE_CHECKING:
    from ...engines.comparison import Comparison

MARK_SIZE = 0.03
"""m. A body with no collider is shown as a diamond."""


def ghost_layers(comparison: "Comparison") -> list[Layer]:
    """Each body is a part."""
    figures, compounds = [], comparison.asset.colliders_by_body()
    for index, body in enumerate(comparison.asset.bodies):
        if body.settings.kind == "DYNAMIC":
            pieces = [piece for collider in compounds[body] for piece in cook(collider, True, Report())]
            into_body = invert_pose(body.node.pose)
            own = [outline(piece.geometry).transformed(into_body @ piece.pose) for piece in pieces]
            figures += [(index, each.drawn("ghost", Style.WIRE)) for each in own or [diamond(ORIGIN, MARK_SIZE)]]
    return make_layers(figures)


def ghost_frames(comparison: "Comparison", scene: Scene) -> Array | None:
    """None past the end of what was compared."""
    run = comparison.theirs
    moment = max(current_frame(scene) - scene.frame_start, 0) / frames_per_second(scene) * SAMPLES_PER_SECOND
    if moment > len(run.positions) - 1 + 1e-6:
        return None
    before, after = int(moment), min(int(moment) + 1, len(run.positions) - 1)
    rows = (np.hstack([run.positions[each], run.orientations[each]]) for each in (before, after))
    shown = between(next(rows), next(rows), moment - before)
    return np.repeat(poses_of(shown[:, :3], shown[:, 3:])[:, None], FRAMES, 1)
