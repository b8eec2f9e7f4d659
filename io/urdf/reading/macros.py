"""Expands xacro with the `xacro` package. That evaluates the file's expressions as Python, so it runs isolated."""

import io
import re
from collections.abc import Mapping
from contextlib import redirect_stderr, suppress
from functools import partial
from pathlib import Path
from typing import cast
from unittest.mock import patch
from xml.dom import minidom

from ....model.report import AssetError, Entry, Report
from ...common import limits
from ...common.documents import read_bytes
from ...common.isolation import Caps, run_isolated
from ...common.references import is_remote
from ...common.xml_tree import Element, parse, serialize
from ..packages import Packages

SECONDS, MEGABYTES = 20.0, 1024
_NAMESPACE = "http://www.ros.org/wiki/xacro"
_ARGUMENT = re.compile(r"\$\(arg\s+([^\s)]+)\s*\)")
_COLOR = re.compile(r"\x1b\[[\d;]*m")


def has_macros(root: Element) -> bool:
    return any(each.tag.startswith("xacro:") for each in root.descendants())


def declared_arguments(path: Path) -> dict[str, str]:
    """The arguments that a file itself declares or uses, with their defaults. Nothing is evaluated."""
    found: dict[str, str] = {}
    with suppress(AssetError):
        root = parse(read_bytes(path), path.name, Report(), prefixes=True)
        for element in (root, *root.descendants()):
            for name in _ARGUMENT.findall(" ".join(element.attributes.values())):
                found.setdefault(name, "")
            if element.tag == "xacro:arg" and element.get("name"):
                found[element.get("name")] = element.get("default")
    return found


def expand(path: Path, packages: Packages, arguments: Mapping[str, str], report: Report) -> bytes:
    caps = Caps(f"{path.name}: expanding its macros", SECONDS, MEGABYTES, runs_code=True)
    data, entries = run_isolated(partial(_expand, path, packages, arguments), caps)
    report.extend(entries)
    return data


class _Arguments(dict[str, str]):
    """Notices which are read, so that a misspelt one is not ignored without a word."""

    def __init__(self, given: Mapping[str, str]) -> None:
        super().__init__(given)
        self.unread = set(given)

    def __getitem__(self, name: str) -> str:
        self.unread.discard(name)
        return super().__getitem__(name)


def _expand(path: Path, packages: Packages, given: Mapping[str, str]) -> tuple[bytes, list[Entry]]:
    try:
        import xacro
        from xacro import substitution_args
    except ImportError as error:
        raise AssetError(f"{path.name}: xacro files need the xacro and PyYAML packages: {error}") from None
    report, arguments, messages, opened = Report(), _Arguments(given), io.StringIO(), []
    # xacro expands the root's attributes before it has seen the defaults below them.
    root, declared = parse(read_bytes(path), path.name, Report()), declared_arguments(path)
    for name in _ARGUMENT.findall(" ".join(root.attributes.values())):
        if declared[name] and "$" not in declared[name]:
            arguments.setdefault(name, declared[name])

    def find(name: str) -> str:
        if not (folder := packages.folder_of(name)):
            message = f"{packages.not_found(name)}. The file's own folder, {packages.guess()}, is taken for it"
            report.warn(path.name, "package", message)
        return (folder or packages.guess()).as_posix()

    def load(_source: None, name: str) -> minidom.Document:
        """By our own parser, for its limits, and for files that are not in the system's encoding."""
        opened.append(name)
        limits.INCLUDES.check(len(opened), path.name)
        if is_remote(name) or not Path(name).is_file():
            raise AssetError(f"the file {name} was not found")
        root = parse(read_bytes(Path(name)), Path(name).name, report, prefixes=True)
        root.attributes = {"xmlns:xacro": _NAMESPACE} | root.attributes
        return minidom.parseString(serialize(root))

    try:
        # The package has no other way to be told where ROS packages are.
        with (
            patch.object(xacro, "parse", load),
            patch.object(substitution_args, "_eval_find", find),
            patch.dict(substitution_args._eval_dict, find=find),
            redirect_stderr(messages),
        ):
            document = xacro.process_file(str(path.absolute()), mappings=arguments, verbosity=0)
        data = cast(minidom.Document, document).toxml("utf-8")
    except Exception as error:
        cause = error
        while inner := getattr(cause, "exc", None):
            cause = inner
        if isinstance(cause, MemoryError):
            raise cause from None
        problem = " ".join(str(error).split())
        if isinstance(cause, RecursionError):
            problem = "its macros or includes pass the limit on nesting; one may use itself without end"
        elif isinstance(cause, substitution_args.ArgException):
            problem = f"it needs the argument {cause}: give {cause}=VALUE under Xacro Arguments (--xacro-arg)"
        place = Path((xacro.filestack or [path])[-1]).name
        details = [f"in {place}"] * (place != path.name) + [each.message for each in report if each.field == "package"]
        defaults = [f"{name}={value}" for name, value in dict(arguments).items() if name not in given and value]
        details += [f"arguments left at their defaults: {', '.join(defaults)[:300]}"] * bool(defaults)
        raise AssetError(f"{path.name}: xacro cannot expand it: {'; '.join([problem, *details])}") from None
    limits.UNPACKED_SIZE.check(len(data), path.name)
    for line in filter(None, _COLOR.sub("", messages.getvalue()).splitlines()):
        report.warn(path.name, "xacro", line.strip())
    for name in sorted(arguments.unread):
        report.warn(path.name, "xacro_arg", f"the file does not use the argument {name}")
    return data, list(report)
