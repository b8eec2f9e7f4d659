"""Build the installable zips: one for each platform, with that platform's wheels.

It needs pip and no Blender. The wheels are downloaded here, and never committed.
"""

import argparse
import fnmatch
import json
import struct
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MANIFEST = "blender_manifest.toml"
# Releases before this one abort on some meshes.
COACD = "coacd>=1.0.14,<2"
# Extensions share one folder of wheels, and MuJoCo's releases break each other, so the zips have the tested one.
MUJOCO = "mujoco-core==4.2.0"
XACRO, YAML = "xacro>=2.2,<2.3", "pyyaml>=6,<7"
PYTHONS = ("3.11", "3.13")
# Linux distributions build Blender with the system's Python.
LINUX_PYTHONS = (*PYTHONS, "3.14")
# Blender's name for a platform, to the wheel tags that run there.
PLATFORMS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux2014_x86_64"),
    "linux-arm64": ("manylinux_2_28_aarch64", "manylinux2014_aarch64"),
    "windows-x64": ("win_amd64",),
    "windows-arm64": ("win_arm64",),
    "macos-x64": ("macosx_11_0_x86_64",),
    "macos-arm64": ("macosx_11_0_arm64",),
}
# What has no wheel. Without `coacd` a decomposition is previewed as one hull; the others' importers say what they lack.
LACKING = {"windows-arm64": (COACD, MUJOCO, (YAML, "3.11")), "macos-x64": (MUJOCO,)}
FAT_BINARY, INTEL_CPU = 0xCAFEBABE, 0x01000007


def source_files(folder: Path, patterns: list[str]) -> Iterator[Path]:
    """The files that the manifest's patterns, which read as in `.gitignore`, leave in."""
    for path in sorted(folder.iterdir()):
        names = [path.name, f"/{path.relative_to(ROOT).as_posix()}"]
        names += [f"{name}/" for name in names] if path.is_dir() else []
        if any(fnmatch.fnmatchcase(name, pattern) for name in names for pattern in patterns):
            continue
        if not path.is_dir():
            yield path
        elif not (path / "pyvenv.cfg").exists():
            yield from source_files(path, patterns)


def download_wheels(platform: str, folder: Path) -> list[Path]:
    """For the Python of each Blender. A wheel that suits several comes once."""
    lacking, tags = LACKING.get(platform, ()), PLATFORMS[platform]
    for python in LINUX_PYTHONS if platform.startswith("linux") else PYTHONS:
        wanted = [
            each for each in (COACD, MUJOCO, XACRO, YAML) if each not in lacking and (each, python) not in lacking
        ]
        # See `name_in_zip`.
        borrowed = ("macosx_11_0_arm64",) * (platform == "macos-x64")
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", *wanted]
        command += [f"--python-version={python}", f"--dest={folder}", *(f"--platform={tag}" for tag in tags + borrowed)]
        if subprocess.call(command):
            sys.exit(f"pip could not download {', '.join(wanted)} for {tags[0]} and Python {python}")
    return sorted(folder.glob("*.whl"))


def name_in_zip(wheel: Path, platform: str) -> str:
    """The macOS wheel of `coacd` holds Intel code too, but its name says only "arm64".

    Blender chooses wheels by their names alone, so Intel Macs get the same bytes under a name that tells the truth.
    """
    if platform != "macos-x64" or not wheel.stem.endswith("_arm64"):
        return wheel.name
    with zipfile.ZipFile(wheel) as archive:
        libraries = [archive.read(name) for name in archive.namelist() if name.endswith((".dylib", ".so"))]
    if not libraries or not all(map(holds_intel_code, libraries)):
        sys.exit(f"{wheel.name} has no code for Intel Macs")
    return f"{wheel.stem.removesuffix('arm64')}universal2.whl"


def holds_intel_code(library: bytes) -> bool:
    """A Mach-O file for several processors starts with their number, and 20 bytes about each."""
    magic, count = struct.unpack_from(">II", library)
    return magic == FAT_BINARY and (INTEL_CPU,) in (struct.unpack_from(">I", library, 8 + 20 * n) for n in range(count))


def build(platform: str, out: Path) -> Path:
    text = (ROOT / MANIFEST).read_text("utf-8")
    manifest = tomllib.loads(text)
    target = out / f"{manifest['id']}-{manifest['version']}-{platform.replace('-', '_')}.zip"
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        downloaded = download_wheels(platform, Path(scratch))
        wheels = {name_in_zip(wheel, platform): wheel for wheel in downloaded}
        added = f"platforms = {json.dumps([platform])}\n"
        if wheels:
            added += f"wheels = {json.dumps([f'./wheels/{name}' for name in wheels])}\n"
        files = list(source_files(ROOT, [*manifest["build"]["paths_exclude_pattern"], f"/{MANIFEST}"]))
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            # Keys of the top table have to come before any other table.
            archive.writestr(MANIFEST, added + text)
            for path in files:
                archive.write(path, path.relative_to(ROOT).as_posix())
            for name, wheel in wheels.items():
                archive.write(wheel, f"wheels/{name}")
    return target


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platforms", nargs="*", metavar="PLATFORM", help=f"default: all of {', '.join(PLATFORMS)}")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    arguments = parser.parse_args()
    if unknown := set(arguments.platforms) - set(PLATFORMS):
        parser.error(f"unknown platform {', '.join(sorted(unknown))}")
    for platform in arguments.platforms or PLATFORMS:
        print(build(platform, arguments.out))


if __name__ == "__main__":
    main()
