"""What is left of an element when all that we model is taken out, and putting that back on export."""

from collections.abc import Callable

from ..common.numbers import parse_number
from ..common.xml_tree import Element

_SHAPE = ("name", "origin geometry material")
_MODELLED = {
    "link": ("name", "inertial visual collision"),
    "visual": _SHAPE,
    "collision": _SHAPE,
    "joint": ("name type", "origin parent child axis mimic"),
    "limit": ("lower upper effort velocity", ""),
    "dynamics": ("damping friction", ""),
}
"""Attributes, and children."""


def left_over(element: Element) -> Element:
    attributes, children = (each.split() for each in _MODELLED[element.tag])
    rest = Element(element.tag, {name: text for name, text in element.attributes.items() if name not in attributes})
    if element.tag == "limit":
        # A zero means "not known", and is no setting of ours.
        rest.set(**{name: "0" for name in ("effort", "velocity") if parse_number(element.get(name)) == 0})
    for child in (each for each in element.children if each.tag not in children):
        if not (element.tag == "joint" and child.tag in ("limit", "dynamics")):
            rest.children.append(child)
        elif (inner := left_over(child)).attributes or inner.children:
            rest.children.append(inner)
    return rest


def follow_renames(element: Element, new_name: Callable[[str, str], str | None]) -> None:
    """Other programs name links and joints in attributes and in text, in tags of their own."""
    for each in (element, *element.descendants()):
        for attribute, old in each.attributes.items():
            word = (each.tag if attribute == "name" else attribute).lower()
            kinds = ("link", "joint") if word == "reference" else [kind for kind in ("link", "joint") if kind in word]
            if new := next(filter(None, (new_name(kind, old) for kind in kinds)), None):
                each.set(**{attribute: new})
        words = f"{each.tag} {each.get('name')}".lower()
        for kind, hints in (("joint", ("joint", "mimic")), ("link", ("link", "frame", "body"))):
            if any(hint in words for hint in hints) and (new := new_name(kind, each.text.strip())):
                each.text = each.text.replace(each.text.strip(), new)
                break
