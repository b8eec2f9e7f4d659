"""The prims that show a node and that collide for it. Where the two are the same shape, they are one prim."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pxr import Gf, Sdf

from ....model.asset import Collider, Node
from ....model.geometry.polygons import fan_triangles
from ....model.settings import ColliderSettings
from ....model.settings.collider import FACE_SHAPES, MESH_SHAPES
from ....model.settings.declaration import same_value
from ....model.shapes import Box, Mesh, Plane, Primitive, Sphere
from ....model.transforms import SHEAR_TOLERANCE, Array, compose, invert, shear
from .. import tables
from ..specs import copy_property, samples_of, schemas_of, set_targets, targets_of
from ..units import StageUnits
from .context import WriteContext
from .prims import PrimWriter, integers, vectors

# PhysX refuses a box with no thickness.
THINNEST_BOX = 1e-4
LENGTH_ATTRIBUTES = (
    "points",
    "extent",
    "widths",
    "velocities",
    "accelerations",
    "clippingRange",
    "focusDistance",
    "inputs:radius",
    "inputs:width",
    "inputs:height",
    "inputs:length",
)
DEFINING_SIZES = {"SPHERE": ("radius",), "PLANE": ("axis",), "BOX": ("size",)}


@dataclass
class Part:
    """One geometry prim to be: an exact primitive, a prim of Blender's layer, the collider's triangles, or a prim that
    stays in the imported file."""

    name: str
    primitive: ColliderSettings | None = None
    look: Sdf.PrimSpec | None = None
    mesh: Mesh | None = None
    matrix: Array = field(default_factory=lambda: np.eye(4))
    """To the node's space."""
    shows: bool = True
    collides: bool = False
    is_kept: bool = False
    faces: Array | None = None
    """Of a kept mesh: the face of each triangle."""


def plan_parts(node: Node, collider: Collider | None, context: WriteContext) -> list[Part]:
    looks = context.looks
    exported = list(looks.layer.GetPrimAtPath(looks.geometry[node]).nameChildren) if node in looks.geometry else []
    if node in looks.primitives:
        parts = [Part("Visual", looks.primitives[node], exported[0] if exported else None)]
    elif node in looks.kept:
        parts = [Part(node.source.prim_type, is_kept=True, faces=looks.kept[node])]
    else:
        parts = [Part(each.name, look=each) for each in exported]
    if collider is None:
        return parts
    own = _collider_part(collider, context)
    if len(parts) == 1 and _is_same_shape(parts[0], own, collider, context):
        parts[0].collides = True
        if own.primitive and parts[0].primitive:
            parts[0].primitive = own.primitive if own.primitive.shape != "PLANE" else parts[0].primitive
        return parts
    # A hidden object's mesh is only a handle for its collider, unless the imported file had that mesh.
    return [own] if node.collision_only and node.source.prim_type != "Mesh" else [*parts, own]


def _collider_part(collider: Collider, context: WriteContext) -> Part:
    node, settings = collider.node, collider.settings
    is_mesh = settings.shape in MESH_SHAPES
    part = Part("Collider", shows=False, collides=True)
    if is_mesh:
        part.mesh = collider.mesh or Mesh(np.zeros((0, 3)), np.zeros((0, 3), int))
    else:
        part.primitive, part.matrix = settings, collider.local_matrix()
    is_as_imported = context.layout.is_in_place(node.source) and node in context.looks.unedited
    if shear(node.matrix @ part.matrix) > SHEAR_TOLERANCE and not (is_as_imported and has_collided(node, context)):
        # PhysX cannot shear a shape, so it is written as the preview has it.
        geometry, pose = collider.placed()
        part.matrix = invert(node.matrix) @ pose
        if isinstance(geometry, Mesh):
            part.mesh = geometry
        else:
            context.report.approximated(node.name, "shape", "a primitive cannot be sheared; the nearest one is used")
            part.primitive = _settings_of(geometry, settings)
    if part.primitive and part.primitive.shape == "BOX":
        least = THINNEST_BOX / np.maximum(np.linalg.norm((node.matrix @ part.matrix)[:3, :3], axis=0), 1e-12)
        if (part.primitive.size < least).any():
            context.report.approximated(node.name, "size", f"a box needs some thickness, and gets {THINNEST_BOX:g} m")
            part.primitive = dataclasses.replace(part.primitive, size=tuple(np.maximum(part.primitive.size, least)))
    return part


def has_collided(node: Node, context: WriteContext) -> bool:
    """Whether the imported prim was a collider itself."""
    original = context.layout.original_of(node.source)
    return original is not None and tables.COLLISION.api in schemas_of(original.prim(node.source.path))


def _settings_of(geometry: Primitive, settings: ColliderSettings) -> ColliderSettings:
    if isinstance(geometry, Box):
        return dataclasses.replace(settings, size=tuple(2 * half for half in geometry.half_extents))
    sizes = {} if isinstance(geometry, Plane) else dataclasses.asdict(geometry)
    return dataclasses.replace(settings, axis=settings.axis if isinstance(geometry, Sphere) else "Z", **sizes)


def _is_same_shape(visual: Part, own: Part, collider: Collider, context: WriteContext) -> bool:
    if np.abs(own.matrix - np.eye(4)).max() > 1e-6:
        return False
    if visual.is_kept:
        return own.mesh is not None and collider.node.source.prim_type == "Mesh"
    if visual.primitive and own.primitive:
        pairs = [
            (getattr(visual.primitive, name), getattr(own.primitive, name))
            for name in DEFINING_SIZES.get(own.primitive.shape, ("radius", "height", "axis"))
        ]
        tolerance = 1e-5 * max(visual.primitive.size)
        alike = all(a == b if isinstance(a, str) else np.abs(np.subtract(a, b)).max() <= tolerance for a, b in pairs)
        return visual.primitive.shape == own.primitive.shape and alike
    if visual.primitive or own.mesh is None or visual.look is None or visual.look.typeName != "Mesh":
        return False
    points, triangles, _ = _look_triangles(visual.look)
    points = points * context.looks.metres
    if (
        points.shape != own.mesh.vertices.shape
        or len(triangles) != len(own.mesh.triangles)
        or not np.allclose(points, own.mesh.vertices, atol=1e-7)
    ):
        return False
    # PhysX cuts polygons into fans, which overlap on a concave one. An imported mesh stays as PhysX had it.
    uses_faces = collider.settings.shape in FACE_SHAPES
    return (
        not uses_faces
        or collider.node.source.prim_type == "Mesh"
        or bool(np.isclose(_area(points, triangles), _area(points, own.mesh.triangles), rtol=1e-6))
    )


def _look_triangles(spec: Sdf.PrimSpec) -> tuple[Array, Array, Array]:
    def array(name: str, dtype: type) -> Array:
        attribute = spec.attributes.get(name)
        return np.array(attribute.default if attribute and attribute.default is not None else [], dtype)

    return array("points", float).reshape(-1, 3), *fan_triangles(
        array("faceVertexCounts", int), array("faceVertexIndices", int)
    )


def triangle_faces(part: Part) -> Array:
    """For each triangle of the collider, the face of this part's prim that it is in."""
    if part.faces is not None:
        return part.faces
    if part.mesh:
        return np.arange(len(part.mesh.triangles))
    assert part.look is not None
    return _look_triangles(part.look)[2]


def _area(points: Array, triangles: Array) -> float:
    first, second, third = points[triangles].transpose(1, 0, 2)
    return float(np.linalg.norm(np.cross(second - first, third - first), axis=1).sum())


def write_part(part: Part, path: Sdf.Path, node: Node, context: WriteContext) -> PrimWriter:
    """The geometry alone; a box may add its proportions to `part.matrix`."""
    if part.primitive:
        prim = _write_primitive(part, part.primitive, path, context)
        if part.look and (binding := part.look.relationships.get("material:binding")):
            prim.bind(context.layout.seen_from(path, context.look_paths[targets_of(binding)[0]]))
        if node in context.looks.colours and (part.shows or node.collision_only):
            prim.set("primvars:displayColor", "color3f[]", [Gf.Vec3f(*context.looks.colours[node])])
    elif part.mesh:
        prim = context.define(path, "Mesh")
        write_triangles(part.mesh, prim, context.units)
    elif part.is_kept:
        prim = _write_kept(part, path, node, context)
    else:
        assert part.look is not None
        prim = context.copy_look(part.look.path, path)
        _fit_copy(prim.spec, context)
    purpose = node.source.purpose
    if not part.shows or node.collision_only:
        purpose = purpose if purpose in ("proxy", "invisible") else "guide"
    elif purpose != "render":
        purpose = ""
    if purpose == "invisible":
        prim.set("visibility", "token", purpose)
    elif purpose:
        prim.set("purpose", "token", purpose, uniform=True)
    return prim


def needs_no_transform(part: Part) -> bool:
    """Whether the part needs no transform of its own, and so can be the node's own prim."""
    is_box = part.primitive is not None and part.primitive.shape == "BOX"
    uneven = is_box and part.primitive is not None and np.ptp(part.primitive.size) > 1e-6 * max(part.primitive.size)
    return not uneven and np.abs(part.matrix - np.eye(4)).max() <= 1e-6


def _write_primitive(part: Part, settings: ColliderSettings, path: Sdf.Path, context: WriteContext) -> PrimWriter:
    prim = context.define(path, tables.PRIMITIVE_TYPES[settings.shape])
    prim.write(tables.PRIMITIVE_SIZES[settings.shape], settings)
    size, along = np.array(settings.size) / context.units.metres, "XYZ".index(settings.axis)
    half = np.full(3, settings.radius / context.units.metres)
    if settings.shape == "BOX":
        edge = float(f"{size[0]:.7g}") if np.ptp(size) < 1e-6 * size.max() else 1.0
        prim.set("size", "double", edge)
        part.matrix = part.matrix @ compose(scale=size / edge)
        half[:] = edge / 2
    elif settings.shape == "PLANE":
        for name, length in zip(tables.PLANE_EXTENTS[settings.axis], size.tolist(), strict=True):
            if name:
                prim.set(name, "double", length)
        half = size / 2
        half[along] = 0
    elif settings.shape != "SPHERE":
        half[along] = settings.height / context.units.metres / 2 + (half[along] if settings.shape == "CAPSULE" else 0)
    prim.set_extent(np.array([-half, half]))
    return prim


def _write_kept(part: Part, path: Sdf.Path, node: Node, context: WriteContext) -> PrimWriter:
    """Only its type, and the subsets that physics materials can be bound to."""
    prim, original = context.define(path, node.source.prim_type), context.layout.original_of(node.source)
    kept = original.prim(node.source.path) if original and part.faces is not None else None
    for subset in kept.nameChildren if kept else ():
        if is_material_subset(subset):
            copy_property(
                subset.attributes["indices"], context.define(path.AppendChild(subset.name), "GeomSubset").spec
            )
    return prim


def is_material_subset(spec: Sdf.PrimSpec) -> bool:
    is_bound = any(each.name.startswith("material:binding") for each in spec.relationships)
    return spec.typeName == "GeomSubset" and is_bound and bool(spec.attributes.get("indices"))


def write_triangles(mesh: Mesh, prim: PrimWriter, units: StageUnits) -> None:
    points = mesh.vertices / units.metres
    prim.set("points", "point3f[]", vectors(points))
    prim.set("faceVertexCounts", "int[]", integers(np.full(len(mesh.triangles), 3)))
    prim.set("faceVertexIndices", "int[]", integers(mesh.triangles))
    prim.set("subdivisionScheme", "token", "none", uniform=True)
    prim.set_extent(points)


def _fit_copy(spec: Sdf.PrimSpec, context: WriteContext) -> None:
    """Bring a copy from Blender's layer into this stage's units, and onto this stage's materials."""
    for name in LENGTH_ATTRIBUTES:
        if attribute := spec.attributes.get(name):
            scale_lengths(attribute, context.looks.metres / context.units.metres)
    for relationship in spec.relationships:
        targets = (context.look_paths.get(each, each) for each in targets_of(relationship))
        set_targets(relationship, [context.layout.seen_from(spec.path, each) for each in targets])
    for child in spec.nameChildren:
        if child.specifier == Sdf.SpecifierDef:
            _fit_copy(child, context)


def scale_lengths(attribute: Sdf.AttributeSpec, factor: float) -> None:
    def scaled(value: Any) -> object:
        return (
            type(value).FromNumpy(np.array(value) * np.float32(factor))
            if attribute.typeName.isArray
            else value * factor
        )

    if same_value(factor, 1.0):
        return
    if not isinstance(attribute.default, Sdf.ValueBlock | None):
        attribute.default = scaled(attribute.default)
    for time in samples_of(attribute):
        attribute.layer.SetTimeSample(
            attribute.path, time, scaled(attribute.layer.QueryTimeSample(attribute.path, time))
        )
