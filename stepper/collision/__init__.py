"""Collision detection: body poses in, contact manifolds out. `docs/collision.md` describes the stages."""

from .detector import CollisionDetector, DetectorState
from .manifolds import Manifolds

__all__ = ["CollisionDetector", "DetectorState", "Manifolds"]
