"""Bodies, colliders and joints as the overlays keep them: with their figures, and no reference to Blender's data.

Undo frees datablocks, so an object is known by its `session_uid`.
"""

import functools
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ...engines.cooking import Order
from ...model.asset import Asset, Body, Collider, Joint, Node
from ...model.geometry.cache import slow_cooks
from ...model.geometry.cooking import CONCAVE_SHAPES, Piece, cook, slow_cooks_of
from ...model.geometry.distance_field import DistanceField
from ...model.geometry.pieces import convex_piece
from ...model.geometry.triangles import TriangleMesh
from ...model.mass import MassProperties, mass_properties
from ...model.report import Report
from ...model.transforms import Array, invert, invert_pose, transform_points
from ..blender_types import Context
from ..properties.stored import StoredJoint
from ..runtime import cooker
from ..scene.meshes import is_plain, mesh_of
from ..scene.placement import WorldMatrices, unit_scale
from ..scene.reader import SceneAsset
from . import body_figures, joint_figures
from .collider_figures import face_normals, outline
from .field_slice import field_slice
from .figures import Figure, Style, joined
from .handles import Handle, collider_handles, joint_handles
from .joint_layout import JointLayout

JOINT_RADIUS = 0.25
"""Metres, for a joint that is no empty and so has no display size."""


class Key(NamedTuple):
    """Names a node alike in every reading of the scene."""

    anchor: int
    """The object in the view layer that carries it: its own, or its instancer."""
    source: int
    repeat: int


def node_keys(source: SceneAsset) -> dict[Node, Key]:
    keys, seen = {}, Counter[tuple[int, int]]()
    for node, obj in source.objects.items():
        pair = source.instancers.get(node, obj).session_uid, obj.session_uid
        keys[node] = Key(*pair, seen[pair])
        seen[pair] += 1
    return keys


@dataclass(eq=False, kw_only=True)
class Part:
    OVERLAYS: ClassVar[tuple[str, ...]] = ()
    """Each is the name of a method that takes the overlay's options and gives its figures."""

    key: Key
    into_anchor: Array
    """From the world, as it was read, to the space of the anchor."""
    needs: set[int]
    """The objects that it was read from."""
    cost: float = 1
    """How long it takes to read again, as a multiple of the time for a box collider."""
    animated: bool = False
    """A frame change can alter more than its pose."""
    is_waiting: bool = False
    """A figure is a stand-in, until a cook is done."""
    _figures: dict[str, tuple[tuple, list[Figure]]] = field(default_factory=dict)

    def poses(self) -> Array:
        """(2, 4, 4) its first two frames in the world, as it was read."""
        raise NotImplementedError

    @functools.cached_property
    def on_anchor(self) -> Array:
        return self.into_anchor @ self.poses()

    def handles(self) -> list[Handle]:
        return []

    def has_figures(self, overlay: str, options: tuple) -> bool:
        return overlay in self._figures and self._figures[overlay][0] == options

    def figures(self, overlay: str, options: tuple) -> list[Figure]:
        if not self.has_figures(overlay, options):
            self._figures[overlay] = options, getattr(self, overlay)(*options)
        return self._figures[overlay][1]

    def forget_figures(self) -> None:
        self._figures.clear()
        self.is_waiting = False


@dataclass(eq=False, kw_only=True)
class ColliderPart(Part):
    OVERLAYS = ("colliders", "normals", "sdf_slice")

    collider: Collider
    body: Body | None
    plane_size: float
    order: Order | None = None

    def poses(self) -> Array:
        return np.array([self._pose] * 2)

    @functools.cached_property
    def _pose(self) -> Array:
        return self.collider.node.pose

    @property
    def ink(self) -> str:
        settings, body = self.collider.settings, self.body
        if not settings.collides or settings.trigger or (body and body.settings.disable_simulation):
            return "inactive"
        return body.settings.kind.lower() if body else "static"

    def handles(self) -> list[Handle]:
        return collider_handles(self.collider, self.ink)

    def colliders(self) -> list[Figure]:
        is_field = self.collider.settings.shape == "SDF"
        pieces, ink = self._pieces(may_cook=not is_field), self.ink
        if pieces is None:
            # A distance field has its mesh's outline, so there is no need to bake it.
            pieces = cook(self.collider, False, Report()) if is_field else self._hull()
            ink = ink if is_field else "inactive"
        figures = [self._placed(outline(piece.geometry, self.plane_size), piece) for piece in pieces]
        return [joined(figures).drawn(ink, Style.WIRE)] if figures else []

    def normals(self, length: float) -> list[Figure]:
        return [
            self._placed(face_normals(piece.geometry.mesh, length), piece).drawn("normal", Style.WIRE)
            for piece in self._pieces(may_cook=False) or ()
            if isinstance(piece.geometry, TriangleMesh)
        ]

    def sdf_slice(self, axis: str, share: float) -> list[Figure]:
        return [
            figure
            for piece in self._pieces(may_cook=self.collider.settings.shape == "SDF") or ()
            if isinstance(piece.geometry, DistanceField)
            for figure in field_slice(piece.geometry, "XYZ".index(axis), share)
        ]

    def _placed(self, figure: Figure, piece: Piece) -> Figure:
        return figure.transformed(invert_pose(self._pose) @ piece.pose)

    def _hull(self) -> list[Piece]:
        return [piece] if (piece := convex_piece(self.collider)) else []

    def _pieces(self, *, may_cook: bool) -> list[Piece] | None:
        """None where they need a slow cook, which `may_cook` starts in the background."""
        if self.collider.settings.shape in CONCAVE_SHAPES:
            if self.ink == "inactive":
                return None
            nodes = list(self.collider.node.lineage())[::-1]
            alone = Asset(nodes=nodes, bodies=[self.body] if self.body else [], colliders=[self.collider])
            if slow := next((each for each in slow_cooks_of(alone) if each.key not in slow_cooks), None):
                # A cook that was cancelled, or has left the cache, is not ordered again until the next edit.
                if may_cook and self.order is None:
                    self.order, self.is_waiting = cooker().order(slow), True
                return None
        return cook(self.collider, self.body is not None and self.body.settings.kind == "DYNAMIC", Report())


@dataclass(eq=False, kw_only=True)
class BodyPart(Part):
    OVERLAYS = ("mass_centers", "velocities")

    body: Body
    compound: list[Collider]

    def poses(self) -> Array:
        return np.array([self.body.node.pose] * 2)

    @functools.cached_property
    def mass(self) -> MassProperties:
        return mass_properties(self.body, self.compound)

    def mass_centers(self) -> list[Figure]:
        return body_figures.mass_center(self.mass) if self.body.settings.kind == "DYNAMIC" else []

    def velocities(self, seconds: float) -> list[Figure]:
        settings = self.body.settings
        if settings.kind != "DYNAMIC" or not any((*settings.linear_velocity, *settings.angular_velocity)):
            return []
        travel, turn = seconds * np.array(self.body.world_velocities()) @ self.body.node.pose[:3, :3]
        return body_figures.velocity(self.mass.center, travel, turn, body_figures.gyration_radius(self.mass))


@dataclass(eq=False, kw_only=True)
class JointPart(Part):
    OVERLAYS = ("joints", "limits", "drives")

    joint: Joint
    bodies: list[BodyPart | None]
    radius: float

    @functools.cached_property
    def layout(self) -> JointLayout:
        first, second = (each and transform_points(each.body.node.pose, each.mass.center) for each in self.bodies)
        return JointLayout(self.joint, self.radius, (first, second))

    def poses(self) -> Array:
        return self.layout.frames

    def handles(self) -> list[Handle]:
        return joint_handles(self.layout)

    def joints(self) -> list[Figure]:
        return joint_figures.frames(self.layout)

    def limits(self) -> list[Figure]:
        return joint_figures.limits(self.layout)

    def drives(self) -> list[Figure]:
        return joint_figures.drives(self.layout)

    def retarget(self, stored: StoredJoint, scale: float) -> None:
        """Take the drives' targets, which may be keyed, from the joint's properties."""
        for axis in self.layout.turns + self.layout.slides:
            if axis.path != "cone":
                drive, factor = getattr(stored, axis.path).drive, 1 if axis.is_angular else scale
                axis.settings.drive.target_position = drive.target_position * factor
                axis.settings.drive.target_velocity = drive.target_velocity * factor
        self._figures.pop("drives", None)


def make_parts(context: Context, source: SceneAsset, joint_scale: float) -> list[Part]:
    return _Maker(context, source).parts(joint_scale)


class _Maker:
    def __init__(self, context: Context, source: SceneAsset) -> None:
        self._source, self._scale = source, unit_scale(context.scene)
        self._keys, self._owners = node_keys(source), source.asset.owners()
        self._matrices = WorldMatrices(context.evaluated_depsgraph_get(), self._scale)

    def parts(self, joint_scale: float) -> list[Part]:
        asset, compounds = self._source.asset, self._source.asset.colliders_by_body()
        colliders = {each: self._collider(each) for each in asset.colliders}
        bodies = {body: self._body(body, [colliders[each] for each in compounds[body]]) for body in asset.bodies}
        joints = [self._joint(joint, bodies, joint_scale) for joint in asset.joints]
        return [*colliders.values(), *bodies.values(), *joints]

    def _shared(self, node: Node, *others: Part | None) -> dict[str, Any]:
        instancer = self._source.instancers.get(node)
        needs = {self._keys[each].source for each in node.lineage()}
        return {
            "key": self._keys[node],
            "into_anchor": invert(self._matrices.of(instancer) if instancer else node.matrix),
            "needs": needs.union(*(each.needs for each in others if each)),
        }

    def _collider(self, collider: Collider) -> ColliderPart:
        obj, settings = self._source.objects[collider.node], collider.settings
        vertices = len(mesh.vertices) if (mesh := mesh_of(obj)) else 0
        part = ColliderPart(
            **self._shared(collider.node),
            cost=(100 if settings.shape in CONCAVE_SHAPES else 1) + vertices / 100,
            animated=obj.type != "EMPTY" and not is_plain(obj),
            collider=collider,
            body=self._owners[collider.node],
            plane_size=0,
        )
        if settings.shape == "PLANE":
            part.plane_size = float(np.linalg.norm(collider.node.matrix[:3, :3] * settings.size, axis=0).max())
        return part

    def _body(self, body: Body, compound: list[ColliderPart]) -> BodyPart:
        return BodyPart(**self._shared(body.node, *compound), body=body, compound=[each.collider for each in compound])

    def _joint(self, joint: Joint, bodies: dict[Body, BodyPart], joint_scale: float) -> JointPart:
        obj = self._source.objects[joint.node]
        held = [body and bodies[body] for body in (self._owners[joint.target0], self._owners[joint.target1])]
        radius = JOINT_RADIUS
        if obj.type == "EMPTY":
            radius = (
                obj.empty_display_size * self._scale * float(np.linalg.norm(joint.node.matrix[:3, :3], axis=0).max())
            )
        part = JointPart(
            **self._shared(joint.node, *held),
            animated=obj.animation_data is not None and joint.node not in self._source.instancers,
            joint=joint,
            bodies=held,
            radius=max(radius * joint_scale, 1e-6),
        )
        part.needs |= {self._keys[target].source for target in (joint.target0, joint.target1) if target}
        return part
