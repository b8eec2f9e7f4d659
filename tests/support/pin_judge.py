"""Run by a Python that has `pin`: what ROS's own parser makes of a URDF file, as JSON.

Its input is a list of jobs: a `path`, and `positions` by joint name. For each it prints the links' poses, the mass,
centre and inertia of all that each joint carries rigidly, the joints' limits, and the pose `home`.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pinocchio as pin


def judge(path, positions):
    model = pin.buildModelFromUrdf(path)
    data, velocity = model.createData(), np.zeros(model.nv)
    single = {name: joint for name, joint in zip(model.names, model.joints, strict=True) if joint.id and joint.nv == 1}
    single.pop("universe", None)
    for name, joint in single.items():
        velocity[joint.idx_v] = positions.get(name, 0.0)
    pin.framesForwardKinematics(model, data, pin.integrate(model, pin.neutral(model), velocity))
    links = {f.name: data.oMf[i].homogeneous.tolist() for i, f in enumerate(model.frames) if f.type == pin.BODY}
    carried = {name: data.oMi[i].act(model.inertias[i]) for i, name in enumerate(model.names)}
    pin.loadReferenceConfigurationsFromXML(model, Path(path).read_text("utf-8"))
    home = model.referenceConfigurations["home"] if "home" in model.referenceConfigurations else pin.neutral(model)
    home = pin.difference(model, pin.neutral(model), home)
    by_velocity = (model.effortLimit, model.velocityLimit, model.damping, model.friction)
    return {
        "links": links,
        "masses": {name: [each.mass, each.lever.tolist(), each.inertia.tolist()] for name, each in carried.items()},
        "joints": {
            name: [model.lowerPositionLimit[joint.idx_q], model.upperPositionLimit[joint.idx_q]]
            + [each[joint.idx_v] for each in by_velocity]
            for name, joint in single.items()
        },
        "home": {name: home[joint.idx_v] for name, joint in single.items()},
    }


if __name__ == "__main__":
    print(json.dumps([judge(job["path"], job["positions"]) for job in json.load(sys.stdin)]))
