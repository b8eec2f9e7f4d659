"""File names that mean the same on Linux, macOS and Windows."""

import re
import unicodedata
from pathlib import PurePosixPath

_FORBIDDEN_ON_WINDOWS = r'[\\/:*?"<>|\x00-\x1f]|[. ]$'
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\.|$)", re.IGNORECASE)
# Besides, USD gives @ and brackets a meaning, a leading dot hides a file, and the rest is not text.
_NOT_PORTABLE = re.compile(rf"{_FORBIDDEN_ON_WINDOWS}|[@\[\]\x7f-\x9f\ud800-\udfff]|^[. ]|^$")
# File systems allow 255 bytes. This leaves room for what is added to tell two names apart.
_MOST_BYTES = 200


def windows_refuses(name: str) -> bool:
    """Windows takes such a name for a device or for a hidden stream of another file, or changes it without a word."""
    return bool(re.search(_FORBIDDEN_ON_WINDOWS, name) or _DEVICE.match(name))


def portable(name: str) -> str:
    """The nearest name that every system and format can hold."""
    name = _NOT_PORTABLE.sub("_", unicodedata.normalize("NFC", name))
    if len(name.encode()) > _MOST_BYTES:
        name = name.encode()[:_MOST_BYTES].decode(errors="ignore") + (PurePosixPath(name).suffix[:8] or "_")
    return f"_{name}" if _DEVICE.match(name) else name


def folded(name: str) -> str:
    """Equal for names that are one file on Windows or macOS, which ignore letter case and how accents are stored."""
    return unicodedata.normalize("NFD", name).casefold()


def readable(text: str) -> str:
    """Text with the bytes of a file name that are not UTF-8 spelled out, since Blender and terminals refuse those."""
    return re.sub("[\ud800-\udfff]", lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", text)
