"""The layout of an export in place: imported prims stay where they are, and new ones go among them."""

from collections.abc import Callable, Hashable

from pxr import Sdf, UsdGeom

from ....model.asset import Asset, Node, Source
from ....model.report import Report
from ....model.transforms import Array
from ..tables import GROUPING_TYPES
from ..writing.instancing import prototype_keys
from ..writing.layout import TOP, Layout, is_type, top_of
from ..writing.names import Namespace, identifier
from ..writing.options import Looks, WriteOptions


class LayoutInPlace(Layout):
    """`looks.originals` holds the one file. Of several copies of an imported part, one alone has its origin."""

    def __init__(
        self, asset: Asset, looks: Looks, options: WriteOptions, report: Report, is_in_file: Callable[[Sdf.Path], bool]
    ) -> None:
        ((self.origin, self.original),) = looks.originals.items()
        self.arrivals: dict[Sdf.Path, Sdf.Path] = {}
        """The imported prims that have a new parent: from each one's new path to its old."""
        self._unlisted = set(self.original.unlisted)
        self._is_in_file = is_in_file
        self._roots = {each.node for each in asset.articulations}
        super().__init__(asset, looks, options, report)

    def is_in_place(self, source: Source) -> bool:
        return bool(source.path) and source.origin == self.origin

    def imported_path(self, path: Sdf.Path) -> Sdf.Path:
        """The opposite of `follow`."""
        moved = (
            next((each for each in reversed(path.GetPrefixes()) if each in self.arrivals), None)
            if self.arrivals
            else None
        )
        return path.ReplacePrefix(moved, self.arrivals[moved]) if moved else path

    def home_of(self, old: Sdf.Path) -> Sdf.Path:
        """Where an imported prim is if it stays with its parent."""
        return self.follow(old.GetParentPath(), self.origin).AppendChild(old.name)

    def _namespace(self) -> Namespace:
        def is_reserved(path: Sdf.Path) -> bool:
            old = self.imported_path(path)
            return bool(self.original.prim(old)) or str(old) in self._unlisted or self._is_in_file(old)

        return Namespace(is_reserved)

    def _prototype_keys(self, asset: Asset) -> dict[Node, Hashable]:
        return prototype_keys(asset, self._looks, self._report, lambda node: not self.is_in_place(node.source))

    def _choose_root(self, asset: Asset) -> tuple[Node | None, Sdf.Path]:
        """The top of the file's asset, which takes in whatever new top nodes it can. It may be new itself."""
        tops = [node for node in asset.nodes if node.parent is None]
        stayed = {node for node in tops if self._is_at_home(node, None)}
        default = next(
            (node for node in asset.nodes if self.is_in_place(node.source) and self._is_default_prim(node)), None
        )
        root = top_of(default) if default else None
        if root is None and len(stayed) == 1 and not self.original.default_prim:
            root = next(iter(stayed))
        guests = {node for node in tops if node is not root} - stayed - self._outside
        left_out = {each for each in guests if not (root and self._can_hold(root, {each}, asset))}
        self._outside |= (stayed | left_out) - {root}
        if default:
            for node in sorted(left_out, key=lambda node: node.name):
                message = f"{default.name} cannot hold it, so it lies beside the default prim, and a reference lacks it"
                self._report.warn(node.name, "path", message)
        if root is None:
            return None, TOP
        return root, Sdf.Path(root.source.path) if root in stayed else self._arrive(root, TOP)

    def _is_at_home(self, node: Node, parent: Node | None) -> bool:
        """Whether this is the parent that the import gave the node. Prims that are no objects may lie between."""
        if not self.is_in_place(node.source) or (parent and not self.is_in_place(parent.source)):
            return False
        above = node.source.path.rpartition("/")[0]
        while above and above not in self.original.names:
            above = above.rpartition("/")[0]
        return above == (parent.source.path if parent else "")

    def _stage_matrix(self, node: Node) -> Array:
        is_new_root = node is self.root_node and not self.is_in_place(node.source)
        return super()._stage_matrix(node) if is_new_root else self._options.units.to_stage(node.matrix)

    def _path(self, node: Node, parent: Node | None) -> Sdf.Path:
        if node is self.root_node:
            return self.root
        if self._is_at_home(node, parent):
            return self.home_of(Sdf.Path(node.source.path))
        return self._arrive(node, self.contents[parent] if parent else TOP)

    def _arrive(self, node: Node, above: Sdf.Path) -> Sdf.Path:
        path = self.names.claim(above, identifier(node.name, node.source))
        if self.is_in_place(node.source):
            self.arrivals[path] = Sdf.Path(node.source.path)
        return path

    def _parent(self, node: Node, world: Array) -> Node | None:
        if self._is_at_home(node, node.parent) and self._options.nested_bodies in ("AUTO", "KEEP"):
            return node.parent
        parent = super()._parent(node, world)
        if node in self._joints and node not in self._solid:
            # A joint may lie anywhere, and is no reason to open an instance.
            instances = [
                each for each in self._stage_lineage(parent) if each.instanced and self.is_in_place(each.source)
            ]
            return self.parents[instances[-1]] if instances else parent
        while parent and not self._is_at_home(node, parent) and self.place_beside(parent) is not None:
            parent = self.parents[parent]
        return parent

    def place_beside(self, node: Node) -> Sdf.Path | None:
        is_geometry = self.is_in_place(node.source) and is_type(node.source.prim_type, UsdGeom.Gprim)
        holds_nothing = node not in self._bodies and node not in self._roots and not node.animation
        parent = self.parents[node]
        if is_geometry and holds_nothing and parent and not self.is_reset(node):
            return self.contents[parent] if parent.source.prim_type in GROUPING_TYPES else None
        return None

    def _note_move(self, node: Node, old: Sdf.Path, new: Sdf.Path) -> None:
        if self.is_in_place(node.source):
            super()._note_move(node, old, new)

    def place_resource(self, name: str, source: Source, folder: str, *, may_be_instanced: bool = False) -> Sdf.Path:
        if self.is_in_place(source):
            return self._stay(source)
        parent = self.root.AppendChild(folder)
        there = self.original.prim(self.imported_path(parent))
        is_usable = there.typeName in GROUPING_TYPES if there else str(parent) not in self._unlisted
        if not is_usable or self.is_gone(self.imported_path(parent), self.origin):
            parent = self.root
        return self.names.claim(parent, identifier(name, source))

    def place_scene(self, source: Source) -> Sdf.Path:
        return self._stay(source) if self.is_in_place(source) else self.names.claim(TOP, "PhysicsScene")

    def _stay(self, source: Source) -> Sdf.Path:
        return self.follow(Sdf.Path(source.path), self.origin)
