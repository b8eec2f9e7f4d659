"""The collision schemas on a collider's prim."""

import dataclasses

import numpy as np

from ....model.asset import Collider, Material
from ....model.settings.collider import MESH_SHAPES
from ....model.transforms import (
    as_vector,
    decompose,
    euler_from_rotation,
    invert,
    rotation_from_euler,
    transform_points,
)
from .. import tables
from .context import WriteContext
from .geometry import Part, triangle_faces
from .prims import PrimWriter, integers

UNSAID = ("scene_query", "particle_drain", "visualization", "simulation_filter", "query_filter", "shape_name")


def has_own_mass(collider: Collider) -> bool:
    return any(getattr(collider.settings, row.setting) is not None for row in tables.MASS.rows)


def has_more_than_density(collider: Collider) -> bool:
    rows = (row for row in tables.MASS.rows if row not in tables.DENSITY.rows)
    return any(getattr(collider.settings, row.setting) is not None for row in rows)


def write_collider(collider: Collider, part: Part, prim: PrimWriter, context: WriteContext) -> None:
    settings, name = dataclasses.replace(collider.settings), collider.node.name
    body = context.owners[collider.node]
    if body and body.settings.disable_simulation:
        settings.collides = False
    prim.write(tables.COLLISION, settings, apply=True)
    prim.write(tables.PHYSX_COLLISION, settings)
    if settings.trigger:
        prim.apply(tables.TRIGGER_API)
    if settings.shape in MESH_SHAPES:
        prim.write(tables.MESH_COLLISION, settings)
        prim.remove("doubleSided")
        prim.write(tables.MESH, settings)
    if settings.shape in tables.SHAPE_TUNING:
        prim.write(tables.SHAPE_TUNING[settings.shape], settings)

    # These are in the node's space, and the prim may have a transform of its own.
    if settings.center_of_mass is not None:
        settings.center_of_mass = as_vector(transform_points(invert(part.matrix), settings.center_of_mass))
    if settings.inertia is not None and np.abs((turn := decompose(part.matrix)[0][:3, :3]) - np.eye(3)).max() > 1e-6:
        settings.principal_axes = euler_from_rotation(
            turn.T @ rotation_from_euler(settings.principal_axes or (0, 0, 0))
        )
    if has_own_mass(collider):
        # A mass that was kept as it came, inside an instance, must not be written over.
        prim.write(tables.MASS if has_more_than_density(collider) else tables.DENSITY, settings)

    if material := collider.material or _ignored_material(collider, context):
        prim.bind(context.material_paths[material], "physics")
    if collider.face_materials and settings.shape == "TRIANGLE_MESH":
        _write_face_materials(collider, part, prim, context)
    elif collider.face_materials:
        context.report.dropped(name, "face_materials", "PhysX uses per-face materials on plain triangle meshes only")
    is_dynamic = body is not None and body.settings.kind == "DYNAMIC"
    context.report_unsaid(name, settings, UNSAID if is_dynamic else (*UNSAID, "hollow"))


def _ignored_material(collider: Collider, context: WriteContext) -> Material | None:
    """An imported binding that PhysX does not see goes back, for other readers, as long as it stays unseen."""
    path = collider.node.source.ignored_material
    if not (path and any(each in context.layout.prototypes for each in collider.node.lineage())):
        return None
    return next((each for each in context.material_paths if each.source.path == path), None)


def _write_face_materials(collider: Collider, part: Part, prim: PrimWriter, context: WriteContext) -> None:
    assert collider.mesh is not None and collider.mesh.material_slots is not None
    faces, slots = triangle_faces(part), collider.mesh.material_slots
    # Blender's exporter makes a subset for each slot in use; those get the physics too.
    subsets = {}
    for child in prim.spec.nameChildren:
        if child.typeName == "GeomSubset" and len(indices := child.attributes["indices"].default):
            subsets[slots[min(np.searchsorted(faces, indices[0]), len(slots) - 1)]] = context.define(child.path, "")
    default = context.material_paths[collider.material] if collider.material else context.default_material_path
    assert default is not None
    # Blender binds the first slot to the whole mesh as well, which PhysX would take for the faces without physics.
    prim.bind(default, "physics")
    for slot in np.unique(slots).tolist():
        if (material := collider.face_materials[slot]) is None:
            continue
        path = context.material_paths[material]
        if slot not in subsets:
            subset = subsets[slot] = context.define(
                context.layout.names.claim(prim.path, f"{path.name}_faces"), "GeomSubset"
            )
            subset.set("elementType", "token", "face", uniform=True)
            subset.set("familyName", "token", "materialBind", uniform=True)
            subset.set("indices", "int[]", integers(np.unique(faces[slots == slot])))
        subsets[slot].bind(path, "physics")
    if "subsetFamily:materialBind:familyType" not in prim.spec.attributes:
        prim.set("subsetFamily:materialBind:familyType", "token", "nonOverlapping", uniform=True)
