"""Telling a file's format, and opening an XML file, with a plain word for one that is something else."""

from pathlib import Path

from ...model.report import AssetError, Report
from ..formats import FORMATS, INPUT_SUFFIXES, MJCF, Format
from . import limits
from .xml_tree import Element, parse

_OTHER_FORMATS = {
    b"version https://git-lfs": "a Git LFS pointer; fetch the real file with `git lfs pull`",
    b"#usda": "a USD file",
    b"PXR-USDC": "a USD file",
    b"BLENDER": "a Blender file",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive or a Blender file",
    b"Kaydara FBX": "an FBX file",
    b"glTF": "a glTF file",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"%PDF": "a PDF file",
    b"PK\x03\x04": "a zip archive",
    b"\x1f\x8b": "a gzip archive",
}


def read_bytes(path: Path) -> bytes:
    try:
        limits.UNPACKED_SIZE.check(size := path.stat().st_size, path.name)
        with path.open("rb") as stream:
            return stream.read(size)
    except OSError as error:
        raise AssetError(f"{path.name}: cannot be read: {error.strerror or error}") from None


def root_tag_of(path: Path) -> str:
    """Empty for a file that is no XML."""
    try:
        return parse(read_bytes(path), path.name, Report()).tag
    except AssetError:
        return ""


def input_format_of(path: Path) -> Format:
    """An `.xml` file is told by its root element. If that is none of ours, the MJCF reader says what is wrong."""
    suffix = path.suffix.lower()
    if suffix == ".xml":
        tag = root_tag_of(path)
        return next((each for each in FORMATS if tag and each.root_tag == tag), MJCF)
    for each in FORMATS:
        if suffix in (*each.suffixes, *each.input_suffixes):
            return each
    raise AssetError(f"{path.name}: the name must end in {', '.join(INPUT_SUFFIXES)}")


def refuse_other_formats(data: bytes, file_name: str, title: str) -> None:
    if not data or data.isspace():
        raise AssetError(f"{file_name}: the file is empty")
    for signature, what in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise AssetError(f"{file_name}: not {title}, but {what}")


def parse_document(
    data: bytes, file_name: str, title: str, root_tag: str, report: Report, *, prefixes: bool = False
) -> Element:
    refuse_other_formats(data, file_name, title)
    root = parse(data, file_name, report, prefixes=prefixes)
    if root.tag != root_tag:
        raise AssetError(f"{file_name}: not {title}, but XML whose root element is <{root.tag}>")
    return root
