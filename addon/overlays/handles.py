"""Handles: the values that can be dragged, each with the track that it moves along."""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ...model.asset import Collider
from ...model.settings.declaration import settings_of
from ...model.transforms import Array, Numbers, as_vector, invert_pose, rotation_from_euler, transform_points
from .joint_layout import FIRST, Axis, JointLayout

SMALLEST = 1e-4
"""Metres; a drag leaves a collider at least this size."""
NARROWEST_CONE = math.radians(1)
StoredValue = bool | str | float | tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Handle:
    name: str
    """Unique on its object. It starts with the path of a setting, such as `joint.angular.lower`."""
    label: str
    overlay: str
    """The overlay that it sits on."""
    ink: str
    value: float
    track: Callable[[Numbers], Array]
    """From values to (n, 3) points in the part's frame."""
    bounds: tuple[float, float] = (-math.inf, math.inf)
    is_angle: bool = False
    frame: int = FIRST
    more_changes: Callable[[float], dict[str, StoredValue]] | None = field(default=None, repr=False)

    def changes(self, value: float) -> dict[str, StoredValue]:
        """What to store for a value, by path from `object.physics_assets`; in SI."""
        return self.more_changes(value) if self.more_changes else {self.name: value}


def joint_handles(layout: JointLayout) -> list[Handle]:
    handles = _distance_handles(layout)
    for axis in layout.turns + layout.slides:
        in_cone = layout.is_cone and axis in layout.swings
        handles += (_cone_handles if in_cone else _limit_handles)(layout, axis)
        if layout.has_target(axis):
            handles.append(_target_handle(layout, axis))
    return handles


def _label(layout: JointLayout, axis: Axis, what: str) -> str:
    if layout.joint.settings.kind != "D6":
        return what
    return f"{'Turn' if axis.is_angular else 'Slide'} {axis.name} {what}"


def _limit_handles(layout: JointLayout, axis: Axis) -> list[Handle]:
    """A free hinge or slider has them too, greyed, and dragging one turns its limit on."""
    path, lower, upper = f"joint.{axis.path}", axis.settings.lower, axis.settings.upper
    most = math.pi if axis.is_angular else math.inf
    bounds = {"lower": (min(-most, lower), upper), "upper": (lower, max(most, upper))}
    offered = layout.joint.settings.kind in ("REVOLUTE", "PRISMATIC")
    return [
        Handle(
            f"{path}.{end}",
            _label(layout, axis, f"{end.title()} Limit"),
            "limits",
            axis.name if axis.ends else "inactive",
            value,
            lambda values: layout.positions(axis, values),
            bounds[end],
            axis.is_angular,
            layout.frame_of(axis),
            lambda value, end=end: {f"{path}.{end}": value, f"{path}.motion": "LIMITED"},
        )
        for end, value in (axis.stored_ends if offered else axis.ends).items()
    ]


def _cone_handles(layout: JointLayout, axis: Axis) -> list[Handle]:
    """One on each side of the cone, for the same half angle."""
    path = f"joint.{axis.path}"

    def changes(value: float) -> dict[str, StoredValue]:
        if axis.path == "cone":
            return {f"{path}.angle{axis.index - 1}": value}
        return {f"{path}.lower": -value, f"{path}.upper": value}

    return [
        Handle(
            f"{path}.{axis.name}{side:+}",
            f"Cone Angle About {axis.name}",
            "limits",
            axis.name,
            min(axis.settings.upper, math.pi),
            lambda values, side=side: layout.positions(axis, side * np.asarray(values)),
            (NARROWEST_CONE, math.pi - NARROWEST_CONE),
            is_angle=True,
            more_changes=changes,
        )
        for side in (1, -1)
    ]


def _target_handle(layout: JointLayout, axis: Axis) -> Handle:
    value = axis.settings.drive.target_position
    # The targets of several axes are one point, so each one's handle stands a little way along its own track.
    shares_point = sum(map(layout.has_target, layout.turns[-2:] if axis.is_angular else layout.slides)) > 1
    aside = (0.2 if axis.is_angular else 0.3 * layout.radius) * (shares_point and not layout.is_twist(axis))
    return Handle(
        f"joint.{axis.path}.drive.target_position",
        _label(layout, axis, "Drive Target"),
        "drives",
        axis.name if aside else "drive",
        value,
        lambda values: layout.targets(axis, np.asarray(values) + aside),
        is_angle=axis.is_angular,
    )


def _distance_handles(layout: JointLayout) -> list[Handle]:
    bounds = layout.distances()
    toward = transform_points(invert_pose(layout.frames[0]), layout.frames[1][:3, 3])
    length = np.linalg.norm(toward)
    direction = toward / length if length > 1e-6 * layout.radius else np.array([1.0, 0, 0])
    ranges = {"minimum": (0, bounds.get("maximum", math.inf)), "maximum": (bounds.get("minimum", 0), math.inf)}
    labels = settings_of(type(layout.settings.distance))
    return [
        Handle(f"joint.distance.{name}", labels[name].label, "limits", "swing", value, _line(direction), ranges[name])
        for name, value in bounds.items()
    ]


def _line(step: Array, start: Array | float = 0.0) -> Callable[[Numbers], Array]:
    return lambda values: start + np.asarray(values, float)[:, None] * step


def collider_handles(collider: Collider, ink: str) -> list[Handle]:
    """A handle on each side of a primitive. The opposite face or end stays, and a radius keeps its centre."""
    shape = collider.settings.shape
    if shape not in ("BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONE"):
        return []
    sizing = _Sizing(collider, ink)
    lengthwise = {"BOX": (0, 1, 2), "SPHERE": ()}.get(shape, ("XYZ".index(collider.settings.axis),))
    return [
        sizing.length(axis, side) if axis in lengthwise else sizing.radius(axis, side)
        for axis in range(3)
        for side in (1, -1)
        if sizing.steps[:, axis].any()
    ]


class _Sizing:
    def __init__(self, collider: Collider, ink: str) -> None:
        self._settings, self._ink = collider.settings, ink
        matrix = invert_pose(collider.node.pose) @ collider.node.matrix @ collider.local_matrix()
        self.steps, self._center = matrix[:3, :3], matrix[:3, 3]
        """Columns: a unit of size along each of the shape's axes, with the object's scale."""
        unit = dataclasses.replace(collider, settings=dataclasses.replace(collider.settings, radius=1.0))
        self._radius_scale = getattr(unit.placed()[0], "radius", 0.0)

    def length(self, axis: int, side: int) -> Handle:
        settings, step = self._settings, side * self.steps[:, axis]
        is_box = settings.shape == "BOX"
        length = settings.size[axis] if is_box else settings.height
        cap = settings.radius * self._radius_scale * (settings.shape == "CAPSULE") * step / np.linalg.norm(step)

        def changes(value: float) -> dict[str, StoredValue]:
            shift = side * (value - length) / 2 * rotation_from_euler(settings.rotation)[:, axis]
            size = {"size": (*settings.size[:axis], value, *settings.size[axis + 1 :])} if is_box else {"height": value}
            return self._unfitted(offset=as_vector(shift + settings.offset), **size)

        name, label = ("size", f"Size {'XYZ'[axis]}") if is_box else ("height", "Height")
        track = _line(step, self._center - step * length / 2 + cap)
        least = 0 if settings.shape == "CAPSULE" else SMALLEST
        return self._handle(name, axis, side, label, length, track, least, changes)

    def radius(self, axis: int, side: int) -> Handle:
        settings, step = self._settings, side * self.steps[:, axis]
        to_base = self.steps[:, "XYZ".index(settings.axis)] * settings.height / 2 * (settings.shape == "CONE")
        track = _line(step / np.linalg.norm(step) * self._radius_scale, self._center - to_base)
        return self._handle(
            "radius", axis, side, "Radius", settings.radius, track, SMALLEST, lambda value: self._unfitted(radius=value)
        )

    def _handle(
        self,
        setting: str,
        axis: int,
        side: int,
        label: str,
        value: float,
        track: Callable[[Numbers], Array],
        least: float,
        changes: Callable[[float], dict[str, StoredValue]],
    ) -> Handle:
        name = f"collider.{setting}.{'XYZ'[axis]}{side:+}"
        return Handle(name, label, "colliders", self._ink, value, track, (least, math.inf), more_changes=changes)

    def _unfitted(self, **changed: StoredValue) -> dict[str, StoredValue]:
        """All that a fit gives is stored, so that only the dragged size changes when the fit goes off."""
        values = {name: getattr(self._settings, name) for name in ("size", "radius", "height", "offset")}
        return {f"collider.{name}": value for name, value in (values | changed | {"fit": False}).items()}
