"""Convex decomposition with CoACD, which not every platform has, and which aborts its process on some meshes."""

import importlib.util

import numpy as np

from ..shapes import Mesh
from ..transforms import Array
from .triangles import is_closed


def has_coacd() -> bool:
    """Its native library is loaded only by the process that decomposes."""
    return importlib.util.find_spec("coacd") is not None


def decompose_mesh(mesh: Mesh, max_hulls: int, error_percentage: float, *, is_retry: bool = False) -> list[Array]:
    """The points of each convex piece of a welded mesh that is not flat.

    CoACD first tests whether it has to remesh, and that test aborts on some coplanar triangles. A retry skips it.
    """
    import coacd

    coacd.set_log_level("off")
    pieces = coacd.run_coacd(
        coacd.Mesh(mesh.vertices, mesh.triangles),
        # CoACD measures concavity on the mesh scaled to a size of 2. Our default of 10 % gives its default.
        threshold=float(np.clip(error_percentage / 200, 0.01, 1)),
        max_convex_hull=max_hulls,
        preprocess_mode=("off" if is_closed(mesh) else "on") if is_retry else "auto",
        mcts_nodes=10,
        mcts_iterations=40,
        mcts_max_depth=2,
        seed=1 + is_retry,
    )
    return [points for points, _ in pieces if len(points)]
