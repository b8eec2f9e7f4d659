"""Each scene's last check, for the panel, and whether the scene has been edited since that or its last comparison."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from bpy.types import Depsgraph, Scene

from .. import preview
from ..preview.comparisons import last_comparisons
from ..runtime import PROPERTY_EDIT, state

if TYPE_CHECKING:
    from ...model.checks import Finding


@dataclass
class Results:
    findings: "list[Finding]"
    """They hold names, and no Blender data that undo could free."""
    seconds: float
    is_stale: bool = False


class _LastResults(dict[int, Results]):
    pass


def last_results() -> dict[int, Results]:
    """By the scene's `session_uid`."""
    return state(_LastResults)


def _mark_stale(*_: object) -> None:
    for each in (*last_results().values(), *last_comparisons().values()):
        each.is_stale = True


def _on_update(scene: Scene, depsgraph: Depsgraph) -> None:
    """Selecting is no edit, nor is what a preview moves."""
    for last in (last_results().get(scene.session_uid), last_comparisons().get(scene.session_uid)):
        if last and not last.is_stale and not preview.is_running(scene):
            is_reshaped = any(each.is_updated_transform or each.is_updated_geometry for each in depsgraph.updates)
            last.is_stale = is_reshaped or depsgraph.id_type_updated("COLLECTION")


def _forget(*_: object) -> None:
    last_results().clear()
    last_comparisons().clear()


HANDLERS = {"load_post": _forget, "depsgraph_update_post": _on_update}
HANDLERS |= dict.fromkeys((PROPERTY_EDIT, "undo_post", "redo_post"), _mark_stale)
