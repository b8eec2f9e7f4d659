"""What `pin` and MuJoCo make of a robot's file at given joint positions, and how far two such readings differ."""

import json
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np

from physics_assets.model.transforms import compose, invert_pose

# Without a handler, MuJoCo writes its warnings to a file in the current folder.
mujoco.set_mju_user_warning(print)
PIN_PYTHON = os.environ.get("PIN_PYTHON", "")
"""A Python that has `pin`, which is too large to be one of the tests' requirements."""


class Reading(NamedTuple):
    links: dict
    """Poses, by name."""
    masses: dict
    """Mass, centre and inertia in the world of all that a joint carries rigidly, by the joint's name."""
    joints: dict
    home: dict | None = None


def read_with_pin(*jobs):
    """Each job is a path, and positions by joint name."""
    text = json.dumps([{"path": str(path), "positions": positions} for path, positions in jobs])
    script = Path(__file__).with_name("pin_judge.py")
    run = subprocess.run([PIN_PYTHON, "-I", script], input=text, capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stderr[-500:]
    return [Reading(**each) for each in json.loads(run.stdout.splitlines()[-1])]


def read_with_mujoco(model, positions):
    """A position is a number, or a ball's quaternion. Free bodies stay where the file has them."""
    data = mujoco.MjData(model)
    for name, value in positions.items():
        data.joint(name).qpos[:] = value
    mujoco.mj_kinematics(model, data)
    names = [model.body(index).name for index in range(model.nbody)]
    links = {name: compose(data.xpos[i], data.xmat[i].reshape(3, 3)) for i, name in enumerate(names) if name}
    masses = {}
    for weld in set(model.body_weldid.tolist()) - {0}:
        last = model.body_jntadr[weld] + model.body_jntnum[weld] - 1
        if model.body_jntnum[weld] and (name := model.joint(last).name):
            bodies = np.flatnonzero(model.body_weldid == weld)
            axes = data.ximat[bodies].reshape(-1, 3, 3)
            tensors = axes * model.body_inertia[bodies, None] @ axes.transpose(0, 2, 1)
            masses[name] = combined(model.body_mass[bodies], data.xipos[bodies], tensors)
    joints = {model.joint(index).name: model.jnt_range[index] for index in range(model.njnt)}
    return Reading(links, masses, {name: each for name, each in joints.items() if name})


def combined(masses, centers, tensors):
    center = masses @ centers / masses.sum()
    arms = centers - center
    second = (arms.T * masses) @ arms
    return [masses.sum(), center, np.sum(tensors, axis=0) + np.eye(3) * np.trace(second) - second]


def random_positions(model, seed):
    """For the named joints of a MuJoCo model, within their limits."""
    random, positions = np.random.default_rng(seed), {}
    for joint in (model.joint(index) for index in range(model.njnt)):
        if joint.name and joint.type[0] == int(mujoco.mjtJoint.mjJNT_BALL):
            positions[joint.name] = (turn := random.normal(size=4) + np.array([3, 0, 0, 0])) / np.linalg.norm(turn)
        elif joint.name and joint.type[0] != int(mujoco.mjtJoint.mjJNT_FREE):
            positions[joint.name] = random.uniform(*np.clip(joint.range, -3, 3) if joint.limited[0] else (-1, 1))
    return positions


def differences(original, copy, base=None):
    """The largest in a link's position (m) and turn (rad), and relative in a mass and an inertia, and the names lost.

    With `base`, both are seen from that link. Whatever had no mass in the original is left out of the masses.
    """
    frames = [invert_pose(np.array(each.links[base])) if base else np.eye(4) for each in (original, copy)]
    lost = sorted((original.links.keys() - copy.links.keys()) | (original.joints.keys() - copy.joints.keys()))
    worst = dict.fromkeys(("position", "turn", "mass", "inertia"), 0.0)

    def note(**values):
        worst.update({name: max(worst[name], float(value)) for name, value in values.items()})

    for name in original.links.keys() & copy.links.keys() - {"world"}:
        first, second = (frame @ each.links[name] for frame, each in zip(frames, (original, copy), strict=True))
        note(position=np.linalg.norm((first - second)[:3, 3]), turn=np.abs(first - second)[:3, :3].max())
    for name in (name for name in original.masses.keys() & copy.masses.keys() if original.masses[name][0]):
        (mass, center, tensor), (other_mass, other_center, other_tensor) = (
            (each[0], frame[:3] @ (*each[1], 1), frame[:3, :3] @ each[2] @ frame[:3, :3].T)
            for frame, each in zip(frames, (original.masses[name], copy.masses[name]), strict=True)
        )
        note(mass=abs(other_mass / mass - 1), position=np.linalg.norm(center - other_center))
        note(inertia=np.linalg.norm(tensor - other_tensor) / (np.linalg.norm(tensor) or np.inf))
    return worst, lost
