"""Wheels. Each turns on an axle in a knuckle, and the knuckle is sprung and steered against the chassis."""

import math
from collections.abc import Iterable

import numpy as np
from bpy.types import Object

from ...model.analysis.fitting import is_out_of_round
from ...model.analysis.springs import Mechanism, spring_gains
from ...model.analysis.stance import load_shares
from ...model.mass import mass_properties
from ...model.report import AssetError
from ...model.settings import ColliderSettings
from ...model.settings.joint import D6_AXES
from ...model.transforms import Array, Numbers
from ..properties.access import has_part, physics_of
from ..properties.generated import to_model
from ..scene.placement import unit_scale
from .bodies import add_body, remove_physics
from .colliders import add_collider
from .collision_meshes import physics_material
from .filters import filter_pairs
from .joints import is_vector, new_joint
from .materials import shared_material
from .objects import Family, Geometry, body_of, current_scene, editable_physics, lineage, new_object
from .parts import (
    frame_along,
    gravity_strength,
    joints_in_scene,
    make_dynamic,
    read_physics,
    refuse_outside,
    refuse_unfit,
    surface_of,
)
from .settings import assign
from .wheel_layout import Layout, Wheel, layout_of

DEFAULT_DAMPING_RATIO = 0.7
DEFAULT_SPEED = 1.0
"""m/s."""
STEERING_LOCK = math.radians(45)
STEERING_FREQUENCY = 4.0
"""Hz."""
SAG = 0.25
"""As a share of the radius: how far the load compresses a spring whose frequency is not given."""
TRACTION = 0.6
"""A motor's greatest pull, as a share of the weight on its wheel. That is just short of spinning a rubber tire."""
CROWN = 0.005
"""As a share of the radius: how far the middle of a tire stands out from its shoulders."""
KNUCKLE_SHARE = 0.5
LEAST_KNUCKLE = 0.0125
"""Of the mass of its wheel, and of the chassis. PhysX would let the joints stretch across a lighter knuckle."""


def add_wheels(
    chassis: Object,
    wheels: list[Object],
    steered: Iterable[Object] = (),
    driven: Iterable[Object] = (),
    *,
    speed: float | None = None,
    steering: float = 0.0,
    frequency: float | None = None,
    damping_ratio: float = DEFAULT_DAMPING_RATIO,
    payload: float = 0.0,
    forward: Numbers | None = None,
) -> list[Object]:
    """Returns each wheel's suspension and then its axle."""
    steered, driven, scale = tuple(steered), tuple(driven), unit_scale(current_scene())
    speed = DEFAULT_SPEED / scale if speed is None else speed
    chassis = body_of(chassis) or chassis
    _refuse_unfit(chassis, wheels, (*steered, *driven))
    refuse_outside(chassis, "speed", speed, -math.inf)
    refuse_outside(chassis, "steering", steering, -STEERING_LOCK, STEERING_LOCK)
    refuse_outside(chassis, "frequency", 1 if frequency is None else frequency, 1e-3)
    refuse_outside(chassis, "damping_ratio", damping_ratio)
    refuse_outside(chassis, "payload", payload)
    if forward is not None and not (is_vector(forward) and any(forward)):
        raise AssetError(f"{chassis.name}: {forward} is no direction to drive in")
    if steering and not steered:
        raise AssetError(f"{chassis.name}: it cannot steer, since none of its wheels is steered")
    front = steered or (tuple(each for each in wheels if each not in driven) if driven else ())
    layout = layout_of(chassis, wheels, None if forward is None else np.array(forward, float), front)

    for wheel in layout.wheels:
        _make_wheel(wheel)
    if not has_part(chassis, "body") or physics_of(chassis).body.kind != "KINEMATIC":
        make_dynamic([chassis])
    made = _mount(chassis, layout)
    loads = _tune_suspensions(chassis, layout, frequency, damping_ratio, payload)
    turns = _ackermann(layout, steered, steering)
    for wheel, (suspension, axle), (angle, pace) in zip(layout.wheels, made, turns, strict=True):
        load, radius = loads[suspension], wheel.radius * scale
        if wheel.obj in steered:
            _steer(suspension, angle, load * radius**2)
        if wheel.obj in driven:
            spin = pace * (abs(speed) or DEFAULT_SPEED / scale) / wheel.radius
            _motorize(axle, pace * speed / wheel.radius, TRACTION * load * gravity_strength() * radius, spin)
    return [joint for pair in made for joint in pair]


def _refuse_unfit(chassis: Object, wheels: list[Object], named: tuple[Object, ...]) -> None:
    if not wheels:
        raise AssetError(f"{chassis.name}: no wheels are given for it")
    family = Family()
    refuse_unfit(None, [chassis, *wheels], family)
    for obj in named:
        if obj not in wheels:
            raise AssetError(f"{obj.name}: it is to be steered or driven, but is not one of the wheels")
    for obj in (chassis, *wheels):
        if above := next((each for each in lineage(obj.parent) if each in wheels), None):
            raise AssetError(f"{obj.name}: it is a child of the wheel {above.name}, and would turn with it")
    for obj, joint in joints_in_scene().items():
        if joint.active and joint.body1 in wheels and joint.body0:
            raise AssetError(f"{joint.body1.name}: {obj.name} holds it already; delete that joint first")
    if not has_part(chassis, "body") and not Geometry().surface(
        set(family.compound(chassis)) - {member for wheel in wheels for member in family.compound(wheel)}
    ):
        raise AssetError(f"{chassis.name}: it has no mesh to take a mass from; make it a body with a mass first")


def _make_wheel(wheel: Wheel) -> None:
    """A hull has corners, and would rattle. A wheel that is a body already keeps the colliders that it was given."""
    colliding = [each for each in Family().compound(wheel.obj) if has_part(each, "collider")]
    is_new = not colliding or (not has_part(wheel.obj, "body") and wheel.tire in colliding)
    add_body(wheel.obj)
    if is_new:
        add_collider(wheel.tire, "SPHERE" if wheel.is_ball else "CYLINDER")
    make_dynamic([wheel.obj])
    if has_part(wheel.tire, "collider") and physics_material(wheel.tire) is None:
        editable_physics(wheel.tire).collider.material = shared_material("RUBBER")
    if not is_new or wheel.is_ball:
        return
    # A flat tread scrubs in every curve, and by another amount in each engine. So the tire rolls on a thin disc.
    stored, crown = physics_of(wheel.tire).collider, CROWN * wheel.radius
    _add_disc(wheel, "Tread", wheel.radius, crown, 0)
    stored.rest_offset = -crown
    geometry = Geometry()
    if is_out_of_round(to_model(stored, ColliderSettings, 1), geometry.matrix(wheel.tire)[:3, :3]):
        # The object's scale lies askew to the axle, so no cylinder in its own space is this wheel.
        along = (surface_of([wheel.tire], geometry).vertices - wheel.center) @ wheel.axle
        _add_disc(wheel, "Tire", wheel.radius - crown, float(np.ptp(along)), float(along.min() + along.max()) / 2)
        remove_physics([wheel.tire], "COLLIDER")


def _add_disc(wheel: Wheel, suffix: str, radius: float, width: float, shift: float) -> None:
    pose = frame_along(wheel.center + shift * wheel.axle, wheel.ahead, wheel.axle)
    disc = new_object(f"{wheel.obj.name} {suffix}", None, pose, parent=wheel.obj, beside=wheel.obj)
    disc.empty_display_size = wheel.radius / 8
    add_collider(disc, "CYLINDER", radius=radius, height=width, material=physics_material(wheel.tire))


def _mount(chassis: Object, layout: Layout) -> list[tuple[Object, Object]]:
    read = read_physics()
    bodies = {
        read.objects[body.node]: mass_properties(body, own)
        for body, own in read.asset.colliders_by_body().items()
        if body
    }
    made = []
    for wheel in layout.wheels:
        name, own = wheel.obj.name, bodies[wheel.obj]
        left = np.cross(layout.up, layout.forward)
        strut = frame_along(wheel.center, layout.up, left)
        knuckle = new_object(f"{name} Knuckle", None, strut, parent=wheel.obj.parent, beside=wheel.obj)
        inertia = float(own.principal()[0].max())
        add_body(
            knuckle,
            mass=max(KNUCKLE_SHARE * own.mass, LEAST_KNUCKLE * bodies[chassis].mass),
            inertia=(inertia,) * 3,
            center_of_mass=(0, 0, 0),
        )
        suspension = new_joint(f"{name} Suspension", "D6", chassis, knuckle, strut)
        assign(physics_of(suspension).joint, {block: {"motion": "LOCKED"} for block in D6_AXES[1:]})
        axle = new_joint(
            f"{name} Axle", "REVOLUTE", knuckle, wheel.obj, frame_along(wheel.center, wheel.ahead, wheel.axle)
        )
        physics_of(axle).joint.axis = "Z"
        knuckle.empty_display_type = "CUBE"
        knuckle.empty_display_size = wheel.radius / 8
        suspension.empty_display_size = axle.empty_display_size = wheel.radius / 2
        # No joint joins the two, and a wheel may reach into its arch.
        filter_pairs([wheel.obj, chassis])
        made.append((suspension, axle))
    return made


def _tune_suspensions(
    chassis: Object, layout: Layout, frequency: float | None, damping_ratio: float, payload: float
) -> dict[Object, float]:
    """Returns the mass on each wheel. Wheels that were added earlier now carry less, and are tuned again."""
    read, scale, gravity = read_physics(), unit_scale(current_scene()), gravity_strength()
    mechanism = Mechanism(read.asset)
    hubs = {each.target0 for each in read.asset.joints if each.settings.kind == "REVOLUTE"}
    struts = [
        joint
        for joint in read.asset.joints
        if joint.settings.kind == "D6"
        and joint.settings.linear_x.motion != "LOCKED"
        and joint.target0
        and read.objects[joint.target0] == chassis
        and joint.target1 in hubs
        and joint.frame0[:3, 0] @ layout.up > 0.9
    ]
    body = next(each for each in read.asset.bodies if read.objects[each.node] == chassis)
    mass, center = mechanism.mass_on(body, struts)
    feet = np.array([joint.frame0[:3, 3] for joint in struts])
    shares = load_shares(feet, center, layout.up) * (mass + payload)
    if frequency is None:
        sag = min(SAG * min(wheel.radius for wheel in layout.wheels) * scale, _steady_sag(feet, center, layout.up))
        frequency = math.sqrt(gravity / sag) / math.tau
    loads = {}
    for joint, share in zip(struts, shares.tolist(), strict=True):
        stiffness, damping = spring_gains(share, frequency, damping_ratio)
        # The spring is relaxed that far below, so that it carries its load with the chassis where it was modelled.
        sag = share * gravity / stiffness / scale
        spring = {"enabled": True, "stiffness": stiffness, "damping": damping, "target_position": -sag}
        travel = {"motion": "LIMITED", "lower": -sag, "upper": sag, "drive": spring}
        assign(editable_physics(read.objects[joint.node]).joint.linear_x, travel)
        knuckle = read.asset.owners()[joint.target1]
        assert knuckle is not None
        loads[read.objects[joint.node]] = share + mechanism.mass_on(knuckle, struts)[0]
    return loads


def _steady_sag(feet: Array, center: Array, up: Array) -> float:
    """A body at a height h leans over on springs that sag by more than the wheels' mean square spread over h."""
    offsets = feet - feet.mean(0)
    spreads = np.linalg.eigvalsh(np.cov(offsets - np.outer(offsets @ up, up), rowvar=False, bias=True))[1:]
    height = float((center - feet.mean(0)) @ up)
    spreads = spreads[spreads > 1e-3 * spreads.max()]
    return float(spreads.min()) / height / 8 if height > 0 and len(spreads) else math.inf


def _ackermann(layout: Layout, steered: tuple[Object, ...], steering: float) -> list[tuple[float, float]]:
    """Each wheel's angle, and its speed over the vehicle's, with which all roll about one point and none scrubs."""
    left = np.cross(layout.up, layout.forward)
    along, across = (np.array([wheel.center @ axis for wheel in layout.wheels]) for axis in (layout.forward, left))
    turns = np.array([wheel.obj in steered for wheel in layout.wheels])
    along -= along.mean() if turns.all() else along[~turns].mean()
    base = np.abs(along[turns]).max(initial=0)
    if base < layout.wheels[0].radius / 2:
        return [(steering * each, 1.0) for each in turns.tolist()]
    curvature = math.tan(steering) / base
    sideways, onward = curvature * along * turns, 1 - curvature * (across - across.mean())
    return list(zip(np.arctan2(sideways, onward).tolist(), np.hypot(sideways, onward).tolist(), strict=True))


def _steer(suspension: Object, angle: float, inertia: float) -> None:
    """Tuned as if the wheel's load sat on its rim, so that the ground cannot twist it."""
    stiffness, damping = spring_gains(inertia, STEERING_FREQUENCY, 1)
    lock = max(STEERING_LOCK, abs(angle))
    servo = {"enabled": True, "stiffness": stiffness, "damping": damping, "target_position": angle}
    assign(physics_of(suspension).joint.angular_x, {"motion": "LIMITED", "lower": -lock, "upper": lock, "drive": servo})


def _motorize(axle: Object, target: float, torque: float, full_spin: float) -> None:
    """Like a DC motor, it has its full torque at a standstill and none at full speed.

    A stiffer one would run at its limit. PhysX then spends a step's whole impulse at once, and the tire slips.
    """
    motor = {"enabled": True, "damping": torque / full_spin, "max_force": torque, "target_velocity": target}
    assign(physics_of(axle).joint.angular.drive, motor)
