"""Visual and collision meshes as `geometry` elements. Equal meshes are written once."""

import hashlib

import numpy as np

from ....model.shapes import Mesh
from ....model.transforms import Array
from ....model.visuals import Visual
from ...common.numbers import format_array
from ...common.xml_tree import Element
from .elements import add_notes, xml_name
from .output import Output


def slot_symbol(slot: int) -> str:
    return f"slot{slot}"


def used_slots(visual: Visual) -> list[int]:
    return np.unique(visual.face_slots).tolist()


class MeshWriter:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._written: dict[object, str] = {}

    def visual_id(self, visual: Visual) -> str:
        if visual not in self._written:
            geometry = self._add_geometry(visual, visual.name, "mesh")
            self._fill(geometry.add("mesh"), geometry.get("id"), visual)
            add_notes(geometry, visual.name)
        return self._written[visual]

    def hull_id(self, visual: Visual) -> str:
        """Of a `convex_mesh` that only names the mesh that it is the hull of."""
        key = (visual, "hull")
        if key not in self._written:
            source = self.visual_id(visual)
            self._add_geometry(key, visual.name, "hull").add("convex_mesh", convex_hull_of=f"#{source}")
        return self._written[key]

    def collider_id(self, mesh: Mesh, name: str, convex: bool) -> str:
        key = (hashlib.sha256(mesh.vertices.round(9).tobytes() + mesh.triangles.tobytes()).digest(), convex)
        if key not in self._written:
            geometry = self._add_geometry(key, name, "collider")
            sizes = np.full(len(mesh.triangles), 3)
            visual = Visual(name, mesh.vertices, sizes, mesh.triangles.ravel(), np.zeros_like(sizes))
            self._fill(geometry.add("convex_mesh" if convex else "mesh"), geometry.get("id"), visual)
        return self._written[key]

    def _add_geometry(self, key: object, name: str, suffix: str) -> Element:
        self._written[key] = identifier = self._output.ids.new(name, suffix)
        return self._output.libraries["geometries"].add("geometry", id=identifier, name=xml_name(name))

    def _fill(self, mesh: Element, stem: str, visual: Visual) -> None:
        if not np.isfinite(visual.positions).all():
            self._output.report.warn(visual.name, "", "vertices that are not numbers are written at the origin")
        positions = _add_source(mesh, f"{stem}-positions", visual.positions, "XYZ", 9)
        inputs = [{"semantic": "VERTEX", "source": f"#{stem}-vertices"}]
        columns = [visual.corners]
        by_corner = [("NORMAL", visual.normals, "XYZ", {}), ("COLOR", visual.colors, "RGBA", {"set": "0"})]
        by_corner += [("TEXCOORD", each, "ST", {"set": str(index)}) for index, each in enumerate(visual.uv_maps)]
        for semantic, values, params, attributes in by_corner:
            if values is not None and len(values):
                distinct, indices = _distinct_rows(values)
                source = _add_source(mesh, f"{stem}-{semantic.lower()}{len(columns)}", distinct, params, 7)
                inputs.append({"semantic": semantic, "source": source, **attributes})
                columns.append(indices)
        mesh.add("vertices", id=f"{stem}-vertices").add("input", semantic="POSITION", source=positions)

        rows = np.column_stack(columns)
        for slot in used_slots(visual):
            chosen = visual.face_slots == slot
            sizes = visual.face_sizes[chosen]
            symbol = {"material": slot_symbol(slot)} if visual.looks[slot] else {}
            primitive = mesh.add("triangles" if (sizes == 3).all() else "polylist", count=str(len(sizes)), **symbol)
            for offset, attributes in enumerate(inputs):
                primitive.add("input", offset=str(offset), **attributes)
            if primitive.tag == "polylist":
                primitive.add("vcount", format_array(sizes))
            primitive.add("p", format_array(rows[np.repeat(chosen, visual.face_sizes)]))
        if len(visual.lines):
            lines = mesh.add("lines", count=str(len(visual.lines)))
            lines.add("input", offset="0", **inputs[0])
            lines.add("p", format_array(visual.lines))


def _add_source(mesh: Element, identifier: str, values: Array, params: str, digits: int) -> str:
    values = np.where(np.isfinite(values) & (np.abs(values) > 1e-12), values, 0.0)
    source = mesh.add("source", id=identifier)
    source.add("float_array", format_array(values, digits), id=f"{identifier}-array", count=str(values.size))
    accessor = source.add("technique_common").add(
        "accessor", source=f"#{identifier}-array", count=str(len(values)), stride=str(len(params))
    )
    for name in params:
        accessor.add("param", name=name, type="float")
    return f"#{identifier}"


def _distinct_rows(values: Array) -> tuple[Array, Array]:
    """The different rows, and each row's place among them."""
    rows = np.ascontiguousarray(values, np.float32) + np.float32(0)
    _, first, places = np.unique(rows.view(f"V{rows.shape[1] * 4}").ravel(), return_index=True, return_inverse=True)
    return rows[first], places
