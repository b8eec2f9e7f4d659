"""Measures how closely the stepper agrees with recorded PhysX runs.

    python benchmarks/agreement.py [FOLDER...] [--crowded [N]] [--iterative]

Each USD file in a folder is simulated and compared with its NAME.json. An error is shown as a share of its tolerance.
"""

import argparse
import json
import statistics
import sys
from pathlib import Path

import bpy

from physics_assets.model.report import Report
from physics_assets.stepper import record_trajectory

TESTS = Path(__file__).resolve().parents[1] / "tests"
FOLDERS = [*sorted((TESTS / "data").glob("parity*")), TESTS / "data" / "mechanisms", TESTS / "data" / "articulated"]


def main(folders: list[Path], *, bystanders: int = 0, iterative: bool = False) -> int:
    bpy.utils.expose_bundled_modules()
    sys.path.insert(0, str(TESTS))
    from physics_assets.io.usd import read_file
    from support.motion import tolerance_of, worst_errors
    from support.scenes import SweepsAlone, with_bystanders

    failed = 0
    for folder in folders:
        print(f"{folder.name:36} {'position mm':>12} {'end mm':>8} {'degrees':>8} {'share':>6}")
        shares, distances, angles = [], [], []
        for scene in sorted(folder.glob("*.usd[ac]")):
            reference = json.loads(scene.with_suffix(".json").read_text())
            seconds = (len(reference["bodies"][0]["position"]) - 1) / reference["rate"]
            asset = with_bystanders(read_file(scene, Report()), bystanders)
            errors = worst_errors(
                reference, record_trajectory(asset, seconds, policy=SweepsAlone() if iterative else None)
            )
            shares.append(max(error / tolerance_of(reference)[name] for name, error in errors.items()))
            distances.append(1e3 * errors["position"])
            angles.append(errors["rotation"])
            print(
                f"{scene.stem:36} {distances[-1]:12.1f} {1e3 * errors['end']:8.1f} {angles[-1]:8.2f} {shares[-1]:6.0%}"
            )
        within = sum(share <= 1 for share in shares)
        failed += len(shares) - within
        print(
            f"{within} of {len(shares)} within tolerance. Median error {statistics.median(distances):.1f} mm and "
            f"{statistics.median(angles):.2f} degrees; "
            f"median share {statistics.median(shares):.0%}, worst {max(shares):.0%}.\n"
        )
    return 1 if failed else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "folders", nargs="*", type=Path, metavar="FOLDER", help="the recordings in tests/data by default"
    )
    parser.add_argument(
        "--crowded",
        nargs="?",
        type=int,
        const=1000,
        default=0,
        metavar="N",
        help="add N far-off awake bodies; 1,000 by default",
    )
    parser.add_argument("--iterative", action="store_true", help="use only the iterative solver, as in a large heap")
    options = parser.parse_args()
    sys.exit(main(options.folders or FOLDERS, bystanders=options.crowded, iterative=options.iterative))
