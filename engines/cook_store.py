"""Keeps the results of slow cooks on disk, so that reopening a file does not cook again.

A result is named by its cook's key, which comes from the mesh's content and the settings. The store is only a cache:
whatever cannot be read or written is cooked again, and several Blenders may share the folder.
"""

import contextlib
import hashlib
import os
import uuid
import zipfile
from collections.abc import Hashable
from pathlib import Path

import numpy as np

from ..model.geometry.distance_field import DistanceField
from ..model.geometry.slow_cooks import Outcome
from ..model.shapes import Mesh

VERSION = 3
"""Raise it when a cook's result for the same key changes."""
MAX_BYTES = 512 << 20


class CookStore:
    def __init__(self, folder: Path, max_bytes: int = MAX_BYTES) -> None:
        self._folder, self._max_bytes = folder, max_bytes

    def _path(self, key: Hashable) -> Path:
        return self._folder / f"{hashlib.sha256(repr((VERSION, key)).encode()).hexdigest()}.npz"

    def load(self, key: Hashable) -> Outcome | None:
        try:
            with self._path(key).open("rb") as file, np.load(file) as stored:
                outcome = _from_arrays(dict(stored))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return None
        with contextlib.suppress(OSError):
            # The time of its last use decides what goes first.
            os.utime(self._path(key))
        return outcome

    def save(self, key: Hashable, outcome: Outcome) -> None:
        """A cook that failed is not kept, since it may succeed another day."""
        if outcome.result is None:
            return
        scratch = self._folder / f"{uuid.uuid4().hex}.part"
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with scratch.open("wb") as file:
                np.savez(file, **_as_arrays(outcome))  # pyright: ignore[reportArgumentType] (none is `allow_pickle`)
            scratch.replace(self._path(key))
            self._trim()
        with contextlib.suppress(OSError):
            scratch.unlink(missing_ok=True)

    def _trim(self) -> None:
        files = [(path.stat(), path) for path in self._folder.iterdir() if path.suffix in (".npz", ".part")]
        total = 0
        for status, path in sorted(files, key=lambda each: -each[0].st_mtime_ns):
            total += status.st_size
            if total > self._max_bytes:
                path.unlink(missing_ok=True)


def _as_arrays(outcome: Outcome) -> dict[str, np.ndarray]:
    result, arrays = outcome.result, {"failures": np.array(outcome.failures, str)}
    if isinstance(result, DistanceField):
        grid = {"origin": result.origin, "cell": np.array(result.cell), "values": result.values}
        return arrays | grid | {"vertices": result.mesh.vertices, "triangles": result.mesh.triangles}
    if isinstance(result, list):
        return arrays | {f"piece{index}": points for index, points in enumerate(result)}
    return arrays | {"spheres": np.asarray(result)}


def _from_arrays(arrays: dict[str, np.ndarray]) -> Outcome:
    failures = tuple(arrays.pop("failures").tolist())
    if "values" in arrays:
        mesh = Mesh(arrays["vertices"], arrays["triangles"])
        return Outcome(DistanceField(mesh, arrays["origin"], float(arrays["cell"]), arrays["values"]), failures)
    if "spheres" in arrays:
        return Outcome(arrays["spheres"], failures)
    return Outcome([arrays[f"piece{index}"] for index in range(len(arrays))], failures)
