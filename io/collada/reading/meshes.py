"""`geometry` elements as polygon meshes."""

from dataclasses import dataclass, replace

import numpy as np

from ....model.geometry.hull import convex_hull
from ....model.shapes import Mesh
from ....model.transforms import Array
from ....model.visuals import Visual, join_visuals
from ...common.numbers import parse_array
from ...common.xml_tree import Element
from .document import Document, name_of
from .holes import MOST_CORNERS, cut_around_holes
from .polygons import keep_faces, triangulate, without_collapsed_corners
from .sources import Sources, whole_number

_FARTHEST = 1e9
"""Metres. A vertex beyond this is damage, such as FLT_MAX."""
_FACES = ("triangles", "polylist", "polygons", "trifans", "tristrips")
_LINES = ("lines", "linestrips")


@dataclass(eq=False)
class Geometry:
    visual: Visual
    """With an empty look for each of `symbols`."""
    symbols: list[str]
    uv_sets: list[str]
    """The `set` of each UV map."""
    _mesh: Mesh | None = None

    @property
    def mesh(self) -> Mesh:
        self._mesh = self._mesh or Mesh(self.visual.positions, triangulate(self.visual))
        return self._mesh


class Geometries:
    """Each geometry is decoded once, when it is first asked for."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._decoded: dict[Element, Geometry | None] = {}
        self._hulls: dict[Geometry, Geometry] = {}
        self._arrays: dict[Element, Array] = {}

    def points_of(self, element: Element) -> Geometry | None:
        """A geometry's own mesh, or for a hull with no vertices the mesh that it is the hull of."""
        seen = set()
        while (hull := element.find("convex_mesh")) and not _has_points(hull):
            if element in seen:
                self._document.warn(hull, "a cycle of convex_hull_of leads to no vertices")
                return None
            seen.add(element)
            if not (other := self._document.follow(hull, "convex_hull_of", "geometry")):
                return None
            element = other
        if element not in self._decoded:
            self._decoded[element] = self._decode(element)
        return self._decoded[element]

    def surface_of(self, element: Element) -> Geometry | None:
        """What a geometry looks like: for a `convex_mesh` with no faces of its own, the hull."""
        geometry, hull = self.points_of(element), element.find("convex_mesh")
        if not geometry or not hull or (_has_points(hull) and len(geometry.visual.corners)):
            return geometry
        if geometry not in self._hulls:
            mesh = convex_hull(geometry.visual.positions).mesh
            sizes = np.full(len(mesh.triangles), 3)
            visual = Visual(name_of(element), mesh.vertices, sizes, mesh.triangles.ravel(), np.zeros_like(sizes))
            self._hulls[geometry] = Geometry(visual, [""], [])
        return self._hulls[geometry]

    def _decode(self, element: Element) -> Geometry | None:
        document = self._document
        mesh = element.find("mesh") or element.find("convex_mesh")
        if not mesh:
            if other := element.find("spline") or element.find("brep"):
                document.dropped(other, "only meshes are read")
            return None
        shared = mesh.find_all("vertices/input")
        position = next((each for each in shared if each.get("semantic") == "POSITION"), None)
        sources = Sources(document, mesh, self._arrays)
        if position is None or (positions := sources.rows(position)) is None:
            document.warn(mesh, "has no vertex positions, and is left out")
            return None
        positions = positions * document.metres
        sound: Array = np.abs(positions).max(axis=1) < _FARTHEST
        none = np.zeros(0, int)
        points = Visual(name_of(element) or "Mesh", np.where(sound[:, None], positions, 0), none, none, none)

        primitives = [each for each in mesh.children if each.tag in _FACES + _LINES]
        inputs = [*shared, *(each for primitive in primitives for each in primitive.find_all("input"))]
        uv_sets = list(dict.fromkeys(each.get("set") for each in inputs if each.get("semantic") == "TEXCOORD"))
        symbols = {symbol: slot for slot, symbol in enumerate(dict.fromkeys(p.get("material") for p in primitives))}
        parts = [self._primitive(primitive, sources, shared, points, sound) for primitive in primitives]
        visual = replace(join_visuals(parts or [points], same_vertices=True), looks=[None] * max(len(symbols), 1))
        slots = np.array([symbols[primitive.get("material")] for primitive in primitives], int)
        visual.face_slots = np.repeat(slots, [len(part.face_sizes) for part in parts])
        if not sound.all():
            # Left in, they would lie at the origin and stretch a hull.
            document.error(
                mesh, f"{np.count_nonzero(~sound)} vertices are NaN, infinite or not numbers, and are left out"
            )
            renumbered = np.cumsum(sound) - 1
            visual.positions, visual.corners = visual.positions[sound], renumbered[visual.corners]
            visual.lines = renumbered[visual.lines]
        return Geometry(visual, list(symbols) or [""], uv_sets) if sound.any() else None

    def _primitive(
        self, element: Element, sources: Sources, shared: list[Element], points: Visual, sound: Array
    ) -> Visual:
        inputs = [(each, whole_number(each, "offset")) for each in element.find_all("input")]
        vertex_offset = next((offset for each, offset in inputs if each.get("semantic") == "VERTEX"), None)
        if vertex_offset is None:
            self._document.warn(element, "has no VERTEX input, and is left out")
            return points
        rows, sizes = self._corner_rows(element, max(offset for _, offset in inputs) + 1)
        self._document.count_mesh_values(rows.size)
        if element.tag == "polygons" and element.find("ph"):
            picks, sizes = self._around_holes(
                element, points.positions.take(rows[:, vertex_offset], 0, mode="clip"), sizes
            )
            rows = rows[picks]
        corners = rows[:, vertex_offset].copy()
        in_range = (corners >= 0) & (corners < len(sound))
        if not in_range.all():
            self._document.error(element, f"index {corners[~in_range][0]} is out of range; its faces are left out")
        usable = in_range & sound.take(corners, mode="clip")
        if element.tag in _LINES:
            lines = corners.reshape(-1, 2)
            return replace(points, lines=lines[usable.reshape(-1, 2).all(axis=1) & (lines[:, 0] != lines[:, 1])])

        visual = replace(points, face_sizes=sizes, corners=corners, face_slots=np.zeros_like(sizes), uv_maps=[])
        for source, offset in inputs + [(each, vertex_offset) for each in shared]:
            semantic = source.get("semantic")
            if semantic == "NORMAL" and visual.normals is None:
                visual.normals = sources.by_corner(source, rows[:, offset])
            elif semantic == "COLOR" and visual.colors is None:
                visual.colors = sources.by_corner(source, rows[:, offset])
            elif semantic == "TEXCOORD" and (uv_map := sources.by_corner(source, rows[:, offset])) is not None:
                visual.uv_maps.append(uv_map)
        if not usable.all():
            faces = np.repeat(np.arange(len(sizes)), sizes)
            visual = keep_faces(visual, np.bincount(faces[~usable], minlength=len(sizes)) == 0)
        return without_collapsed_corners(visual)

    def _corner_rows(self, element: Element, stride: int) -> tuple[Array, Array]:
        """A row of indices for each corner, and the size of each face. Strips and fans come as triangles or lines."""
        lists = _index_lists(element)
        arrays = [parse_array(each.text, int) for each in lists]
        lengths = np.array([len(each) // stride for each in arrays], int)
        whole = [each[: length * stride] for each, length in zip(arrays, lengths, strict=True)]
        rows = (whole[0] if len(whole) == 1 else np.concatenate([np.zeros(0, int), *whole])).reshape(-1, stride)
        if element.tag in ("trifans", "tristrips", "linestrips"):
            picks = _unstrip(element.tag, lengths)
            return rows[picks.ravel()], np.full(len(picks), picks.shape[1])
        if element.tag == "polygons":
            sizes = lengths
        elif element.tag == "polylist":
            sizes = np.clip(parse_array(element.find_text("vcount"), int), 0, len(rows) + 1).astype(int)
        else:
            size = 2 if element.tag == "lines" else 3
            sizes = np.full(len(rows) // size, size)
        fitting = sizes[np.cumsum(sizes) <= len(rows)]
        if len(fitting) < len(sizes) or fitting.sum() * stride != sum(map(len, arrays)):
            self._document.warn(element, "the indices do not add up to whole faces; the remainder is left out")
        return rows[: fitting.sum()], fitting

    def _around_holes(self, element: Element, points: Array, sizes: Array) -> tuple[Array, Array]:
        """The corners and sizes of the faces, once each polygon with holes is triangles. `sizes` has the holes too."""
        picks, new_sizes = [np.zeros(0, int)], []
        rings = iter(np.split(np.arange(len(points)), np.cumsum(sizes)[:-1]))
        for polygon in element.children:
            if not (own := [next(rings) for _ in _rings_of(polygon)]):
                continue
            corners, faces = np.concatenate(own), own[0][None]
            if len(own) > 1 and len(corners) > MOST_CORNERS:
                self._document.dropped(polygon, f"a polygon has over {MOST_CORNERS:,} corners, so its holes are filled")
            elif len(own) > 1 and len(own[0]) >= 3:
                if (triangles := cut_around_holes(points[corners], list(map(len, own)))) is None:
                    self._document.error(polygon, "a hole crosses the outline or another hole, so the holes are filled")
                else:
                    faces = corners[triangles]
            picks.append(faces.ravel())
            new_sizes += [faces.shape[1]] * len(faces)
        return np.concatenate(picks), np.array(new_sizes, int)


def _index_lists(primitive: Element) -> list[Element]:
    if primitive.tag != "polygons":
        return primitive.find_all("p")
    return [ring for polygon in primitive.children for ring in _rings_of(polygon)]


def _rings_of(polygon: Element) -> list[Element]:
    """A polygon's outline, and then its holes."""
    if polygon.tag == "ph" and (outline := polygon.find("p")):
        return [outline, *polygon.find_all("h")]
    return [polygon] if polygon.tag == "p" else []


def _has_points(hull: Element) -> bool:
    """Beside `convex_hull_of`, ColladaMaya writes an empty source."""
    return bool(hull.find("source/float_array") or (hull.find("vertices") and not hull.get("convex_hull_of")))


def _unstrip(tag: str, lengths: Array) -> Array:
    """Row numbers of each triangle or line, for strips or fans of these lengths that lie end to end."""
    counts = np.maximum(lengths - (1 if tag == "linestrips" else 2), 0)
    first = np.repeat(np.cumsum(lengths) - lengths, counts)
    step = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    here = first + step
    if tag == "linestrips":
        return np.column_stack([here, here + 1])
    if tag == "trifans":
        return np.column_stack([first, here + 1, here + 2])
    return np.column_stack([here + step % 2, here + 1 - step % 2, here + 2])
