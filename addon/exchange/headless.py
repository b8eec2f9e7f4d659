"""Whole files in and out of the running Blender, for the command line."""

import contextlib
import ctypes
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from ...io import formats
from ...io.common.atomic import replacing
from ...model.report import AssetError, Report
from ..blender_types import current_context
from ..properties.format_version import newer_warning
from . import files

SUFFIXES = (".blend", *formats.SUFFIXES)
# Plain, or compressed with Zstandard or gzip.
BLEND_SIGNATURES = (b"BLENDER", b"\x28\xb5\x2f\xfd", b"\x1f\x8b")


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise AssetError(f"{path.name}: the name must end in {', '.join(SUFFIXES)}")


def load(path: Path, report: Report, **options: Any) -> None:
    """Replace the open file with this one. No script inside a `.blend` is run."""
    check_suffix(path)
    if path.suffix.lower() != ".blend":
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        files.import_file(current_context(), path, report, **options)
        return
    try:
        with path.open("rb") as file:
            head = file.read(32)
        if not head.startswith(BLEND_SIGNATURES):
            is_pointer = head.startswith(b"version https://git-lfs")
            cause = "this is a Git LFS pointer; run `git lfs pull`" if is_pointer else "not a .blend file"
            raise AssetError(f"{path.name}: {cause if head else 'the file is empty'}")
        bpy.ops.wm.open_mainfile(filepath=str(path.resolve()), load_ui=False, use_scripts=False)
    except OSError as error:
        raise AssetError(f"{path}: cannot be read: {error.strerror}") from error
    except RuntimeError as error:
        raise AssetError(f"{path.name}: Blender cannot open it: {' '.join(str(error).split())}") from error
    if warning := newer_warning():
        report.warn(path.name, "", warning)


def close() -> None:
    """The bpy 4.5 module hangs at exit while a file with a Python driver is open."""
    with contextlib.suppress(BrokenPipeError), quiet_blender():
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def save(path: Path, report: Report, **options: Any) -> None:
    if path.suffix.lower() != ".blend":
        files.export_file(current_context(), path, report, **options)
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        bpy.ops.wm.save_as_mainfile(filepath=str(path.resolve()), copy=True, check_existing=False)
    except (OSError, RuntimeError) as error:
        raise AssetError(f"{path}: cannot be written: {' '.join(str(error).split())}") from error


def save_json(path: Path, data: object) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(data, separators=(",", ":")))


@contextlib.contextmanager
def quiet_blender() -> Iterator[None]:
    """Keep Blender's progress lines out of standard output, which may have to be JSON."""
    _flush()
    saved = os.dup(1)
    try:
        with Path(os.devnull).open("w") as nowhere, contextlib.redirect_stdout(nowhere):
            os.dup2(nowhere.fileno(), 1)
            yield
    finally:
        _flush()
        os.dup2(saved, 1)
        os.close(saved)


def _flush() -> None:
    """Blender prints through C's own buffer."""
    sys.stdout.flush()
    with contextlib.suppress(OSError):
        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
