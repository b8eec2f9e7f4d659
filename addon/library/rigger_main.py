"""The program of the second Blender. It rigs a file for each line of its input.

It is run as a script, by the Blender program or by a Python that has the `bpy` module.
"""

import importlib
import json
import runpy
import sys
from dataclasses import asdict
from pathlib import Path

PACKAGE = "physics_assets"


def main() -> None:
    sys.path += [each for each in json.loads(sys.argv[-1])["path"] if each not in sys.path]
    runpy.run_path(str(Path(__file__).parents[2] / "engines" / "worker_main.py"))["load_package"](PACKAGE)
    importlib.import_module("bpy")
    sys.modules[PACKAGE].register()
    jobs, props, rigger, headless = (
        importlib.import_module(f"{PACKAGE}.addon.{name}")
        for name in ("library.jobs", "library.props", "library.rigger", "exchange.headless")
    )
    try:
        print(rigger.REPLY, "ready", flush=True)
        for line in sys.stdin:
            source, output, recipe = json.loads(line)
            with headless.quiet_blender():
                result = props.rig_file(Path(source), Path(output), jobs.Recipe(**recipe))
            print(rigger.REPLY, json.dumps(asdict(result)), flush=True)
    finally:
        headless.close()


if __name__ == "__main__":
    main()
