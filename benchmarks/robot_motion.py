"""Whether motion survives MJCF: in MuJoCo before and after a round trip, and in PhysX after conversion to USD.

    python benchmarks/robot_motion.py [--physx PROGRAM]

The arm, the gripper and the biped are other people's work, in ../shared/data. The lamp and the gears are the examples.
"""

import argparse
import json
import runpy
import shutil
import sys
import tempfile
from pathlib import Path

import bpy
import mujoco
import numpy as np
from measuring import SHARED, add_physx_option, chatter_to_stderr, new_scene, run_physx, table

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

import physics_assets  # noqa: E402
from physics_assets.addon import api  # noqa: E402
from support.motion import worst_errors  # noqa: E402
from support.mujoco_runs import run_file  # noqa: E402

SECONDS = 2.0


def arm(folder: Path) -> Path:
    """The Panda, held in a pose and then sent 0.4 rad on at each joint."""
    api.import_file(next((SHARED / "data/urdf/panda").rglob("panda.urdf")))
    base, pose = bpy.data.objects["panda_link0"], (0, -0.5, 0, -2, 0, 1.5, 0.5)
    api.set_joint_positions(base, {f"panda_joint{number}": angle for number, angle in enumerate(pose, 1)})
    api.hold_pose(base)
    for number in range(1, 8):
        bpy.data.objects[f"panda_joint{number}"].physics_assets.joint.angular.drive.target_position += 0.4
    api.export_file(folder / "arm.xml")
    return folder / "arm.xml"


def gripper(folder: Path) -> Path:
    """The Robotiq 2F-85, closing on nothing."""
    path = Path(shutil.copytree(SHARED / "data/mjcf/robotiq_2f85", folder / "gripper"), "2f85.xml")
    path.write_text(
        path.read_text().replace("</mujoco>", '<keyframe><key name="home" ctrl="255"/></keyframe></mujoco>')
    )
    return path


def biped(_folder: Path) -> Path:
    """Cassie from its home pose with no torques, as it sinks to the floor."""
    return SHARED / "data/mjcf/agility_cassie/scene.xml"


def cell(reference: dict, candidate: dict) -> str:
    errors = worst_errors(reference, candidate)
    return f"{1e3 * errors['position']:.3f} mm, {errors['rotation']:.3f}°; {1e3 * errors['end']:.3f} mm at the end"


def travel(run: dict) -> str:
    return f"{1e3 * max(np.linalg.norm(np.ptp(body['position'], axis=0)) for body in run['bodies']):.0f} mm"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_physx_option(parser)
    program, rows, examples = parser.parse_args().physx, [], []
    with chatter_to_stderr(), tempfile.TemporaryDirectory() as scratch:
        physics_assets.register()
        for make in (arm, gripper, biped):
            new_scene()
            original, copy = make(folder := Path(scratch)), folder / f"{make.__name__}_copy.xml"
            new_scene()
            api.import_file(original)
            api.export_file(copy)
            before, in_physx = run_file(original, SECONDS), "-"
            if make is not biped:
                api.export_file(stage := copy.with_suffix(".usdc"))
                run_physx([stage], folder, SECONDS, 8, program)
                in_physx = cell(before, json.loads(stage.with_suffix(".json").read_text()))
            in_preview = "-" if make is biped else cell(before, api.simulate(SECONDS))
            rows.append([make.__name__, travel(before), cell(before, run_file(copy, SECONDS)), in_physx, in_preview])
        for name in ("desk_lamp", "gear_train"):
            new_scene()
            runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["build"]()
            api.export_file(path := Path(scratch, f"{name}.xml"))
            preview = api.simulate(SECONDS)
            examples.append([name, cell(preview, run_file(path, SECONDS))])
    print(f"Against MuJoCo {mujoco.__version__} on the original, over {SECONDS:g} s:\n")
    print(table(["Robot", "Travel", "MuJoCo, after a round trip", "PhysX at 480 Hz", "Preview"], rows), "\n")
    print(table(["Example", "MuJoCo against the preview"], examples))


if __name__ == "__main__":
    main()
