"""The types of what `physics_assets` holds, as `access.physics_of` returns them.

Blender declares a property by an annotation that is a call, from which a type checker learns nothing. So each protocol
here repeats the members of a registered group: add a property to both.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, Protocol, TypeVar

from bpy.types import Action, Collection, Material, Object, Text
from mathutils import Vector

from ..blender_types import PropertyGroup

Entry = TypeVar("Entry", covariant=True)
RotationMode = Literal["QUATERNION", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "AXIS_ANGLE"]


class Entries(Protocol[Entry]):
    """A collection property. Subscript it only in quotes: see `blender_types`."""

    def __iter__(self) -> Iterator[Entry]: ...
    def __len__(self) -> int: ...
    def get(self, name: str, /) -> Entry | None: ...
    def add(self) -> Entry: ...
    def remove(self, index: int, /) -> None: ...
    def clear(self) -> None: ...


class ObjectReference(PropertyGroup, Protocol):
    object: Object | None


class GroupReference(PropertyGroup, Protocol):
    group: Collection | None


class KeptData(PropertyGroup, Protocol):
    name: str
    text: str


class UsdSource(PropertyGroup, Protocol):
    path: str
    prim_type: str
    given_name: str
    purpose: str
    foreign: str
    ignored_material: str
    instanced: bool
    record: Text | None


class StoredImport(PropertyGroup, Protocol):
    filepath: str


class SettingsGroup(PropertyGroup, Protocol):
    """A group made by `with_settings`, which has a property for each setting and block of `settings_class`."""

    settings_class: type

    def __getattr__(self, name: str) -> Any: ...
    def __setattr__(self, name: str, value: object) -> None: ...


class StoredPart(SettingsGroup, Protocol):
    """Settings that take effect only while they are enabled."""

    enabled: bool


class StoredBody(StoredPart, Protocol):
    kind: str
    use_spin_axis: bool
    spin_axis: Vector
    spin_speed: float


class StoredCollider(StoredPart, Protocol):
    shape: str
    fit: bool
    follow: bool
    material: Material | None


class StoredJoint(StoredPart, Protocol):
    kind: str
    body0: Object | None
    body1: Object | None
    body0_name: str
    body1_name: str
    coupled0: Object | None
    coupled1: Object | None
    leader: Object | None
    tendons: "Entries[SettingsGroup]"


class AuthoredPose(PropertyGroup, Protocol):
    previewing: bool
    original: int
    location: Vector
    rotation: Sequence[float]
    rotation_mode: RotationMode
    has_parent_inverse: bool
    parent_inverse: Sequence[float]


class Home(PropertyGroup, Protocol):
    is_known: bool
    is_set: bool
    positions: list[float]
    posed: list[float]


class RobotOptions(PropertyGroup, Protocol):
    frequency: float
    damping_ratio: float
    show_plot: bool
    joint: str
    step_angle: float
    step_length: float
    step_seconds: float
    samples: int


class LiveState(PropertyGroup, Protocol):
    position: Sequence[float]
    rotation: Sequence[float]
    orientation: Sequence[float]
    linear_velocity: Sequence[float]
    angular_velocity: Sequence[float]
    drag_offset: Sequence[float]
    asleep: bool
    joint_position: float
    joint_velocity: float
    joint_offset: Sequence[float]
    joint_angles: Sequence[float]
    joint_force: Sequence[float]
    joint_torque: Sequence[float]
    joint_broken: bool


class PreviewOptions(PropertyGroup, Protocol):
    quality: str
    engine: str
    compare_time: float
    cache_size: int
    has_locked_interface: bool


class OverlayOptions(PropertyGroup, Protocol):
    """The other switches and the colours are only read by name."""

    show: bool
    only_selected: bool
    show_gizmos: bool
    show_sdf_slice: bool
    show_contacts: bool
    show_ghosts: bool
    opacity: float
    hidden_opacity: float
    joint_size: float
    normal_length: float


class Physics(PropertyGroup, Protocol):
    """What every kind of datablock stores."""

    format_version: int
    usd: UsdSource
    kept: "Entries[KeptData]"


class ObjectPhysics(Physics, Protocol):
    body: StoredBody
    collider: StoredCollider
    joint: StoredJoint
    articulation: StoredPart
    filtered: "Entries[ObjectReference]"
    use_part_density: bool
    part_density: float
    animated: bool
    unbaked: Action | None
    baked: str
    home: Home
    authored: AuthoredPose
    state: LiveState


class MaterialPhysics(Physics, StoredPart, Protocol):
    pass


class GroupPhysics(Physics, StoredPart, Protocol):
    filtered: "Entries[GroupReference]"
    excludes: "Entries[ObjectReference]"


class ScenePhysics(Physics, SettingsGroup, Protocol):
    default_material: SettingsGroup
    preview: PreviewOptions
    overlays: OverlayOptions
    robot: RobotOptions
