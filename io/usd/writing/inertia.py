"""A body's moments of inertia and their axes. PhysX takes the missing one from the shape, but USD wants both."""

import numpy as np
from pxr import Gf

from ....model.mass import mass_properties
from ....model.reframing import former_axes
from ....model.settings.units import Unit
from ....model.transforms import rotation_from_euler
from ..values import quaternion_of
from .context import WriteContext

MOMENTS, AXES = "physics:diagonalInertia", "physics:principalAxes"


def complete_inertias(context: WriteContext) -> None:
    for body, colliders in context.asset.colliders_by_body().items():
        if body is None or (body.settings.inertia is None) == (body.settings.principal_axes is None):
            continue
        prim = context.prims[body.node]
        is_left_to_file = context.layout.is_in_place(body.node.source) and not prim.edited & {MOMENTS, AXES}
        if is_left_to_file or (MOMENTS in prim.spec.attributes and AXES in prim.spec.attributes):
            continue
        if body.settings.principal_axes is None:
            prim.set(AXES, "quatf", quaternion_of(rotation_from_euler(former_axes(body, colliders, np.eye(3)))))
        else:
            axes = rotation_from_euler(body.settings.principal_axes)
            moments = np.diag(axes.T @ mass_properties(body, colliders).inertia @ axes)
            prim.set(MOMENTS, "float3", Gf.Vec3f(*moments / context.units.factor(Unit.INERTIA)))
