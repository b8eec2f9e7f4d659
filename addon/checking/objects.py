"""Mistakes that only show in Blender: what else moves a body, and stored settings that the model leaves out."""

from collections.abc import Iterable, Iterator

from bpy.types import Object

from ...model.checks import Finding
from ...model.settings.collider import MESH_SHAPES
from ...model.settings.joint import ANGULAR_AXES
from ..authoring.objects import Geometry
from ..properties.access import has_part, physics_of
from ..scene.meshes import MESH_LIKE, plain_mesh


def check_objects(objects: Iterable[Object]) -> Iterator[Finding]:
    geometry = Geometry()
    for obj in objects:
        if has_part(obj, "body") and physics_of(obj).body.kind == "DYNAMIC":
            yield from _other_movers(obj)
        if has_part(obj, "collider") and obj.type in MESH_LIKE:
            stored = physics_of(obj).collider
            is_fitted = stored.fit and stored.shape not in (*MESH_SHAPES, "PLANE")
            if is_fitted and not (len(mesh.vertices) if (mesh := plain_mesh(obj)) else geometry.mesh(obj)):
                yield Finding("nothing-to-fit", obj.name, "its collider is fitted to a mesh with no vertices")
        if has_part(obj, "joint") and physics_of(obj).joint.kind == "SPHERICAL":
            yield from _unread_drives(obj)


def _unread_drives(obj: Object) -> Iterator[Finding]:
    """The model of a spherical joint has none, so they would be left out of a file without a word."""
    stored = physics_of(obj).joint
    for name in ("angular", *ANGULAR_AXES):
        if stored.is_property_set(name) and getattr(stored, name).drive.enabled:
            yield Finding("drive-on-spherical", obj.name, "it has a drive", f"joint.{name}.drive")


def _other_movers(obj: Object) -> Iterator[Finding]:
    if obj.rigid_body and obj.rigid_body.type == "ACTIVE" and not obj.rigid_body.kinematic:
        yield Finding("two-simulations", obj.name, "it also has Blender's own rigid body")
    if constraint := next((each for each in obj.constraints if each.enabled and each.influence > 0), None):
        yield Finding("constrained-body", obj.name, f"it is dynamic, but has the constraint {constraint.name}")
