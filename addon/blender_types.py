"""Types for the parts of Blender's API that its stubs get wrong or leave too loose.

The stubs' `Context` has a member called `property`, which hides the builtin, so a type checker takes `context.scene`
for a method. The protocols here replace it, and the base classes let Blender's callbacks be annotated with them.

`typing` keeps each `@overload` and each subscripted generic class, such as `Entries[KeptData]`, for good, and with
them our modules' references to `bpy`. The bpy 4.5 module then hangs at exit. So overloads go under `TYPE_CHECKING`,
and annotations with our own generic classes go in quotes.
"""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar, cast

import bpy
from bpy.types import ID, Depsgraph, Event, Object, OperatorProperties, Scene, UILayout, ViewLayer
from mathutils import Matrix

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import IconItems as Icon
    from numpy.typing import NDArray
else:
    Icon = str

Item = TypeVar("Item")
Datablock = TypeVar("Datablock", bound=ID)
OperatorResult = set[Literal["RUNNING_MODAL", "CANCELLED", "FINISHED", "PASS_THROUGH", "INTERFACE"]]


class SceneContext(Protocol):
    """As much of a context as it takes to read a scene."""

    @property
    def scene(self) -> Scene: ...
    @property
    def view_layer(self) -> ViewLayer: ...
    def evaluated_depsgraph_get(self) -> Depsgraph: ...


class Context(SceneContext, Protocol):
    """What every context has, with or without a window."""

    mode: str
    collection: bpy.types.Collection
    active_object: Object | None
    selected_objects: list[Object]
    selected_pose_bones_from_active_object: list[bpy.types.PoseBone] | None
    preferences: bpy.types.Preferences
    window_manager: bpy.types.WindowManager
    screen: bpy.types.Screen | None

    def temp_override(self, **members: object) -> AbstractContextManager[object]: ...
    @property
    def space_data(self) -> bpy.types.Space | None: ...
    @property
    def region(self) -> bpy.types.Region | None: ...
    @property
    def object(self) -> Object | None: ...


class WindowContext(Context, Protocol):
    """The context of a panel, or of an operator that the user has invoked."""

    window: bpy.types.Window
    workspace: bpy.types.WorkSpace
    area: bpy.types.Area


class ViewportContext(WindowContext, Protocol):
    """The context of the 3D Viewport."""

    region_data: bpy.types.RegionView3D

    @property
    def space_data(self) -> bpy.types.SpaceView3D: ...
    @property
    def region(self) -> bpy.types.Region: ...


class ObjectContext(Context, Protocol):
    """The context of a panel or operator whose poll requires an active object."""

    @property
    def object(self) -> Object: ...


class MaterialContext(Context, Protocol):
    """The context of a panel whose poll requires an active material."""

    material: bpy.types.Material


def current_context() -> Context:
    return cast(Context, bpy.context)


class PropertyGroup(Protocol):
    """A property group that is stored on a datablock."""

    @property
    def id_data(self) -> ID: ...
    @property
    def bl_rna(self) -> bpy.types.Struct: ...
    def keys(self) -> Iterable[str]: ...
    def path_from_id(self, name: str = "", /) -> str: ...
    def is_property_set(self, name: str, /) -> bool: ...
    def property_unset(self, name: str, /) -> None: ...


class BulkCollection(Protocol):
    """One of Blender's collections, whose items' properties can be read and written as whole arrays."""

    def __len__(self) -> int: ...
    def foreach_get(self, attribute: str, values: "NDArray", /) -> None: ...
    def foreach_set(self, attribute: str, values: "NDArray", /) -> None: ...


def find(collection: "bpy.types.bpy_prop_collection[Item]", key: str | tuple[str, str | None]) -> Item | None:
    """`collection.get(key)`, which the stubs declare to return None always."""
    return collection.get(key)


def original(datablock: Datablock) -> Datablock:
    """The datablock that an evaluated one is a copy of. An original is its own original."""
    return datablock.original or datablock


class Update(Protocol):
    """An item of `Depsgraph.updates`."""

    id: ID
    is_updated_geometry: bool
    is_updated_transform: bool


def updates_of(depsgraph: Depsgraph) -> Iterable[Update]:
    return cast("Iterable[Update]", depsgraph.updates)


class Instance(Protocol):
    """An item of `Depsgraph.object_instances` that is an instance, and so has a parent."""

    parent: Object
    object: Object
    instance_object: Object
    matrix_world: Matrix
    persistent_id: tuple[int, ...]


def instances_of(depsgraph: Depsgraph) -> Iterator[Instance]:
    """Blender reuses one item for all of them, so each is valid only until the next is taken."""
    return cast("Iterator[Instance]", (each for each in depsgraph.object_instances if each.is_instance))


if TYPE_CHECKING:
    # The context is left open, so that each subclass can name the one that its poll guarantees.

    class Operator(bpy.types.Operator):
        @property
        def layout(self) -> UILayout: ...
        @classmethod
        def poll(cls, context: Any) -> bool: ...
        @classmethod
        def description(cls, context: Any, properties: OperatorProperties) -> str: ...
        def check(self, context: Any) -> bool: ...
        def draw(self, context: Any) -> None: ...
        def execute(self, context: Any) -> OperatorResult: ...
        def invoke(self, context: Any, event: Event) -> OperatorResult: ...
        def modal(self, context: Any, event: Event) -> OperatorResult: ...
        def cancel(self, context: Any) -> None: ...

    class Panel(bpy.types.Panel):
        @property
        def layout(self) -> UILayout: ...
        @classmethod
        def poll(cls, context: Any) -> bool: ...
        def draw(self, context: Any) -> None: ...
        def draw_header(self, context: Any) -> None: ...

    class Menu(bpy.types.Menu):
        @property
        def layout(self) -> UILayout: ...
        def draw(self, context: Any) -> None: ...

    class GizmoGroup(bpy.types.GizmoGroup):
        @classmethod
        def poll(cls, context: Any) -> bool: ...
        def setup(self, context: Any) -> None: ...
        def draw_prepare(self, context: Any) -> None: ...

    class OperatorMixin(Operator): ...

    class PanelMixin(Panel): ...

else:
    from bpy.types import GizmoGroup, Menu, Operator, Panel  # noqa: F401

    # Blender takes properties only from the base classes that are not its own, so a mixin must stay a plain class.
    OperatorMixin = PanelMixin = object


class ItemHolder(Protocol):
    """A property group, as the holder of items that are not registered, and so are no part of the public interface."""

    def get(self, key: str, /) -> Iterable[float] | None: ...
    def __setitem__(self, key: str, value: list[float], /) -> None: ...


def items_of(group: PropertyGroup) -> ItemHolder:
    return cast(ItemHolder, group)
