"""What several checks need to know of an asset, found once."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ..asset import Asset, Body, Collider, Joint, Node
from ..filtering import filtered_colliders, group_table
from ..geometry.cooking import CONCAVE_SHAPES, SURFACE_SHAPES
from ..geometry.hull import Hull
from ..geometry.pieces import Piece, convex_piece, reach_of, scaled_mesh
from ..geometry.triangles import TriangleMesh
from ..kinematics import joint_trees
from ..shapes import Box, Capsule, Cone, Cylinder, Sphere
from ..transforms import Array, invert_pose

ZERO_SCALE = 1e-9


class Survey:
    def __init__(self, asset: Asset) -> None:
        self.asset = asset
        self.owners = asset.owners()
        self.compounds = asset.colliders_by_body()
        self.trees = joint_trees(asset)
        self.in_articulation = {joint for tree in self.trees for joint in tree.joints}
        linear = np.array([node.matrix[:3, :3] for node in asset.nodes]).reshape(-1, 3, 3)
        sound = np.isfinite([node.matrix for node in asset.nodes]).reshape(-1, 16).all(1)
        sound &= (np.linalg.norm(linear, axis=1) > ZERO_SCALE).all(1)
        self.unplaced = {node for node, is_sound in zip(asset.nodes, sound, strict=True) if not is_sound}
        """Nodes whose transform is flattened or not a number. That is their one mistake, as far as shapes go."""

    def is_dynamic(self, node: Node | None) -> bool:
        body = self.owners[node]
        return body is not None and body.settings.kind == "DYNAMIC"

    def ends(self, joint: Joint) -> tuple[Body | None, Body | None]:
        return self.owners[joint.target0], self.owners[joint.target1]

    def shape(self, collider: Collider) -> str:
        """The shape that PhysX makes of the collider."""
        shape = collider.settings.shape
        return "CONVEX_HULL" if shape in SURFACE_SHAPES and self.is_dynamic(collider.node) else shape

    @cached_property
    def pieces(self) -> dict[Collider, Piece]:
        """The colliders that touch things: convex ones as they collide, and the others as their triangles."""
        pieces = {}
        for collider in self.asset.colliders:
            settings, body = collider.settings, self.owners[collider.node]
            is_off = not settings.collides or settings.trigger or (body and body.settings.disable_simulation)
            passes_through = body and body.settings.kind != "STATIC" and not body.settings.solve_contacts
            if is_off or passes_through or collider.node in self.unplaced:
                continue
            if self.shape(collider) in (*SURFACE_SHAPES, *CONCAVE_SHAPES):
                if (mesh := scaled_mesh(collider)) and len(mesh.surface().triangles):
                    pieces[collider] = Piece(TriangleMesh(mesh.surface()), mesh.pose)
            elif not (settings.shape == "PLANE" and self.is_dynamic(collider.node)):
                pieces[collider] = convex_piece(collider) if math.isfinite(settings.min_thickness) else None
        return {collider: piece for collider, piece in pieces.items() if piece}

    @cached_property
    def local_bounds(self) -> Array:
        """(n, 2, 3) the low and high corner of each of `pieces` in its own space."""
        return local_bounds_of(self.pieces.values())

    @cached_property
    def world_bounds(self) -> Array:
        """(n, 2, 3) around each of `pieces`; a plane is a point."""
        return placed_bounds(self.pieces.values(), self.local_bounds)

    @cached_property
    def body_bounds(self) -> dict[Body, Array]:
        """(2, 3) around each body that has pieces."""
        boxes, rows = self.world_bounds, defaultdict(list)
        for row, collider in enumerate(self.pieces):
            rows[self.owners[collider.node]].append(row)
        return {body: np.array([boxes[own, 0].min(0), boxes[own, 1].max(0)]) for body, own in rows.items() if body}

    def reach(self, body: Body, directions: Array) -> Array:
        """(k,) how far the body's pieces extend from the world's origin along each of the (k, 3) unit directions."""
        return reach_of([self.pieces[each] for each in self.compounds[body] if each in self.pieces], directions)

    def can_touch(self, first: Collider, second: Collider) -> bool:
        """Whether anything moves them against each other, and nothing keeps them apart."""
        if not (self.is_dynamic(first.node) or self.is_dynamic(second.node)):
            return False
        is_family = self._family.get(self.owners[first.node], 0) is self._family.get(self.owners[second.node], 1)
        return not (is_family or self.is_filtered(first, second))

    def is_filtered(self, first: Collider, second: Collider) -> bool:
        """Whether they are on one body, or a joint, group or pair lets them pass through each other."""
        bodies, (group_of, collides) = (self.owners[first.node], self.owners[second.node]), self._groups
        if bodies[0] is bodies[1] or not collides[group_of[first], group_of[second]]:
            return True
        if frozenset((bodies[0] or first.node, bodies[1] or second.node)) in self._jointed:
            return True
        return any((pair, 1 - side) in self._filters[second] for pair, side in self._filters[first])

    @cached_property
    def _groups(self) -> tuple[dict[Collider, int], Array]:
        numbers, collides = group_table(self.asset)
        return dict(zip(self.asset.colliders, numbers.tolist(), strict=True)), collides

    @cached_property
    def _jointed(self) -> set[frozenset[Body | Node | None]]:
        joints = [joint for joint in self.asset.joints if joint.settings.active and not joint.settings.collide]
        return {frozenset(self.owners[node] or node for node in (joint.target0, joint.target1)) for joint in joints}

    @cached_property
    def _family(self) -> dict[Body | None, object]:
        trees = [tree for tree in self.trees if not tree.articulation.settings.self_collisions]
        return {link: tree for tree in trees for link in tree.links}

    @cached_property
    def _filters(self) -> dict[Collider, set[tuple[int, int]]]:
        """The filtered pairs that each collider is in, and on which side."""
        filters = defaultdict(set)
        for pair, sides in enumerate(filtered_colliders(self.asset)):
            for side, numbers in enumerate(sides):
                for number in numbers:
                    filters[self.asset.colliders[number]].add((pair, side))
        return filters


def local_bounds_of(pieces: Iterable[Piece]) -> Array:
    return np.array([_bounds(piece) for piece in pieces], float).reshape(-1, 2, 3)


def placed_bounds(pieces: Iterable[Piece], local: Array, frame: Array | None = None) -> Array:
    """(n, 2, 3) boxes around the pieces' local ones, along the axes of a frame or of the world."""
    poses = np.array([piece.pose for piece in pieces]).reshape(-1, 4, 4)
    poses = poses if frame is None else invert_pose(frame) @ poses
    center = poses[:, :3, 3] + np.einsum("nij,nj->ni", poses[:, :3, :3], local.mean(1))
    half = np.einsum("nij,nj->ni", np.abs(poses[:, :3, :3]), (local[:, 1] - local[:, 0]) / 2)
    return np.stack([center - half, center + half], axis=1)


def _bounds(piece: Piece) -> tuple[object, object]:
    match piece.geometry:
        case Hull(mesh=mesh) | TriangleMesh(mesh=mesh):
            return mesh.vertices.min(0), mesh.vertices.max(0)
        case Box(half_extents=(x, y, z)):
            pass
        case Sphere(radius=x):
            y = z = x
        case Capsule(radius=x, height=height):
            y, z = x, height / 2 + x
        case Cylinder(radius=x, height=height) | Cone(radius=x, height=height):
            y, z = x, height / 2
        case _:
            x = y = z = 0.0
    return (-x, -y, -z), (x, y, z)
