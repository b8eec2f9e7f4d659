"""PhysX obeys the settings of mechanisms as they are exported: after a round trip, and when authored from nothing."""

import functools
import itertools
import json
import math

import bpy
import numpy as np
import pytest
from mathutils import Quaternion

import physics_assets
from physics_assets.addon import api
from physics_assets.io.usd import write_file
from physics_assets.model.report import Report
from support.files import DATA, shared_file, shared_files
from support.motion import assert_same_motion
from support.physx import run_physx
from support.props import box, empty
from support.usd import empty_scene, exported, imported, read

pytestmark = pytest.mark.physx

UNITS = {"si": {}, "other": {"meters_per_unit": 0.01, "kilograms_per_unit": 0.001, "up_axis": "Y"}}
RECORDED = [*sorted((DATA / "mechanisms").glob("*.usda")), *shared_files("data/robots", "*.usdc")]
WAYS = ("model_si", "blender_si", "blender_other")
UNLIKE_IN_CENTIMETRES = {
    "mimic_slider_follows_hinge": "PhysX makes a mimic between a slider and a hinge lag, and the export warns of it",
    "cabinet_open": "PhysX gives the hull of a handle 1.3% more mass",
}
WIDE = {"motion": "LIMITED", "lower": -3, "upper": 3}
AUTHORED = {}


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    folder, by_length = tmp_path_factory.mktemp("converted"), {}
    physics_assets.register()
    for path in [*(DATA / "mechanisms").glob("*.usda"), *shared_file("data/robots").glob("*.usdc")]:
        write_file(read(path)[0], folder / f"{path.stem}_model_si.usdc", Report())
        imported(path)
        for units, options in UNITS.items():
            exported(folder / f"{path.stem}_blender_{units}.usdc", **options)
        seconds = (len(recording(path)["bodies"][0]["position"]) - 1) / 60
        by_length.setdefault(seconds, []).extend(folder / f"{path.stem}_{way}.usdc" for way in WAYS)
    return {
        name: run for seconds, paths in by_length.items() for name, run in run_physx(paths, folder, seconds, 8).items()
    }


def recording(path):
    return json.loads(path.with_suffix(".json").read_text())


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("path", RECORDED)
def test_it_moves_the_same_after_a_round_trip(converted, path, way, request):
    if way == "blender_other" and path.stem in UNLIKE_IN_CENTIMETRES:
        request.applymarker(pytest.mark.xfail(reason=UNLIKE_IN_CENTIMETRES[path.stem], strict=True))
    assert_same_motion(recording(path), converted[f"{path.stem}_{way}"])


def authored(expected, name=None):
    """The body `Link` must have travelled along X, or turned about it, by this much after a second."""

    def register(build):
        AUTHORED[name or build.__name__] = build, expected
        return build

    return register


def link(name="Link", push="", location=(0, 0, 0), **settings):
    """It has 1 kg and 1 kg·m², so that 1 N or 1 N·m moves it by a half in a second."""
    obj = empty(name, location)
    force = {"enabled": True, push: (1, 0, 0)} if push else {}
    api.add_body(obj, mass=1, inertia=(1, 1, 1), angular_damping=0, sleep_threshold=0, constant_force=force, **settings)
    return obj


def base():
    obj = link("Base")
    api.add_joint(None, obj, "FIXED").physics_assets.articulation.enabled = True
    return obj


def joint(first, second, kind, **settings):
    return api.add_joint(first, second, kind, location=(0, 0, 0), axis="X", **settings)


def one_joint(name, expected, kind, **settings):
    push = "force" if kind == "PRISMATIC" else "torque"
    authored(expected, f"{kind.lower()}_{name}")(lambda: joint(base(), link(push=push), kind, **settings))


MOTOR = {"enabled": True, "damping": 1e3, "target_velocity": 100}
for kind, block in {"REVOLUTE": "angular", "PRISMATIC": "linear", "D6": "angular_x", "SPHERICAL": "cone"}.items():
    one_joint("dynamic_friction", 0.25, kind, **{block: {"dynamic_friction": 0.5}})
    one_joint("static_friction", 0, kind, **{block: {"dynamic_friction": 0.5, "static_friction": 1.5}})
    one_joint("viscous_friction", 1 / math.e, kind, **{block: {"viscous_friction": 1}})
    one_joint("top_speed", 0.18, kind, **{block: {"max_velocity": 0.2}})
    one_joint("armature", 0.25, kind, armature=1)
    one_joint("older_armature", 0.5, kind, armature=1, older_armature=True)
    if kind != "SPHERICAL":
        one_joint("axis_armature", 0.125, kind, armature=1, **{block: {"armature": 3}})
        one_joint("axis_with_no_armature", 0.5, kind, armature=1, **{block: {"armature": 0}})

    def motor(kind=kind, block=block, **envelope):
        joint(base(), link(), kind, **{block: {"drive": MOTOR | envelope}})

    for name, expected, envelope in (
        ("no_load_speed", 0.18, {"max_force": 1, "no_load_speed": 0.2}),
        ("speed_drop", 1 / math.e, {"max_force": 10, "no_load_speed": 1, "speed_drop": 1}),
        ("effort_drop", 1 / math.e, {"max_force": 1, "effort_drop": 1}),
    ):
        if kind != "SPHERICAL":
            authored(expected, f"{kind.lower()}_{name}")(functools.partial(motor, **envelope))


def mimic(leading, following, **settings):
    """The leader is driven to 0.25, and holds."""
    blocks = {"REVOLUTE": "angular", "PRISMATIC": "linear", "D6": "angular_x"}
    drive = {"enabled": True, "stiffness": 1e4, "damping": 300, "target_position": 0.25}
    holder = base()
    leader = joint(holder, link("Leader"), leading, **{blocks[leading]: WIDE | {"drive": drive}})
    mimic = {"enabled": True, "ratio": -2, "angular_offset": 0.125, "linear_offset": 0.25, **settings}
    return joint(holder, link(), following, leader=leader, mimic=mimic, **{blocks[following]: WIDE})


for leading, following in itertools.product(("REVOLUTE", "PRISMATIC", "D6"), repeat=2):
    name = f"{following}_follows_{leading}".lower()
    authored(-0.25 if following == "PRISMATIC" else -0.375, name)(functools.partial(mimic, leading, following))


# A slack coupling passes on the leader's motion, but has no time to take up the offset.
for name, frequency, expected in (("firm", 200, -0.375), ("slack", 1, -0.5)):
    build = functools.partial(mimic, "REVOLUTE", "REVOLUTE", natural_frequency=frequency, damping_ratio=1)
    authored(expected, f"{name}_mimic")(build)


@authored(-0.375)
def mimic_after_its_fix():
    follower = mimic("REVOLUTE", "REVOLUTE").physics_assets.joint
    follower.angular.motion = follower.leader.physics_assets.joint.angular.motion = "FREE"
    fix("mimic-needs-limits")


for kind in ("REVOLUTE", "PRISMATIC"):
    # At rest, leverage × stiffness × (gearing × position + offset − rest length) balances the push.
    tendon = {"is_root": True, "gearing": 0.5, "force_coefficient": 0.5, "stiffness": 400, "damping": 80}
    one_joint("tendon", 0.21, kind, tendons=[tendon | {"rest_length": 0.3, "offset": 0.2}])


def posed(kind):
    obj = link()
    stored = joint(base(), obj, kind).physics_assets.joint
    if kind == "PRISMATIC":
        obj.location = stored.frame1_location = (0.5, 0, 0)
    else:
        obj.rotation_euler = stored.frame1_rotation = (0.5, 0, 0) if kind == "REVOLUTE" else (0.5, 0.4, -0.7)


for kind in ("REVOLUTE", "PRISMATIC", "SPHERICAL", "D6"):
    authored(0, f"posed_{kind.lower()}")(functools.partial(posed, kind))


@authored(0.5)
def acceleration_in_world_space():
    obj = link()
    obj.rotation_euler.x = 1
    api.add_body(
        obj, mass=4, constant_force={"enabled": True, "mode": "ACCELERATION", "force": (1, 0, 0), "local": False}
    )


@authored(0.5)
def angular_acceleration():
    api.add_body(
        link(), inertia=(3, 3, 3), constant_force={"enabled": True, "mode": "ACCELERATION", "torque": (1, 0, 0)}
    )


@authored(0.5 - 0.5**2 / (2 * 0.5 * 9.81))
def scaled_and_turned_conveyor():
    bpy.context.scene.use_gravity = True
    belt = box("Belt", (0, 0, -0.5), rotation=(0, 0, -math.pi / 2), scale=(3, 5, 1))
    api.add_body(belt, "KINEMATIC", colliders=True, surface_velocity={"enabled": True, "linear": (0, 0.5, 0)})
    api.add_body(box("Link", (0, 0, 0.05), (0.4, 0.4, 0.1)), colliders=True)


def wall_and_ball(**settings):
    """The ball touches the wall, and is pushed into it at 1 m/s²."""
    wall, ball = box("Wall", (1, 0, 0)), link(**settings)
    api.add_collider(wall)
    api.add_collider(ball, "SPHERE", radius=0.5)
    api.add_body(ball, mass=5, constant_force={"enabled": True, "force": (5, 0, 0)})
    return wall


@authored(0.5)
def contacts_not_solved():
    wall_and_ball(solve_contacts=False)


@authored(1 / 50)
def acceleration_spring():
    material = api.apply_preset(bpy.data.materials.new("Soft"), "RUBBER")
    stored = material.physics_assets
    stored.compliant_stiffness, stored.compliant_damping, stored.compliant_acceleration = 50, 14, True
    wall_and_ball().physics_assets.collider.material = material


def fix(code):
    findings = [each for each in api.check() if each.code == code]
    assert findings
    api.fix(findings)
    assert api.check() == []


def drawer(holder):
    """Two drawers lie inside the cabinet, so they would be thrown out if they touched it."""
    cabinet = None if holder == "WORLD" else box("Cabinet", (0, 0, 0), (2, 2, 2))
    if holder == "COLLIDER":
        api.add_collider(cabinet)
    elif cabinet:
        api.add_body(cabinet, holder.removeprefix("BOLTED_"), colliders=True, mass=50)
    if holder == "BOLTED_DYNAMIC":
        api.add_joint(None, cabinet, "FIXED")
    for name, side in (("Link", 1), ("Opposite", -1)):
        obj = box(name, (0.4 * side, 0, 0), (0.5, 0.5, 0.5))
        api.add_body(obj, colliders=True, mass=1, constant_force={"enabled": True, "force": (side, 0, 0)})
        joint(cabinet, obj, "PRISMATIC", linear={"dynamic_friction": 2})
    fix("needs-articulation")


for holder in ("WORLD", "COLLIDER", "STATIC", "KINEMATIC", "DYNAMIC", "BOLTED_DYNAMIC"):
    authored(0, f"drawer_on_{holder.lower()}")(functools.partial(drawer, holder))


@authored(0.18)
def older_settings_after_their_fix():
    joint(base(), link(push="torque"), "REVOLUTE", older_max_angular_velocity=0.2)
    fix("older-joint-settings")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder, starts = tmp_path_factory.mktemp("authored"), {}
    physics_assets.register()
    for name, (build, _) in AUTHORED.items():
        empty_scene()
        bpy.context.scene.use_gravity = False
        build()
        for units, options in UNITS.items():
            exported(folder / f"{name}_{units}.usda", **options)
        starts[name] = bpy.data.objects["Link"].matrix_basis.copy()
    return starts, run_physx(sorted(folder.glob("*.usda")), folder, 1, 8)


@pytest.mark.parametrize("units", UNITS)
@pytest.mark.parametrize("name", AUTHORED)
def test_physx_obeys_what_was_authored(runs, name, units):
    start, expected = runs[0][name], AUTHORED[name][1]
    body = next(each for each in runs[1][f"{name}_{units}"]["bodies"] if each["name"].endswith("/Link"))
    turn = Quaternion(np.roll(body["orientation"][-1], 1)) @ start.to_quaternion().inverted()
    moved = np.add(np.subtract(body["position"][-1], start.translation), turn.to_exponential_map())
    np.testing.assert_allclose(moved, (expected, 0, 0), atol=0.003)
