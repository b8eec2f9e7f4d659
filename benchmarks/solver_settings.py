"""Exports rigs of many kinds to USD, runs them in PhysX at the rate that each file asks for, and compares the preview.

    python benchmarks/solver_settings.py [--physx PROGRAM]

A rig agrees if no body strays by more than 1 cm plus 2% of the longest path, in 2 s.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import bpy
import numpy as np
from measuring import add_physx_option, run_physx, table
from rigs import CASES, OTHER_CASES, rigs

from physics_assets.model.analysis.rigs import rigs_of
from physics_assets.model.analysis.solver_settings import choose_for_export
from physics_assets.model.checks import check_asset
from physics_assets.model.report import Report
from physics_assets.model.transforms import Array
from physics_assets.stepper import record_trajectory


def positions(trajectory: dict) -> Array:
    """(bodies, samples, 3) by name."""
    bodies = sorted(trajectory["bodies"], key=lambda body: body["name"].rpartition("/")[2])
    return np.array([body["position"] for body in bodies], float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_physx_option(parser)
    program = parser.parse_args().physx
    bpy.utils.expose_bundled_modules()
    from physics_assets.io.usd import write_file

    assets = {name: build() for cases in (CASES, OTHER_CASES) for name, build in rigs(cases)}
    choices = {name: choose_for_export(list(rigs_of(asset)), 60) for name, asset in assets.items()}
    rows, by_rate, agreeing = [], defaultdict(list), np.zeros(2, int)
    with tempfile.TemporaryDirectory() as folder:
        for name, asset in assets.items():
            for path, rate, is_tuned in ((f"{name}_plain", 60, False), (name, choices[name].rate, True)):
                by_rate[rate].append(Path(folder, f"{path}.usda"))
                write_file(asset, by_rate[rate][-1], Report(), tune_solver=is_tuned)
        for rate, paths in by_rate.items():
            run_physx(paths, folder, 2, rate // 60, program)
        for name, asset in assets.items():
            ours = positions(record_trajectory(asset, 2))
            allowed = 0.01 + 0.02 * np.linalg.norm(np.diff(ours, axis=1), axis=2).sum(1).max()
            runs = (Path(folder, f"{each}.json") for each in (f"{name}_plain", name))
            errors = np.array(
                [
                    np.linalg.norm(positions(json.loads(run.read_text())) - ours, axis=2).max()
                    if run.exists()
                    else np.nan
                    for run in runs
                ]
            )
            agreeing += errors <= allowed
            chosen = f"{max(choices[name].iterations.values())} at {choices[name].rate}"
            is_warned = any(each.code == "beyond-iterations" for each in check_asset(asset))
            verdict = "yes" if errors[1] <= allowed else "no, with a warning" if is_warned else "no"
            rows.append([name, chosen, *(f"{1e3 * each:.0f}" for each in (*errors, allowed)), verdict])
    print(table(("Rig", "Chosen", "Untuned, mm", "Tuned, mm", "Allowed, mm", "Agrees"), rows))
    print(f"\nOf {len(rows)} rigs, {agreeing[0]} agree untuned and {agreeing[1]} tuned.")


if __name__ == "__main__":
    main()
