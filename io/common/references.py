"""Finds the meshes and textures that a file names, as people really write such names. The network is never used."""

import posixpath
import re
from pathlib import Path
from urllib.parse import unquote

from .file_names import folded

_USUAL_FOLDERS = ("", "textures", "images")


def candidate_paths(reference: str) -> list[str]:
    """The paths to try for a URI or a path of any system: as written, and then by its name near the document."""
    spellings = list(dict.fromkeys(_as_path(each) for each in (unquote(reference), reference)))
    candidates = [path for path in spellings if not is_remote(path)]
    for parts in (path.split("/") for path in spellings):
        candidates += ["/".join(parts[-2:]).lstrip("/")]
        candidates += [posixpath.join(folder, parts[-1]) for folder in _USUAL_FOLDERS]
    return candidates


def file_name_of(reference: str) -> str:
    return posixpath.basename(_as_path(unquote(reference))).replace("\0", "")


def find_file(folder: Path, relative: str) -> Path | None:
    """Letter case and the form of accents are ignored where they must be, as on the system that wrote the name."""
    try:
        if (folder / relative).is_file():
            return folder / relative
        if relative.startswith("/"):
            return None
        for part in relative.split("/"):
            if not (folder / part).exists():
                names = sorted(each.name for each in folder.iterdir())
                part = next((name for name in names if folded(name) == folded(part)), part)
            folder /= part
        return folder if folder.is_file() else None
    except (OSError, ValueError):
        return None


def _as_path(reference: str) -> str:
    path = reference.strip().replace("\\", "/")
    path = re.sub(r"^file:(//(localhost)?(?=/)|//(?=\.|\w:))?", "", path, flags=re.IGNORECASE)
    return re.sub(r"^/(?=[A-Za-z]:)", "", path)


def is_remote(path: str) -> bool:
    """A URL, or a share on another machine, which Windows would contact just to look for the file."""
    return bool(re.match(r"//|/\?\?/|[A-Za-z][\w+.-]+:", path.replace("\\", "/")))
