"""Meshes as binary STL and as OBJ, and the set of such files that goes with a robot."""

import numpy as np

from ...model.geometry.triangles import area_normals, equal_rows
from ...model.report import Report
from ...model.shapes import Mesh
from ...model.transforms import Array
from ...model.visuals import Texture, Visual
from ..common.companions import Companion

STL_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def stl_bytes(mesh: Mesh) -> bytes:
    faces, normals = np.zeros(len(mesh.triangles), STL_FACE), area_normals(mesh)
    faces["corners"] = mesh.vertices[mesh.triangles]
    faces["normal"] = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    return bytes(80) + len(faces).to_bytes(4, "little") + faces.tobytes()


def obj_bytes(visual: Visual, uv_map: int | None = None) -> bytes:
    """With no materials, which the robot's own file gives."""
    lines, columns, pattern = [_rows("v", visual.positions)], [visual.corners + 1], " %d"
    uvs = visual.uv_maps[uv_map] if uv_map is not None and uv_map < len(visual.uv_maps) else None
    for tag, values in (("vt", uvs), ("vn", visual.normals)):
        if values is not None:
            first, which = equal_rows(rounded := np.round(values.astype(float), 5 if tag == "vt" else 4))
            lines.append(_rows(tag, rounded[first]))
            columns.append(which + 1)
        pattern += "/" if values is None else "/%d"
    corners, starts = np.column_stack(columns), visual.face_starts
    for size in np.unique(visual.face_sizes).tolist():
        faces = corners[starts[visual.face_sizes == size, None] + np.arange(size)]
        lines.append(f"f{pattern.rstrip('/') * size}\n" * len(faces) % tuple(faces.ravel().tolist()))
    return "".join(lines).encode()


def _rows(tag: str, values: Array) -> str:
    return f"{tag}{' %.7g' * values.shape[1]}\n" * len(values) % tuple((values.ravel() + 0.0).tolist())


class Files:
    """Equal contents are written once."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._known: dict[bytes | Texture, Companion] = {}

    def add(self, name: str, data: bytes) -> Companion:
        return self._known.setdefault(data, Companion(name, {"": data}))

    def image(self, texture: Texture) -> Companion:
        if texture not in self._known:
            self._known[texture] = Companion.read(texture.file_name, {"": texture}, self._report)
        return self._known[texture]

    def all(self) -> list[Companion]:
        return list(self._known.values())
