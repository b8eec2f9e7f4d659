"""A setting that is declared as simulated changes the motion of some scene, and no other setting does."""

import functools
from copy import copy

import numpy as np
import pytest

from physics_assets.model.asset import Group
from physics_assets.model.settings import (
    ArticulationSettings,
    BodySettings,
    ColliderSettings,
    GroupSettings,
    JointSettings,
    MaterialSettings,
    SceneSettings,
    TendonSettings,
)
from physics_assets.model.settings.body import ConstantForce, SurfaceVelocity
from physics_assets.model.settings.declaration import get_value, set_value, walk_settings
from physics_assets.model.settings.joint import D6_AXES
from physics_assets.stepper import Simulation
from support.manual import assert_tables_are_current
from support.scenes import BALL_AND_SOCKET, Scene, drive, limit, pose
from support.shapes import box_mesh, cup, sheet, torus

TUMBLING = {"angles": (0.4, 0.3, 0.2), "linear_velocity": (1, 0.5, -2), "angular_velocity": (3, 2, 4)}


def thrown(part="body", shape="BOX", mesh=None, body=(), material=(), **collider):
    """A body of two uneven parts that hits the ground."""
    scene = Scene()
    ground = scene.material(**{"restitution": 0.5, "static_friction": 0.1, "dynamic_friction": 0.1, **dict(material)})
    scene.ground(ground)
    surface = scene.material(**{"restitution": 0.2, "dynamic_friction": 0.2, **dict(material)})
    if material:
        surface.settings.compliant_damping /= 2
    own = scene.body((0, 0, 0.25), **TUMBLING | dict(body))
    sizes = {"size": (0.2, 0.3, 0.25), "radius": 0.1, "height": 0.3}
    first = scene.collider(own.node, surface, shape=shape, **sizes | collider)
    first.mesh = mesh
    scene.collider(scene.node("Top", pose((0.05, 0, 0.4)), own.node), size=(0.1, 0.1, 0.1), density=5000)
    parts = {"body": own.settings, "collider": first.settings, "material": surface.settings}
    return scene.asset, parts.get(part, scene.asset.settings)


def resting(part="body", height=0.1, speed=0.0, **body):
    scene = Scene()
    scene.asset.gravity = (3, 0, -9)
    surface = scene.material(dynamic_friction=0.1)
    scene.ground(surface)
    box = scene.box((0, 0, height), material=surface, linear_velocity=(speed, 0, 0), **body)
    return scene.asset, surface.settings if part == "material" else box.settings


def drifting(**body):
    scene = Scene(gravity=0)
    ball = scene.ball(linear_velocity=(0.1, 0, 0), **body)
    return scene.asset, ball.settings


def bullet(part="body", **body):
    scene = Scene(gravity=0)
    scene.asset.settings.ccd = True
    wall = scene.collider(scene.node("Wall", pose((2.5, 0, 0))), size=(0.02, 4, 4))
    ball = scene.ball(radius=0.05, linear_velocity=(100, 0, 0), **body)
    return scene.asset, {"body": ball.settings, "wall": wall.settings}.get(part, scene.asset.settings)


def on_hills(shape):
    scene = Scene()
    hills = scene.collider(scene.node("Hills"), shape=shape)
    hills.mesh = sheet(2, 60, lambda x, y: 0.03 * np.sin(20 * x + 1) * np.cos(15 * y + 1))
    scene.ball((0, 0, 0.14), linear_velocity=(1, 0, -1))
    return scene.asset, hills.settings


def two_rings():
    """Two rings that meet, each of which feels the other's field."""
    scene = Scene(gravity=0)
    for position, angles, speed in (((0, 0, 0), (0, 0, 0), 0), ((0.2, 0.05, 0.26), (0.3, 0, 0), -2)):
        body = scene.body(position, angles, linear_velocity=(0, 0, speed))
        ring = scene.collider(body.node, shape="SDF", sdf_resolution=8)
        ring.mesh = torus()
    return scene.asset, ring.settings


def in_a_cup():
    scene = Scene()
    walls = scene.collider(scene.node("Cup"), shape="CONVEX_DECOMPOSITION", max_hulls=12)
    walls.mesh = cup(8)
    scene.ball((0, 0, 0.2), linear_velocity=(2, 1, -2))
    return scene.asset, walls.settings


def grouped(part="group", **settings):
    """A ball, and the floor of its group's list, which hangs below a member of another group."""
    scene = Scene()
    holder = scene.node("Holder")
    scene.collider(scene.node("Floor", parent=holder), shape="PLANE")
    ball = scene.ball((0, 0, 0.1))
    floors = Group("Floors", GroupSettings(**settings), includes=[holder])
    balls = Group("Balls", includes=[ball.node])
    ghosts = Group("Ghosts", GroupSettings(merge_name="Both"), filtered=[balls])
    floors.filtered = [] if part == "unlisted" else [balls]
    scene.asset.groups += [floors, balls, ghosts]
    return scene.asset, scene.asset.settings if part == "scene" else floors.settings


def jointed(kind="D6", settings=(), part="joint", articulated=False):
    """Two tumbling boxes that fly apart, and overlap at the start."""
    scene = Scene()
    scene.asset.settings.solver = "PGS"
    first = scene.box(linear_velocity=(-1, 1, -1), angular_velocity=(-3, -2, 2))
    second = scene.box((0.19, 0.02, 0.01), linear_velocity=(1, -1, 1), angular_velocity=(3, 4, -2))
    joint = scene.joint(kind, first, second, (0.1, 0, 0), dict(settings), (0.2, 0.1, 0.3))
    if articulated:
        scene.articulate(first)
        scene.joint("SPHERICAL", second, scene.box((0.1, 0.17, 0)), (0.2, 0.1, 0))
    parts = {"joint": joint, "scene": scene.asset, "articulation": articulated and scene.asset.articulations[0]}
    return scene.asset, parts[part].settings


def finger(part="joint", kinds=("REVOLUTE", "REVOLUTE"), settings=(), **tendon):
    """Two joints of an articulation, of which the second has a leader, and a tendon if asked."""
    scene = Scene()
    base, near, far = (scene.box((0, 0.3 * i, 0), (0.1, 0.2, 0.1)) for i in range(3))
    scene.articulate(scene.joint("FIXED", None, base, (0, 0, 0)))
    free = BALL_AND_SOCKET | limit("angular", -2, 2) | {"angular.start_velocity": 3.0, "angular_x.start_velocity": 3.0}
    first = scene.joint(kinds[0], base, near, (0, 0.15, 0), free)
    second = scene.joint(kinds[1], near, far, (0, 0.45, 0), free | dict(settings))
    second.leader = first
    if tendon:
        first.tendons, second.tendons = [TendonSettings(is_root=True, **tendon)], [TendonSettings(gearing=0.5)]
    return scene.asset, first.tendons[0] if part == "tendon" else second.settings


def posed_ball():
    asset, settings = jointed("SPHERICAL", articulated=True)
    asset.joints[0].frame1 = asset.joints[0].frame1 @ pose(angles=(0.3, 0, 0))
    return asset, settings


def pulled_open(settings):
    """A weld whose own mass scales leave it powerless, so that only projection can close it."""
    scales = {f"inverse_{what}_scale{side}": 0.0 for what in ("mass", "inertia") for side in "01"}
    return jointed("FIXED", scales | {"projection_distance": 0.01, "projection_angle": 0.1} | settings)


def geared(kind):
    scene = Scene(gravity=0)
    first, second = scene.box(angular_velocity=(3, 0, 0)), scene.box((0, 1, 0))
    axles = [scene.joint("REVOLUTE", None, first, (0, 0, 0))]
    axles.append(scene.joint("REVOLUTE" if kind == "GEAR" else "PRISMATIC", None, second, (0, 1, 0)))
    coupling = scene.joint(kind, first, second, (0, 0, 0))
    coupling.coupled0, coupling.coupled1 = axles
    return scene.asset, coupling.settings


def uses(scene, *arguments, **options):
    return functools.partial(scene, *arguments, **options)


def axis_cases(block):
    kind = {"angular": "REVOLUTE", "linear": "PRISMATIC"}.get(block, "D6")
    alone = {f"{other}.motion": "LOCKED" for other in D6_AXES if other != block}
    limited = alone | limit(block, -0.02, 0.02)
    driven = uses(jointed, kind, alone | drive(block, stiffness=100, damping=1))
    both_ways = uses(jointed, kind, limited | {f"{block}.restitution": 0.9})
    cases = {name: (both_ways, value) for name, value in RESPONSES.items()}
    cases |= {"motion": (both_ways, "FREE"), "lower": (both_ways, -0.01), "upper": (both_ways, 0.01)}
    cases |= cases_of(uses(jointed, kind, alone, articulated=True), start_position=0.5, start_velocity=0.5)
    moving = alone | {f"{block}.start_velocity": 2.0}
    cases |= cases_of(uses(jointed, kind, moving, articulated=True), armature=5.0, **FRICTION)
    pushed = alone | drive(block, stiffness=100.0, target_position=0.1)
    cases["static_friction"] = uses(jointed, kind, pushed, articulated=True), 100.0
    motor = alone | drive(block, damping=100.0, target_velocity=5.0, max_force=50.0, no_load_speed=4.0)
    cases |= cases_of(uses(jointed, kind, motor, articulated=True), "drive.", **ENVELOPE)
    cases |= {f"drive.{name}": (driven, value) for name, value in (GAINS | TARGETS).items()}
    return {f"{block}.{name}": case for name, case in cases.items()}


def cases_of(scene, prefix="", **values):
    return {prefix + name: (scene, value) for name, value in values.items()}


RESPONSES = {"restitution": 0.3, "bounce_threshold": 50.0, "stiffness": 10.0, "damping": 1.0}
GAINS = {"enabled": False, "mode": "ACCELERATION", "stiffness": 10.0, "damping": 5.0, "max_force": 0.01}
TARGETS = {"target_position": 0.3, "target_velocity": 2.0}
FRICTION = {"dynamic_friction": 5.0, "viscous_friction": 5.0, "max_velocity": 0.01}
ENVELOPE = {"no_load_speed": 0.1, "speed_drop": 1.0, "effort_drop": 50.0}
MIMIC = {"mimic.enabled": True}
SOFT_MIMIC = MIMIC | {"mimic.natural_frequency": 50.0, "mimic.damping_ratio": 1.0, "mimic.angular_offset": 0.5}
TENDON = {"stiffness": 10.0, "damping": 0.1, "limit_stiffness": 10.0, "lower": -1.0, "upper": 0.1}
MASS = {"mass": 3.0, "density": 100.0, "center_of_mass": (0.05, 0, 0), "inertia": (0.5, 0.6, 0.7)}
COMPLIANT = {"compliant_stiffness": 1e4, "compliant_damping": 50.0}
CONE = {"cone.angle0": 0.05, "cone.angle1": 0.05, "cone.restitution": 0.9}
SWINGS = BALL_AND_SOCKET | limit("angular_y", -0.05, 0.05) | limit("angular_z", -0.05, 0.05)
ROPE = {"distance.maximum": 0.02, "distance.restitution": 0.9}
THRUST = ConstantForce(enabled=True, force=(100, 0, 0), torque=(0, 0, 1))
BELT = SurfaceVelocity(enabled=True, linear=(2, 0, 0))
SPRING = {"distance.maximum": 0.01, "distance.spring": True, "distance.spring_stiffness": 100.0}
SLERP = BALL_AND_SOCKET | {"slerp.enabled": True, "slerp.stiffness": 100.0}

# By class and path: a scene, which also gives the settings to change, and another value.
CASES = {
    BodySettings: {
        **cases_of(thrown, kind="STATIC", **MASS, principal_axes=(0.5, 0, 0), local_velocity=True, gyroscopic=False),
        **cases_of(thrown, linear_velocity=(0, 0, 0), angular_velocity=(0, 0, 0), linear_damping=1.0),
        **cases_of(thrown, angular_damping=1.0, max_linear_velocity=1.0, max_angular_velocity=1.0),
        **cases_of(thrown, disable_gravity=True, lock_position=(True, False, False), disable_simulation=True),
        **cases_of(thrown, lock_rotation=(True, False, False), starts_asleep=True),
        "mass": (uses(thrown, material=COMPLIANT), 3.0),
        "mass_distribution": (uses(thrown, body={"mass": 5.0}), "BY_DENSITY"),
        "max_depenetration_velocity": (uses(resting, height=0.05), 0.1),
        "sleep_threshold": (uses(drifting, wake_counter=0), 1.0),
        "wake_counter": (uses(drifting, sleep_threshold=1.0), 0.0),
        **cases_of(bullet, ccd=True, speculative_ccd=True),
        **cases_of(thrown, solve_contacts=False),
        **cases_of(
            lambda: thrown(body={"constant_force": copy(THRUST)}),
            "constant_force.",
            enabled=False,
            mode="ACCELERATION",
            force=(0, 9, 0),
            torque=(9, 0, 0),
            local=False,
        ),
        **cases_of(
            lambda: thrown(body={"surface_velocity": copy(BELT)}),
            "surface_velocity.",
            enabled=False,
            linear=(0, 9, 0),
            angular=(9, 9, 0),
            local=False,
        ),
    },
    ColliderSettings: {
        **cases_of(uses(thrown, "collider"), shape="SPHERE", collides=False, trigger=True, size=(0.3, 0.3, 0.3)),
        **cases_of(uses(thrown, "collider"), offset=(0, 0, 0.05), rotation=(0.3, 0, 0), rest_offset=0.02),
        **cases_of(uses(thrown, "collider"), **MASS, hollow=True),
        **cases_of(uses(thrown, "collider", "CYLINDER"), radius=0.15, height=0.2, axis="X", margin=0.05),
        "contact_offset": (uses(bullet, "wall"), 3.0),
        "hull_vertex_limit": (uses(thrown, "collider", "CONVEX_HULL", torus()), 8),
        "min_thickness": (uses(thrown, "collider", "CONVEX_HULL", box_mesh((0.3, 0.3, 0.01))), 0.1),
        **cases_of(in_a_cup, max_hulls=1, error_percentage=100.0),
        "principal_axes": (uses(thrown, "collider", inertia=(0.1, 0.2, 0.25)), (0.5, 0, 0)),
        "weld_tolerance": (uses(on_hills, "TRIANGLE_MESH"), 0.1),
        "simplification": (uses(on_hills, "SIMPLIFIED_MESH"), 0.1),
        **cases_of(uses(thrown, "collider", "SPHERE_FILL", torus(), max_spheres=6), max_spheres=3),
        **cases_of(uses(thrown, "collider", "SPHERE_FILL", torus(), max_spheres=6), fill_voxel_resolution=2000),
        "sdf_resolution": (two_rings, 16),
    },
    MaterialSettings: {
        **cases_of(uses(thrown, "material"), dynamic_friction=0.5, restitution=0.9, density=100.0),
        **cases_of(uses(thrown, "material"), friction_combine="MAX", restitution_combine="MAX"),
        **cases_of(uses(thrown, "material", material=COMPLIANT), compliant_stiffness=100.0, compliant_damping=1.0),
        **cases_of(uses(thrown, "material", material=COMPLIANT), damping_combine="MAX", compliant_acceleration=True),
        "static_friction": (uses(resting, "material"), 0.1),
    },
    SceneSettings: {
        **cases_of(uses(thrown, "scene"), steps_per_second=500, bounce_threshold=10.0),
        "ccd": (uses(bullet, "scene", ccd=True), False),
        "invert_group_filter": (uses(grouped, "scene"), True),
        "solver": (uses(jointed, "SPHERICAL", CONE, "scene"), "TGS"),
    },
    GroupSettings: {
        **cases_of(grouped, include_children=False, invert=True),
        "merge_name": (uses(grouped, "unlisted"), "Both"),
        "keep_flags": (uses(grouped, invert=True), True),
    },
    ArticulationSettings: cases_of(
        uses(jointed, "SPHERICAL", part="articulation", articulated=True), active=False, self_collisions=False
    ),
    TendonSettings: {
        **cases_of(uses(finger, "tendon", **TENDON), name="other", gearing=2.0, force_coefficient=2.0, is_root=False),
        **cases_of(uses(finger, "tendon", **TENDON), active=False, stiffness=1.0, damping=1.0, rest_length=0.2),
        **cases_of(uses(finger, "tendon", **TENDON), offset=0.2, limit_stiffness=100.0, lower=0.05, upper=0.2),
    },
    JointSettings: {
        **cases_of(uses(finger, settings=MIMIC), "mimic.", enabled=False, ratio=2.0, angular_offset=0.2),
        **cases_of(uses(finger, settings=SOFT_MIMIC), "mimic.", natural_frequency=10.0, damping_ratio=10.0),
        **cases_of(uses(finger, kinds=("D6", "D6"), settings=MIMIC), "mimic.", axis="Y", leader_axis="Z"),
        "mimic.linear_offset": (uses(finger, kinds=("REVOLUTE", "PRISMATIC"), settings=MIMIC), 0.1),
        "older_armature": (uses(finger, settings={"armature": 1.0}), True),
        **cases_of(uses(finger, kinds=("FIXED", "SPHERICAL")), "cone.", static_friction=50.0, **FRICTION),
        "cone.starts_at_zero": (posed_ball, True),
        **cases_of(uses(jointed, "REVOLUTE"), kind="FIXED", active=False, collide=True, axis="Y", broken=True),
        **cases_of(uses(jointed, "REVOLUTE"), break_force=1.0, break_torque=0.01),
        **cases_of(uses(jointed, "REVOLUTE"), inverse_mass_scale0=0.5, inverse_inertia_scale0=0.5),
        **cases_of(uses(jointed, "REVOLUTE"), inverse_mass_scale1=0.5, inverse_inertia_scale1=0.5),
        **cases_of(uses(jointed, "REVOLUTE", articulated=True), exclude_from_articulation=True, armature=1.0),
        **{path: case for block in ("angular", "linear", *D6_AXES) for path, case in axis_cases(block).items()},
        **cases_of(uses(jointed, "SPHERICAL", CONE), "cone.", angle0=0.2, angle1=0.2, **RESPONSES),
        **cases_of(uses(jointed, "D6", ROPE), "distance.", **RESPONSES),
        **cases_of(uses(jointed, "DISTANCE", SPRING), "distance.", maximum=0.1, spring=False, spring_damping=5.0),
        **cases_of(uses(jointed, "DISTANCE", SPRING), "distance.", spring_stiffness=10.0),
        "distance.minimum": (uses(jointed, "DISTANCE", {"distance.maximum": 1.0}), 0.5),
        **cases_of(uses(jointed, "D6", SLERP), "slerp.", **GAINS),
        "swing_shape": (uses(jointed, "D6", SWINGS), "CONE"),
        "gear_ratio": (uses(geared, "GEAR"), 2.0),
        "rack_ratio": (uses(geared, "RACK_AND_PINION"), 2.0),
        **cases_of(uses(pulled_open, {}), project_to_body0=True, project_to_body1=True),
        **cases_of(uses(pulled_open, {"project_to_body0": True}), projection_distance=0.1, projection_angle=0.3),
    },
}


def ending(asset):
    simulation = Simulation(asset)
    simulation.advance(0.1)
    return np.hstack([simulation.positions(), simulation.orientations()])


@functools.cache
def unchanged(scene):
    return ending(scene()[0])


@pytest.mark.parametrize("kind", CASES, ids=lambda kind: kind.__name__)
def test_each_simulated_setting_changes_the_motion(kind):
    idle = []
    for path, (scene, value) in CASES[kind].items():
        asset, settings = scene()
        assert get_value(settings, path) != value
        set_value(settings, path, value)
        if np.abs(ending(asset) - unchanged(scene)).max() < 1e-5:
            idle.append(path)
    assert not idle
    assert set(CASES[kind]) == {path for path, declared in walk_settings(kind) if declared.simulated}


@pytest.mark.parametrize("kind", CASES, ids=lambda kind: kind.__name__)
def test_the_other_settings_do_not(kind):
    scene = next(iter(CASES[kind].values()))[0]
    asset, settings = scene()
    for path, declared in walk_settings(kind):
        if not declared.simulated:
            set_value(settings, path, another_value(declared))
    assert np.array_equal(ending(asset), unchanged(scene))


def another_value(declared):
    value = declared.example
    if declared.choices:
        return next(choice for choice in declared.choices if choice != value)
    if isinstance(value, bool | tuple | str):
        return not value if isinstance(value, bool) else (1, 2, 3, 4) if value else "Name"
    return min(value + 1, declared.maximum) if value < declared.maximum else value / 2


def test_the_manual_lists_them():
    rows = ["| Of | Not simulated |", "|---|---|"]
    for kind in CASES:
        names = {path.split(".")[-1]: None for path, declared in walk_settings(kind) if not declared.simulated}
        if names:
            rows.append(f"| {kind.__name__.removesuffix('Settings')} | {', '.join(f'`{name}`' for name in names)} |")
    assert_tables_are_current("stepper.md", not_simulated=rows)
