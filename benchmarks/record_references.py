"""Records PhysX's motion of USD scenes, with a tolerance, as references for `agreement.py`.

    python benchmarks/record_references.py --out FOLDER [--variants N] SCENE.usda...

With `--variants`, each scene is replaced by N others with different numbers, heading and unit of length.
"""

import argparse
import json
import random
import re
import tempfile
from pathlib import Path

import numpy as np
from measuring import add_physx_option, run_physx

SECONDS = 2
# The parity scenes' free parameters are the numbers with three decimals, except on lines that shape a mechanism.
FREE_NUMBER = re.compile(r"(?<![\d.])\d+\.\d{3}(?![\de])")
SHAPING = re.compile("points|localPos|localRot|orient|principalAxes")


def vary(scene: Path, seed: int, folder: Path) -> Path:
    import bpy

    bpy.utils.expose_bundled_modules()
    from pxr import Gf, Usd, UsdGeom, UsdPhysics

    chance, text, changed = random.Random(f"{scene.stem}{seed}"), scene.read_text(), {}

    def other(number: re.Match) -> str:
        # A body only ever starts further out, lest it start inside something.
        least = 1.0 if "translate" in number.string else 0.8
        most = 1.05 if "restitution" in number.string else 1.2
        return changed.setdefault(number[0], f"{float(number[0]) * chance.uniform(least, most):.3f}")

    def fixed(line: str) -> bool:
        return bool(SHAPING.search(line)) or ("Joint" in text and "xformOp" in line)

    path = folder / f"{scene.stem}_{seed}.usda"
    path.write_text("\n".join(line if fixed(line) else FREE_NUMBER.sub(other, line) for line in text.splitlines()))
    stage = Usd.Stage.Open(str(path))
    UsdGeom.SetStageMetersPerUnit(stage, UsdGeom.GetStageMetersPerUnit(stage) * chance.choice([1, 1, 0.5, 2]))
    heading = stage.GetDefaultPrim().GetAttribute("xformOp:rotateZ")
    if heading and UsdGeom.GetStageUpAxis(stage) == "Z":
        heading.Set(round(chance.uniform(-180, 180), 1))
        turn = Gf.Rotation(Gf.Vec3d(0, 0, 1), heading.Get())
        # What is given in world space does not turn with the prims.
        for prim in stage.Traverse():
            vectors = [] if prim.GetCustomDataByKey("physics") else ["velocity", "angularVelocity", "gravityDirection"]
            if prim.IsA(UsdPhysics.Joint) and not UsdPhysics.Joint(prim).GetBody0Rel().GetTargets():
                vectors.append("localPos0")
                rotation = UsdPhysics.Joint(prim).GetLocalRot0Attr()
                rotation.Set(Gf.Quatf(turn.GetQuat()) * rotation.Get())
            for attribute in (prim.GetAttribute(f"physics:{name}") for name in vectors):
                if attribute and attribute.HasAuthoredValue():
                    attribute.Set(turn.TransformDir(attribute.Get()))
    stage.Save()
    return path


def tolerance(fine: dict, coarse: dict) -> dict[str, float]:
    """A floor, 2% of the path, twice PhysX's own change between two step rates, and half a frame at top speed."""

    def track(trajectory: dict, name: str) -> np.ndarray:
        return np.array([body[name] for body in trajectory["bodies"]])

    def angle(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        cosine = np.abs((a * b).sum(-1)) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)
        return np.degrees(2 * np.arccos(cosine.clip(max=1)))

    position, orientation = track(fine, "position"), track(fine, "orientation")
    travel, turn = np.linalg.norm(np.diff(position, axis=1), axis=2), angle(orientation[:, 1:], orientation[:, :-1])
    change = np.linalg.norm(position - track(coarse, "position"), axis=2)
    turn_change = angle(orientation, track(coarse, "orientation"))
    path = 0.02 * travel.sum(1).max()
    return {
        "position": round(0.01 + path + 2 * change.max() + travel.max() / 2, 4),
        "end": round(0.005 + path + 2 * change[:, -1].max(), 4),
        "rotation": round(2 + 0.02 * turn.sum(1).max() + 2 * turn_change.max() + turn.max() / 2, 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenes", nargs="+", type=Path)
    add_physx_option(parser, "--physx-run")
    parser.add_argument("--out", required=True, type=Path)
    parser.add_argument("--variants", type=int, default=0)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    scenes = [vary(scene, seed, arguments.out) for scene in arguments.scenes for seed in range(arguments.variants)]
    scenes = scenes or arguments.scenes

    with tempfile.TemporaryDirectory() as scratch:
        for substeps in (8, 2):
            run_physx(scenes, f"{scratch}/{substeps}", SECONDS, substeps, arguments.physx)
        for scene in scenes:
            fine, coarse = (json.loads(Path(scratch, rate, f"{scene.stem}.json").read_text()) for rate in "82")
            reference = {"tolerance": tolerance(fine, coarse), **fine}
            (arguments.out / f"{scene.stem}.json").write_text(json.dumps(reference, separators=(",", ":")))


if __name__ == "__main__":
    main()
