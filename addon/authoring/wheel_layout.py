"""The axles, sizes and heading of a vehicle, from the shapes of its wheels. Lengths are in Blender units."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Object

from ...model.analysis.fitting import best_primitive
from ...model.geometry.hull import convex_hull
from ...model.geometry.moments import mesh_moments
from ...model.report import AssetError
from ...model.transforms import Array, decompose, rotation_from_euler
from .objects import Family, Geometry
from .parts import members_of, surface_of, up_direction

LEVEL = 0.7
"""The sine of the steepest that an axle may stand."""
BALL = 0.02
"""A wheel whose spread is the same every way, to this share, is a ball and has no axle of its own."""


@dataclass(frozen=True, eq=False)
class Wheel:
    obj: Object
    tire: Object
    """Of the wheel's objects, the one that reaches farthest from the axle."""
    center: Array
    axle: Array
    """It points to the vehicle's left, so that a positive spin rolls forward."""
    radius: float
    is_ball: bool

    @property
    def ahead(self) -> Array:
        level = np.cross(self.axle, up_direction())
        return level / np.linalg.norm(level)


@dataclass(frozen=True, eq=False)
class Layout:
    wheels: list[Wheel]
    forward: Array
    up: Array

    def at_end(self, sign: int) -> list[Object]:
        """The wheels of the front half (1) or the rear half (-1). One axle alone is both."""
        along = np.array([sign * wheel.center @ self.forward for wheel in self.wheels])
        middle, slack = (along.min() + along.max()) / 2, min(wheel.radius for wheel in self.wheels) / 2
        least = middle + slack if np.ptp(along) > 2 * slack else -np.inf
        return [wheel.obj for wheel, each in zip(self.wheels, along, strict=True) if each > least]


def layout_of(
    chassis: Object, wheels: list[Object], ahead: Array | None = None, front: tuple[Object, ...] = ()
) -> Layout:
    """The heading is at right angles to the axles: toward `ahead`, or else the `front` wheels, or else +X or -Y."""
    family, geometry, up = Family(), Geometry(), up_direction()
    shapes = [_shape(obj, family, geometry, up) for obj in wheels]
    centers = np.array([center for center, _ in shapes])
    axles = np.array([axle for _, axle in shapes if axle is not None])
    if not len(axles):
        outline = surface_of(members_of(chassis, family, wheels), geometry).vertices
        sides = [each for each in decompose(geometry.matrix(chassis))[0][:3, :3].T if abs(each @ up) < LEVEL]
        axles = np.array([min(sides, key=lambda side: np.ptp(outline @ side))])
    forward = np.cross(np.linalg.eigh(axles.T @ axles)[1][:, 2], up)
    forward /= np.linalg.norm(forward)
    hints = [] if ahead is None else [ahead / np.linalg.norm(ahead)]
    if front:
        lead = centers[[obj in front for obj in wheels]].mean(0) - centers.mean(0)
        hints.append(lead / (np.ptp(centers @ forward) or 1) * (np.ptp(centers @ forward) > 1e-3 * np.ptp(centers)))
    hints += [np.array([1.0, -1, 0]), np.array([1.0, 0, 0]), np.array([0, 0, 1.0])]
    forward *= next(np.sign(hint @ forward) for hint in hints if abs(hint @ forward) > 0.05)
    left, found = np.cross(up, forward), []
    for obj, (center, own) in zip(wheels, shapes, strict=True):
        axle = left if own is None else own * np.copysign(1, own @ left)
        reach = {
            member: float(np.linalg.norm(np.cross(mesh.vertices - center, axle), axis=1).max())
            for member in family.compound(obj)
            if (mesh := geometry.surface([member]))
        }
        found.append(Wheel(obj, max(reach, key=reach.__getitem__), center, axle, max(reach.values()), own is None))
    # A vehicle that is parked on a slope has its springs at right angles to that.
    feet = np.array([wheel.center - wheel.radius * up for wheel in found])
    feet -= feet.mean(0)
    level = np.column_stack([forward, left])
    if np.linalg.norm(feet @ level, axis=0).max() > min(wheel.radius for wheel in found):
        up = up - level @ np.linalg.lstsq(feet @ level, feet @ up, rcond=0.05)[0]
        up /= np.linalg.norm(up)
        forward -= up * (forward @ up)
    return Layout(found, forward / np.linalg.norm(forward), up)


def _shape(obj: Object, family: Family, geometry: Geometry, up: Array) -> tuple[Array, Array | None]:
    """The centre and the axle. The hull leaves out spokes and valves, and its centroid suits any number of sides."""
    rotation = decompose(geometry.matrix(obj))[0][:3, :3]
    points = surface_of(family.compound(obj), geometry).vertices @ rotation
    moments = mesh_moments(convex_hull(points).mesh, hollow=False)
    spreads = np.linalg.eigvalsh(moments.covariance)
    if np.ptp(spreads) < BALL * spreads[2] and best_primitive(points, (1, 1, 1))[0].shape == "SPHERE":
        return rotation @ moments.center, None
    fit = best_primitive(points, (1, 1, 1), "CYLINDER")[0]
    axle = rotation @ rotation_from_euler(fit.rotation)[:, "XYZ".index(fit.axis)]
    if abs(axle @ up) > LEVEL:
        raise AssetError(f"{obj.name}: it lies flat, and a wheel has to stand on its rim")
    return rotation @ moments.center, axle
