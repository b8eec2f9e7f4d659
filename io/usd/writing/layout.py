"""Where each node goes in the stage.

The asset lies under the default prim, so that it can be referenced. What only surrounds it lies beside that prim, and
so does not come along: the physics scene, a ground plane, lights, cameras, and an imported file's other root prims.
"""

import functools
from collections import Counter
from collections.abc import Hashable

import numpy as np
from pxr import Sdf, Tf, Usd, UsdGeom

from ....model.asset import Asset, Node, Source
from ....model.report import Report
from ....model.transforms import SHEAR_TOLERANCE, Array, invert, shear
from ..original import Original
from ..tables import GROUPING_TYPES
from .instancing import prototype_keys
from .names import Namespace, identifier
from .options import Looks, WriteOptions

TOP = Sdf.Path.absoluteRootPath


@functools.cache
def is_type(type_name: str, schema: type[Usd.Typed]) -> bool:
    """Whether a prim of this type is of the schema, as far as this USD knows."""
    return Usd.SchemaRegistry.GetConcreteTypeFromSchemaTypeName(type_name).IsA(Tf.Type.Find(schema))


def top_of(node: Node) -> Node:
    return list(node.lineage())[-1]


class Layout:
    def __init__(self, asset: Asset, looks: Looks, options: WriteOptions, report: Report) -> None:
        self.names = self._namespace()
        self.paths: dict[Node, Sdf.Path] = {}
        """The prims that are written. What lies in a second instance of a prototype has none."""
        self.parents: dict[Node, Node | None] = {}
        """In the stage, which may differ from the model's. None is the stage's own origin."""
        self.world: dict[Node | None, Array] = {None: np.eye(4)}
        """In the stage's units and axes."""
        self.resets: set[Node] = set()
        """The bodies that get `!resetXformStack!`, and did not have it when they were imported."""
        self.without_transform: set[Node] = set()
        self.prototypes: dict[Node, Sdf.Path] = {}
        self.contents: dict[Node, Sdf.Path] = {}
        """The prim under which a node's geometry and children go: its own, or its prototype."""
        self.moved: dict[tuple[str, Sdf.Path], Sdf.Path] = {}
        """The paths of the imported files, each with its origin, to those of this one."""
        self.above_new_geometry: set[Node] = set()
        """These cannot be geometry prims themselves, since USD does not allow one inside another."""

        self._looks, self._options, self._report = looks, options, report
        self._bodies = {body.node for body in asset.bodies}
        self._geometry = {each.node for each in asset.colliders} | {*looks.geometry, *looks.primitives, *looks.kept}
        self._solid = self._bodies | self._geometry
        self._joints = {joint.node for joint in asset.joints}
        self._present = {(each.source.origin, each.source.path) for each in (*asset.nodes, *asset.groups)}
        self._keys = self._prototype_keys(asset)
        self._prototype_paths: dict[Hashable, Sdf.Path] = {}
        self._instances: dict[Sdf.Path, Sdf.Path] = {}
        self._outside = self._surroundings(asset)
        self.root_node, self.root = self._choose_root(asset)
        self.prototype_folder: Sdf.Path | None = None
        # What was imported claims its name before anything new can.
        tops = sorted((node for node in asset.nodes if node.parent is None), key=self._turn_to_be_placed)
        for node in (*tops, *(node for node in asset.nodes if node.parent)):
            if node.parent is None or node.parent in self.contents:
                self._place(node)

    def _turn_to_be_placed(self, node: Node) -> tuple[bool, bool]:
        return node is not self.root_node, not node.source.path

    def _namespace(self) -> Namespace:
        return Namespace()

    def _prototype_keys(self, asset: Asset) -> dict[Node, Hashable]:
        return prototype_keys(asset, self._looks, self._report)

    def original_of(self, source: Source) -> Original | None:
        return self._looks.originals.get(source.origin)

    def is_reset(self, node: Node) -> bool:
        return node in self.resets or self._was_reset(node)

    def _was_reset(self, node: Node) -> bool:
        original = self.original_of(node.source)
        order = original and original.layer.GetAttributeAtPath(f"{node.source.path}.xformOpOrder")
        return bool(order and "!resetXformStack!" in (order.default or ()) and self._has_its_old_parent(node))

    def _has_its_old_parent(self, node: Node) -> bool:
        parent = self.parents[node]
        return node.source.path.rpartition("/")[0] == (parent.source.path if parent else "")

    def local_matrix(self, node: Node) -> Array:
        return self.world[node] if self.is_reset(node) else invert(self.world[self.parents[node]]) @ self.world[node]

    def place_beside(self, node: Node) -> Sdf.Path | None:
        """Where a collider goes that is not the node's own geometry, if the node's prim is to stay that geometry."""
        return None

    def is_in_place(self, source: Source) -> bool:
        """Whether the part's prim is there already, in a weaker layer."""
        return False

    def _surroundings(self, asset: Asset) -> set[Node]:
        """The lights, cameras and ground planes that were added on their own, unless they are all there is."""
        held = {node.parent for node in asset.nodes} | self._bodies
        held |= {target for joint in asset.joints for target in (joint.target0, joint.target1)}
        shapes = {collider.node: collider.settings.shape for collider in asset.colliders}
        alone = [node for node in asset.nodes if not (node.parent or node.source.path or node in held)]
        found = {node for node in alone if shapes.get(node) == "PLANE" or self._looks.is_light_or_camera(node)}
        return found if len(found) < len(asset.nodes) else set()

    def _is_default_prim(self, node: Node) -> bool:
        original = self.original_of(node.source)
        return bool(original and original.default_prim and original.default_prim.HasPrefix(node.source.path))

    def _imported_root(self, asset: Asset) -> Node | None:
        """The default prim of an imported file, or else the largest of its root prims that can hold others."""
        sizes = Counter(map(top_of, asset.nodes))
        imported = [node for node in sizes if node.source.path.count("/") == 1]
        candidates = list(filter(self._is_default_prim, imported))
        candidates = candidates or [node for node in imported if node.source.prim_type in GROUPING_TYPES]
        candidates = candidates or [node for node in imported if node.source.origin]
        if not candidates:
            return None
        root = max(candidates, key=sizes.__getitem__)
        for node in imported:
            original = self.original_of(node.source)
            has_asset_elsewhere = original and (original.default_prim or node.source.origin == root.source.origin)
            is_copy = node.source.path == root.source.path
            if has_asset_elsewhere and not (is_copy or self._is_default_prim(node)):
                self._outside.add(node)
        return root

    def _can_hold(self, root: Node, guests: set[Node], asset: Asset) -> bool:
        """Whether putting these top nodes under the root leaves their physics and its own as they are."""
        covering = {each.node for each in asset.articulations} | {
            node for pair in asset.filtered_pairs for node in pair
        }
        covering |= {node for group in asset.groups for node in group.includes}
        physical = guests.intersection(top_of(part.node) for part in (*asset.bodies, *asset.colliders))
        if root in self._bodies or root.source.prim_type not in GROUPING_TYPES:
            return not guests - self._joints
        return not (physical and (root in covering or root.animation))

    def _choose_root(self, asset: Asset) -> tuple[Node | None, Sdf.Path]:
        """An imported top prim stays the top, unless what it would take in would change its physics."""
        root = self._imported_root(asset)
        guests = {node for node in asset.nodes if node.parent is None and node is not root} - self._outside
        if root and self._can_hold(root, guests, asset):
            if self._keys.pop(root, None):
                self._report.approximated(root.name, "instanceable", "the default prim is written as a copy")
            return root, self.names.claim(TOP, identifier(root.name, root.source))
        name = identifier(asset.name, Source())
        taken = {identifier(node.name, node.source) for node in self._outside}
        return None, self.names.claim(TOP, f"{name}_Asset" if name in taken else name)

    def _place(self, node: Node) -> None:
        world = self._stage_matrix(node)
        parent = None if node is self.root_node or node in self._outside else self._parent(node, world)
        self.parents[node] = parent
        self.paths[node] = path = self._path(node, parent)
        source = node.source
        had_none = node in self._joints or (bool(source.path) and not is_type(source.prim_type, UsdGeom.Xformable))
        if had_none and not (node in self._solid or node in self._keys or node.animation):
            self.without_transform.add(node)
        self.world[node] = self.world[parent] if node in self.without_transform else world
        self._place_contents(node)
        if source.path:
            self._note_move(node, Sdf.Path(source.path), path)
        for above in self._stage_lineage(parent) if node in self._geometry else ():
            if not source.path.startswith(f"{above.source.path}/"):
                self.above_new_geometry.add(above)

    def _stage_matrix(self, node: Node) -> Array:
        units = self._options.units
        is_imported_top = node is self.root_node or (node in self._outside and bool(node.source.path))
        is_plain = node not in self._solid and not node.animation and node.source.prim_type in GROUPING_TYPES
        # A reference overrides a top prim's transform, so the change of up axis is left to the children.
        return units.to_stage(node.matrix) @ (units.turn if is_imported_top and is_plain else np.eye(4))

    def _path(self, node: Node, parent: Node | None) -> Sdf.Path:
        if node is self.root_node:
            return self.root
        above = self.contents[parent] if parent else TOP if top_of(node) in self._outside else self.root
        return self.names.claim(above, identifier(node.name, node.source))

    def _parent(self, node: Node, world: Array) -> Node | None:
        parent = node.parent or self.root_node
        if node not in self._bodies or parent is None:
            return parent
        lineage = self._stage_lineage(parent)
        outer = [each for each in lineage if each in self._bodies]
        choice = self._options.nested_bodies
        was_nested = bool(outer and outer[0].source.path) and node.source.path.startswith(f"{outer[0].source.path}/")
        if outer and choice != "KEEP" and not (choice == "AUTO" and was_nested):
            if choice == "RESET" or outer[-1] is self.root_node:
                self.resets.add(node)
                return parent
            parent = self.parents[outer[-1]]
        # A simulator writes translate and orient, which cannot undo an uneven scale above the body.
        if shear(invert(self.world[parent]) @ world) > SHEAR_TOLERANCE and not self._stays_sheared(node):
            return None if lineage[-1] in self._outside else self.root_node
        return parent

    def _stays_sheared(self, node: Node) -> bool:
        """Whether the body keeps its place although its transform there has shear. One that resets has none."""
        original = self.original_of(node.source)
        prim = original and original.stage.GetPrimAtPath(node.source.path)
        is_at_home = node.parent is not None and node.source.path.rpartition("/")[0] == node.parent.source.path
        return bool(prim and is_at_home and UsdGeom.Xformable(prim).GetResetXformStack())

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
        self.prototypes[node] = self._instances[self.paths[node]] = self._prototype_paths[key]

    def _note_move(self, node: Node, old: Sdf.Path, new: Sdf.Path) -> None:
        if self.prototype_folder and new.HasPrefix(self.prototype_folder):
            return
        origin = node.source.origin
        self.moved.setdefault((origin, old), new)
        went_with_parent = self.moved.get((origin, old.GetParentPath())) == new.GetParentPath() and old.name == new.name
        if old != new and not went_with_parent:
            self._report.approximated(node.name, "path", f"{old} is now {new}")

    def follow(self, old: Sdf.Path, origin: str) -> Sdf.Path:
        """Where a path of an imported file leads now."""
        prefixes = reversed(old.GetPrimPath().GetPrefixes())
        prefix = next((each for each in prefixes if (origin, each) in self.moved), None)
        return old.ReplacePrefix(prefix, self.moved[origin, prefix]) if prefix else old

    def is_gone(self, old: Sdf.Path, origin: str) -> bool:
        """Whether a path of an imported file led to, or into, an object or group that is not written."""
        original = self._looks.originals.get(origin)
        if original is None:
            return False
        for prefix in reversed(old.GetPrimPath().GetPrefixes()):
            if (origin, prefix) in self.moved or (origin, str(prefix)) in self._present:
                return False
            if str(prefix) in original.names:
                return True
        return False

    def in_prototype(self, path: Sdf.Path) -> Sdf.Path:
        """Where the spec lies for a path that may lead into an instance."""
        instance = next((each for each in path.GetPrimPath().GetPrefixes()[:-1] if each in self._instances), None)
        return path.ReplacePrefix(instance, self._instances[instance]) if instance else path

    def seen_from(self, holder: Sdf.Path, target: Sdf.Path) -> Sdf.Path:
        """The target as a property of `holder` must name it: in its own prototype, or else through an instance."""
        folder, inner = self.prototype_folder, self.in_prototype(target)
        if not (folder and inner.HasPrefix(folder)):
            return target
        prototype = inner.GetPrefixes()[folder.pathElementCount]
        if holder.HasPrefix(prototype):
            return inner
        instance = next(path for path, each in self._instances.items() if each == prototype)
        return target.ReplacePrefix(prototype, instance)

    def place_resource(self, name: str, source: Source, folder: str, *, may_be_instanced: bool = False) -> Sdf.Path:
        """The path of a material or a group: where it was imported from, if that can be."""
        parent = self.root.AppendChild(folder)
        if source.path:
            old = Sdf.Path(source.path)
            wanted = self.follow(old.GetParentPath(), source.origin)
            inner = self.in_prototype(wanted.AppendChild(old.name)).GetParentPath()
            if (inner == wanted or may_be_instanced) and (wanted.HasPrefix(self.root) or self._was_outside(source)):
                parent = inner
        return self._claim_resource(parent, name, source)

    def place_scene(self, source: Source) -> Sdf.Path:
        """Beside the default prim, unless the imported file had it elsewhere."""
        parent = TOP
        if source.path:
            old = Sdf.Path(source.path)
            if (source.origin, old.GetPrefixes()[0]) in self.moved or self._was_outside(source):
                parent = self.follow(old.GetParentPath(), source.origin)
        if self.in_prototype(parent.AppendChild("Scene")).GetParentPath() != parent:
            parent = TOP
        return self._claim_resource(parent, source.name or "PhysicsScene", source)

    def _was_outside(self, source: Source) -> bool:
        """Whether it lay beside the default prim of the file whose default prim is this stage's too."""
        root = self.root_node
        if root is None or not source.origin or source.origin != root.source.origin:
            return False
        return not source.path.startswith(f"{root.source.path}/")

    def _claim_resource(self, parent: Sdf.Path, name: str, source: Source) -> Sdf.Path:
        path = self.names.claim(parent, identifier(name, source))
        if source.path:
            old = Sdf.Path(source.path)
            followed = self.follow(old, source.origin)
            if self.in_prototype(followed) != path:
                self._report.approximated(name, "path", f"{old} is now {path}")
            self.moved.setdefault((source.origin, old), followed if self.in_prototype(followed) == path else path)
        return path
