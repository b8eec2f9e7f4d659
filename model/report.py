"""What a run dropped, approximated or doubted, by object and field; and the error that refuses bad input."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, Self

NOT_PHYSICS = "not-physics"
"""The code of an entry about something that changes no motion, such as a camera."""


class AssetError(Exception):
    """Input that cannot be used. The message names the file or object, and the cause."""

    subject = ""
    """The object at fault, where the error was made by `about`."""
    problem = ""

    @classmethod
    def about(cls, subject: str, problem: str) -> Self:
        """An error that a check can turn into a finding on that object."""
        error = cls(f"{subject}: {problem}")
        error.subject, error.problem = subject, problem
        return error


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
    code: str = ""
    """The code of the check that says the same, or `NOT_PHYSICS`. Programs read this, and never the message."""

    def __str__(self) -> str:
        place = f"{self.subject}: {self.field}" if self.field else self.subject
        return f"{self.kind}: {place}: {self.message}"


class Report:
    """Entries in the order met, each once."""

    def __init__(self) -> None:
        self._entries: dict[Entry, None] = {}

    def dropped(self, subject: str, field: str, message: str, *, code: str = "") -> None:
        self._entries[Entry("dropped", subject, field, message, code=code)] = None

    def approximated(self, subject: str, field: str, message: str, *, code: str = "") -> None:
        self._entries[Entry("approximated", subject, field, message, code=code)] = None

    def warn(self, subject: str, field: str, message: str, *, code: str = "") -> None:
        self._entries[Entry("warning", subject, field, message, code=code)] = None

    def error(self, subject: str, field: str, message: str) -> None:
        """A warning about a mistake in the file, which the reader mended or left out."""
        self._entries[Entry("warning", subject, field, message, is_error=True)] = None

    def extend(self, other: Iterable[Entry]) -> None:
        self._entries.update(dict.fromkeys(other))

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __str__(self) -> str:
        return "\n".join(map(str, self))
