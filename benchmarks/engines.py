"""Measures the PhysX and MuJoCo engines of the preview on the parity scenes, at 480 steps a second.

    python benchmarks/engines.py physx|mujoco [FOLDER...]

Each scene is imported, and the engine runs its export. That is compared with NAME.json, which is PhysX's run of the
original file. MuJoCo runs only the scenes that have joints.
"""

import argparse
import json
import statistics
import sys
from pathlib import Path

import bpy
from measuring import chatter_to_stderr

import physics_assets
from physics_assets.addon import api

TESTS = Path(__file__).resolve().parents[1] / "tests"
RATE = 480


def run(path: Path, engine: str, seconds: float, report: api.Report) -> dict | None:
    bpy.ops.wm.read_homefile(use_empty=True)
    api.import_file(path)
    if engine == "mujoco" and not any(obj.physics_assets.joint.enabled for obj in bpy.data.objects):
        return None
    bpy.context.scene.physics_assets.steps_per_second = RATE
    return api.simulate(seconds, report, engine=engine)


def main(engine: str, folders: list[Path]) -> None:
    sys.path.insert(0, str(TESTS))
    from support.motion import tolerance_of, worst_errors

    physics_assets.register()
    distances, within = [], 0
    print(f"{'':36} {'position mm':>12} {'degrees':>8} {'share':>6}  dropped or approximated")
    for path in (each for folder in folders for each in sorted(folder.glob("*.usd[ac]"))):
        reference, report = json.loads(path.with_suffix(".json").read_text()), api.Report()
        with chatter_to_stderr():
            motion = run(path, engine, (len(reference["bodies"][0]["position"]) - 1) / reference["rate"], report)
        if motion:
            errors = worst_errors(reference, motion)
            share = max(error / tolerance_of(reference)[name] for name, error in errors.items())
            distances.append(1e3 * errors["position"])
            within += share <= 1
            lost = ", ".join(sorted({each.field for each in report if each.kind != "warning" and each.field}))
            print(f"{path.stem:36} {distances[-1]:12.2f} {errors['rotation']:8.2f} {share:6.0%}  {lost}", flush=True)
    print(f"{within} of {len(distances)} within tolerance. Median error {statistics.median(distances):.2f} mm.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("engine", choices=("physx", "mujoco"))
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER", help="tests/data/parity by default")
    options = parser.parse_args()
    main(options.engine, options.folders or [TESTS / "data" / "parity"])
