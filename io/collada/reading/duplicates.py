"""Elements that share a name, so that a reference to one of them could mean another."""

from collections.abc import Iterable, Iterator

from ...common.xml_tree import Element

# An id is for the whole document. A reference says what kind it is to, so only two of one kind can be confused.
_BY_ID = {"geometry", "controller", "node", "visual_scene", "material", "effect", "image", "joint"}
_BY_ID |= {"physics_material", "physics_model", "physics_scene", "kinematics_model"}
# These are looked for within their parent. Some writers give the sources of every mesh the same ids.
_WITHIN_PARENT = {"source": "id"} | dict.fromkeys(("rigid_body", "instance_physics_model", "newparam", "joint"), "sid")

NAMED_TAGS = _BY_ID | set(_WITHIN_PARENT)


def duplicates(elements: Iterable[Element]) -> Iterator[tuple[Element, str]]:
    """For each kind, the first element that repeats a name, and a warning. Some files repeat hundreds."""
    firsts: dict[tuple[Element | None, str, str], Element] = {}
    repeats: dict[str, list[tuple[Element, str, Element]]] = {}
    for element in elements:
        scopes = [("id", None)] if element.tag in _BY_ID else []
        scopes += [(_WITHIN_PARENT[element.tag], element.parent)] if element.tag in _WITHIN_PARENT else []
        for attribute, scope in scopes:
            name = element.get(attribute).strip()
            if name and (first := firsts.setdefault((scope, element.tag, name), element)) is not element:
                repeats.setdefault(element.tag, []).append((element, f"{attribute} '{name}'", first))
    for tag, ((element, name, first), *more) in repeats.items():
        message = f"the {name} is also that of the {tag} on line {first.line}, so a reference may lead to the wrong one"
        yield element, message + (f"; {len(more)} more of this kind repeat a name" if more else "")
