"""A mesh's `source` elements as rows of numbers."""

import numpy as np

from ....model.transforms import Array
from ...common.numbers import parse_array
from ...common.xml_tree import Element
from .document import Document

# What a row holds where its source is narrower.
_FILLERS = {"POSITION": (0, 0, 0), "NORMAL": (0, 0, 0), "TEXCOORD": (0, 0), "COLOR": (0, 0, 0, 1)}


class Sources:
    """For one mesh. Each source is decoded once, however many primitives use it."""

    def __init__(self, document: Document, mesh: Element, arrays: dict[Element, Array]) -> None:
        """`arrays` holds the parsed arrays, which meshes may share."""
        self._document = document
        self._arrays = arrays
        self._own = {source.get("id"): source for source in reversed(mesh.find_all("source"))}
        self._tables: dict[tuple[str, str], Array | None] = {}

    def by_corner(self, reference: Element, indices: Array) -> Array | None:
        """The normals, UVs or colours that an input gives the corners."""
        kind = reference.get("semantic")
        if (key := (kind, reference.get("source"))) not in self._tables:
            self._tables[key] = self._table(reference)
        if (table := self._tables[key]) is None:
            return None
        self._document.count_mesh_values(len(indices) * table.shape[1])
        outside = (indices < -1) | (indices >= len(table) - 1)  # -1 is how some writers say "none".
        if outside.any():
            self._document.warn(reference, f"{kind} index {indices[outside][0]} is out of range, and is read as zero")
            indices = np.where(outside, -1, indices)
        return table.take(indices, axis=0)

    def rows(self, reference: Element) -> Array | None:
        """The rows of the source that an input names, as wide as its semantic needs; None if there are none."""
        document = self._document
        # The mesh's own source comes first, since some writers give every mesh the same ids.
        source = self._own.get(reference.get("source").strip().lstrip("#"))
        if not (source := source or document.follow(reference, "source", "source", "float_array")):
            return None
        accessor = source.find("technique_common/accessor")
        array = source if source.tag == "float_array" else source.find("float_array") or source.find("int_array")
        if not (array := array or (accessor and document.follow(accessor, "source", "float_array", "int_array"))):
            return None
        if array not in self._arrays:
            self._arrays[array] = parse_array(array.text, float)
            document.notice_commas(array.text)
        filler, layout = _FILLERS[reference.get("semantic")], accessor or Element("accessor", {})
        values = self._arrays[array][whole_number(layout, "offset") :]
        stride = whole_number(layout, "stride") or len(filler)
        # Counts are often too large, so the data decides; a smaller one marks off a part of a shared array.
        count = min(len(values) // stride, whole_number(layout, "count") or len(values))
        named = [index for index, param in enumerate(layout.find_all("param")[:stride]) if param.get("name")]
        columns = list((named or range(stride))[: len(filler)])
        document.count_mesh_values(count * len(filler))
        rows = np.tile(np.array(filler, float), (count, 1))
        rows[:, : len(columns)] = values[: count * stride].reshape(count, stride)[:, columns]
        return rows if count else None

    def _table(self, reference: Element) -> Array | None:
        """The rows made sound, with a last one of zeros that stands in for a bad index."""
        kind, rows = reference.get("semantic"), self.rows(reference)
        if rows is None:
            return None
        if not (sound := np.abs(rows) < 1e15).all():
            self._document.warn(reference, f"{kind} values that are NaN or not numbers are read as zero")
            rows[~sound] = 0
        if kind == "NORMAL":
            rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-30)[:, None]
        return np.vstack([rows, np.zeros(rows.shape[1])], dtype=np.float32)


def whole_number(element: Element, attribute: str) -> int:
    """0 where it is absent or no such number."""
    text = element.get(attribute).strip()
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0
