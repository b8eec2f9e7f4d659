"""The PhysX 3 extension: every element, the defaults of absent ones, and the two chains of poses."""

import math

import numpy as np
import pytest
from lxml import etree
from pytest import approx

from physics_assets.model.d6 import target_rotation
from physics_assets.model.settings.declaration import get_value
from physics_assets.model.transforms import rotation_about
from support.collada import (
    FIXTURES,
    NO_POSE,
    body,
    constraint,
    fields,
    limits,
    load,
    named,
    physics,
    px,
    read,
    round_trip,
    schema_errors,
    write,
)

FREE = limits(("-INF -INF -INF", "INF INF INF"), ("-INF -INF -INF", "INF INF INF"))
BODY = {
    "visualization": False, "disable_gravity": True, "send_sleep_notifies": True, "disable_simulation": True,
    "dominance_group": 3, "owner_client": 2, "query_kinematic_target": True, "ccd": True, "ccd_friction": True,
    "min_ccd_advance": 0.25, "max_depenetration_velocity": 4.5, "linear_damping": 0.125, "angular_damping": 0.375,
    "max_angular_velocity": 21, "sleep_threshold": 0.002, "stabilization_threshold": 0.001, "wake_counter": 0.75,
    "position_iterations": 9, "velocity_iterations": 3, "contact_report_threshold": 55,
    "mass": 12.5, "center_of_mass": (0.25, 0, 0), "inertia": (0.5, 4.5, 4.75), "principal_axes": (0, 0, math.pi / 6),
    "linear_velocity": (0.5, 0, 0), "angular_velocity": (0, 0, math.pi / 2),
}  # fmt: skip
SHAPE = {
    "simulation_filter": (1, 2, 3, -1), "query_filter": (5, 6, 7, 8), "contact_offset": 0.03, "rest_offset": 0.004,
    "collides": True, "particle_drain": True, "scene_query": False, "visualization": False, "shape_name": "jib|tube",
    "shape": "CAPSULE", "axis": "X", "radius": 0.1, "height": 1.5,
}  # fmt: skip
FLAGS = (
    "broken project_to_body0 project_to_body1 collide reporting visualization drive_limits_are_forces improved_slerp"
)
RESPONSE = ("restitution", "bounce_threshold", "contact_distance", "stiffness", "damping")
DRIVE = ("stiffness", "damping", "max_force", "target_position", "target_velocity")
JOINT = {
    **dict.fromkeys(FLAGS.split(), True), "break_force": 900, "break_torque": 800, "swing_shape": "CONE",
    "inverse_mass_scale0": 0.5, "inverse_inertia_scale0": 0.25, "inverse_mass_scale1": 2, "inverse_inertia_scale1": 4,
    "projection_distance": 0.05, "projection_angle": math.radians(15),
    "linear_x.upper": 0.25, "linear_y.motion": "LOCKED", "linear_z.motion": "FREE",
    "angular_x.lower": math.radians(-10), "angular_y.upper": math.radians(20), "angular_z.upper": math.radians(30),
    "linear_x.drive.mode": "ACCELERATION", "linear_y.drive.mode": "FORCE", "slerp.mode": "ACCELERATION",
    "slerp.enabled": True, "slerp.stiffness": 26, "slerp.damping": 36, "slerp.max_force": 46,
}  # fmt: skip
for block, names, values in [
    ("linear_x", RESPONSE, (0.1, 0.2, 0.03, 12, 2.5)),
    ("angular_x", RESPONSE, (0.5, 0.7, 0.09, 13, 3.5)),
    ("angular_y", RESPONSE, (0.4, 0.6, 0.08, 11, 1.5)),
    ("angular_z", RESPONSE, (0.4, 0.6, 0.08, 11, 1.5)),
    ("linear_x.drive", DRIVE, (21, 31, 41, 0.1, 0.4)),
    ("linear_y.drive", DRIVE, (22, 32, 42, 0.2, 0.5)),
    ("linear_z.drive", DRIVE, (23, 33, 43, 0.3, 0.6)),
    ("angular_x.drive", DRIVE, (25, 35, 45, math.radians(5), 0.7)),
    ("angular_y.drive", DRIVE, (24, 34, 44, math.radians(15), 0.8)),
    ("angular_z.drive", DRIVE, (24, 34, 44, math.radians(25), 0.9)),
]:
    JOINT |= {f"{block}.{name}": value for name, value in zip(names, values, strict=True)}


@pytest.mark.parametrize("rewritten", [False, True])
def test_every_element_arrives(tmp_path, rewritten):
    asset, report = load(FIXTURES / "crane.dae")
    if rewritten:
        asset, report = round_trip(tmp_path, asset)
    assert not report
    parts = [(asset.bodies[1], BODY), (asset.colliders[1], SHAPE), (asset.joints[0], JOINT)]
    for part, expected in parts:
        for path, value in expected.items():
            assert get_value(part.settings, path) == approx(value, abs=1e-7), path
    assert (asset.settings.steps_per_second, asset.settings.ccd, asset.settings.solver) == (100, True, "PGS")


def test_every_element_is_written_as_it_was_read(tmp_path):
    def leaves(path):
        found = etree.parse(path).iter("{*}px_d6joint", "{*}px_rigid_body", "{*}px_material")
        return [(each.tag, each.text.strip()) for root in found for each in root.iter() if not len(each)]

    path, _ = write(tmp_path, load(FIXTURES / "crane.dae")[0])
    numbers = [
        [(tag, [word_value(word) for word in text.split()]) for tag, text in leaves(p)]
        for p in (path, FIXTURES / "crane.dae")
    ]
    assert numbers[0] == numbers[1]
    assert schema_errors(FIXTURES / "crane.dae") == schema_errors(path) == []


def word_value(word):
    return word if word[0].isalpha() else round(float(word), 6)


def test_absent_elements_take_physx_3_defaults_only_beside_extras(tmp_path):
    shape = f"<shape><sphere><radius>1</radius></sphere>{px('px_shape', f'<local_pose>{NO_POSE}</local_pose>')}</shape>"
    asset, _ = read(tmp_path, physics(body(shape, pose=NO_POSE), meter=0.5))
    settings = asset.bodies[0].settings
    assert (settings.angular_damping, settings.max_angular_velocity, settings.position_iterations) == (0, 7, 4)
    assert (settings.max_depenetration_velocity, asset.colliders[0].settings.contact_offset) == (math.inf, 0.01)
    plain, _ = read(tmp_path, physics(body()))
    assert (plain.bodies[0].settings.angular_damping, plain.colliders[0].settings.contact_offset) == (0.05, None)


def test_kinematic_and_asleep(tmp_path):
    flags = "<rigid_body_flags>KINEMATIC</rigid_body_flags>"
    model = body(pose=NO_POSE, extras=flags) + body(sid="b", pose=NO_POSE, extras="<wake_counter>0</wake_counter>")
    asset, _ = read(tmp_path, physics(model, '<node id="a"/><node id="b"/>'))
    for each in (asset, round_trip(tmp_path, asset)[0]):
        assert [(b.settings.kind, b.settings.starts_asleep) for b in each.bodies] == [
            ("KINEMATIC", False),
            ("DYNAMIC", True),
        ]


def test_a_force_limit_is_an_impulse_without_the_flag(tmp_path):
    model = body(pose=NO_POSE) + constraint(FREE, "<drive><twist><force_limit>2</force_limit></twist></drive>")
    asset, _ = read(tmp_path, physics(model, common="<time_step>0.01</time_step>"))
    settings = asset.joints[0].settings
    assert (settings.angular_x.drive.max_force, settings.drive_limits_are_forces) == (200, False)
    assert "<px:force_limit>2<" in write(tmp_path, asset)[0].read_text("utf-8")


def test_units_scale_forces_and_torques_but_not_acceleration_gains(tmp_path):
    drives = "<swing><stiffness>5</stiffness><drive_flags>ACCELERATION</drive_flags></swing>"
    drives += "<twist><stiffness>5</stiffness></twist><translate>50 0 0</translate>"
    extras = f"<break_force>100</break_force><break_torque>100</break_torque><drive>{drives}</drive>"
    settings = read(tmp_path, physics(body(pose=NO_POSE) + constraint(FREE, extras), meter=0.01))[0].joints[0].settings
    assert (settings.break_force, settings.break_torque, settings.linear_x.drive.target_position) == approx(
        (1, 0.01, 0.5)
    )
    assert (settings.angular_y.drive.stiffness, settings.angular_x.drive.stiffness) == approx((5, 5e-4))


def test_the_target_is_any_sequence_of_transforms(tmp_path):
    steps = "<rotate>1 0 0 90</rotate><translate>0 1 0</translate><rotate>1 1 0 40</rotate>"
    settings = (
        read(tmp_path, physics(body(pose=NO_POSE) + constraint(FREE, f"<drive>{steps}<twist/></drive>")))[0]
        .joints[0]
        .settings
    )
    position, angles = (
        [getattr(settings, f"{kind}_{a}").drive.target_position for a in "xyz"] for kind in ("linear", "angular")
    )
    assert position == approx([0, 0, 1])
    assert target_rotation(angles) == approx(
        rotation_about((1, 0, 0), math.pi / 2) @ rotation_about((1, 1, 0), math.radians(40))
    )


def test_a_hinge_target_keeps_its_whole_turns(tmp_path):
    model = body(pose=NO_POSE) + constraint(
        limits(("0 0 -INF", "0 0 INF")), "<drive><twist/><rotate>-1 0 0 400</rotate></drive>"
    )
    assert read(tmp_path, physics(model))[0].joints[0].settings.angular.drive.target_position == approx(
        math.radians(-400)
    )


@pytest.mark.parametrize(("pose_chain", "height"), [("AUTO", 2), ("PHYSX", 2), ("STANDARD", 0)])
def test_either_chain_alone_anchors_at_the_origin(tmp_path, pose_chain, height):
    model = body(pose="0 0 0 1 0 2 0") + constraint(extras="", poses=(NO_POSE, "0 0 0 1 0 -2 0"))
    asset, _ = read(tmp_path, physics(model, '<node id="a" name="Seen"/>'), pose_chain=pose_chain)
    assert asset.joints[0].frame0 == approx(np.eye(4))
    assert asset.joints[0].frame1 == approx(np.eye(4))
    assert asset.bodies[0].node.matrix[:3, 3] == approx([0, height, 0])
    seen = named(asset.nodes, "Seen")
    assert asset.bodies[0].node in seen.lineage()
    assert seen.matrix == approx(np.eye(4))


def test_the_quaternion_comes_first_with_w_last_and_the_mass_frame_stays_with_the_target(tmp_path):
    content = "<mass>1</mass><mass_frame><translate>1 0 0</translate></mass_frame>"
    asset, _ = read(tmp_path, physics(body(content, pose="0 0 0.707107 0.707107 0 2 0")))
    assert asset.bodies[0].node.matrix[:3, 0] == approx([0, 1, 0])
    assert asset.bodies[0].settings.center_of_mass == approx((-2, -1, 0))


def test_one_body_without_a_px_pose_puts_all_on_the_standard_chain(tmp_path):
    asset, report = read(tmp_path, physics(body(pose="0 0 0 1 0 2 0") + body(sid="b"), '<node id="a"/><node id="b"/>'))
    assert asset.bodies[0].node.matrix == approx(np.eye(4))
    assert fields(report) == {"global_pose"}


def test_an_instance_overrides_px_values(tmp_path):
    shape = f"<shape><sphere><radius>1</radius></sphere>{px('px_shape', '<rest_offset>0.01</rest_offset>')}</shape>"
    overrides = px(
        "px_rigid_body_override", "<global_pose>0 0 0 1 4 0 0</global_pose><linear_damping>2</linear_damping>"
    )
    overrides += px("px_shape_override", "<contact_offset>0.5</contact_offset>")
    binding = f'<instance_rigid_body body="a" target="#a">{overrides}</instance_rigid_body>'
    asset, _ = read(
        tmp_path, physics(body(shape, pose=NO_POSE, extras="<angular_damping>3</angular_damping>"), bindings=binding)
    )
    one, shape = asset.bodies[0], asset.colliders[0].settings
    assert (one.node.matrix[0, 3], one.settings.linear_damping, one.settings.angular_damping) == (4, 2, 3)
    assert (shape.contact_offset, shape.rest_offset) == (0.5, 0.01)
