"""A time step and an integrator at which MuJoCo runs the gains that were made for PhysX's implicit drives."""

import numpy as np

from ...robots.axes import Coordinate
from ...robots.tree import Link
from .output import Output

SHORTEST_STEP = 0.0005


def fit_step_to_gains(output: Output) -> None:
    """MuJoCo's usual integrators solve constraints without the gains, and blow up where those outweigh a link.

    The discrete one does not, but it is new, and slows a drive that is at its force limit. So a shorter step is
    tried first.
    """
    option, gains = output.sections["option"], []
    for link in (each for each in output.tree.world.below() if each.chain):
        carried = next((each for each in link.below() if each.mass and each.note.role != "helper"), link)
        for each in link.chain if carried.mass else ():
            stiffness, damping = output.gains.get(each, (0, 0))
            damping += each.settings.viscous_friction * (not output.kept(each.joint.node))
            gains.append((each.joint.node.name, stiffness, damping, _inertia_of(carried, each)))

    def too_stiff(step: float) -> list[str]:
        return [name for name, stiffness, damping, inertia in gains if step * (damping + step * stiffness) > inertia]

    step, integrator = float(option.get("timestep")), option.get("integrator")
    while step / 2 >= SHORTEST_STEP and too_stiff(step):
        step /= 2
    option.set(timestep=f"{step:.12g}")
    if (names := too_stiff(step)) and integrator != "discrete":
        option.set(integrator="discrete")
        if not output.for_running:
            message = "its gains outweigh its link, so the file asks for the discrete integrator, which MuJoCo 4 has"
            output.report.warn(names[0], "integrator", message)
    elif output.gains and integrator in ("", "Euler"):
        # Euler is explicit in an actuator's damping.
        option.set(integrator="implicitfast")


def _inertia_of(link: Link, coordinate: Coordinate) -> float:
    """Of the link alone, about or along the coordinate, with its armature."""
    assert link.mass is not None
    (anchor, direction), mass = coordinate.line, link.mass
    armature = (
        coordinate.joint.settings.armature if coordinate.settings.armature is None else coordinate.settings.armature
    )
    if not coordinate.turns:
        return mass.mass + armature
    own, arm = direction @ link.pose[:3, :3], np.cross(link.pose[:3] @ (*mass.center, 1) - anchor, direction)
    return float(own @ mass.inertia @ own + mass.mass * arm @ arm) + armature
