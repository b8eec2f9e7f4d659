"""Whole files in and out of the running Blender, for the command line."""

import contextlib
import ctypes
import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import bpy

from ...io import formats
from ...io.common.atomic import flush_to_disk, move, replacing, write_whole
from ...io.common.scratch import scratch_beside
from ...model.report import AssetError, Report
from ..blender_types import current_context
from ..properties.format_version import newer_warning
from . import files

SUFFIXES = (".blend", *formats.SUFFIXES)
ZSTANDARD_START, ZSTANDARD_END = b"\x28\xb5\x2f\xfd", b"\xb1\xea\x92\x8f"
# Plain, or compressed with Zstandard or gzip.
BLEND_SIGNATURES = (b"BLENDER", ZSTANDARD_START, b"\x1f\x8b")


def check_suffix(path: Path, suffixes: tuple[str, ...] = SUFFIXES) -> None:
    if path.suffix.lower() not in suffixes:
        raise AssetError(f"{path.name}: the name must end in {', '.join(suffixes)}")


def load(path: Path, report: Report, **options: formats.OptionValue) -> None:
    """Replace the open file with this one. No script inside a `.blend` is run."""
    check_suffix(path, (".blend", *formats.INPUT_SUFFIXES))
    if path.suffix.lower() != ".blend":
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        files.import_file(current_context(), path, report, kind=None, **options)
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


def save(path: Path, report: Report, **options: formats.OptionValue) -> None:
    if path.suffix.lower() != ".blend":
        files.export_file(current_context(), path, report, objects=None, **options)
        return
    with replacing(path.resolve()) as new:
        # Blender makes the paths of images and libraries relative to the folder that it saves in.
        saved = scratch_beside(new.parent, ".blend")
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(saved), copy=True, check_existing=False)
            flush_to_disk(saved)
            _verify_blend(saved)
        except (OSError, RuntimeError) as error:
            free = shutil.disk_usage(new.parent).free
            cause = " ".join(str(error).split())
            raise OSError(f"Blender could not save it on a disk with {free:,} bytes free ({cause})") from error
        move(saved, new)


def _verify_blend(path: Path) -> None:
    """Blender misses an error in the last bytes of a compressed file."""
    # Listing the contents reads every block.
    with cast(contextlib.AbstractContextManager[object], bpy.data.libraries.load(str(path))):
        pass
    with path.open("rb") as file:
        is_compressed = file.read(4) == ZSTANDARD_START
        file.seek(-4, os.SEEK_END)
        if is_compressed and file.read() != ZSTANDARD_END:
            raise OSError("the file is cut short")


def save_json(path: Path, data: object) -> None:
    write_whole(path, json.dumps(data, separators=(",", ":")).encode())


@contextlib.contextmanager
def quiet_blender(log: Path = Path(os.devnull), descriptors: tuple[int, ...] = (1,)) -> Iterator[None]:
    """Keep Blender's progress lines out of standard output, which may have to be JSON."""
    _flush()
    saved = {each: os.dup(each) for each in descriptors}
    try:
        with log.open("a", encoding="utf-8", errors="replace") as file, contextlib.redirect_stdout(file):
            for each in descriptors:
                os.dup2(file.fileno(), each)
            yield
    finally:
        _flush()
        for each, copy in saved.items():
            os.dup2(copy, each)
            os.close(copy)


def _flush() -> None:
    """Blender prints through C's own buffer."""
    sys.stdout.flush()
    with contextlib.suppress(OSError):
        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
