"""The properties behind the Robot panel's sliders, and posing a rig as a start position is typed.

Blender takes a slider's range from its property, and not from the button. So there is a property for each joint and
range that the panel has shown. They store nothing, and no script should use them.
"""

import traceback
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, cast

import bpy
from bpy.types import Object

from ...model.report import AssetError
from .. import preview
from ..blender_types import PropertyGroup, current_context
from ..properties.access import physics_of
from ..runtime import PROPERTY_EDIT, redraw, state
from .shown import active_rig, known_rig, results_of

if TYPE_CHECKING:
    from .rig import Rig


class Slider(NamedTuple):
    name: str
    is_angle: bool
    low: float
    high: float


class _Sliders(dict[Slider, str]):
    """The name of each one's property, which is on the scene so that a drag is an undo step."""


def property_of(rig: "Rig", index: int) -> str | None:
    """None until it is registered, which Blender allows only between redraws."""
    dof, sliders = rig.robot.dofs[index], state(_Sliders)
    slider = Slider(dof.name, dof.is_angle, *(rig.robot.ranges[index] / rig.unit_of(dof)).astype("f4").tolist())
    name = sliders.setdefault(slider, f"physics_assets_slider_{len(sliders)}")
    if name in bpy.types.Scene.bl_rna.properties:
        return name
    if not bpy.app.timers.is_registered(_register_new):
        bpy.app.timers.register(_register_new, persistent=True)
    return None


def _register_new() -> None:
    for slider, name in state(_Sliders).items():
        if name not in bpy.types.Scene.bl_rna.properties:
            setattr(bpy.types.Scene, name, _new_property(slider))
    redraw()


def _new_property(slider: Slider) -> object:
    def index_in(rig: "Rig") -> int | None:
        return next((index for index, dof in enumerate(rig.robot.dofs) if dof.name == slider.name), None)

    def read(_scene: object) -> float:
        from .posing import slider_value

        # Blender also reads a scene's properties where no scene can be evaluated, so only a rig on show is asked.
        if (rig := known_rig(current_context())) is None or (index := index_in(rig)) is None:
            return 0.0
        return slider_value(rig, index) / rig.unit_of(rig.robot.dofs[index])

    def write(_scene: object, value: float) -> None:
        from .posing import slide

        context, results = current_context(), results_of(current_context().scene)
        if (rig := active_rig(context)) and (index := index_in(rig)) is not None:
            physics_of(context.scene).robot.joint, results.error = slider.name, ""
            try:
                slide(context, rig, index, value * rig.unit_of(rig.robot.dofs[index]))
            except AssetError as error:
                results.error = str(error)
            # Blender reads the new value back at once.
            active_rig(context)

    return bpy.props.FloatProperty(
        name=slider.name,
        description="Pose this joint. While the preview runs, move its drive's target",
        unit="ROTATION" if slider.is_angle else "LENGTH",
        soft_min=slider.low,
        soft_max=slider.high,
        step=100 if slider.is_angle else 1,
        precision=1 if slider.is_angle else 3,
        options={"HIDDEN", "SKIP_SAVE"},
        get=read,
        set=write,
    )


def _on_edit(group: PropertyGroup, name: str) -> None:
    """A script or an import that sets a start position expects its objects to stay. Only the stack tells them apart."""
    if name in ("start_position", "use_start_position") and _is_by_user():
        from .posing import show_start

        # The start position of a joint that cannot be posed still counts in the preview.
        with suppress(AssetError), preview.authored_pose():
            show_start(current_context(), cast(Object, group.id_data))


def _is_by_user() -> bool:
    """Only the property's update function, `notify_edit`, `_on_edit` and this are running."""
    return len(traceback.extract_stack(limit=5)) == 4


HANDLERS = {PROPERTY_EDIT: _on_edit}


def unregister() -> None:
    if bpy.app.timers.is_registered(_register_new):
        bpy.app.timers.unregister(_register_new)
    for name in state(_Sliders).values():
        if name in bpy.types.Scene.bl_rna.properties:
            delattr(bpy.types.Scene, name)
