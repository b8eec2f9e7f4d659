"""Numbers as COLLADA spells them, and as other programs' C libraries and locales misspell them."""

import math
import re
import warnings
from collections.abc import Iterable

import numpy as np

from ...model.transforms import Array

# PhysX's "no limit" is FLT_MAX, which exporters pass through unit conversions.
INFINITE_FROM = 1e30

DECIMAL_COMMA = re.compile(r"(?<![^\s+-])\d*,\d+(?:[eE][-+]?\d+)?(?!\S)")
_WINDOWS_INFINITY = re.compile(r"([-+]?)1[.,]#INF\d*(?:E[-+]?\d+)?", re.IGNORECASE)
_DASHES = str.maketrans("\u2212\u2013", "--")


def parse_number(word: str) -> float:
    """NaN for what is no number."""
    try:
        value = float(word)
    except ValueError:
        word = word.translate(_DASHES)
        if infinity := _WINDOWS_INFINITY.fullmatch(word):
            return float(infinity[1] + "inf")
        try:
            value = float(word.replace(",", ".") if DECIMAL_COMMA.search(word) else word)
        except ValueError:
            return math.nan
    return math.copysign(math.inf, value) if abs(value) >= INFINITE_FROM else value


def parse_array(text: str, kind: type) -> Array:
    """A long list of `float` or `int`. What is no such number becomes NaN or -1."""
    if not text or text.isspace():
        return np.zeros(0, kind)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # NumPy 1 only warns where it stops early.
            return np.fromstring(text, np.int64 if kind is int else float, sep=" ")
    except (ValueError, DeprecationWarning):
        values = np.fromiter((parse_number(word[0]) for word in re.finditer(r"\S+", text)), float)
    if kind is int:
        return np.where((np.abs(values) < 2**31) & (values == np.floor(values)), values, -1).astype(np.int64)
    return values


def format_number(value: float) -> str:
    """Nine digits hold Blender's single precision exactly."""
    if abs(value) < INFINITE_FROM:
        return f"{value + 0.0:.9g}"
    return "NaN" if math.isnan(value) else "INF" if value > 0 else "-INF"


def format_numbers(values: Iterable[float]) -> str:
    return " ".join(map(format_number, values))


def format_coordinates(values: Array) -> str:
    """For lengths and directions, in which anything below a picometre is the noise of a matrix product."""
    return format_numbers([0.0 if abs(value) < 1e-12 else value for value in values.ravel().tolist()])


def format_array(values: Array, digits: int = 9) -> str:
    """A long list of finite numbers."""
    pattern = "%d " if values.dtype.kind in "iu" else f"%.{digits}g "
    return (pattern * values.size % tuple((values.ravel() + 0).tolist()))[:-1]
