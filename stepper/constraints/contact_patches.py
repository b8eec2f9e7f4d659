"""The detector's manifolds as the solvers need them: with lever arms, and with their two materials combined."""

from dataclasses import dataclass

import numpy as np

from ...model.algebra import dot, length
from ...model.settings import MaterialSettings
from ...model.settings.scene import COMBINE_MODES
from ...model.transforms import Array
from ..bodies import Bodies, Motion
from ..collision import Manifolds
from ..table import Table
from ..tolerances import SUNK_DEPTH
from .rows import FAR, NORMAL_ROWS, RIGID, Rows, by_side


@dataclass(eq=False)
class Surfaces(Table):
    static_friction: Array
    dynamic_friction: Array
    restitution: Array
    stiffness: Array
    damping: Array
    per_mass: Array
    """The spring gives an acceleration."""


def combine_materials(materials: list[MaterialSettings]) -> Surfaces:
    """Every pairing: materials a and b are item a · len(materials) + b."""

    def values(name: str) -> Array:
        return np.array([getattr(each, name) for each in materials], float).clip(0, 1e20)

    def combined(name: str, mode: str) -> Array:
        rank = np.array([list(COMBINE_MODES).index(getattr(each, mode)) for each in materials], int)
        a, b = values(name)[:, None], values(name)
        return np.choose(np.maximum.outer(rank, rank), [(a + b) / 2, np.minimum(a, b), a * b, np.maximum(a, b)])

    # An acceleration spring outranks a force spring, and that a hard surface. Two of a kind combine, their stiffness
    # by the mode for restitution.
    soft = values("compliant_stiffness") > 0
    rank = soft * (1 + values("compliant_acceleration"))

    def compliant(name: str, mode: str) -> Array:
        own = values(name) * soft
        return np.where(
            rank[:, None] == rank, combined(name, mode) * soft, np.where(rank[:, None] > rank, own[:, None], own)
        )

    either = soft[:, None] | soft
    dynamic = combined("dynamic_friction", "friction_combine")
    return Surfaces(
        static_friction=np.maximum(combined("static_friction", "friction_combine"), dynamic).ravel(),
        dynamic_friction=dynamic.ravel(),
        restitution=np.where(either, 0, combined("restitution", "restitution_combine").clip(0, 1)).ravel(),
        stiffness=compliant("compliant_stiffness", "restitution_combine").ravel(),
        damping=np.where(either, compliant("compliant_damping", "damping_combine"), RIGID).ravel(),
        per_mass=(np.maximum.outer(rank, rank) == 2).ravel(),
    )


@dataclass(eq=False)
class Patches(Table):
    bodies: Array
    """(2, k)."""
    normal: Array
    arms: Array
    """(4, 2, 3, k) from each body's centre of mass to its point."""
    separation: Array
    """(4, k), and FAR in an unused slot."""
    valid: Array
    push_out: Array
    surface: Surfaces

    def to_single_precision(self) -> None:
        for table in (self, self.surface):
            for name, column in vars(table).items():
                if isinstance(column, np.ndarray) and column.dtype == np.float64:
                    setattr(table, name, column.astype(np.float32))


def read_patches(manifolds: Manifolds, motion: Motion, bodies: Bodies, surfaces: Surfaces) -> Patches:
    pair = np.array([manifolds.body_a, manifolds.body_b])
    arms = np.empty((NORMAL_ROWS, 2, 3, len(manifolds)))
    for side, points in enumerate((manifolds.point_a, manifolds.point_b)):
        np.subtract(points.swapaxes(0, 1), motion.position.take(pair[side], 1), out=arms[:, side])
    materials = round(len(surfaces.damping) ** 0.5)
    surface = surfaces.take(manifolds.material_a * materials + manifolds.material_b)
    separation = np.where(manifolds.valid, manifolds.separation, FAR)
    return Patches(
        pair, manifolds.normal, arms, separation, manifolds.valid, bodies.push_out.take(pair).min(0), surface
    )


def are_impacts(patches: Patches, velocity: Array, duration: float, which: Array, speed: float) -> Array:
    """Marks those of the patches that close faster in this step, or are sunk."""
    first, second = by_side(velocity, patches.bodies.take(which, 1))
    closing = dot(patches.normal.take(which, 1), first[:3] - second[:3])
    gap, spin = patches.separation.take(which, 1).min(0), np.maximum(length(first[3:]), length(second[3:]))
    # Gravity may close the gap sooner, hence half a step more.
    return ((closing > speed + spin) & (gap < 1.5 * duration * closing)) | (gap < -SUNK_DEPTH)


def overlap_depths(patches: Patches, separation: Array, step: float) -> Array:
    """(4, k) as much as the push-out speed takes back in one step; −FAR at a point that is unused or soft."""
    hard = patches.valid & (patches.surface.damping == RIGID)
    return np.where(hard, np.minimum(-separation, step * patches.push_out), -FAR)


def overlap_rows(patches: Patches, jacobian: Array, separation: Array, colour: Array, step: float) -> Rows:
    """separation ≥ 0 at the hard points."""
    zero, depth = np.zeros_like(separation), overlap_depths(patches, separation, step)
    return Rows(
        patches.bodies,
        colour,
        jacobian,
        rate=zero,
        below=depth,
        above=zero + FAR,
        stiffness=zero,
        damping=zero + RIGID,
        max_force=np.where(depth > -FAR, np.inf, 0),
        force=zero,
        push_out=patches.push_out,
    )
