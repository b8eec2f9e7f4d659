"""Convex decomposition with CoACD, which not every platform has."""

from types import ModuleType

import numpy as np

from ..shapes import Mesh
from ..transforms import Array


def coacd_module() -> ModuleType | None:
    try:
        import coacd
    except (ImportError, OSError):
        return None
    return coacd


def decompose_mesh(coacd: ModuleType, mesh: Mesh, max_hulls: int, error_percentage: float) -> list[Array]:
    """The points of each convex piece of a welded mesh that is not flat."""
    coacd.set_log_level("off")
    pieces = coacd.run_coacd(
        coacd.Mesh(mesh.vertices, mesh.triangles),
        # CoACD measures concavity on the mesh scaled to a size of 2. Our default of 10 % gives its default.
        threshold=float(np.clip(error_percentage / 200, 0.01, 1)),
        max_convex_hull=max_hulls,
        mcts_nodes=10,
        mcts_iterations=40,
        mcts_max_depth=2,
        seed=1,
    )
    return [points for points, _ in pieces if len(points)]
