"""What the operators that edit a scene's physics share."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from bpy.props import BoolProperty
from bpy.types import Object

from ..addon import preview
from ..addon.blender_types import Context, Operator, OperatorMixin, OperatorResult
from ..model.folding import folded_lines
from ..model.report import AssetError, Report

Made = TypeVar("Made")
UNSAVED: set[Any] = {"SKIP_SAVE"}  # The stubs give each kind of property its own type of flag.
AUTOMATIC = {
    "AUTO": ("Automatic", "A primitive if the mesh is one; else its triangles if static, or one or more hulls")
}


def enum_items(*choices: Mapping[str, tuple[str, str]]) -> list[tuple[str, str, str]]:
    return [(key, *texts) for group in choices for key, texts in group.items()]


def selected_switch(default: bool) -> object:
    return BoolProperty(
        name="Whole Selection",
        description="Act on every selected object, and not on the active one alone",
        default=default,
        options={*UNSAVED, "HIDDEN"},
    )


def select_only(context: Context, objects: Iterable[Object]) -> None:
    """The last becomes the active object. Those that are hidden or in another scene are passed over."""
    context.view_layer.update()
    for obj in context.selected_objects:
        obj.select_set(False)
    for obj in objects:
        if obj.visible_get():
            obj.select_set(True)
            context.view_layer.objects.active = obj


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun.removesuffix('y')}{'ies' if noun[-1] == 'y' else 's'}"


def tell(operator: Operator, report: Report) -> None:
    """Put a report in the Info editor."""
    for line in folded_lines(report):
        operator.report({"WARNING"}, line)


class Edit(OperatorMixin):
    """An undoable operator. Its `edit` sees the authored pose, and may return a line for the status bar."""

    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select an object first")
        return bool(context.object or context.selected_objects)

    def execute(self, context: Context) -> OperatorResult:
        with preview.authored_pose():
            return self.run(context)

    def edit(self, context: Context) -> str | None:
        raise NotImplementedError

    def run(self, context: Context) -> OperatorResult:
        try:
            summary = self.edit(context)
        except AssetError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if summary:
            self.report({"INFO"}, summary)
        return {"FINISHED"}

    def each(self, objects: list[Object], job: Callable[[Object], Made]) -> list[Made]:
        """An object that is refused gets a warning and does not stop the others, unless all are."""
        made, errors = [], []
        for obj in objects:
            try:
                made.append(job(obj))
            except AssetError as error:
                errors.append(error)
        if errors and not made:
            raise errors[0]
        for error in errors:
            self.report({"WARNING"}, str(error))
        return made

    def objects(self, context: Context) -> list[Object]:
        """The active object first. Linked ones cannot be changed, and are left out with a word."""
        chosen = context.selected_objects if getattr(self, "selected", True) else [context.object]
        chosen = sorted(filter(None, chosen), key=lambda obj: (obj != context.object, obj.name))
        if not chosen:
            raise AssetError("no object is selected")
        editable = [obj for obj in chosen if obj.is_editable]
        for obj in chosen if editable else ():
            if not obj.is_editable:
                self.report({"WARNING"}, f"{obj.name}: it is linked from another file, and was left as it is")
        return editable or chosen


class ObjectModeEdit(Edit):
    """For operators that make objects, which the undo of an edit mode would not take back."""

    needs_selection = True

    @classmethod
    def poll(cls, context: Context) -> bool:
        if context.mode != "OBJECT":
            cls.poll_message_set("Switch to Object Mode first")
            return False
        return not cls.needs_selection or super().poll(context)
