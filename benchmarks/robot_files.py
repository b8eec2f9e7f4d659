"""Imports URDF, xacro and MJCF files, exports them, and has pin, MuJoCo and PhysX judge the result.

    PIN_PYTHON=... python benchmarks/robot_files.py [FILE ...] [--physx PROGRAM] [--poses 3]

With no files it takes those that the manifests of ../shared/data/urdf and mjcf list. PIN_PYTHON is a Python with `pin`.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from pathlib import Path

import bpy
import mujoco
import numpy as np
from measuring import SHARED, add_physx_option, chatter_to_stderr, run_physx, table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import physics_assets
from physics_assets.addon import api
from physics_assets.addon.scene.reader import read_scene
from physics_assets.io.robots.names import name_in_file
from physics_assets.io.robots.notes import note_of
from physics_assets.io.urdf.packages import Packages
from physics_assets.io.urdf.reading.macros import expand
from physics_assets.model.report import AssetError, Report
from physics_assets.model.transforms import compose, rotation_from_quaternion
from support import robot_judges as judges

XACRO_ARGUMENTS = {"ur.urdf.xacro": {"name": "ur5", "ur_type": "ur5"}}


def shared_files() -> list[Path]:
    files = []
    for folder in (SHARED / "data" / "urdf", SHARED / "data" / "mjcf"):
        rows = [line.split("\t") for line in (folder / "MANIFEST.tsv").read_text("utf-8").splitlines()[1:]]
        files += [folder / row[0] / row[6].split()[1].rstrip(".") for row in rows]
    return files


def load(path: Path, **options: str) -> float:
    """Into an empty scene. Returns the seconds that it took."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    if arguments := XACRO_ARGUMENTS.get(path.name):
        options["xacro_arg"] = ",".join(map("=".join, arguments.items()))
    start = time.perf_counter()
    api.import_file(path, **options)
    return time.perf_counter() - start


def for_pin(path: Path, folder: Path) -> Path:
    """With its macros expanded, and without the two kinds of damage that pin refuses."""
    is_xacro = path.suffix == ".xacro"
    data = (
        expand(path, Packages(path, {}), XACRO_ARGUMENTS.get(path.name, {}), Report())
        if is_xacro
        else path.read_bytes()
    )
    (folder / "original.urdf").write_bytes(re.sub(rb"\$\(optenv \w+ ([^)]*)\)", rb"\1", data.rstrip(b"\0")))
    return folder / "original.urdf"


def urdf_in_mujoco(path: Path) -> mujoco.MjModel:
    """For ball joints, which pin refuses."""
    spec = mujoco.MjSpec.from_string(re.sub(r"(?s)<(visual|collision)\b.*?</\1>", "", path.read_text("utf-8")))
    spec.compiler.fusestatic = False
    return spec.compile()


def export_posed(path: Path, positions: dict[str, float]) -> dict[str, str]:
    """With only its joints' start positions set, so that PhysX places the links. Returns each prim's link."""
    read = read_scene(bpy.context)
    bpy.context.scene.use_gravity = False
    for collider in read.asset.colliders:
        read.objects[collider.node].physics_assets.collider.collides = False
    for joint in read.asset.joints:
        stored, note = read.objects[joint.node].physics_assets.joint, note_of(joint.node)
        stored.active, stored.mimic.enabled, stored.cone.starts_at_zero = note.role != "loop", False, True
        stored.tendons.clear()
        axis = stored.linear if stored.kind == "PRISMATIC" else stored.angular
        axis.start_position, axis.drive.enabled = positions.get(note.name, note.ref) - note.ref, False
    api.export_file(path)
    return {re.sub(r"\W", "_", body.node.name).strip("_"): name_in_file(body.node) for body in read.asset.bodies}


def read_with_physx(program: str, path: Path, names: dict[str, str]) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    """The links' poses after one step, and their masses."""
    run_physx([path], path.parent, 0.02, program=program)
    bodies = json.loads(path.with_suffix(".json").read_text("utf-8"))["bodies"]
    poses = {
        names[each["name"].rpartition("/")[2].strip("_")]: compose(
            each["position"][-1], rotation_from_quaternion(each["orientation"][-1])
        )
        for each in bodies
    }
    return poses, {names[each["name"].rpartition("/")[2].strip("_")]: each["mass"] for each in bodies}


def cell(results: list[tuple[dict[str, float], list[str]]]) -> str:
    worst = {name: max(each[name] for each, _ in results) for name in results[0][0]}
    lost = f"; lost {', '.join(results[0][1][:3])}" * bool(results[0][1])
    return f"{1e3 * worst['position']:.4f} mm, {100 * worst['mass']:.4f}%, {100 * worst['inertia']:.4f}%{lost}"


def judge(path: Path, folder: Path, arguments: argparse.Namespace) -> list[str]:
    is_urdf = path.suffix in (".urdf", ".xacro")
    seconds = load(path)
    for suffix in (".xml", ".urdf"):
        api.export_file(folder / f"copy{suffix}")
    copy = mujoco.MjModel.from_xml_path(str(folder / "copy.xml"))
    model = None if is_urdf else mujoco.MjModel.from_xml_path(str(path))
    if is_urdf and b'"spherical"' in (source := for_pin(path, folder)).read_bytes():
        model = urdf_in_mujoco(source)
    poses = [judges.random_positions(model or copy, seed) for seed in range(arguments.poses)]
    poses.append({name: value for name, value in poses[0].items() if np.ndim(value) == 0})
    if model:
        originals, by_pin = [judges.read_with_mujoco(model, each) for each in poses], "-"
        judges.read_with_pin((folder / "copy.urdf", {}))
    else:
        originals = judges.read_with_pin(*((source, each) for each in poses))
        copies = judges.read_with_pin(*((folder / "copy.urdf", each) for each in poses))
        by_pin = cell([judges.differences(*pair) for pair in zip(originals, copies, strict=True)])
    by_mujoco = cell(
        [
            judges.differences(each, judges.read_with_mujoco(copy, pose))
            for each, pose in zip(originals, poses, strict=True)
        ]
    )
    names = export_posed(folder / "posed.usdc", poses[-1])
    links, masses = read_with_physx(arguments.physx, folder / "posed.usdc", names)
    return [f"{seconds:.1f} s", by_pin, by_mujoco, physx_cell(originals[-1], links, masses, copy)]


def physx_cell(original: judges.Reading, links: dict, masses: dict[str, float], copy: mujoco.MjModel) -> str:
    """Each link is seen from the base of its tree, and the masses are summed over what each joint carries."""
    known, errors = [name for name in links if name in original.links], [0.0]
    roots = {}
    for name in known:
        base = roots.setdefault(int(copy.body(name).rootid[0]), name)
        ours, theirs = (np.linalg.solve(each[base], np.array(each[name]))[:3, 3] for each in (links, original.links))
        errors.append(float(np.linalg.norm(ours - theirs)))
    mass_errors = [0.0]
    for name in (name for name, each in original.masses.items() if each[0] and name != "universe"):
        weld = copy.joint(name).bodyid[0]
        total = sum(masses[each] for each in known if copy.body(each).weldid[0] == weld)
        mass_errors.append(abs(total / original.masses[name][0] - 1))
    return f"{1e3 * max(errors):.3f} mm, {100 * max(mass_errors):.4f}%"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    add_physx_option(parser)
    parser.add_argument("--poses", type=int, default=3)
    arguments, rows = parser.parse_args(), []
    with chatter_to_stderr():
        physics_assets.register()
        for path in arguments.files or shared_files():
            with tempfile.TemporaryDirectory() as folder:
                try:
                    cells = judge(path.absolute(), Path(folder), arguments)
                except (AssetError, AssertionError, ValueError, KeyError) as error:
                    cells = [f"{type(error).__name__}: {' '.join(str(error).split())[-200:]}", "", "", ""]
            rows.append([f"{path.parent.name}/{path.name}", *cells])
    print(table(["File", "Import", "URDF, by pin", "MJCF, by MuJoCo", "USD, by PhysX"], rows))


if __name__ == "__main__":
    main()
