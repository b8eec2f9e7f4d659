"""Colliders and visuals as the primitives and meshes that a robot's file can hold, with all scale applied."""

from dataclasses import dataclass, replace

import numpy as np

from ...model.asset import Collider, Node
from ...model.geometry.cooking import SURFACE_SHAPES, cook
from ...model.geometry.hull import Hull, convex_hull
from ...model.geometry.pieces import scaled_mesh
from ...model.geometry.primitives import primitive_mesh, recognised
from ...model.geometry.triangles import TriangleMesh, area_normals, is_closed, signed_volume
from ...model.report import Report
from ...model.settings import ColliderSettings
from ...model.shapes import Box, Capsule, Cone, Cylinder, Mesh, Plane, Sphere
from ...model.transforms import Array, compose, invert_pose
from ...model.visuals import Look, Visual

MOST_PRISMS = 2000
"""A static mesh with more triangles is decomposed, and one with fewer gets a prism behind each triangle."""
PRISM_DEPTH = 0.02
"""As a share of the mesh's diagonal."""

Form = Box | Sphere | Capsule | Cylinder | Plane | Mesh


@dataclass(frozen=True, eq=False)
class Shape:
    form: Form | Visual
    pose: Array
    """In the asset's world."""
    look: Look | None = None


def solid_shapes(collider: Collider, dynamic: bool, report: Report, *, convex: bool, whole: bool) -> list[Shape]:
    """What collides. With `convex` every mesh is convex. With `whole` a hull is the mesh that it is the hull of."""
    settings, name, mesh = collider.settings, collider.node.name, scaled_mesh(collider)
    if not settings.collides or settings.trigger:
        report.dropped(name, "trigger" if settings.trigger else "collides", "a shape that stops nothing is left out")
        return []
    if mesh and (whole if settings.shape == "CONVEX_HULL" else settings.shape == "SDF" and not convex):
        surface = mesh.surface()
        if len(surface.triangles) and (
            not convex or np.linalg.matrix_rank(surface.vertices - surface.vertices[0]) == 3
        ):
            return [Shape(surface, mesh.pose)]
    if settings.shape == "SDF" and dynamic:
        return _decomposed(collider, report)
    shapes = []
    for piece in cook(collider, dynamic, report):
        match piece.geometry:
            case TriangleMesh(mesh=surface) if convex and not _is_convex(surface):
                if len(surface.triangles) > MOST_PRISMS:
                    return _decomposed(collider, report)
                report.approximated(name, "shape", "each triangle becomes a thin convex piece")
                shapes += [Shape(each, piece.pose) for each in _prisms(surface)]
            case TriangleMesh(mesh=surface) | Hull(mesh=surface):
                shapes.append(Shape(surface, piece.pose))
            case Cone(radius=radius, height=height):
                report.approximated(name, "shape", "a cone becomes a convex mesh")
                points = primitive_mesh(ColliderSettings("CONE", radius=radius, height=height))[0]
                shapes.append(Shape(convex_hull(points).mesh, piece.pose))
            case Box() | Sphere() | Capsule() | Cylinder() | Plane() as form:
                shapes.append(Shape(form, piece.pose))
    if settings.shape in SURFACE_SHAPES and not (convex or dynamic):
        report.warn(name, "shape", "the file cannot say that this mesh is concave, and most programs take its hull")
    return shapes


def _decomposed(collider: Collider, report: Report) -> list[Shape]:
    report.approximated(collider.node.name, "shape", "the concave mesh becomes convex pieces")
    pieces = replace(collider, settings=replace(collider.settings, shape="CONVEX_DECOMPOSITION"))
    return solid_shapes(pieces, True, report, convex=True, whole=False)


def _is_convex(mesh: Mesh) -> bool:
    return is_closed(mesh) and signed_volume(mesh) > 0.999 * signed_volume(convex_hull(mesh.vertices).mesh)


def _prisms(mesh: Mesh) -> list[Mesh]:
    normals, corners = area_normals(mesh), mesh.vertices[mesh.triangles]
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    depth = PRISM_DEPTH * float(np.linalg.norm(np.ptp(mesh.vertices, axis=0)))
    # The back is drawn in to a point, so that it does not come out through the faces around a sharp edge.
    tips = corners.mean(1) - normals / lengths * np.minimum(depth, np.sqrt(lengths) / 4)
    faces = np.array([[0, 1, 2], [1, 0, 3], [2, 1, 3], [0, 2, 3]])
    return [Mesh(np.vstack([front, tip]), faces) for front, tip in zip(corners, tips, strict=True)]


def visible_shapes(node: Node, *, capsules: bool) -> list[Shape]:
    """One for each look of each of its meshes. A mesh that is still one of our primitives becomes that primitive."""
    pose, shapes = node.pose, []
    scale = compose(rotation=(invert_pose(pose) @ node.matrix)[:3, :3])
    for visual in node.visuals:
        scaled = visual if np.allclose(scale, np.eye(4), atol=1e-6) else visual.transformed(scale)
        for look in dict.fromkeys(visual.looks):
            chosen = np.isin(visual.face_slots, [slot for slot, each in enumerate(visual.looks) if each is look])
            if chosen.all() and not (look and look.textures) and (found := _primitive(scaled.positions, capsules)):
                shapes.append(Shape(found.form, pose @ found.pose, look))
            elif chosen.any():
                part = scaled.with_corners(np.repeat(chosen, visual.face_sizes))
                used, part.corners = np.unique(part.corners, return_inverse=True)
                part.positions, part.face_sizes = part.positions[used], part.face_sizes[chosen]
                part.face_slots, part.looks = np.zeros(len(part.face_sizes), int), [look]
                shapes.append(Shape(part, pose, look))
    return shapes


def _primitive(points: Array, capsules: bool) -> Shape | None:
    for kind in ("BOX", "SPHERE", "CYLINDER", *["CAPSULE"] * capsules) if len(points) < 1000 else ():
        if (settings := recognised(kind, points)) and min(settings.size) > 0:
            form, pose = Collider(Node(""), settings).placed()
            assert not isinstance(form, Cone)
            return Shape(form, pose)
    return None


def primitive_visual(name: str, settings: ColliderSettings, look: Look | None) -> Visual:
    points, faces = primitive_mesh(settings)
    sizes, corners = np.array([len(face) for face in faces]), np.concatenate(faces)
    visual = Visual(name, points, sizes, corners, np.zeros(len(faces), int), [look])
    if settings.shape in ("SPHERE", "CAPSULE", "CYLINDER"):
        half = 0 if settings.shape == "SPHERE" else settings.height / 2
        normals = points[corners] - np.clip(points[corners], -half, half) * (0, 0, 1)
        if settings.shape == "CYLINDER":
            normals[np.repeat(sizes == 3, sizes)] = 0
        visual.normals = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    return visual


def triangle_visual(name: str, mesh: Mesh, look: Look | None = None) -> Visual:
    count = len(mesh.triangles)
    return Visual(name, mesh.vertices, np.full(count, 3), mesh.triangles.ravel(), np.zeros(count, int), [look])
