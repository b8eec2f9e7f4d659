"""Restating a scene's model so that writing it in place changes as little of the imported file as it can."""

import dataclasses

import numpy as np

from ....model.asset import Asset, Collider, Node, Samples, Source
from ....model.geometry.bounds import BOX_CORNERS
from ....model.reframing import carried_body, carried_collider
from ....model.report import Report
from ....model.shapes import Mesh
from ....model.transforms import invert, transform_points
from .. import tables
from ..original import Original
from ..specs import samples_of, schemas_of


def use_scene_of(original: Original, origin: str, asset: Asset) -> None:
    """The scene's settings go onto this file's scene prim, also if another import was there first."""
    if asset.source.origin != origin:
        asset.source = Source(original.scene_path, "PhysicsScene", origin=origin) if original.scene_path else Source()
    if not (asset.bodies or asset.colliders or asset.joints or original.scene_path):
        # Importing such a file leaves the scene's settings as they are. They matter once it is rigged.
        plain = Asset()
        asset.gravity, asset.settings, asset.default_material = plain.gravity, plain.settings, plain.default_material


def lay_roots_back(original: Original, origin: str, asset: Asset) -> None:
    """Undo `stand_roots_upright`, so that a root that was given a body keeps its transform, and its children theirs."""
    if original.units.up_axis == "Z":
        return
    turn = original.units.turn
    roots = {node for node in asset.nodes if node.source.origin == origin and _was_stood_upright(node, original)}
    for node in asset.nodes:
        if node in roots:
            node.matrix = node.matrix @ turn
        if track := node.animation:
            values = track.values @ turn if node in roots else track.values
            node.animation = Samples(track.times, turn.T @ values if node.parent in roots else values)
    for body in (each for each in asset.bodies if each.node in roots):
        body.settings = carried_body(body.settings, turn.T, body.node.matrix)
    for collider in (each for each in asset.colliders if each.node in roots):
        collider.settings = carried_collider(collider.settings, turn.T, collider.node.matrix)


def _was_stood_upright(node: Node, original: Original) -> bool:
    prim = original.prim(node.source.path) if node.source.path.count("/") == 1 else None
    if not prim or prim.typeName not in tables.GROUPING_TYPES or tables.BODY.api in schemas_of(prim):
        return False
    return not any(samples_of(each) for each in prim.attributes if each.name.startswith("xformOp"))


def collide_as_itself(collider: Collider, mesh: Mesh, report: Report) -> None:
    """A mesh that is the very box of its collider is that box as a hull too, and then needs no prim for the box."""
    half = np.array(collider.settings.size) / 2
    if collider.settings.shape != "BOX" or not (half.all() and len(mesh.vertices)):
        return
    points = transform_points(invert(collider.local_matrix()), mesh.vertices) / half
    has_corners = all(np.abs(points - corner).max(1).min() < 1e-5 for corner in BOX_CORNERS)
    if has_corners and np.abs(points).max() < 1 + 1e-5:
        collider.settings, collider.mesh = dataclasses.replace(collider.settings, shape="CONVEX_HULL"), mesh
        report.approximated(collider.node.name, "shape", "the box is written as the mesh's hull, which is that box")
