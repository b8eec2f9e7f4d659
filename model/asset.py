"""A physics asset: a tree of nodes, and the bodies, colliders and joints on them.

A node is a Blender object, a USD prim or a COLLADA node. It carries at most one body, one collider,
one joint and one articulation root. Parts refer to each other directly and compare by identity.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from .settings import (
    ArticulationSettings,
    BodySettings,
    ColliderSettings,
    GroupSettings,
    JointSettings,
    MaterialSettings,
    SceneSettings,
    TendonSettings,
)
from .settings.collider import MESH_SHAPES
from .settings.declaration import Vector
from .shapes import Box, Capsule, Cone, Cylinder, Mesh, Plane, Primitive, Sphere
from .transforms import Array, as_vector, compose, cycle_axes, decompose, rotation_from_euler
from .visuals import Visual


@dataclass(frozen=True, eq=False)
class Samples:
    """A value over time, linear between the samples and constant outside them."""

    times: Array
    """(k,) seconds since the start, rising."""
    values: Array
    """(k,) numbers or (k, 4, 4) matrices."""


@dataclass(slots=True, init=False)
class Source:
    """What a part was in the file that it came from, so that an export changes nothing else."""

    path: str
    """Of its USD prim, like the other fields before `kept`."""
    prim_type: str
    name: str
    """The name that the part was given. While it keeps that name, it keeps the prim's name too."""
    purpose: str
    """`guide`, `proxy`, `render` or `invisible`, inherited or not."""
    ignored_material: str
    """The path of the material that a collider was bound to inside an instance, where PhysX does not see it."""
    kept: dict[str, str]
    """By the name of a format: what its file held that we do not model, as text. Other formats report it as dropped."""
    origin: str
    """Tells one import of a USD file from another; empty where nothing is remembered of the file."""

    def __init__(
        self,
        path: str = "",
        prim_type: str = "",
        name: str = "",
        purpose: str = "",
        foreign: str = "",
        ignored_material: str = "",
        kept: dict[str, str] | None = None,
        origin: str = "",
    ) -> None:
        self.path, self.prim_type, self.name, self.purpose = path, prim_type, name, purpose
        self.ignored_material, self.kept, self.origin = ignored_material, dict(kept or {}), origin
        if foreign:
            self.foreign = foreign

    @property
    def foreign(self) -> str:
        """What is kept for USD: physics schemas and properties, as USDA text."""
        return self.kept.get("usd", "")

    @foreign.setter
    def foreign(self, text: str) -> None:
        self.kept.pop("usd", None)
        if text:
            self.kept["usd"] = text


UsdSource = Source
"""Its name in the first release."""


@dataclass(eq=False)
class Node:
    name: str
    parent: "Node | None" = field(default=None, repr=False)
    matrix: Array = field(default_factory=lambda: np.eye(4), repr=False)
    """Node to world at the start, scale included."""
    animation: Samples | None = None
    """Node to parent, where that changes over time."""
    collision_only: bool = False
    """Not rendered: its geometry is there to collide."""
    instanced: bool = False
    """What lies below it is a copy of a prototype, and is written once where the format can."""
    visuals: list[Visual] = field(default_factory=list)
    source: Source = field(default_factory=Source)

    @property
    def pose(self) -> Array:
        """`matrix` without its scale."""
        return decompose(self.matrix)[0]

    def lineage(self) -> Iterator["Node"]:
        """This node, then its ancestors."""
        node: Node | None = self
        while node is not None:
            yield node
            node = node.parent


@dataclass(eq=False)
class Material:
    name: str
    settings: MaterialSettings = field(default_factory=MaterialSettings)
    source: Source = field(default_factory=Source)


@dataclass(eq=False)
class Body:
    node: Node
    settings: BodySettings = field(default_factory=BodySettings)
    has_switch: bool = False
    """Keyframes hand this dynamic body from its animation to physics, or back. No file holds them."""
    is_posed: bool = False
    """Its animation is meant only to give its starting pose: it is a ragdoll's, or was baked."""

    def world_velocities(self) -> tuple[Array, Array]:
        """The initial linear and angular velocity in world space."""
        rotation = self.node.pose[:3, :3] if self.settings.local_velocity else np.eye(3)
        return rotation @ self.settings.linear_velocity, rotation @ self.settings.angular_velocity


@dataclass(eq=False)
class Collider:
    """Belongs to the nearest body at or above its node; with none it is static."""

    node: Node
    settings: ColliderSettings = field(default_factory=ColliderSettings)
    mesh: Mesh | None = None
    """For the mesh shapes, in the node's own space; `offset` and `rotation` do not move it."""
    material: Material | None = None
    """None is the scene's default material."""
    face_materials: list[Material | None] = field(default_factory=list)
    """By `Mesh.material_slots`, for a triangle mesh; None is `material`."""

    def local_matrix(self) -> Array:
        """A primitive's own space, in which `axis` is its axis, to the node's."""
        return compose(self.settings.offset, rotation_from_euler(self.settings.rotation))

    def placed(self) -> tuple[Primitive | Mesh, Array]:
        """The geometry with the node's scale applied by PhysX's rules, and its world pose."""
        settings = self.settings
        if settings.shape in MESH_SHAPES:
            pose = self.node.pose
            mesh = self.mesh or Mesh(np.zeros((0, 3)), np.zeros((0, 3), int))
            return mesh.transformed(compose(rotation=pose[:3, :3].T @ self.node.matrix[:3, :3])), pose
        pose, signed_scale = decompose(self.node.matrix @ self.local_matrix())
        scale = np.abs(signed_scale)
        if settings.shape == "BOX":
            return Box(as_vector(scale * settings.size / 2)), pose
        if settings.shape == "SPHERE":
            return Sphere(settings.radius * float(scale.max())), pose
        turn = cycle_axes("Z", settings.axis)
        across0, across1, along = (scale @ turn).tolist()
        # `decompose` turns a mirror into a point reflection, which reverses the axis; half a turn restores it.
        pose[:3, :3] = pose[:3, :3] @ turn * ((1, -1, -1) if signed_scale[0] < 0 else 1)
        if settings.shape == "PLANE":
            return Plane(), pose
        kind = {"CAPSULE": Capsule, "CYLINDER": Cylinder, "CONE": Cone}[settings.shape]
        return kind(settings.radius * max(across0, across1), settings.height * along), pose


@dataclass(eq=False)
class Joint:
    """Frame 0 is fixed to `target0` and frame 1 to `target1`; the joint is at zero where they coincide.

    A target is a body's node, a node below one, any other node (static), or None (the world).
    """

    node: Node
    settings: JointSettings = field(default_factory=JointSettings)
    target0: Node | None = None
    target1: Node | None = None
    frame0: Array = field(default_factory=lambda: np.eye(4), repr=False)
    """World pose at the start."""
    frame1: Array = field(default_factory=lambda: np.eye(4), repr=False)
    coupled0: "Joint | None" = None
    """A gear's first hinge, or the pinion's."""
    coupled1: "Joint | None" = None
    """A gear's second hinge, or the rack's slider."""
    missing_targets: list[str] = field(default_factory=list)
    """Names of targets that are gone or were left out. Such a joint is made inactive, not tied to the world."""
    animation: dict[str, Samples] = field(default_factory=dict)
    """Keyframed drive targets, by dotted path such as `angular.drive.target_position`."""
    leader: "Joint | None" = None
    """The joint that `settings.mimic` follows."""
    tendons: list[TendonSettings] = field(default_factory=list)
    fits_pose: bool = False
    """It is a ragdoll's, and is seated in whatever pose the animation leaves its bodies in."""


@dataclass(eq=False)
class Articulation:
    """The root of a joint tree in reduced coordinates: on a body, on a joint to the world, or above either."""

    node: Node
    settings: ArticulationSettings = field(default_factory=ArticulationSettings)


@dataclass(eq=False)
class Group:
    name: str
    settings: GroupSettings = field(default_factory=GroupSettings)
    includes: list[Node] = field(default_factory=list)
    excludes: list[Node] = field(default_factory=list)
    filtered: list["Group"] = field(default_factory=list, repr=False)
    """The groups that this one passes through; it may name itself."""
    source: Source = field(default_factory=Source)


@dataclass(eq=False)
class Asset:
    name: str = "World"
    gravity: Vector = (0.0, 0.0, -9.81)
    settings: SceneSettings = field(default_factory=SceneSettings)
    default_material: MaterialSettings = field(default_factory=MaterialSettings)
    frames_per_second: float = 24.0
    """Of the timeline that the animation was keyed on."""
    nodes: list[Node] = field(default_factory=list)
    """Parents before their children."""
    bodies: list[Body] = field(default_factory=list)
    colliders: list[Collider] = field(default_factory=list)
    joints: list[Joint] = field(default_factory=list)
    articulations: list[Articulation] = field(default_factory=list)
    materials: list[Material] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    filtered_pairs: list[tuple[Node, Node]] = field(default_factory=list)
    """Nothing at or below one node collides with anything at or below the other."""
    source: Source = field(default_factory=Source)
    """Of the physics scene."""
    preview_quality: str = "BALANCED"
    """One of `PREVIEW_QUALITIES`. It is for the stepper alone, and no file holds it."""

    def owners(self) -> dict[Node | None, Body | None]:
        """For each node, the nearest body at or above it. The world, None, has no body."""
        owners: dict[Node | None, Body | None] = {None: None}
        own = {body.node: body for body in self.bodies}
        for node in self.nodes:
            owners[node] = own.get(node) or owners[node.parent]
        return owners

    def colliders_by_body(self) -> dict[Body | None, list[Collider]]:
        """Each body's compound; the colliders with no body are under None."""
        owners = self.owners()
        compounds: dict[Body | None, list[Collider]] = {body: [] for body in (None, *self.bodies)}
        for collider in self.colliders:
            compounds[owners[collider.node]].append(collider)
        return compounds
