"""Convex decomposition with CoACD, which not every platform has, and which aborts its process on some meshes.

CoACD's time grows with the triangles that it has to cut. It turns a mesh that is open into some 30,000 of them, so such
a mesh is closed here first, and a fine one is simplified.
"""

import importlib.util
import sys
from types import ModuleType

import numpy as np

from ..algebra import connected_labels
from ..report import AssetError
from ..shapes import Mesh
from ..transforms import Array
from .simplification import simplified
from .triangles import area_normals, is_closed, neighbours, with_faces

MOST_TRIANGLES = 4000
"""A few dozen hulls cannot follow any finer detail."""
SHELL_THICKNESS = 0.01
"""Of an open mesh, as a share of its longest side."""
SMALL_HOLE = 0.02
"""As a share of the surface's area. A smaller hole is a flaw in a solid, and a larger one the mouth of a vessel."""
COARSE_RESOLUTION = 25
"""Cells along the mesh with which a retry remeshes it, against CoACD's usual 50."""


def has_coacd() -> bool:
    """Its native library is loaded only by the process that decomposes."""
    return importlib.util.find_spec("coacd") is not None


def decompose_mesh(mesh: Mesh, max_hulls: int, error_percentage: float, *, is_retry: bool = False) -> list[Array]:
    """The points of each convex piece of a welded mesh that is not flat.

    CoACD can cut a closed mesh as it is, and tests whether it has to remesh it. That test aborts on some coplanar
    triangles, and the cutting on some faulty meshes. So a retry always remeshes, and coarsely, to be quick.
    """
    coacd, was_closed = _load_coacd(), is_closed(mesh)
    solid = _with_fewer_triangles(mesh)
    if not was_closed and not is_closed(solid := _with_small_holes_filled(solid)):
        solid = _shell(solid)
    coacd.set_log_level("off")
    pieces = coacd.run_coacd(
        coacd.Mesh(solid.vertices, solid.triangles),
        # CoACD measures concavity on the mesh scaled to a size of 2. Our default of 10 % gives its default.
        threshold=float(np.clip(error_percentage / 200, 0.01, 1)),
        max_convex_hull=max_hulls,
        preprocess_mode="on" if is_retry else "auto" if solid is mesh else "off",
        preprocess_resolution=COARSE_RESOLUTION if is_retry else 50,
        resolution=600,
        mcts_nodes=10,
        mcts_iterations=40,
        mcts_max_depth=2,
        seed=1,
    )
    return [points for points, _ in pieces if len(points)]


def _load_coacd() -> ModuleType:
    try:
        import coacd
    except (ImportError, OSError) as error:
        runtime = "; it needs VCOMP140.DLL, from the Microsoft Visual C++ Redistributable" * (sys.platform == "win32")
        raise AssetError(f"the coacd package is installed, but cannot be loaded: {error}{runtime}") from error
    return coacd


def _with_fewer_triangles(mesh: Mesh) -> Mesh:
    # A grid of cubes leaves about three triangles for each cube's face of area.
    cell = float(np.sqrt(3 * np.linalg.norm(area_normals(mesh), axis=1).sum() / 2 / MOST_TRIANGLES))
    for growth in (1, 1.5, 2.5):
        if len(mesh.triangles) > 1.25 * MOST_TRIANGLES:
            mesh = simplified(mesh, growth * cell)
    return mesh


def _borders(mesh: Mesh) -> tuple[Array, Array]:
    """The first and the second vertex of each edge that has one face."""
    is_border = neighbours(mesh) < 0
    return mesh.triangles[is_border], mesh.triangles[:, [1, 2, 0]][is_border]


def _with_small_holes_filled(mesh: Mesh) -> Mesh:
    """Each is closed by a fan of triangles around its middle."""
    (start, end), count = _borders(mesh), len(mesh.vertices)
    hole = np.unique(connected_labels(np.array([start, end]), count)[start], return_inverse=True)[1]
    middles = np.column_stack([np.bincount(hole, each) / np.bincount(hole) for each in mesh.vertices[start].T])
    fans = Mesh(np.concatenate([mesh.vertices, middles]), np.column_stack([end, start, count + hole]))
    areas, whole = (np.linalg.norm(area_normals(each), axis=1) for each in (fans, mesh))
    is_small = (np.bincount(hole, areas) < SMALL_HOLE * whole.sum())[hole]
    filled = Mesh(fans.vertices, np.concatenate([mesh.triangles, fans.triangles[is_small]]))
    return with_faces(filled, np.ones(len(filled.triangles), bool))


def _shell(mesh: Mesh) -> Mesh:
    """The surface with a thickness: moved to both of its sides, and with a rim along its borders."""
    normals = np.zeros_like(mesh.vertices)
    np.add.at(normals, mesh.triangles, area_normals(mesh)[:, None])
    half = SHELL_THICKNESS / 2 * np.ptp(mesh.vertices, axis=0).max()
    offset, count = half * normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30), len(normals)
    start, end = _borders(mesh)
    rim = [np.column_stack([end, start, start + count]), np.column_stack([end, start + count, end + count])]
    triangles = np.concatenate([mesh.triangles, mesh.triangles[:, ::-1] + count, *rim])
    return Mesh(np.concatenate([mesh.vertices + offset, mesh.vertices - offset]), triangles)
