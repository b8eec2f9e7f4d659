"""Where each node goes in the stage. Everything lies under the default prim, so the asset can be referenced."""

from collections import Counter
from collections.abc import Hashable

import numpy as np
from pxr import Sdf

from ....model.asset import Asset, Node, Source
from ....model.report import Report
from ....model.transforms import SHEAR_TOLERANCE, Array, invert, shear
from ..tables import GROUPING_TYPES
from .instancing import prototype_keys
from .names import Namespace, identifier
from .options import Looks, WriteOptions


class Layout:
    def __init__(self, asset: Asset, looks: Looks, options: WriteOptions, report: Report) -> None:
        self.names = Namespace()
        self.paths: dict[Node, Sdf.Path] = {}
        """The prims that are written. What lies in a second instance of a prototype has none."""
        self.parents: dict[Node, Node | None] = {}
        """In the stage, which may differ from the model's. None is the stage's own origin."""
        self.world: dict[Node | None, Array] = {None: np.eye(4)}
        """In the stage's units and axes."""
        self.resets: set[Node] = set()
        self.without_transform: set[Node] = set()
        self.prototypes: dict[Node, Sdf.Path] = {}
        self.contents: dict[Node, Sdf.Path] = {}
        """The prim under which a node's geometry and children go: its own, or its prototype."""
        self.moved: dict[Sdf.Path, Sdf.Path] = {}
        """The paths of the imported file, to those of this one."""

        self._options, self._report = options, report
        self._bodies = {body.node for body in asset.bodies}
        self._solid = (
            self._bodies | {each.node for each in asset.colliders} | set(looks.geometry) | set(looks.primitives)
        )
        self._joints = {joint.node for joint in asset.joints}
        self._keys = prototype_keys(asset, looks, report)
        self._prototype_paths: dict[Hashable, Sdf.Path] = {}
        self.root_node = self._choose_root(asset)
        name = (
            identifier(self.root_node.name, self.root_node.source)
            if self.root_node
            else identifier(asset.name, Source())
        )
        self.root = self.names.claim(Sdf.Path.absoluteRootPath, name)
        self.prototype_folder: Sdf.Path | None = None
        for node in sorted(asset.nodes, key=lambda node: node is not self.root_node):
            if node.parent is None or node.parent in self.contents:
                self._place(node)

    def local_matrix(self, node: Node) -> Array:
        return self.world[node] if node in self.resets else invert(self.world[self.parents[node]]) @ self.world[node]

    def _choose_root(self, asset: Asset) -> Node | None:
        """An imported top prim stays the top, unless what it would take in would change its physics."""
        sizes = Counter(list(node.lineage())[-1] for node in asset.nodes)
        imported = [
            node for node in sizes if node.source.path.count("/") == 1 and node.source.prim_type in GROUPING_TYPES
        ]
        if not imported or (root := max(imported, key=sizes.__getitem__)) in self._keys:
            return None
        covering = {each.node for each in asset.articulations} | {
            node for pair in asset.filtered_pairs for node in pair
        }
        covering |= {node for group in asset.groups for node in group.includes}
        holds_others = root in self._bodies or root in covering or root.animation
        # Lights and cameras beside the asset are no reason to move it.
        physical = {list(part.node.lineage())[-1] for part in (*asset.bodies, *asset.colliders)}
        return None if holds_others and (physical - {root} or (len(sizes) > 1 and root in self._bodies)) else root

    def _place(self, node: Node) -> None:
        units = self._options.units
        world = units.to_stage(node.matrix)
        if node is self.root_node:
            parent, path = None, self.root
            if node not in self._solid and not node.animation:
                # A reference overrides this transform, so the change of up axis is left to the children.
                world = world @ units.turn
        else:
            parent = self._parent(node, world)
            path = self.names.claim(self.contents[parent] if parent else self.root, identifier(node.name, node.source))
        self.parents[node], self.paths[node] = parent, path
        source = node.source
        had_none = node in self._joints or (bool(source.path) and source.prim_type != "Xform")
        if had_none and not (node in self._solid or node in self._keys or node.animation):
            self.without_transform.add(node)
        self.world[node] = self.world[parent] if node in self.without_transform else world
        self._place_contents(node)
        if source.path:
            self._note_move(node, Sdf.Path(source.path), path)

    def _parent(self, node: Node, world: Array) -> Node | None:
        parent = node.parent or self.root_node
        if node not in self._bodies or parent is None:
            return parent
        outer = [each for each in self._stage_lineage(parent) if each in self._bodies]
        choice = self._options.nested_bodies
        if outer and choice != "KEEP":
            was_nested = bool(node.source.path) and node.source.path.startswith(f"{outer[0].source.path or '?'}/")
            if choice == "RESET" or (choice == "AUTO" and was_nested) or outer[-1] is self.root_node:
                self.resets.add(node)
                return parent
            parent = self.parents[outer[-1]]
        # A simulator writes translate and orient, which cannot undo an uneven scale above the body.
        return self.root_node if shear(invert(self.world[parent]) @ world) > SHEAR_TOLERANCE else parent

    def _stage_lineage(self, node: Node | None) -> list[Node]:
        return [node, *self._stage_lineage(self.parents[node])] if node else []

    def _place_contents(self, node: Node) -> None:
        if node not in self._keys:
            self.contents[node] = self.paths[node]
            return
        key = self._keys[node]
        if key not in self._prototype_paths:
            self.prototype_folder = self.prototype_folder or self.names.claim(self.root, "Prototypes")
            self._prototype_paths[key] = self.names.claim(self.prototype_folder, self.paths[node].name)
            self.contents[node] = self._prototype_paths[key]
        self.prototypes[node] = self._prototype_paths[key]

    def _note_move(self, node: Node, old: Sdf.Path, new: Sdf.Path) -> None:
        if self.prototype_folder and new.HasPrefix(self.prototype_folder):
            return
        self.moved.setdefault(old, new)
        went_with_parent = self.moved.get(old.GetParentPath()) == new.GetParentPath() and old.name == new.name
        if old != new and not went_with_parent:
            self._report.approximated(node.name, "path", f"{old} is now {new}")

    def follow(self, old: Sdf.Path) -> Sdf.Path:
        """Where a path of the imported file leads now."""
        prefix = next((each for each in reversed(old.GetPrimPath().GetPrefixes()) if each in self.moved), None)
        return old.ReplacePrefix(prefix, self.moved[prefix]) if prefix else old

    def place_resource(self, name: str, source: Source, folder: str = "") -> Sdf.Path:
        """The path of a material, group or scene: where it was imported from, if that can be."""
        parent = self.root.AppendChild(folder) if folder else self.root
        if source.path:
            old_parent = Sdf.Path(source.path).GetParentPath()
            wanted = self.follow(old_parent)
            instances = {self.paths[node] for node in self.prototypes}
            if wanted.HasPrefix(self.root) and not instances.intersection(wanted.GetPrefixes()):
                parent = wanted
        path = self.names.claim(parent, identifier(name, source))
        if source.path:
            old = Sdf.Path(source.path)
            if self.follow(old) != path:
                self._report.approximated(name, "path", f"{old} is now {path}")
            self.moved.setdefault(old, path)
        return path
