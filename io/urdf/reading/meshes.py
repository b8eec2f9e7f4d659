"""STL, OBJ and COLLADA files as one visual each, in the file's own axes."""

import re
from pathlib import Path

import numpy as np

from ....model.geometry.triangles import equal_rows
from ....model.report import AssetError, Report
from ....model.shapes import Mesh
from ....model.transforms import Array, as_vector
from ....model.visuals import Channel, Look, Texture, Visual, join_visuals
from ...collada.reading.asset import read_visuals
from ...common.documents import read_bytes, refuse_other_formats
from ...common.numbers import parse_array, parse_number
from ...common.references import candidate_paths, file_name_of, find_file
from ...robots.mesh_writing import STL_FACE
from ...robots.shapes import triangle_visual

_STL_HEADER = 84
_MAPS: dict[str, Channel] = {"map_kd": "color", "map_d": "alpha", "map_ke": "emission"}


def read_mesh(path: Path, report: Report) -> Visual:
    """Raises `AssetError` for a file that gives no faces."""
    readers = {".stl": _read_stl, ".stlb": _read_stl, ".obj": _read_obj, ".dae": _read_collada}
    if path.suffix.lower() not in readers:
        raise AssetError(f"{path.name}: only STL, OBJ and COLLADA meshes are read")
    visual = readers[path.suffix.lower()](path, report)
    if visual is None or not len(visual.face_sizes):
        raise AssetError(f"{path.name}: it has no faces")
    if not np.isfinite(visual.positions).all():
        raise AssetError(f"{path.name}: some of its vertices are not numbers")
    visual.name = path.stem
    return visual


def _read_collada(path: Path, report: Report) -> Visual | None:
    visuals = read_visuals(path, report)
    return join_visuals(visuals) if visuals else None


def _read_stl(path: Path, _report: Report) -> Visual:
    data = read_bytes(path)
    count = int.from_bytes(data[_STL_HEADER - 4 : _STL_HEADER], "little")
    # Binary files may begin with "solid" too, but no text has a count that fits its length.
    if len(data) >= _STL_HEADER + count * STL_FACE.itemsize:
        points = np.frombuffer(data, STL_FACE, count, _STL_HEADER)["corners"].reshape(-1, 3).astype(float)
    else:
        refuse_other_formats(data, path.name, "STL")
        text = data.decode("latin-1").lower()
        values = parse_array(" ".join(re.findall(r"\bvertex\s+(\S+\s+\S+\s+\S+)", text)), float)
        if not len(values) or len(values) % 9 or "endsolid" not in text:
            raise AssetError(f"{path.name}: the STL file is damaged or cut short")
        points = values.reshape(-1, 3)
    first, corners = equal_rows(points)
    triangles = corners.reshape(-1, 3)
    is_whole = (triangles != np.roll(triangles, 1, axis=1)).all(1)
    return triangle_visual(path.stem, Mesh(points[first], triangles[is_whole]))


def _statements(path: Path, title: str) -> list[tuple[str, str]]:
    refuse_other_formats(data := read_bytes(path), path.name, title)
    text = re.sub(r"\\\r?\n", " ", data.decode("utf-8-sig", "replace"))
    return re.findall(r"(?:^|(?<=\r))[ \t]*(\w+)[ \t]+([^\r\n]*)", text, re.MULTILINE)


def _read_obj(path: Path, report: Report) -> Visual:
    rows: dict[str, list[str]] = {"v": [], "vt": [], "vn": []}
    faces: list[list[str]] = []
    counts: list[tuple[int, int, int]] = []
    slots: list[int] = []
    names, slot, library = {"": 0}, 0, {}
    for keyword, rest in _statements(path, "OBJ"):
        if keyword in rows:
            rows[keyword].append(rest)
        elif keyword == "f" and len(corners := rest.partition("#")[0].split()) > 2:
            faces.append(corners)
            counts.append((len(rows["v"]), len(rows["vt"]), len(rows["vn"])))
            slots.append(slot)
        elif keyword == "usemtl":
            slot = names.setdefault(rest.strip(), len(names))
        elif keyword == "mtllib":
            library |= _read_materials(path, rest.strip(), report)
    sizes = np.array([len(face) for face in faces], int)
    words = [each or "0" for face in faces for corner in face for each in f"{corner}//".split("/")[:3]]
    try:
        indices = np.array(words, np.int64).reshape(-1, 3)
    except (ValueError, OverflowError):
        raise AssetError(f"{path.name}: a face has a corner that is no number") from None
    # They count from one, or backwards from the last that was read. An absent one becomes -1.
    indices = np.where(indices < 0, indices + np.repeat(np.reshape(counts, (-1, 3)), sizes, axis=0), indices - 1)
    positions, uvs, normals = (_columns(rows[tag], width) for tag, width in (("v", 3), ("vt", 2), ("vn", 3)))
    if ((indices[:, 0] < 0) | (indices[:, 0] >= len(positions))).any():
        raise AssetError(f"{path.name}: a face has a vertex that is not in the file")
    used, face_slots = np.unique(np.array(slots, int), return_inverse=True)
    looks = [library.get(list(names)[each]) for each in used]
    visual = Visual(path.stem, positions, sizes, indices[:, 0].astype(int), face_slots, looks)
    if len(uvs):
        visual.uv_maps = [_picked(uvs, indices[:, 1])]
    if len(normals):
        normals = _picked(normals, indices[:, 2])
        visual.normals = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    return _without_repeated_corners(visual)


def _columns(rows: list[str], width: int) -> Array:
    """A row may have more numbers, such as a vertex's color."""
    words = (word for row in rows for word in [*row.partition("#")[0].split(), "nan", "nan", "nan"][:width])
    return parse_array(" ".join(words), float).reshape(-1, width)


def _picked(values: Array, indices: Array) -> Array:
    """Zeros where there is no such row."""
    is_there = (indices >= 0) & (indices < len(values))
    return np.nan_to_num(values[indices * is_there], posinf=0, neginf=0) * is_there[:, None]


def _without_repeated_corners(visual: Visual) -> Visual:
    """Blender cannot hold a face that uses a vertex twice."""
    faces = np.repeat(np.arange(len(visual.face_sizes)), visual.face_sizes)
    is_first = np.zeros(len(faces), bool)
    is_first[np.unique(faces * len(visual.positions) + visual.corners, return_index=True)[1]] = True
    sizes = np.bincount(faces[is_first], minlength=len(visual.face_sizes))
    whole = visual.with_corners(is_first & (sizes > 2)[faces])
    whole.face_sizes, whole.face_slots = sizes[sizes > 2], visual.face_slots[sizes > 2]
    return whole


def _near(path: Path, reference: str) -> Path | None:
    return next(filter(None, (find_file(path.parent, each) for each in candidate_paths(reference))), None)


def _read_materials(mesh: Path, reference: str, report: Report) -> dict[str, Look]:
    looks: dict[str, Look] = {}
    try:
        if not (path := _near(mesh, reference)):
            raise AssetError(f"{reference} was not found in {mesh.parent}")
        statements = _statements(path, "MTL")
    except AssetError as error:
        report.warn(mesh.name, "mtllib", f"its materials are not read: {error}")
        return looks
    look = Look("")
    for keyword, rest in ((keyword.lower(), rest.strip()) for keyword, rest in statements):
        values = [value for value in map(parse_number, rest.split()) if 0 <= value < np.inf]
        if keyword == "newmtl":
            look = looks[rest] = Look(rest)
        elif keyword in ("kd", "ke") and len(values) == 3:
            setattr(look, "color" if keyword == "kd" else "emission", as_vector(values))
        elif keyword == "d" and values:
            look.alpha = min(values[0], 1.0)
        elif keyword == "ns" and values:
            look.roughness = 1 - min(values[0] / 1000, 1) ** 0.5
        elif keyword in _MAPS and rest:
            # Options stand before the name, which may have spaces.
            if not (image := _near(path, rest) or _near(path, rest.split()[-1])):
                report.warn(path.name, keyword, f"the image file '{rest}' was not found in {path.parent}")
            image = image or path.parent / file_name_of(rest)
            look.textures[_MAPS[keyword]] = Texture(image.name, image)
    return looks
