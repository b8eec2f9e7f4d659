"""The inertia that each degree of freedom of a rig moves, with all that follows it."""

import numpy as np

from ..mass import mass_properties
from ..robot import Robot
from ..transforms import Array, transform_points


def joint_inertias(robot: Robot, positions: Array) -> Array:
    """(d,) in kg or kg·m²: twice the kinetic energy while one leads at unit speed, and the other leaders are locked.

    A floating base recoils so that the rig's momentum h stays zero, which takes hᵀ I⁻¹ h off, I being its inertia.
    """
    motions, rates, compounds = robot.motions(positions), robot.rates(positions), robot.asset.colliders_by_body()
    twists = robot.twists(positions, motions)
    inertias = np.array([dof.armature for dof in robot.dofs]) @ rates**2
    whole = {base: np.zeros((6, 6)) for base in robot.bases}
    momenta = {base: np.zeros_like(twists) for base in robot.bases}
    for body in robot.bodies:
        own, pose = mass_properties(body, compounds[body]), motions[body] @ body.node.pose
        to_center = np.hstack([np.eye(3), np.cross(np.eye(3), transform_points(pose, own.center) - robot.center).T])
        spatial = own.mass * to_center.T @ to_center
        spatial[3:, 3:] += pose[:3, :3] @ own.inertia @ pose[:3, :3].T
        velocities = (twists * robot.carries[body]) @ rates
        inertias += (velocities * (spatial @ velocities)).sum(0)
        if base := robot.base_of(body):
            whole[base] += spatial
            momenta[base] += spatial @ velocities
    for base, momentum in momenta.items():
        inertias -= (momentum * np.linalg.solve(whole[base], momentum)).sum(0)
    return inertias
