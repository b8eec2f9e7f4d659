"""What a run dropped, approximated or doubted, by object and field; and the error that refuses bad input."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal


class AssetError(Exception):
    """Input that cannot be used. The message names the file or object, and the cause."""


@dataclass(frozen=True)
class Entry:
    kind: Literal["dropped", "approximated", "warning"]
    subject: str
    """The object, prim or file."""
    field: str
    """A setting's dotted path where there is one, else the attribute or element; may be empty."""
    message: str
    is_error: bool = False
    """The file has a mistake that the model no longer shows, so `check` counts this entry as an error."""

    def __str__(self) -> str:
        place = f"{self.subject}: {self.field}" if self.field else self.subject
        return f"{self.kind}: {place}: {self.message}"


class Report:
    """Entries in the order met, each once."""

    def __init__(self) -> None:
        self._entries: dict[Entry, None] = {}

    def dropped(self, subject: str, field: str, message: str) -> None:
        self._entries[Entry("dropped", subject, field, message)] = None

    def approximated(self, subject: str, field: str, message: str) -> None:
        self._entries[Entry("approximated", subject, field, message)] = None

    def warn(self, subject: str, field: str, message: str) -> None:
        self._entries[Entry("warning", subject, field, message)] = None

    def error(self, subject: str, field: str, message: str) -> None:
        """A warning about a mistake in the file, which the reader mended or left out."""
        self._entries[Entry("warning", subject, field, message, is_error=True)] = None

    def extend(self, other: "Report") -> None:
        self._entries.update(other._entries)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __str__(self) -> str:
        return "\n".join(map(str, self))
