"""Many findings or report entries that say the same, as one row with a count."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from .report import Entry

Item = TypeVar("Item")

MANY = 3


def fold(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """The items that say the same, in the order met. Fewer than `MANY` of a kind stay apart."""
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return [row for group in groups.values() for row in ([group] if len(group) >= MANY else ([each] for each in group))]


def without_figures(text: str) -> str:
    """Messages that differ only in their figures say the same."""
    return re.sub(r"(?<![\w.])[-+]?\d[\d.]*(e[-+]?\d+)?", "#", text)


def listed(subjects: Sequence[str]) -> str:
    """The first few, and how many more."""
    subjects = list(dict.fromkeys(subjects))
    return ", ".join(subjects[:MANY]) + (f" and {len(subjects) - MANY} more" if len(subjects) > MANY else "")


def folded_entries(entries: Iterable[Entry]) -> list[list[Entry]]:
    return fold(entries, lambda each: (each.kind, each.is_error, each.field, without_figures(each.message)))


def folded_lines(entries: Iterable[Entry]) -> list[str]:
    """A line for each entry, or one with a count for many that say the same."""
    return [
        str(replace(row[0], subject=listed([each.subject for each in row]))) + times([each.message for each in row])
        for row in folded_entries(entries)
    ]


def times(messages: Sequence[str]) -> str:
    """What follows the first of some folded messages."""
    if len(messages) == 1:
        return ""
    return f" ({len(messages)} times)" if len(set(messages)) == 1 else f" (the first of {len(messages)} like it)"
