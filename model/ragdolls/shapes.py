"""The collider of each segment, sized from the skin that it carries."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..settings import ColliderSettings
from ..transforms import Array, as_vector, euler_from_rotation, transform_points
from .segments import Segment
from .skeleton import Bone, distance

LOOSE_WORDS = {"hair", "ponytail", "skirt", "cape", "cloak", "cloth", "coat", "scarf", "tail", "wing", "sec"}
"""The skin of such a bone is not flesh, and does not count toward the body that it rides on. VRoid says `Sec`."""
FEWEST_POINTS = 6
SLICES = 16
THINNEST = 0.1
"""No shape is thinner than this share of what it would be with no skin."""
CLEARANCE = 1.05
"""Shapes nearer than this many times their radii count as touching."""


@dataclass(frozen=True, eq=False)
class Shape:
    """A capsule along X, or a box."""

    pose: Array
    """In its bone's frame."""
    size: Array
    is_box: bool = False

    @property
    def radius(self) -> float:
        return float(self.size[1:].max() / 2)

    @property
    def volume(self) -> float:
        return float(self.size.prod() if self.is_box else _capsule_volume(self.radius, self.size[0]))

    def collider(self) -> ColliderSettings:
        return ColliderSettings(
            "BOX" if self.is_box else "CAPSULE",
            size=as_vector(self.size),
            radius=self.radius,
            height=float(self.size[0] - 2 * self.radius),
            axis="X",
            offset=as_vector(self.pose[:3, 3]),
            rotation=euler_from_rotation(self.pose),
        )

    def spine(self, frame: Array) -> Array:
        """Points along its axis, in the world, with the bone at this frame."""
        half = self.size[0] / 2 - (0 if self.is_box else self.radius)
        return transform_points(frame @ self.pose, np.linspace(-half, half, 16)[:, None] * [1, 0, 0])


def fit_shape(segment: Segment, riders: list[Bone]) -> Shape:
    bone, axes = segment.bone, segment.axes
    skin = np.vstack([bone.skin, *(each.skin for each in riders if LOOSE_WORDS.isdisjoint(each.words))])
    has_skin, is_box = len(skin) >= FEWEST_POINTS, segment.part == "foot"
    points = (skin - bone.head) @ axes if has_skin else _outline(segment)
    low, high = points.min(0), points.max(0)
    center, size = axes @ (low + high) / 2, np.maximum(high - low, 2 * THINNEST * segment.radius)
    if not is_box:
        # A trunk is wider than it is long, and with its capsule across it lies flat as a person does.
        along = int((size * [1.05, 1, 1]).argmax())
        axes, points, size = (np.roll(each, -along, -1) for each in (axes, points, size))
        radius = max(_radius(points, size[0]), THINNEST * segment.radius) if has_skin else segment.radius
        # A height of zero is a sphere, whose axis a later fit could not tell.
        size = np.array([max(size[0], 2.02 * radius), 2 * radius, 2 * radius])
    pose, into_bone = np.eye(4), bone.frame[:3, :3].T
    pose[:3, :3], pose[:3, 3] = into_bone @ axes, into_bone @ center
    return Shape(pose, size, is_box)


def _outline(segment: Segment) -> Array:
    """Two corners of the box that a segment with no skin fills."""
    end, radius = (segment.end - segment.bone.head) @ segment.axes, segment.radius
    if segment.part == "foot":
        return np.array([[-radius, -radius, -radius], [max(end[0], radius), radius / 2, radius]]).clip(
            [-np.inf, min(end[1], -radius / 2), -np.inf]
        )
    half = max(segment.width / 2, radius)
    return np.array([[0, -radius, -half], [distance(segment.end, segment.bone.head), radius, half]])


def _capsule_volume(radius: float, length: float) -> float:
    return math.pi * radius**2 * (length - 2 * radius / 3)


def _radius(points: Array, length: float) -> float:
    """Of the capsule that holds as much as the skin does, if each slice of that is an ellipse."""
    slices = np.minimum(((points[:, 0] - points[:, 0].min()) / length * SLICES).astype(int), SLICES - 1)
    areas = [math.pi / 4 * np.ptp(points[slices == index, 1:], axis=0).prod() for index in np.unique(slices)]
    radii = np.linspace(0, length / 2, 256)
    return float(np.interp(np.mean(areas) * length, [_capsule_volume(each, length) for each in radii], radii))


def touching(shapes: dict[Bone, Shape], frames: dict[Bone, Array]) -> set[frozenset[Bone]]:
    spines = {bone: shape.spine(frames[bone]) for bone, shape in shapes.items()}
    return {
        frozenset((first, second))
        for first, second in combinations(shapes, 2)
        if np.linalg.norm(spines[first][:, None] - spines[second], axis=2).min()
        < CLEARANCE * (shapes[first].radius + shapes[second].radius)
    }
