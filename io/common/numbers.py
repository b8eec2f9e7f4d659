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
_SPACE = re.compile(r"\s")
# Characters parsed at a time: few enough to stay in the cache, and to keep a bad number's slow path short.
_CHUNK = 2**16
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
    """A long list of `float`, or of `int` in 32 bits. What is no such number becomes NaN or -1."""
    dtype = np.int32 if kind is int else np.float64
    arrays, start = [np.zeros(0, dtype)], 0
    while start < len(text):
        gap = _SPACE.search(text, start + _CHUNK)
        end = gap.end() if gap else len(text)
        if not (chunk := text[start:end]).isspace():
            arrays.append(_parse_chunk(chunk, dtype))
        start = end
    return np.concatenate(arrays)


def _parse_chunk(text: str, dtype: type) -> Array:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # NumPy 1 only warns where it cuts a fraction off an integer.
            return np.loadtxt([text.replace("\n", " ")], dtype, comments=None, ndmin=1)
    except (ValueError, DeprecationWarning):
        values = np.array([parse_number(word) for word in text.split()])
    if dtype is np.int32:
        return np.where((np.abs(values) < 2**31) & (values == np.floor(values)), values, -1).astype(dtype)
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
