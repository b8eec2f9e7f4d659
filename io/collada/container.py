"""The file around a document: plain, gzip or zip. A zip is read in memory, and nothing of it is put on disk."""

import gzip
import lzma
import posixpath
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import IO
from urllib.parse import quote, unquote

from ...model.report import AssetError, Report
from ...model.visuals import Texture
from ..common import limits
from ..common.atomic import write_whole
from ..common.companions import Companion, Paths, place, write_with_companions, zipped
from ..common.documents import parse_document
from ..common.file_names import folded
from ..common.references import candidate_paths, file_name_of, find_file
from ..common.xml_tree import Element, parse, serialize

_IMAGES = "textures"
_ARCHIVE_ERRORS = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


class Container:
    def __init__(self, path: Path, report: Report) -> None:
        self.path = path
        self._report = report
        self._unpacked = 0
        self._archive: zipfile.ZipFile | None = None
        self._members: dict[str, str] = {}
        """By normalised, lower-case path."""
        self._folder = ""
        """Of the document, within the archive."""

    def read_document(self) -> Element:
        name = self.path.name
        with self._refusing("cannot be read"), self.path.open("rb") as stream:
            self._unpacked = self.path.stat().st_size
            limits.UNPACKED_SIZE.check(self._unpacked, name)
            data = stream.read(self._unpacked)
        if data.startswith(b"PK"):
            data = self._unzip_document(data)
        if data.startswith(b"\x1f\x8b"):
            self._unpacked -= len(data)
            with self._refusing("the gzip data is damaged or cut short"):
                data = self._read(gzip.GzipFile(fileobj=BytesIO(data)))
        return parse_document(data, name, "COLLADA", "COLLADA", self._report)

    def find_texture(self, reference: str) -> Texture | None:
        """The image that a URI or a path of any system names, else one of its name near the document."""
        candidates = candidate_paths(reference)
        for candidate in candidates:
            if self._archive and (member := self._member(posixpath.join(self._folder, candidate))):
                with self._refusing(f"the zip member '{member}' is damaged"):
                    return Texture(posixpath.basename(member), data=self._read(self._archive.open(member)))
        for candidate in candidates:
            if path := find_file(self.path.absolute().parent, candidate):
                return Texture(path.name, path)
        return None

    def missing_texture(self, reference: str) -> Texture:
        """A stand-in beside the document, which Blender's Find Missing Files can later resolve."""
        name = file_name_of(reference) or "image"
        return Texture(name, self.path.absolute().parent / name)

    def _unzip_document(self, data: bytes) -> bytes:
        self._unpacked = 0
        with self._refusing("the zip archive is damaged or cut short"):
            self._archive = archive = _open_zip(data)
            self._members = {_member_key(name): name for name in archive.namelist() if not name.endswith("/")}
            member = self._manifest_root(archive) or self._shallowest_document()
            self._folder = posixpath.dirname(member)
            limits.UNPACKED_SIZE.check(archive.getinfo(member).file_size, self.path.name)
            return self._read(archive.open(member))

    def _manifest_root(self, archive: zipfile.ZipFile) -> str | None:
        if not (manifest := self._member("manifest.xml")):
            return None
        root = parse(self._read(archive.open(manifest)), f"{self.path.name}: manifest.xml", self._report)
        named = (root.text.strip() or root.find_text("dae_root")).partition("#")[0]
        if not (member := self._member(unquote(named)) or self._member(named)):
            self._report.warn(self.path.name, "manifest.xml", f"names '{named}', which is not in the archive")
        return member

    def _shallowest_document(self) -> str:
        documents = [key for key in self._members if key.endswith(".dae") and not key.startswith("__macosx/")]
        if not documents:
            raise AssetError(f"{self.path.name}: not COLLADA, but a zip archive with no .dae file in it")
        return self._members[min(documents, key=lambda key: (key.count("/"), key))]

    def _member(self, path: str) -> str | None:
        return self._members.get(_member_key(path))

    def _read(self, stream: IO[bytes] | BufferedIOBase) -> bytes:
        chunks = []
        while chunk := stream.read(2**24):
            self._unpacked += len(chunk)
            limits.UNPACKED_SIZE.check(self._unpacked, self.path.name)
            chunks.append(chunk)
        return b"".join(chunks)

    @contextmanager
    def _refusing(self, cause: str) -> Iterator[None]:
        try:
            yield
        except _ARCHIVE_ERRORS as error:
            raise AssetError(f"{self.path.name}: {cause}: {getattr(error, 'strerror', None) or error}") from None


def _open_zip(data: bytes) -> zipfile.ZipFile:
    try:
        # The zip tools of macOS and Linux write names in UTF-8 without saying so.
        return zipfile.ZipFile(BytesIO(data), metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(BytesIO(data))


def _member_key(path: str) -> str:
    return folded(posixpath.normpath(path.replace("\\", "/")).lstrip("/"))


def write_container(path: Path, root: Element, images: Mapping[Companion, Element]) -> None:
    """The document, with its images beside a `.dae` or inside a `.zae`. Each image's element is given its path."""
    refusal = f"{path.name}: cannot be written"

    def document(paths: Paths) -> bytes:
        for image, element in images.items():
            element.text = quote(paths[image])
        data = serialize(root)
        limits.UNPACKED_SIZE.check(len(data), refusal)
        parse(data, refusal, Report())  # What an import would refuse is not written.
        return data

    if path.suffix.lower() != ".zae":
        write_with_companions(path, document, images, _IMAGES)
        return
    paths, files = place(images, _IMAGES)
    manifest = serialize(Element("dae_root", {}, text="./scene.dae"))
    members = {"manifest.xml": manifest, "scene.dae": document(paths), **files}
    limits.UNPACKED_SIZE.check(sum(map(len, members.values())), refusal)
    write_whole(path, zipped(members))
