"""The visual scene as a tree of nodes, with every `instance_node` expanded."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace
from urllib.parse import unquote

import numpy as np

from ....model.asset import Node
from ....model.transforms import Array
from ....model.visuals import Visual
from ...common import limits
from ...common.xml_tree import Element
from .document import Document, name_of, note
from .looks import Looks
from .meshes import Geometries, Geometry
from .transforms import is_usable, read_transform

_NOT_READ = {"instance_camera": "cameras are not read", "instance_light": "lights are not read"}


class NodeTree:
    def __init__(self, document: Document, geometries: Geometries, looks: Looks) -> None:
        self._document = document
        self._geometries = geometries
        self._looks = looks
        self._children: dict[Node | None, dict[Node, None]] = defaultdict(dict)
        self._by_id: dict[str, list[Node]] = defaultdict(list)
        self._ids_below: dict[Node, dict[str, list[Node]]] = {}
        self._visuals: dict[tuple[object, ...], Visual] = {}
        self.elements: dict[Node, Element] = {}
        self.shown: dict[Node, list[Geometry]] = defaultdict(list)

    def read(self, scene: Element) -> None:
        nodes: list[Node] = []
        contents: dict[Element, tuple[Array, list[tuple[Geometry, Visual]]]] = {}
        for element, parent_index in self._expand(scene):
            if element not in contents:
                contents[element] = read_transform(self._document, element), self._read_visuals(element)
            local, visuals = contents[element]
            parent = nodes[parent_index] if parent_index >= 0 else None
            above = parent.matrix if parent else self._document.to_z_up
            if not is_usable(matrix := above @ local):
                self._document.warn(element, "the transform is too large to use, and is left out")
                matrix = above.copy()
            node = self.add(name_of(element) or "Node", parent, matrix, bool(note(element, "collision_only")))
            node.visuals = [visual for _, visual in visuals]
            self.shown[node] = [geometry for geometry, _ in visuals]
            self.elements[node] = element
            self._by_id[element.get("id").strip()].append(node)
            nodes.append(node)
        # Blender has one mesh for an object, so the meshes of a node that shows several are copied into one.
        for visuals in {tuple(node.visuals) for node in nodes if len(node.visuals) > 1}:
            self._document.count_mesh_values(sum(each.positions.size + 6 * each.corners.size for each in visuals))

    def add(self, name: str, parent: Node | None, matrix: Array, collision_only: bool = False) -> Node:
        node = Node(name, parent, matrix, collision_only=collision_only)
        self._children[parent][node] = None
        return node

    def insert_above(self, child: Node, name: str, matrix: Array) -> Node:
        node = self.add(name, child.parent, matrix)
        del self._children[child.parent][child]
        child.parent = node
        self._children[node][child] = None
        return node

    def named(self, url: str) -> list[Node]:
        """The nodes with an id: several, where an `instance_node` repeats one."""
        key = url.strip().rpartition("#")[2]
        return (self._by_id.get(key) or self._by_id.get(unquote(key)) or []) if key else []

    def named_below(self, url: str, top: Node) -> list[Node]:
        """Those of `named` that are a node or its descendants."""
        if top not in self._ids_below:
            self._ids_below[top] = ids = defaultdict(list)
            for node in (top, *self.below(top)):
                if node in self.elements:
                    ids[self.elements[node].get("id").strip()].append(node)
        return self._ids_below[top].get(url.strip().rpartition("#")[2], [])

    def below(self, top: Node | None, stop_at: Container[Node] = ()) -> Iterator[Node]:
        """Descendants, parents first, leaving out the subtrees of `stop_at`."""
        waiting = list(self._children[top])[::-1]
        while waiting:
            node = waiting.pop()
            if node not in stop_at:
                yield node
                waiting += reversed(self._children[node])

    def _expand(self, scene: Element) -> list[tuple[Element, int]]:
        """Each node with its parent's index. Nothing is built until the size is known to be within the limits."""
        document = self._document
        expanded: list[tuple[Element, int]] = []
        path: dict[Element, None] = {}
        branches: dict[Element, list[Element]] = {}
        waiting, size = [(element, -1, 0) for element in reversed(self._branches(scene))], 0
        while waiting:
            element, parent_index, depth = waiting.pop()
            while len(path) > depth:
                path.popitem()
            size += 1 + len(element.children) // 16  # A node that shows many meshes counts as several.
            limits.INSTANCES.check(size, document.file_name)
            limits.DEPTH.check(depth + 1, document.file_name)
            if element in path:
                document.warn(element, "instances itself; the cycle is cut")
                continue
            path[element] = None
            if element not in branches:
                branches[element] = self._branches(element)[::-1]
            waiting += [(child, len(expanded), depth + 1) for child in branches[element]]
            limits.INSTANCES.check(size + len(waiting), document.file_name)
            expanded.append((element, parent_index))
        return expanded

    def _branches(self, element: Element) -> list[Element]:
        found = (
            self._document.follow(child, "url", "node") if child.tag == "instance_node" else child
            for child in element.children
            if child.tag in ("node", "instance_node")
        )
        return [child for child in found if child]

    def _read_visuals(self, element: Element) -> list[tuple[Geometry, Visual]]:
        visuals = []
        for instance in element.children:
            source, matrix = None, None
            if instance.tag in _NOT_READ:
                self._document.dropped(instance, _NOT_READ[instance.tag])
            elif instance.tag == "instance_geometry":
                source = self._document.follow(instance, "url", "geometry")
            elif instance.tag == "instance_controller":
                source, matrix = self._rest_shape(instance)
            if source and (geometry := self._geometries.surface_of(source)):
                visual = self._dressed(geometry, instance)
                if matrix is not None:
                    self._document.count_mesh_values(visual.positions.size + 3 * visual.corners.size)
                    visual = visual.transformed(matrix)
                    geometry = Geometry(visual, geometry.symbols, geometry.uv_sets)
                visuals.append((geometry, visual))
        return visuals

    def _rest_shape(self, instance: Element) -> tuple[Element | None, Array | None]:
        """The geometry under a skin or a morph, and the skin's bind shape matrix."""
        document = self._document
        source, matrix, seen = document.follow(instance, "url", "controller"), None, set()
        while source and source.tag == "controller":
            deformer = source.find("skin") or source.find("morph")
            if not deformer or source in seen:
                document.warn(source, "leads to no geometry")
                return None, None
            seen.add(source)
            document.report.dropped(document.subject(instance), deformer.tag, "the mesh is read in its rest shape")
            if values := document.numbers(deformer.find("bind_shape_matrix"), (16,), None):
                matrix = np.vstack([np.reshape(values[:12], (3, 4)) * (1, 1, 1, document.metres), (0, 0, 0, 1)])
            source = document.follow(deformer, "source", "geometry", "controller")
        return source, matrix if matrix is not None and is_usable(matrix) else None

    def _dressed(self, geometry: Geometry, instance: Element) -> Visual:
        """A geometry with an instance's materials; instances that bind the same ones share the result."""
        bindings = instance.find_all("bind_material/technique_common/instance_material")
        by_symbol = {binding.get("symbol"): binding for binding in reversed(bindings)}
        looks = []
        for symbol in geometry.symbols:
            binding = by_symbol.get(symbol) or (bindings[0] if len(bindings) == len(geometry.symbols) == 1 else None)
            if binding:
                looks.append(self._looks.bound(binding, geometry.uv_sets))
            else:  # Before 1.4.1 a face named its material directly.
                material = self._document.lookup(symbol, "material")
                looks.append(self._looks.of(material) if material else None)
        key = (geometry, *looks)
        if key not in self._visuals:
            self._document.count_mesh_values(geometry.visual.positions.size + geometry.visual.corners.size)
            self._visuals[key] = replace(geometry.visual, looks=looks)
        return self._visuals[key]
