"""Where bodies are, and how they move when no constraint acts on them."""

from dataclasses import dataclass

import numpy as np

from ..model.transforms import Array
from .algebra import LAST, NEXT, TINY, dot, length, turn_between, turned, unrotate
from .bodies import Bodies
from .table import Table


@dataclass(eq=False)
class Motion(Table):
    """Of the principal frames, in world space."""

    position: Array
    orientation: Array
    velocity: Array
    """(6, n) linear, then angular."""

    def displace(self, displacement: Array) -> None:
        """Move by (6, n) translations and rotation vectors."""
        self.position = self.position + displacement[:3]
        self.orientation = turned(self.orientation, displacement[3:])

    def displacement_to(self, position: Array, orientation: Array) -> Array:
        return np.concatenate([position - self.position, turn_between(self.orientation, orientation)])


def precess(start: Array, bodies: Bodies, duration: float) -> Array:
    """Euler's equations for a spin in the principal frame, I₁ ω̇₁ = (I₂ − I₃) ω₂ ω₃ and so on, by the midpoint rule.

    The result is scaled back to the energy that it started with, so that no spin can make it unstable.
    """
    inertia, second, third = bodies.inertia, NEXT, LAST
    coupling = (inertia.take(second, 0) - inertia.take(third, 0)) / inertia * (duration * bodies.gyroscopic)
    middle = start + 0.5 * coupling * start.take(second, 0) * start.take(third, 0)
    end = start + coupling * middle.take(second, 0) * middle.take(third, 0)
    return end * np.sqrt(dot(start, inertia * start) / (dot(end, inertia * end) + TINY))


def capped(velocity: Array, max_speed: Array) -> Array:
    parts = velocity.reshape(2, 3, -1)
    return (parts * np.minimum(1, max_speed / (length(parts) + TINY))[:, None]).reshape(6, -1)


def energy_per_mass(velocity: Array, rotation: Array, bodies: Bodies) -> Array:
    """½ (v² + ωᵀ I ω / m)."""
    spin = unrotate(rotation, velocity[3:])
    return 0.5 * (dot(velocity[:3], velocity[:3]) + dot(spin, bodies.inertia * spin) / bodies.mass)
