"""Convex decomposition with CoACD, which not every platform has, and which aborts its process on some meshes.

CoACD's time grows with the triangles that it has to cut. It turns a mesh that is open into some 30,000 of them, so such
a mesh is closed here first, and a fine one is simplified.
"""

import importlib.util
import sys
from types import ModuleType

import numpy as np

from ..report import AssetError
from ..shapes import Mesh
from ..transforms import Array
from .hugging import hugged
from .hull import THINNEST, inner_hull, thickness
from .shells import as_solid
from .simplification import simplified
from .triangles import area_normals, is_closed, outward, part_labels, signed_volume, welded, with_faces

MOST_TRIANGLES = 4000
"""A few dozen hulls cannot follow any finer detail."""
CONVEX_SHARE, CONVEX_FACES = 0.995, 1000
"""A part that fills this much of its hull, of so many faces, counts as convex."""
COARSE_RESOLUTION = 25
"""Cells along the mesh with which a retry remeshes it, against CoACD's usual 50."""


def has_coacd() -> bool:
    """Its native library is loaded only by the process that decomposes."""
    return importlib.util.find_spec("coacd") is not None


def decompose_mesh(mesh: Mesh, max_hulls: int, error_percentage: float, *, is_retry: bool = False) -> list[Array]:
    """The points of each convex piece of a mesh that is not flat. A loose part that is convex stays as it is."""
    # First as it was modelled, since welding would join the parts that touch at a corner.
    convex, rest = _convex_parts(mesh, max_hulls)
    if len(rest.triangles):
        more, rest = _convex_parts(outward(welded(rest)), max_hulls - len(convex))
        convex += more
    if not len(rest.triangles):
        return convex
    return convex + _cut(rest, max_hulls - len(convex), error_percentage, is_retry)


def _convex_parts(mesh: Mesh, max_hulls: int) -> tuple[list[Array], Mesh]:
    """The points of each closed and convex loose part, as furniture is often made of; and the other parts."""
    labels, part_of = np.unique(part_labels(mesh)[mesh.triangles[:, 0]], return_inverse=True)
    if len(labels) > max_hulls:
        return [], mesh
    parts = [with_faces(mesh, part_of == number) for number in range(len(labels))]
    volumes = [signed_volume(part) if is_closed(part) else 0.0 for part in parts]
    if min(volumes) < 0:
        # That part is the wall of a cavity in another.
        return [], mesh
    is_convex = np.array(
        [
            volume > 0 and volume > CONVEX_SHARE * signed_volume(inner_hull(part.vertices, CONVEX_FACES, 0).mesh)
            for volume, part in zip(volumes, parts, strict=True)
        ]
    )
    rest = with_faces(mesh, ~is_convex[part_of])
    if not is_convex.any() or (
        len(rest.triangles) and thickness(rest.vertices)[0] < THINNEST * np.ptp(mesh.vertices, axis=0).max()
    ):
        return [], mesh
    return [part.vertices for part, chosen in zip(parts, is_convex, strict=True) if chosen], rest


def _cut(mesh: Mesh, max_hulls: int, error_percentage: float, is_retry: bool) -> list[Array]:
    """With CoACD.

    CoACD can cut a closed mesh as it is, and tests whether it has to remesh it. That test aborts on some coplanar
    triangles, and the cutting on some faulty meshes. So a retry always remeshes, and coarsely, to be quick.
    """
    coacd, was_closed = _load_coacd(), is_closed(mesh)
    solid = _with_fewer_triangles(mesh)
    if not was_closed:
        solid = as_solid(solid)
    coacd.set_log_level("off")
    pieces = coacd.run_coacd(
        coacd.Mesh(solid.vertices, solid.triangles),
        # CoACD measures concavity on the mesh scaled to a size of 2. Our default of 10 % gives its default.
        threshold=float(np.clip(error_percentage / 200, 0.01, 1)),
        max_convex_hull=max_hulls,
        preprocess_mode="on"
        if is_retry
        else "auto"
        if solid is mesh or not (was_closed or is_closed(solid))
        else "off",
        preprocess_resolution=COARSE_RESOLUTION if is_retry else 50,
        resolution=600,
        mcts_nodes=10,
        mcts_iterations=40,
        mcts_max_depth=2,
        seed=1,
    )
    clouds = (hugged(points, solid) for points, _ in pieces if len(points))
    return [points for points in clouds if len(points)]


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
