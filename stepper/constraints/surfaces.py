"""What two materials make together."""

from dataclasses import dataclass

import numpy as np

from ...model.settings import MaterialSettings
from ...model.settings.scene import COMBINE_MODES
from ...model.transforms import Array
from ..table import Table
from .rows import RIGID


@dataclass(eq=False)
class Surfaces(Table):
    static_friction: Array
    dynamic_friction: Array
    restitution: Array
    stiffness: Array
    damping: Array


def combine_materials(materials: list[MaterialSettings]) -> Surfaces:
    """Every pairing: materials a and b are item a · len(materials) + b."""

    def values(name: str) -> Array:
        return np.array([getattr(each, name) for each in materials], float).clip(0, 1e20)

    def combined(name: str, mode: str) -> Array:
        rank = np.array([list(COMBINE_MODES).index(getattr(each, mode)) for each in materials], int)
        a, b = values(name)[:, None], values(name)
        return np.choose(np.maximum.outer(rank, rank), [(a + b) / 2, np.minimum(a, b), a * b, np.maximum(a, b)])

    # One compliant material decides alone; two combine, their stiffness by the mode for restitution.
    soft = values("compliant_stiffness") > 0

    def compliant(name: str, mode: str) -> Array:
        own = values(name) * soft
        return np.where(soft[:, None] & soft, combined(name, mode), own[:, None] + own)

    either = soft[:, None] | soft
    dynamic = combined("dynamic_friction", "friction_combine")
    return Surfaces(
        static_friction=np.maximum(combined("static_friction", "friction_combine"), dynamic).ravel(),
        dynamic_friction=dynamic.ravel(),
        restitution=np.where(either, 0, combined("restitution", "restitution_combine").clip(0, 1)).ravel(),
        stiffness=compliant("compliant_stiffness", "restitution_combine").ravel(),
        damping=np.where(either, compliant("compliant_damping", "damping_combine"), RIGID).ravel(),
    )
