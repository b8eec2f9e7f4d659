"""Every cooked piece of the asset, as one table of arrays."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...model.asset import Asset, Body, Collider
from ...model.geometry.cooking import cook
from ...model.geometry.distance_field import DistanceField
from ...model.geometry.hull import Hull
from ...model.geometry.pieces import Geometry, Piece
from ...model.geometry.ragged import starts_of
from ...model.geometry.triangles import TriangleMesh
from ...model.report import Report
from ...model.settings import MaterialSettings
from ...model.shapes import Box, Capsule, Cone, Cylinder, Plane, Sphere
from ...model.transforms import Array, Numbers
from .field_pool import FieldPool
from .mesh_pool import MeshPool
from .polytope_pool import PolytopePool

# Shapes are sorted by kind, then largest first, and the earlier shape of a pair is its side a.
PLANE, MESH, FIELD, BOX, HULL, REVOLVED, ROUND = range(7)

PLANE_REACH = 100.0
"""Metres; how far out on a turning plane its motion is measured."""


@dataclass(frozen=True, eq=False)
class Poses:
    position: Array
    """(3, s)"""
    rotation: Array
    """(3, 3, s)"""


class _Outline(NamedTuple):
    """A shape is a core, grown in every direction by `skin`."""

    kind: int
    half: Numbers
    """Of a box around the core, centred on `origin`."""
    bound: float
    """Of a sphere around the core."""
    skin: float = 0.0
    origin: Numbers = (0.0, 0.0, 0.0)
    rims: Numbers = (0.0, 0.0)
    """The radii of a revolved core at its lower and upper end."""


class _Part(NamedTuple):
    outline: _Outline
    piece: Piece
    collider: Collider
    number: int
    """Of the collider in the asset."""
    body: int


class Shapes:
    """Arrays with one entry for each shape, last. A shape's frame lies at its middle."""

    def __init__(self, asset: Asset, body_index: dict[Body | None, int], dynamic: Array, report: Report) -> None:
        parts = _cooked_parts(asset, body_index, dynamic, report)
        outlines, geometries = [part.outline for part in parts], [part.piece.geometry for part in parts]
        self.count = len(parts)
        self.collider = np.array([part.number for part in parts], int)
        self.body = np.array([part.body for part in parts], int)
        self.dynamic = dynamic[self.body]
        self.kind = np.array([each.kind for each in outlines], int)
        self.half = np.array([each.half for each in outlines], float).reshape(-1, 3).T.copy()
        self.rims = np.array([each.rims for each in outlines], float).reshape(-1, 2).T.copy()
        self.bound = np.array([each.bound for each in outlines], float)
        self.skin = np.array([each.skin for each in outlines], float)
        self.sphere = np.where(self.kind == PLANE, np.inf, self.bound + self.skin)
        """The radius of a sphere around the whole shape."""
        origins = np.array([each.origin for each in outlines], float).reshape(-1, 3)
        self.start = np.array([part.piece.pose for part in parts]).reshape(-1, 4, 4)
        """(s, 4, 4) world poses."""
        self.start[:, :3, 3] += np.einsum("sij,sj->si", self.start[:, :3, :3], origins)

        thinnest, middle, longest = np.sort(self.half, axis=0) + self.skin
        size = np.maximum.reduce([thinnest, middle / 10, longest / 100, np.full(self.count, 1e-4)])
        self.size = np.where(self.kind <= MESH, np.inf, size)
        """The length that tolerances are a share of: about half the shape's thickness."""
        self.fall = max(math.hypot(*asset.gravity), 9.81) / asset.settings.steps_per_second**2
        """How far gravity alone is expected to carry a body in a step."""
        self.rest_offset = np.array([part.collider.settings.rest_offset for part in parts], float)
        given = np.array([part.collider.settings.contact_offset for part in parts], float)
        automatic = np.maximum(self.fall, 0.02 * np.minimum(self.size, 1) * self.dynamic)
        self.contact_offset = np.where(given > self.rest_offset, given, automatic + np.maximum(self.rest_offset, 0))

        self.polytopes = PolytopePool(geometries, origins)
        self.meshes = MeshPool(geometries, origins)
        self.fields = FieldPool(geometries, origins)
        self.materials, self._slot_materials, self._first_slot = _material_table(asset, parts)

    def material(self, shape: Array, slot: Array | int = 0) -> Array:
        """Indices into `materials`."""
        return self._slot_materials.take(self._first_slot.take(shape) + slot)


def _cooked_parts(asset: Asset, body_index: dict[Body | None, int], dynamic: Array, report: Report) -> list[_Part]:
    owners, parts = asset.owners(), []
    for number, collider in enumerate(asset.colliders):
        body, settings = owners[collider.node], collider.settings
        if settings.collides and not settings.trigger and not (body and body.settings.disable_simulation):
            index = body_index[body]
            for piece in cook(collider, bool(dynamic[index]), report):
                parts.append(_Part(_outline(piece.geometry, settings.margin), piece, collider, number, index))
    return sorted(parts, key=lambda part: (part.outline.kind, -round(part.outline.bound, 6)))


def _outline(geometry: Geometry, margin: float) -> _Outline:
    match geometry:
        case Plane():
            return _Outline(PLANE, (0, 0, 0), PLANE_REACH)
        case Box(half_extents=half):
            return _Outline(BOX, half, math.hypot(*half))
        case Sphere(radius=radius):
            return _Outline(ROUND, (0, 0, 0), 0, radius)
        case Capsule(radius=radius, height=height):
            return _Outline(ROUND, (0, 0, height / 2), height / 2, radius)
        case Cylinder(radius=radius, height=height):
            skin = min(margin, radius, height / 2)
            r, h = radius - skin, height / 2 - skin
            return _Outline(REVOLVED, (r, r, h), math.hypot(r, h), skin, rims=(r, r))
        case Cone(radius=radius, height=height):
            # The core is the cone shrunk about the centre of the largest sphere inside it.
            inradius = radius * height / (radius + math.hypot(radius, height) or 1)
            skin = min(margin, inradius)
            scale = 1 - skin / (inradius or 1)
            r, h = scale * radius, scale * height / 2
            return _Outline(REVOLVED, (r, r, h), math.hypot(r, h), skin, (0, 0, skin + h - height / 2), (r, 0))
    vertices = geometry.mesh.vertices
    origin = vertices.mean(0) if isinstance(geometry, Hull) else (vertices.min(0) + vertices.max(0)) / 2
    kind = {Hull: HULL, TriangleMesh: MESH, DistanceField: FIELD}[type(geometry)]
    spokes = np.abs(vertices - origin)
    return _Outline(kind, spokes.max(0), float(np.linalg.norm(spokes, axis=1).max()), origin=origin)


def _material_table(asset: Asset, parts: list[_Part]) -> tuple[list[MaterialSettings], Array, Array]:
    """The materials in use; each shape's material for each of its slots, end to end; and where a shape's begin."""
    rows = []
    for part in parts:
        geometry, collider = part.piece.geometry, part.collider
        slots = geometry.mesh.material_slots if isinstance(geometry, TriangleMesh) else None
        by_slot = dict(enumerate(collider.face_materials if slots is not None else ()))
        count = 1 if slots is None else max(int(slots.max()), 0) + 1
        rows.append([by_slot.get(slot) or collider.material for slot in range(count)])
    used = dict.fromkeys([None, *(material for row in rows for material in row)])
    number = {material: index for index, material in enumerate(used)}
    return (
        [material.settings if material else asset.default_material for material in used],
        np.array([number[material] for row in rows for material in row], int),
        starts_of(np.array([len(row) for row in rows], int)),
    )
