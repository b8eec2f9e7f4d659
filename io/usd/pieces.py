"""How a file holds a decomposed collider whose pieces were exported.

The mesh keeps its collision schemas, switched off. Beside it lies an Xform that names it, with a collider for each
piece. So an engine sees the pieces alone, and an import sees the one collider that they were made from.
"""

from pxr import Sdf, Usd

from ...model.asset import Collider
from ...model.settings.collider import PIECE_SHAPES
from . import tables

PIECES_KEY = "physicsAssetsPiecesOf"
"""In the custom data of that Xform: the name of the mesh."""
ENABLED = tables.COLLISION.rows[0].attribute


def exports_pieces(collider: Collider) -> bool:
    settings = collider.settings
    return settings.shape in PIECE_SHAPES and settings.export_pieces and settings.collides and not settings.trigger


def mesh_of_pieces(prim: Usd.Prim) -> Sdf.Path | None:
    """None unless the prim holds pieces that still stand in for their mesh. Others are colliders like any other."""
    name = prim.GetCustomDataByKey(PIECES_KEY)
    mesh = prim.GetParent().GetChild(name) if isinstance(name, str) and Sdf.Path.IsValidIdentifier(name) else None
    if not (mesh and mesh.IsActive() and mesh.GetTypeName() == "Mesh" and mesh.HasAPI(tables.COLLISION.api)):
        return None
    return None if mesh.GetAttribute(ENABLED).Get() else mesh.GetPath()
