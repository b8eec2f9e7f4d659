"""Writes back what an import kept, under the names that the parts have now; and the keyframes."""

from ....model.asset import Node
from ...common.xml_tree import Element
from ...robots.notes import HOME, robot_of
from ...robots.spelling import amounts, coordinates
from ...robots.tree import Link
from .output import Output

_REFERENCES = {
    "joint": "joint jointinparent joint1 joint2",
    "body": "body body1 body2 target subtree1 subtree2",
    "site": "site site1 site2 refsite sidesite cranksite slidersite",
    "geom": "geom geom1 geom2",
    "tendon": "tendon tendon1 tendon2",
    "actuator": "actuator",
    "camera": "camera",
    "flex": "flex",
    "mesh": "mesh",
}
_KIND_OF = {attribute: kind for kind, attributes in _REFERENCES.items() for attribute in attributes.split()}
_TYPED = {"objname": "objtype", "refname": "reftype"}


def follow_renames(output: Output, robot: Node | None, element: Element) -> str:
    """Rename all that the element refers to. If something is not in the export, nothing changes, and that is named."""
    changes = []
    for each in (element, *element.descendants()):
        for attribute, old in each.attributes.items():
            kind = _KIND_OF.get(attribute) or each.get(_TYPED.get(attribute, "")).removeprefix("x")
            if kind and (kind, old) != ("body", "world"):
                if (new := output.names.renamed(robot, kind, old)) is None:
                    return f"the {kind} {old}"
                changes.append((each, attribute, new))
    for each, attribute, new in changes:
        each.set(**{attribute: new})
    return ""


def write_element(output: Output, robot: Node | None, kind: str, element: Element, into: Element | None = None) -> bool:
    """Into the section of its kind, unless `into` is given. False if it had to be left out."""
    old = element.get("name")
    element.set(material="")
    if element.get("plugin") or element.find("plugin"):
        output.report.dropped(old or "Scene", kind, "it needs a plugin, and those are not kept")
        return False
    if missing := follow_renames(output, robot, element):
        subject = old or (robot.name if robot else "Scene")
        output.report.dropped(subject, kind, f"it was kept from an import, but {missing} is not in this export")
        return False
    if old:
        element.set(name=output.names.new(kind, old))
        output.names.remember(robot, kind, old, element.get("name"))
    (into or output.sections[kind]).children.append(element)
    return True


def write_kept(output: Output) -> None:
    holders: list[tuple[Node | None, Element | None, Link]] = [
        (robot, kept.find("worldbody"), output.tree.world) for robot, kept in output.robots.items()
    ]
    for link in output.elements:
        if link.node and output.tree.link_of[link.node] is link:
            holders.append((robot_of(link.node), output.kept(link.node), link))
    for robot, kept, link in holders:
        for each in kept.children if kept else ():
            if each.tag in ("camera", "light"):
                write_element(output, robot, each.tag, each, output.elements[link])
    for robot, kept in output.robots.items():
        for section in kept.children:
            own = output.sections.get(section.tag)
            if section.tag in ("contact", "equality", "sensor", "custom"):
                for each in section.children:
                    write_element(output, robot, section.tag, each)
            elif section.tag == "asset":
                _write_kept_assets(output, section)
            elif own and section.tag in ("size", "visual", "statistic") and not (own.attributes or own.children):
                output.sections[section.tag] = section


def _write_kept_assets(output: Output, kept: Element) -> None:
    assets = output.sections["asset"]
    materials = {each.get("name"): each for each in assets.find_all("material")}
    for each in kept.children:
        if each.tag == "material" and each.get("name") in materials:
            materials[each.get("name")].set(**each.attributes)
        elif each.tag == "texture" and not any(other.get("type") == "skybox" for other in assets.children):
            each.set(name="")
            assets.children.append(each)


def write_keys(output: Output) -> None:
    states, section = output.states, output.sections["keyframe"]
    start = Element("key", {"name": HOME})
    start.set(qpos=coordinates([value for each in states for value in each.position]))
    speeds = [value for each in states for value in each.velocity]
    start.set(qvel=amounts(*speeds) * any(speeds), ctrl=amounts(*output.controls) * any(output.controls))
    is_needed = any(output.controls) or not all(each.is_default for each in states)
    actuators = [each.get("name") for each in output.sections["actuator"].children]
    for robot, kept in output.robots.items():
        if not (keys := kept.find("keyframe")) or not keys.children:
            continue
        layout = {
            kind: [output.names.renamed(robot, kind, each.get("name")) for each in keys.find_all(kind)]
            for kind in ("joint", "actuator")
        }
        for key in keys.find_all("key"):
            if key.get("name") == HOME:
                is_needed = True
                section.children += [start] * (start not in section.children)
            elif layout["joint"] == [each.name for each in states] and len(output.robots) == 1:
                if layout["actuator"] != actuators and (key.get("ctrl") or key.get("act")):
                    output.report.dropped(key.get("name"), "ctrl", "the keyframe's actuators have changed")
                    key.set(ctrl="", act="")
                key.set(
                    **dict.fromkeys(
                        ("mpos", "mquat") if len(output.document.mocap) != int(keys.get("mocap")) else (), ""
                    )
                )
                section.children.append(key)
            else:
                output.report.dropped(
                    key.get("name") or robot.name, "keyframe", "the joints have changed since the import"
                )
    if is_needed:
        section.children = section.children if start in section.children else [start, *section.children]
        output.document.key = HOME
