"""Doors and drawers. `openings` finds how they move; this gives them bodies, a joint, and friction or a soft close."""

import math

import numpy as np
from bpy.types import Object

from ...model.analysis.springs import Mechanism, spring_gains
from ...model.mass import mass_properties
from ...model.report import AssetError
from ...model.shapes import Mesh
from ...model.transforms import Array, transform_points
from ..properties.access import physics_of
from ..scene.placement import unit_scale
from .filters import filter_pairs
from .joints import new_joint
from .objects import Family, Geometry, body_of, current_scene, lineage
from .openings import CLEARANCE, EDGES, door_swing, drawer_slide
from .parts import (
    frame_along,
    gravity_strength,
    joints_in_scene,
    make_dynamic,
    make_holder,
    members_of,
    read_physics,
    refuse_jointed,
    refuse_outside,
    refuse_unfit,
    surface_of,
    up_direction,
)
from .settings import assign

DEFAULT_ANGLE = math.radians(120)
DEFAULT_TRAVEL = 0.8
DEFAULT_FRICTION = 0.05
STUCK = math.radians(10)
"""A door that opens less than this does not open."""
SLIP = 0.01
"""m/s or rad/s. Friction reaches its full strength at this speed."""
CLOSING_FREQUENCY = 0.75
"""Hz. Critically damped, that closes a door in about a second and a half."""


def add_door(
    frame: Object,
    door: Object,
    hinge: str = "AUTO",
    angle: float = DEFAULT_ANGLE,
    friction: float = DEFAULT_FRICTION,
    *,
    soft_close: bool = False,
    flip: bool = False,
) -> Object:
    if hinge not in ("AUTO", *EDGES):
        raise AssetError(f"{door.name}: hinge cannot be {hinge!r}; it takes one of AUTO, {', '.join(EDGES)}")
    refuse_outside(door, "angle", angle, 0, math.pi)
    refuse_outside(door, "friction", friction)
    own, around = _surfaces(frame, door)
    # PhysX's limits end just short of half a turn.
    swing = door_swing(own, around, up_direction(), min(angle, math.radians(179)), hinge, flip=flip)
    if swing.angle < min(angle, STUCK):
        raise AssetError(f"{door.name}: {frame.name} is in its way, so it cannot open to that side")
    pose = frame_along(swing.origin, swing.outward, swing.axis)
    joint = _join(frame, door, f"{door.name} Hinge", "REVOLUTE", pose, swing.height / 3)
    assign(physics_of(joint).joint, {"axis": "Z", "angular": {"motion": "LIMITED", "lower": 0, "upper": swing.angle}})
    _resist(joint, "angular", friction, swing.width / 2, soft_close=soft_close)
    return joint


def add_drawer(
    frame: Object,
    drawer: Object,
    travel: float = DEFAULT_TRAVEL,
    friction: float = DEFAULT_FRICTION,
    *,
    soft_close: bool = False,
    flip: bool = False,
) -> Object:
    refuse_outside(drawer, "travel", travel)
    refuse_outside(drawer, "friction", friction)
    slide = drawer_slide(*_surfaces(frame, drawer), up_direction(), flip=flip)
    pose = frame_along(slide.origin, slide.outward, np.cross(slide.outward, slide.across))
    joint = _join(frame, drawer, f"{drawer.name} Slide", "PRISMATIC", pose, slide.length / 3)
    limits = {"motion": "LIMITED", "lower": -slide.pulled, "upper": max(travel * slide.length - slide.pulled, 0)}
    assign(physics_of(joint).joint, {"axis": "X", "linear": limits})
    _resist(joint, "linear", friction, 0, soft_close=soft_close)
    return joint


def _surfaces(frame: Object, part: Object) -> tuple[Mesh, Mesh]:
    """Of the part, and of the whole body that the frame belongs to."""
    family, geometry = Family(), Geometry()
    refuse_unfit(frame, [part], family)
    if part in lineage(frame):
        raise AssetError(f"{frame.name}: it is a child of {part.name}, and would move with it")
    holder = body_of(frame) or frame
    refuse_jointed([(holder, part)])
    return surface_of(family.compound(part), geometry), surface_of(members_of(holder, family, [part]), geometry)


def _join(frame: Object, part: Object, name: str, kind: str, pose: Array, size: float) -> Object:
    make_dynamic([part])
    holder = make_holder(frame)
    _filter_neighbours(holder, part, pose[:3, :3])
    joint = new_joint(name, kind, holder, part, pose)
    joint.empty_display_size = size
    return joint


def _filter_neighbours(holder: Object, part: Object, axes: Array) -> None:
    """Fronts that are modelled with no gap would jam, or drag each other open."""
    family, geometry = Family(), Geometry()
    own = surface_of(family.compound(part), geometry).vertices @ axes
    gap = CLEARANCE / 2 * np.ptp(own, axis=0).max()
    for joint in joints_in_scene().values():
        other = joint.body1 if joint.body0 == holder and joint.kind in ("REVOLUTE", "PRISMATIC") else None
        if other and other.is_editable and (surface := geometry.surface(family.compound(other))):
            points = surface.vertices @ axes
            if np.maximum(points.min(0) - own.max(0), own.min(0) - points.max(0)).max() < gap:
                filter_pairs([part, other])


def _resist(obj: Object, block: str, friction: float, arm: float, *, soft_close: bool) -> None:
    """Outside an articulation PhysX has no joint friction, so a brake stands for it: a damper with a force limit."""
    read = read_physics()
    joint = next(each for each in read.asset.joints if read.objects[each.node] == obj)
    body = read.asset.owners()[joint.target1]
    assert body is not None
    own, axis = mass_properties(body, read.asset.colliders_by_body()[body]), getattr(physics_of(obj).joint, block)
    gravity, scale = np.array(read.asset.gravity), unit_scale(current_scene())
    if soft_close:
        inertia = Mechanism(read.asset).effective_inertia(joint, block)
        stiffness = spring_gains(inertia, CLOSING_FREQUENCY, 1)[0]
        # The spring of a flap has to lift it, and the damper of a lid has to catch it.
        lever = float(np.linalg.norm(transform_points(body.node.pose, own.center) - joint.frame0[:3, 3]))
        weight = own.mass * lever * float(np.linalg.norm(np.cross(gravity, joint.frame0[:3, 2]))) * (block == "angular")
        stiffness += weight
        damping = 2 * math.sqrt((stiffness + weight) * inertia)
        assign(axis.drive, {"enabled": True, "stiffness": stiffness, "damping": damping, "target_position": axis.lower})
    elif friction:
        effort = friction * own.mass * gravity_strength() * (arm * scale or 1)
        assign(axis.drive, {"enabled": True, "damping": effort / SLIP, "max_force": effort})
