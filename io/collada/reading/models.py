"""A physics scene's instances of models, nested and repeated, expanded into bodies and the nodes that they move."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

import numpy as np

from ....model.asset import Body, Node
from ....model.transforms import Array
from ...common import limits
from ...common.xml_tree import Element, find_first
from .document import Document, name_of, px_extras
from .nodes import NodeTree
from .transforms import read_px_pose


@dataclass(eq=False)
class ModelInstance:
    element: Element
    sid: str
    outer: "ModelInstance | None"
    parent: Node | None
    """The node that the model is placed under."""
    origin: Array
    """The pose that the model's "world" has in ours."""
    bodies: dict[str, "BodyInstance"] = field(default_factory=dict)
    """By sid, also those of nested models, and by `instance sid/sid` and `model id/sid`."""

    def lineage(self) -> Iterator["ModelInstance"]:
        model: ModelInstance | None = self
        while model:
            yield model
            model = model.outer


@dataclass(eq=False)
class BodyInstance:
    element: Element
    binding: Element | None
    """The `instance_rigid_body`."""
    model: ModelInstance
    target: Node | None
    px: list[Element]
    """The PhysX extras, overrides first."""
    global_pose: Array | None

    # Set once the body is placed.
    body: Body = field(init=False)
    core_frame: Array = field(default_factory=lambda: np.eye(4))
    """What the core's transforms are relative to, with any scale that applies to them."""
    px_frame: Array | None = None
    """What the PhysX poses are relative to; None on the standard chain."""

    @property
    def name(self) -> str:
        return name_of(self.element) or "Body"

    @property
    def techniques(self) -> list[Element]:
        """Where the body's fields are, the instance's overrides first."""
        found = (each.find("technique_common") for each in (self.binding, self.element) if each)
        return [technique for technique in found if technique]


class Instances:
    def __init__(self, document: Document, tree: NodeTree, scene: Element | None) -> None:
        self._document = document
        self._tree = tree
        self._turns: dict[tuple[str, str, Node | None], Iterator[Node]] = {}
        self._anywhere: dict[str, BodyInstance] = {}
        self.models: list[ModelInstance] = []
        self.bodies: list[BodyInstance] = []
        for element, instance, outer_index, bindings in self._expand(scene) if scene else ():
            self._add_model(element, instance, self.models[outer_index] if outer_index >= 0 else None, bindings)

    def find_body(self, reference: str, model: ModelInstance) -> BodyInstance | None:
        """The body that an attachment names: `sid`, `#sid`, `./sid`, `#model/sid` or `instance/sid`."""
        path = _sid_path(reference)
        for key in dict.fromkeys(("/".join(path[-2:]), path[-1])):
            if found := next((each.bodies[key] for each in model.lineage() if key in each.bodies), None):
                return found
            if "/" in key and key in self._anywhere:
                return self._anywhere[key]
        return None if self._tree.named(path[-1]) else self._anywhere.get(path[-1])

    def node_for(self, url: str, role: str, above: Node | None) -> Node | None:
        """Where `instance_node` repeats an id, each asker in a role gets the next copy, below `above` if any is."""
        nodes = self._tree.named(url)
        if len(nodes) < 2:
            return nodes[0] if nodes else None
        if above:
            nodes = self._tree.named_below(url, above) or nodes
        return next(self._turns.setdefault((url, role, above), iter(nodes)), nodes[0])

    def _expand(self, scene: Element) -> list[tuple[Element, Element, int, list[Element]]]:
        """Each model with its instance, its outer model's index and its bindings, the outermost first."""
        document = self._document
        expanded: list[tuple[Element, Element, int, list[Element]]] = []
        path: dict[Element, None] = {}
        sizes: dict[Element, int] = {}
        waiting, size = [(each, -1, 0, []) for each in reversed(scene.find_all("instance_physics_model"))], 0
        while waiting:
            instance, outer_index, depth, handed_down = waiting.pop()
            while len(path) > depth:
                path.popitem()
            if not (element := document.follow(instance, "url", "physics_model")):
                continue
            if element in path:
                document.warn(instance, f"the model '{name_of(element)}' instances itself; the cycle is cut")
                continue
            path[element] = None
            if element not in sizes:
                sizes[element] = len(element.children) + len(element.find_all("rigid_body/technique_common/shape"))
            bindings = handed_down + instance.find_all("instance_rigid_body")
            size += 1 + sizes[element] + len(bindings)
            limits.INSTANCES.check(size, document.file_name)
            limits.DEPTH.check(depth + 1, document.file_name)
            nested = element.find_all("instance_physics_model")
            own, for_nested = self._share_out(bindings, element, nested)
            waiting += [(each, len(expanded), depth + 1, for_nested[each]) for each in reversed(nested)]
            expanded.append((element, instance, outer_index, own))
        return expanded

    def _share_out(
        self, bindings: list[Element], model: Element, nested: list[Element]
    ) -> tuple[list[Element], dict[Element, list[Element]]]:
        """An instance may also bind the bodies of the models nested in its own."""
        for_nested: dict[Element, list[Element]] = defaultdict(list)
        if not nested:
            return bindings, for_nested
        own, sids = [], {body.get("sid") for body in model.find_all("rigid_body")}
        by_sid = {each.get("sid"): each for each in nested if each.get("sid")}
        for binding in bindings:
            *route, sid = _sid_path(binding.get("body"))
            inner = next((by_sid[step] for step in route if step in by_sid), None)
            if not inner and sid not in sids and len(nested) == 1:
                inner = nested[0]
            (for_nested[inner] if inner else own).append(binding)
        return own, for_nested

    def _add_model(
        self, element: Element, instance: Element, outer: ModelInstance | None, bindings: list[Element]
    ) -> None:
        parent = outer.parent if outer else None
        if url := instance.get("parent"):
            if not (named := self.node_for(url, "parent", parent)):
                self._document.warn(instance, f"the parent node '{url}' is missing")
            parent = named or parent
        origin = parent.pose if parent else self._document.to_z_up
        model = ModelInstance(element, instance.get("sid"), outer, parent, origin)
        self.models.append(model)
        for body, binding in self._pair(element.find_all("rigid_body"), bindings):
            url = binding.get("target").strip("# ") if binding else ""
            target = self.node_for(url, "target", parent)
            if binding and url and not target:
                self._document.warn(binding, f"the target node '{url}' is missing; the body gets one of its own")
            px = px_extras(binding, "px_rigid_body_override", "px_rigid_body") + px_extras(body, "px_rigid_body")
            pose = read_px_pose(self._document, find_first(px, "global_pose"))
            self.bodies.append(added := BodyInstance(body, binding, model, target, px, pose))
            sid = body.get("sid")
            for scope in (self._anywhere, *(each.bodies for each in model.lineage())):
                for key in (sid, f"{model.sid}/{sid}", f"{element.get('id')}/{sid}"):
                    scope.setdefault(key, added)

    def _pair(self, bodies: list[Element], bindings: list[Element]) -> list[tuple[Element, Element | None]]:
        """Each body with each of its bindings, or with none. Sids may repeat, and are then taken in turn."""
        by_sid: dict[str, list[Element]] = defaultdict(list)
        for body in bodies:
            by_sid[body.get("sid")].append(body)
        bound: dict[Element, list[Element]] = {body: [] for body in bodies}
        uses: dict[str, int] = defaultdict(int)
        for binding in bindings:
            sid = _sid_path(binding.get("body"))[-1]
            if not (named := by_sid.get(sid) if sid else bodies):
                self._document.warn(binding, f"the rigid body '{binding.get('body')}' is missing")
                continue
            earlier = bound[named[uses[sid] % len(named)]]
            uses[sid] += 1
            if not earlier or earlier[0].parent is binding.parent:  # Else an outer instance has overridden it.
                earlier.append(binding)
        return [(body, binding) for body in bodies for binding in bound[body] or [None]]


def _sid_path(reference: str) -> list[str]:
    return unquote(reference.strip().rpartition("#")[2]).split("/")
