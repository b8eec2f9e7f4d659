"""Runs many more of the random scenes than the test suite does, and prints those in which a property fails.

python benchmarks/random_scenes.py [--first 0] [--count 300] [--seconds 1.5] [--bystanders 0]
"""

import argparse
import sys
import time
from pathlib import Path

from physics_assets.model.report import AssetError

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.random_scenes import faults, random_scene
from support.scenes import with_bystanders


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seconds", type=float, default=1.5)
    parser.add_argument("--bystanders", type=int, default=0, help="far-off awake bodies to add")
    options = parser.parse_args()
    failed, slowest = 0, (0.0, "")
    for seed in range(options.first, options.first + options.count):
        asset, description = random_scene(seed)
        count, start = len(asset.bodies), time.process_time()
        try:
            found = faults(with_bystanders(asset, options.bystanders), count, options.seconds)
        except AssetError as error:
            found = [str(error)]
        slowest = max(slowest, (1e3 * (time.process_time() - start) / (60 * options.seconds), description))
        if found:
            failed += 1
            print(f"{description}: {'; '.join(found)}", flush=True)
    print(f"{options.count - failed} of {options.count} hold. Slowest: {slowest[0]:.0f} ms a frame ({slowest[1]}).")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
