"""Runs USD files as they are in PhysX, through the extension's own runner, and writes a trajectory for each.

    python tools/run_physx.py SCENE... --out FOLDER [--seconds 2] [--substeps 1]

PHYSICS_ASSETS_PHYSX_PYTHON names the Python that has PhysX; `python tools/run.py physx` sets one up.
"""

import argparse
import json
import os
import sys
from pathlib import Path

import bpy
import numpy as np

from physics_assets.engines.physx.engine import rows_of
from physics_assets.engines.physx.process import process_of
from physics_assets.model.algebra import multiply
from physics_assets.model.report import AssetError
from physics_assets.model.trajectory import SAMPLES_PER_SECOND, sample_count
from physics_assets.model.transforms import quaternion_from_rotation

OWN_PYTHON = (
    Path(__file__).resolve().parents[1] / ".venv-physx" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
)


def physx_python() -> str:
    """Empty if there is none."""
    return os.environ.get("PHYSICS_ASSETS_PHYSX_PYTHON") or (str(OWN_PYTHON) if OWN_PYTHON.exists() else "")


def record(path: Path, out: Path, seconds: float, substeps: int) -> tuple[dict, float]:
    """Writes `out`/NAME.json. Returns that trajectory, in meters with Z up, and PhysX's milliseconds a frame."""
    bpy.utils.expose_bundled_modules()
    from pxr import Usd

    from physics_assets.io.usd.units import StageUnits

    units, physx = StageUnits.of(Usd.Stage.Open(str(path), Usd.Stage.LoadNone)), process_of(physx_python())
    names, masses = physx.request("load", str(path.resolve()))
    samples, spent = [physx.request("motion")], 0.0
    for _ in range(sample_count(seconds)):
        spent += physx.request("advance", 1 / (SAMPLES_PER_SECOND * substeps), substeps, [], b"")
        samples.append(physx.request("motion"))
    tracks, turn = np.stack([rows_of(each, 14) for each in samples], 1), quaternion_from_rotation(units.turn)[:, None]
    bodies = [
        {
            "name": name,
            "mass": mass * units.kilograms,
            "position": (units.metres * track[:, :3] @ units.turn[:3, :3].T).round(5).tolist(),
            "orientation": multiply(turn, track[:, 3:7].T).T.round(6).tolist(),
        }
        for name, mass, track in zip(names, rows_of(masses, 4)[:, 0].tolist(), tracks, strict=True)
    ]
    trajectory = {"rate": SAMPLES_PER_SECOND, "bodies": bodies}
    out.mkdir(parents=True, exist_ok=True)
    (out / f"{path.stem}.json").write_text(json.dumps(trajectory, separators=(",", ":")))
    return trajectory, 1e3 * spent / max(len(samples) - 1, 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenes", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="the folder for NAME.json")
    parser.add_argument("--seconds", type=float, default=2.0)
    parser.add_argument("--substeps", type=int, default=1, help="steps in each sixtieth of a second")
    arguments, status = parser.parse_args(), 0
    for path in arguments.scenes:
        try:
            trajectory, milliseconds = record(path, arguments.out, arguments.seconds, arguments.substeps)
        except AssetError as error:
            print(f"{path.name}: {error}", file=sys.stderr)
            status = 1
            continue
        print(f"{path.name}: {len(trajectory['bodies'])} bodies, {milliseconds:.2f} ms per frame", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
