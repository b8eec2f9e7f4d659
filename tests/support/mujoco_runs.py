"""MuJoCo as the judge."""

import mujoco
import numpy as np

from physics_assets.io.mjcf.writing.runnable import runnable
from physics_assets.model.asset import Body, Node
from physics_assets.model.report import Report
from physics_assets.model.trajectory import SAMPLES_PER_SECOND, as_trajectory, sample_count

# Without a handler, MuJoCo writes its warnings to a file in the current folder.
mujoco.set_mju_user_warning(print)


def started(model):
    """Its data, at the keyframe `home` if there is one."""
    data = mujoco.MjData(model)
    if (key := mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_KEY, "home")) >= 0:
        mujoco.mj_resetDataKeyframe(model, data, key)
    mujoco.mj_forward(model, data)
    return data


def body_poses(model, data, names, seconds):
    """For each sample of a trajectory, the positions and the orientations x, y, z, w."""
    ids = [model.body(name).id for name in names]
    model.opt.timestep = 1 / SAMPLES_PER_SECOND / (steps := int(np.ceil(1 / SAMPLES_PER_SECOND / model.opt.timestep)))
    for sample in range(sample_count(seconds) + 1):
        for _ in range(steps * (sample > 0)):
            mujoco.mj_step(model, data)
        mujoco.mj_kinematics(model, data)
        yield data.xpos[ids].copy(), np.roll(data.xquat[ids], -1, axis=1)
    assert not data.warning.number.any(), "MuJoCo became unstable"


def run_in_mujoco(asset, seconds, report=None):
    made = runnable(asset, Report() if report is None else report)
    model = mujoco.MjModel.from_xml_string(made.xml, made.assets)
    names = list(made.bodies.values())
    masses = np.array([model.body(name).mass[0] for name in names])
    return as_trajectory(asset.bodies, masses, body_poses(model, started(model), names, seconds))


def run_file(path, seconds):
    """The trajectory of each body that has mass."""
    model = mujoco.MjModel.from_xml_path(str(path))
    solid = [model.body(index) for index in np.flatnonzero(model.body_mass)]
    poses = body_poses(model, started(model), [each.id for each in solid], seconds)
    return as_trajectory([Body(Node(each.name)) for each in solid], model.body_mass[model.body_mass > 0], poses)
