"""XML as a light tree that knows its line numbers, parsed from bytes and written to them.

ElementTree keeps no line numbers and has no hook for limits, so this sits directly on its parser, expat.
Nothing here recurses: documents nest more deeply than Python's stack.
"""

import codecs
import functools
import re
from collections.abc import Iterator, Sequence
from xml.parsers import expat

from ...model.report import AssetError, Report
from . import limits

_NO_ATTRIBUTES: dict[str, str] = {}
_SIGNATURES = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (b"<\0", "utf-16-le"),
    (b"\0<", "utf-16-be"),
)
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_ENTITY_REFERENCE = re.compile(r"&(?!#|(?:amp|lt|gt|quot|apos);)")
_NEEDS_ESCAPE = re.compile('[&<>"\x00-\x1f\ud800-\udfff\ufffe\uffff]')
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_ENDS_EARLY = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
    )
}


class Element:
    """A parsed element's tag has lost its namespace prefix, unless `parse` was asked for `prefixes`."""

    __slots__ = ("attributes", "children", "line", "parent", "tag", "text")

    def __init__(
        self, tag: str, attributes: dict[str, str], parent: "Element | None" = None, text: str = "", line: int = 0
    ) -> None:
        self.tag = tag
        self.attributes = attributes or _NO_ATTRIBUTES
        self.parent = parent
        self.text = text
        self.line = line
        self.children: list[Element] = []

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    def find(self, path: str) -> "Element | None":
        """The first child at each step of a path such as `limits/linear/min`."""
        element = self
        for tag in path.split("/"):
            for child in element.children:
                if child.tag == tag:
                    element = child
                    break
            else:
                return None
        return element

    def find_all(self, path: str) -> "list[Element]":
        found: list[Element] = [self]
        for tag in path.split("/"):
            found = [child for element in found for child in element.children if child.tag == tag]
        return found

    def find_text(self, path: str) -> str:
        found = self.find(path)
        return found.text.strip() if found else ""

    def descendants(self) -> "Iterator[Element]":
        """In document order."""
        waiting = self.children[::-1]
        while waiting:
            element = waiting.pop()
            yield element
            waiting += element.children[::-1]

    def add(self, tag: str, text: str = "", /, **attributes: str) -> "Element":
        child = Element(tag, attributes, None, text)
        self.children.append(child)
        return child

    def set(self, **attributes: str) -> None:
        """An empty value takes the attribute away."""
        merged = self.attributes | attributes
        self.attributes = {name: value for name, value in merged.items() if value or name not in attributes}


def find_first(elements: Sequence[Element | None], path: str) -> Element | None:
    """The path in the first element that has it: an override comes before what it overrides."""
    for element in elements:
        if element and (found := element.find(path)):
            return found
    return None


def parse(data: bytes, file_name: str, report: Report, *, prefixes: bool = False) -> Element:
    data = _as_utf8(data, file_name, report)
    # Editors leave blank lines before the declaration, and padding after the end; expat takes neither.
    content = data.lstrip()
    first_line = data.count(b"\n", 0, len(data) - len(content))
    data = content.rstrip(b"\0\x1a")
    if (brackets := data.count(b"<")) > limits.ELEMENTS.most:
        limits.ELEMENTS.check(brackets - data.count(b"</"), file_name)

    parser = expat.ParserCreate("utf-8")
    parser.buffer_text, parser.buffer_size, parser.specified_attributes = True, 2**20, True
    top = Element("", {})
    path, pieces = [top], []

    def start(tag: str, attributes: dict[str, str]) -> None:
        parent = path[-1]
        local_name = tag.rpartition(":")[2] if ":" in tag and not prefixes else tag
        element = Element(local_name, attributes, parent, "", parser.CurrentLineNumber + first_line)
        parent.children.append(element)
        path.append(element)
        pieces.clear()
        if len(path) > limits.DEPTH.most:
            limits.DEPTH.check(len(path) - 1, file_name)

    def end(_tag: str) -> None:
        element = path.pop()
        if not element.children:
            element.text = "".join(pieces)
        pieces.clear()

    ampersands = functools.cache(lambda: data.count(b"&"))

    def declare_entity(name: str, _is_parameter: bool, value: str | None, *_source: str | None) -> None:
        if value is None:
            report.dropped(file_name, "DOCTYPE", f"the external entity '{name}' is not read")
        elif _ENTITY_REFERENCE.search(value) or "<" in value:
            raise AssetError(f"{file_name}: passes the limit on entity expansion: '{name}' holds entities or markup")
        else:
            limits.ENTITY_TEXT.check(len(value) * ampersands(), file_name)

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = pieces.append, declare_entity
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        cause = "the file is cut short" if error.code in _ENDS_EARLY else expat.ErrorString(error.code)
        place = f"line {error.lineno + first_line}, column {error.offset + 1}"
        raise AssetError(f"{file_name}: not well-formed XML at {place}: {cause}") from None
    return top.children[0]


def _as_utf8(data: bytes, file_name: str, report: Report) -> bytes:
    """What the bytes are outranks what the declaration says, since editors re-encode a file and leave that line."""
    for signature, encoding in _SIGNATURES:
        if data.startswith(signature):
            return data.decode(encoding, "replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    if data.isascii():
        return data
    declared = _DECLARED_ENCODING.match(data)
    for encoding in ("utf-8", declared[1].decode() if declared else "utf-8"):
        # Files that say Latin-1 come from Windows, whose code page is a superset of it.
        encoding = "cp1252" if encoding.lower() in ("iso-8859-1", "latin1", "latin-1") else encoding
        try:
            text = data.decode(encoding)
            if text.lstrip().startswith("<"):
                return text.encode()
        except (ValueError, LookupError):
            continue
    report.warn(file_name, "encoding", "the text is not in the encoding that it declares; read as Windows Latin-1")
    return data.decode("cp1252", "replace").encode()


def serialize(root: Element) -> bytes:
    lines = ['<?xml version="1.0" encoding="utf-8"?>']
    waiting: list[tuple[Element | str, str]] = [(root, "")]
    while waiting:
        element, indent = waiting.pop()
        if isinstance(element, str):
            lines.append(f"{indent}</{element}>")
            continue
        opening = element.tag
        for name, value in element.attributes.items():
            opening += f' {name}="{_escape(value)}"'
        if element.children:
            lines.append(f"{indent}<{opening}>")
            waiting.append((element.tag, indent))
            deeper = indent + "  "
            waiting += [(child, deeper) for child in reversed(element.children)]
        elif element.text:
            lines.append(f"{indent}<{opening}>{_escape(element.text)}</{element.tag}>")
        else:
            lines.append(f"{indent}<{opening}/>")
    return "\n".join([*lines, ""]).encode()


def _escape(text: str) -> str:
    """Characters that XML cannot hold at all become the replacement character."""
    return _NEEDS_ESCAPE.sub(lambda match: _ESCAPES.get(match[0], "\ufffd"), text)
