"""The hulls or spheres that were previewed for a collider, in place of those that PhysX would cook.

They are added to the finished layer, and take from the composed mesh whatever a collider needs.
"""

import dataclasses
from collections.abc import Collection, Iterator

import numpy as np
from pxr import Sdf, Usd, UsdGeom

from ....model.asset import Collider
from ....model.geometry.cooking import cook
from ....model.geometry.hull import Hull
from ....model.shapes import Sphere
from ....model.transforms import Array, invert
from .. import tables
from ..pieces import ENABLED, PIECES_KEY, mesh_of_pieces
from ..specs import prims_below, relate
from .context import WriteContext
from .geometry import write_triangles
from .prims import PrimWriter

SHARED_SCHEMAS = (tables.PHYSX_COLLISION.api, "PhysicsFilteredPairsAPI", "MaterialBindingAPI")
SHARED_PROPERTIES = ("physxCollision:", "physics:filteredPairs", "material:binding")
LISTS_OF_COLLIDERS = ("physics:filteredPairs", "collection:colliders:includes", "collection:colliders:excludes")


def imported_pieces(context: WriteContext) -> Iterator[tuple[Sdf.Path, Sdf.Path]]:
    """The imported files' holders of pieces, each with its mesh, at the paths that they have now."""
    for origin, original in context.looks.originals.items():
        for spec in prims_below(original.layer.pseudoRoot) if PIECES_KEY in original.stage_text else ():
            if mesh := mesh_of_pieces(original.stage.GetPrimAtPath(spec.path)):
                yield context.layout.follow(spec.path, origin), context.layout.follow(mesh, origin)


def write_pieces(context: WriteContext, layer: Sdf.Layer, kept: Collection[Sdf.Path] = ()) -> None:
    """`kept` are the meshes whose pieces a weaker layer holds."""
    imported = {mesh: holder for holder, mesh in imported_pieces(context)}
    if not (context.decomposed or imported):
        return
    stage = Usd.Stage.Open(layer)
    pieces = {mesh: [each.GetPath() for each in stage.GetPrimAtPath(imported[mesh]).GetChildren()] for mesh in kept}
    for path, (collider, world) in context.decomposed.items():
        if path not in kept and (mesh := stage.GetPrimAtPath(path)):
            pieces[path] = _write_beside(mesh, collider, world, layer, context)
    _list_pieces(stage, pieces, set(imported.values()))


def _write_beside(
    mesh: Usd.Prim, collider: Collider, world: Array, layer: Sdf.Layer, context: WriteContext
) -> list[Sdf.Path]:
    units, stage = context.units, mesh.GetStage()
    into_parent = np.array(UsdGeom.Xformable(mesh).GetLocalTransformation()).T @ invert(world)
    folder = context.layout.names.claim(mesh.GetPath().GetParentPath(), f"{mesh.GetName()}_pieces")
    schemas = [each for each in mesh.GetPrimTypeInfo().GetAppliedAPISchemas() if each in SHARED_SCHEMAS]
    hull_settings, paths = dataclasses.replace(collider.settings, shape="CONVEX_HULL"), []
    with Sdf.ChangeBlock():
        holder = PrimWriter(layer, folder, "Xform", units)
        holder.spec.customData[PIECES_KEY] = mesh.GetName()
        holder.set("purpose", "token", "guide", uniform=True)
        for number, piece in enumerate(cook(collider, False, context.report)):
            path, matrix = folder.AppendChild(f"piece_{number}"), into_parent @ units.to_stage(piece.pose)
            if isinstance(piece.geometry, Sphere):
                prim, radius = PrimWriter(layer, path, "Sphere", units), piece.geometry.radius / units.metres
                prim.set("radius", "double", radius)
                prim.set_extent(np.array([[-radius] * 3, [radius] * 3]))
                # In the parent's axes, so that its scale is undone with no shear.
                matrix[:3, :3] = np.diag(np.linalg.norm(matrix[:3, :3], axis=1))
                prim.set_transform(matrix)
            else:
                assert isinstance(piece.geometry, Hull)
                matrix[:3, 3] *= units.metres
                prim = PrimWriter(layer, path, "Mesh", units)
                write_triangles(piece.geometry.mesh.transformed(matrix), prim, units)
                prim.write(tables.MESH_COLLISION, hull_settings)
                prim.write(tables.SHAPE_TUNING["CONVEX_HULL"], hull_settings)
            prim.apply(tables.COLLISION.api, *schemas)
            paths.append(path)
    for each in mesh.GetAuthoredProperties():
        for path in paths if each.GetName().startswith(SHARED_PROPERTIES) else ():
            each.FlattenTo(stage.GetPrimAtPath(path))
    mesh.GetAttribute(ENABLED).Set(False)
    return paths


def _list_pieces(stage: Usd.Stage, pieces: dict[Sdf.Path, list[Sdf.Path]], old_holders: set[Sdf.Path]) -> None:
    """A filtered pair or a group that names a mesh names its pieces too, and no pieces that it had before."""
    changes = {}
    for prim in stage.Traverse():
        for relationship in filter(None, map(prim.GetRelationship, LISTS_OF_COLLIDERS)):
            targets = relationship.GetTargets()
            own = [each for each in targets if each.GetParentPath() not in old_holders]
            wanted = [*own, *(piece for each in own for piece in pieces.get(each, ()))]
            if set(wanted) != set(targets):
                changes[relationship.GetPath()] = wanted
    layer = stage.GetRootLayer()
    with Sdf.ChangeBlock():
        for path, targets in changes.items():
            relate(layer, path, targets)
