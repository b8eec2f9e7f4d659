"""Colliders, and their fit to the mesh."""

import numpy as np
from bpy.types import Object

from ...model.analysis.fitting import FLAT, SOLID_PRIMITIVES, automatic_shape, best_primitive
from ...model.geometry.cache import digest, quick_cooks
from ...model.geometry.primitives import fitted
from ...model.report import AssetError
from ...model.settings import ColliderSettings
from ...model.settings.collider import MESH_SHAPES
from ...model.shapes import Mesh
from ...model.transforms import Array, decompose
from ..properties.stored import StoredCollider
from .objects import Geometry, editable_physics, is_dynamic
from .settings import assign, validate

DIMENSIONS = ("size", "radius", "height", "offset")
THINNEST = 0.01
"""The thickness that a primitive on a flat mesh is given, as a share of its length."""


def add_collider(
    obj: Object, shape: str = "AUTO", geometry: Geometry | None = None, **settings: object
) -> StoredCollider:
    stored = editable_physics(obj).collider
    validate(stored, settings if shape == "AUTO" else {"shape": shape, **settings})
    geometry = geometry or Geometry()
    mesh, scale = geometry.mesh(obj), scale_of(obj, geometry)
    if mesh is None and shape in MESH_SHAPES:
        raise AssetError(f"{obj.name}: it has no mesh to make a {MESH_SHAPES[shape][0]} collider from")
    if mesh is None or settings.keys() & {*DIMENSIONS, "rotation", "axis"}:
        assign(stored, {"shape": "BOX" if shape == "AUTO" else shape})
        stored.fit = mesh is not None and not settings.keys() & DIMENSIONS
    elif shape == "AUTO":
        _store(stored, _automatic(mesh, scale, dynamic=is_dynamic(obj)))
    elif shape in SOLID_PRIMITIVES:
        _store(stored, best_fit(mesh, scale, shape))
    elif shape == "PLANE":
        _store(stored, fitted(ColliderSettings(shape), mesh.vertices, scale))
    else:
        assign(stored, {"shape": shape})
    assign(stored, settings)
    stored.enabled = True
    return stored


def fit_collider(obj: Object, shape: str = "AUTO", geometry: Geometry | None = None) -> StoredCollider:
    stored = editable_physics(obj).collider
    geometry = geometry or Geometry()
    if (mesh := geometry.mesh(obj)) is None:
        raise AssetError(f"{obj.name}: it has no mesh to fit a collider to")
    _store(stored, best_fit(mesh, scale_of(obj, geometry), shape))
    stored.enabled = True
    return stored


def scale_of(obj: Object, geometry: Geometry) -> Array:
    """An axis that is scaled to nothing is for the checks to report; the fit is made as if it were not."""
    scale = np.abs(decompose(geometry.matrix(obj))[1])
    return np.where(scale > 0, scale, 1)


def best_fit(mesh: Mesh, scale: Array, shape: str) -> ColliderSettings:
    return quick_cooks.get((shape, *_fit_key(mesh, scale)), lambda: best_primitive(mesh.vertices, scale, shape)[0])


def _automatic(mesh: Mesh, scale: Array, *, dynamic: bool) -> ColliderSettings:
    return quick_cooks.get((dynamic, *_fit_key(mesh, scale)), lambda: automatic_shape(mesh, scale, dynamic=dynamic))


def _fit_key(mesh: Mesh, scale: Array) -> tuple:
    """Copies of one mesh, which may be thousands, are fitted once."""
    return "fit", digest(mesh), (scale / scale.max()).round(5).tobytes()


def _store(stored: StoredCollider, settings: ColliderSettings) -> None:
    """The sizes are stored too, so that nothing jumps when Fit to Mesh is switched off."""
    stored.shape, stored.fit = settings.shape, True
    if settings.shape in MESH_SHAPES:
        return
    assign(stored, {name: getattr(settings, name) for name in (*DIMENSIONS, "rotation", "axis")})
    longest = max(settings.size)
    if settings.shape in ("BOX", "CYLINDER", "CONE") and min(settings.size) <= FLAT * longest:
        least = THINNEST * longest
        stored.size = np.maximum(settings.size, least)
        stored.radius, stored.height, stored.fit = max(settings.radius, least / 2), max(settings.height, least), False
