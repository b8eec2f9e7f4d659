"""Each scene's last comparison with another engine, for the panel and the ghosts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..runtime import state

if TYPE_CHECKING:
    from ...engines.comparison import Comparison, Difference

__all__ = ["Compared", "Difference", "last_comparisons"]


@dataclass(eq=False)
class Compared:
    comparison: "Comparison"
    """It holds no Blender data that undo could free."""
    engine: str
    is_stale: bool = False


class _LastComparisons(dict[int, Compared]):
    pass


def last_comparisons() -> dict[int, Compared]:
    """By the scene's `session_uid`."""
    return state(_LastComparisons)
