"""How a COLLADA 1.5 scene binds kinematics models, and their joints, to nodes."""

from collections import defaultdict
from dataclasses import dataclass, field

from ....model.asset import Node
from ...common.xml_tree import Element
from .document import Document
from .nodes import NodeTree


@dataclass(eq=False)
class Robot:
    model: Element
    root: Node | None = None
    """The node that the model is bound to."""
    axis_sids: dict[str, str] = field(default_factory=dict)
    """For a joint's sid, the sid of the node transform that it moves."""


def find_robots(document: Document, tree: NodeTree) -> list[Robot]:
    """The bound models. In a file that binds none, each model of the libraries stands once."""
    root = document.root
    libraries = root.find_all("library_articulated_systems") + root.find_all("library_kinematics_scenes")
    if not (models := root.find_all("library_kinematics_models/kinematics_model")):
        return []
    references, instanced = {}, {}
    for element in (each for library in libraries for each in library.descendants()):
        if element.tag == "newparam" and (target := element.find_text("SIDREF")):
            references[element.get("sid")] = target
        elif element.tag == "bind" and (param := element.find("param")):
            references[element.get("symbol")] = param.get("ref") or param.text.strip()
        elif element.tag == "instance_kinematics_model":
            instanced[element.get("sid")] = document.follow(element, "url", "kinematics_model")

    def resolve(holder: Element | None) -> list[str]:
        """The steps of the address that a chain of parameters ends in."""
        address = (holder.find_text("param") or holder.find_text("SIDREF")) if holder else ""
        for _ in range(16):
            address = references.get(address.rpartition("/")[2], address)
        return address.split("/")

    def model_at(address: list[str]) -> Element | None:
        named = (instanced.get(step) or document.lookup(step, "kinematics_model") for step in reversed(address))
        return next(filter(None, named), models[0] if len(models) == 1 else None)

    axis_sids: dict[Element | None, dict[str, str]] = defaultdict(dict)
    for binding in root.find_all("scene/instance_kinematics_scene/bind_joint_axis"):
        if len(address := resolve(binding.find("axis"))) > 1:
            axis_sids[model_at(address)][address[-2]] = binding.get("target").rpartition("/")[2]
    robots = []
    for binding in root.find_all("scene/instance_kinematics_scene/bind_kinematics_model"):
        if model := model_at(resolve(binding)):
            robots.append(Robot(model, _node_at(tree, binding.get("node")), axis_sids[model]))
        else:
            document.warn(binding, "names no kinematics model")
    return robots or [Robot(model) for model in models]


def _node_at(tree: NodeTree, address: str) -> Node | None:
    """An id, followed by the sids of nodes below it."""
    first, *sids = address.split("/")
    node = next(iter(tree.named(first)), None)
    for sid in sids if node else ():
        below = (each for each in tree.below(node) if each in tree.elements)
        node = next((each for each in below if tree.elements[each].get("sid") == sid), node)
    return node
