"""The eighteen places where the specification, the wiki, the schema and the Maya exporter disagree."""

import math

import numpy as np
import pytest
from pytest import approx

from physics_assets.model.report import AssetError
from support.collada import (
    BALL,
    EXPORTER,
    FIXTURES,
    NO_POSE,
    axis_of,
    body,
    constraint,
    fields,
    limits,
    load,
    physics,
    read,
    schema_errors,
    summary,
    texts,
    write,
)

CRANE = (FIXTURES / "crane.dae").read_text("utf-8")
FREE = limits(("-INF -INF -INF", "INF INF INF"), ("-INF -INF -INF", "INF INF INF"))


def joint_of(folder, common="", extras=None, tool=""):
    asset, _ = read(folder, physics(body(pose=NO_POSE) + constraint(common, extras), tool=tool))
    return asset.joints[0]


def crane(folder, *changes, **options):
    text = CRANE
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    return read(folder, text, **options)


@pytest.mark.parametrize(("slot", "core_axis", "px_axis"), [(0, 0, 1), (1, 1, 2), (2, 2, 0)])
def test_d1_px_d6joint_decides_the_angular_axes(tmp_path, slot, core_axis, px_axis):
    bounds = limits([" ".join(str(angle * (index == slot)) for index in range(3)) for angle in (-10, 40)])
    for extras, axis in ((None, core_axis), ("", px_axis)):
        joint = joint_of(tmp_path, bounds, extras)
        assert joint.settings.kind == "REVOLUTE"
        assert axis_of(joint) == approx(np.eye(3)[axis])
        assert np.degrees([joint.settings.angular.lower, joint.settings.angular.upper]) == approx([-10, 40])


def test_d1_without_extras_the_frames_turn_and_the_linear_limits_follow(tmp_path):
    path, _ = write(tmp_path, load(FIXTURES / "crane.dae")[0], extras=False)
    assert texts(path, "min") == ["-20 -30 -10", "0 -INF -0.25"]
    *axis, angle = map(float, texts(path, "rotate")[-1].split())
    assert (axis, angle) == (approx([3**-0.5] * 3), approx(120))
    joint = load(path)[0].joints[0]
    assert joint.frame0[:3, :3] == approx(np.eye(3), abs=1e-7)
    assert (joint.settings.linear_x.upper, joint.settings.angular_x.upper) == approx((0.25, math.radians(40)))


def test_d2_a_capsule_lies_along_x_of_its_px_pose_whatever_the_core_says(tmp_path):
    asset, _ = crane(tmp_path, ("<rotate>0 0 1 -90</rotate>", "<rotate>0 0 1 -67.7</rotate>"))
    assert abs(asset.colliders[1].placed()[1][0, 2]) == approx(1)
    path, _ = write(tmp_path, asset)
    assert abs(load(path, pose_chain="STANDARD")[0].colliders[1].placed()[1][0, 2]) == approx(1)


def test_d3_the_collision_flag_outranks_interpenetrate(tmp_path):
    assert joint_of(tmp_path).settings.collide
    assert not joint_of(tmp_path, "<interpenetrate>1</interpenetrate>").settings.collide
    assert not joint_of(tmp_path, "<interpenetrate>false</interpenetrate>", "").settings.collide
    flagged = "<constraint_flags>COLLISION_ENABLED</constraint_flags>"
    assert joint_of(tmp_path, "<interpenetrate>true</interpenetrate>", flagged).settings.collide
    path, _ = write(tmp_path, load(FIXTURES / "crane.dae")[0])
    assert texts(path, "interpenetrate") == ["false"]
    assert "COLLISION_ENABLED" in texts(path, "constraint_flags")[0]


@pytest.mark.parametrize(
    ("tool", "pose", "meter", "center"),
    [(EXPORTER, NO_POSE, 1, 0.5), (EXPORTER, NO_POSE, 0.01, 0.5), (EXPORTER, None, 1, 50), ("", NO_POSE, 1, 50)],
)
def test_d4_the_exporter_leaves_the_mass_frame_in_centimetres(tmp_path, tool, pose, meter, center):
    content = f"<mass>1</mass><mass_frame><translate>50 0 0</translate></mass_frame>{BALL}"
    asset, _ = read(tmp_path, physics(body(content, pose=pose), tool=tool, meter=meter))
    assert asset.bodies[0].settings.center_of_mass == approx((center, 0, 0))


def test_d5_a_lost_first_body_is_found_by_where_the_frames_meet(tmp_path):
    nodes = "".join(
        f'<node id="{name}"><translate>{x} 0 0</translate></node>' for name, x in zip("abc", (3, 1, 7), strict=True)
    )
    bodies = "".join(body(sid=sid, pose=f"0 0 0 1 {x} 0 0") for sid, x in zip("abc", (3, 1, 7), strict=True))
    model = bodies + constraint(extras="", poses=("0 0 0 1 1 0 0", "0 0 0 1 -1 0 0"))
    asset, report = read(tmp_path, physics(model, nodes, tool=EXPORTER))
    assert asset.joints[0].target0.name == "b"
    assert asset.joints[0].frame0[:3, 3] == approx([2, 0, 0])
    assert "meet on 'b'" in str(report)
    assert read(tmp_path, physics(model, nodes))[0].joints[0].target0 is None


def test_d6_stiffness_is_1_in_a_present_block_and_in_the_exporters_missing_ones(tmp_path):
    drive = "<drive><twist><damping>2</damping></twist></drive>"
    settings = joint_of(tmp_path, FREE, drive).settings
    assert (settings.angular_x.drive.stiffness, settings.angular_x.drive.damping) == (1, 2)
    assert (settings.linear_x.drive.enabled, settings.linear_x.stiffness, settings.angular_x.stiffness) == (False, 0, 0)
    settings = joint_of(tmp_path, FREE, drive, EXPORTER).settings
    assert (settings.linear_x.drive.stiffness, settings.linear_x.stiffness, settings.angular_x.stiffness) == (1, 1, 1)


def test_d6_three_springs_and_six_drives_are_always_written(tmp_path):
    path, _ = write(tmp_path, read(tmp_path, physics(body() + constraint()))[0])
    assert texts(path, "stiffness") == ["0"] * 9


@pytest.mark.parametrize("huge", ["3.40282e38", "3.40282e34", "1e32", "INF", "1.#INF"])
def test_d7_huge_is_infinite(tmp_path, huge):
    bounds = limits((f"0 0 -{huge}", f"0 0 {huge}"))
    settings = joint_of(tmp_path, bounds, f"<break_force>{huge}</break_force>").settings
    assert (settings.break_force, settings.angular.motion) == (math.inf, "FREE")


def test_d8_multiply_is_read_and_written_with_a_warning(tmp_path):
    asset, _ = crane(tmp_path, (">MIN<", ">MULTIPLY<"))
    assert asset.materials[0].settings.friction_combine == "MULTIPLY"
    path, report = write(tmp_path, asset)
    assert "friction_combine" in fields(report)
    (error,) = schema_errors(path)
    assert "MULTIPLY" in error


def test_d9_linear_restitution_needs_no_prefix(tmp_path):
    asset, _ = crane(tmp_path, ("<px:restitution>0.1</px:restitution>", "<restitution>0.1</restitution>"))
    assert asset.joints[0].settings.linear_x.restitution == 0.1
    assert "<px:restitution>0.1<" in write(tmp_path, asset)[0].read_text("utf-8")


@pytest.mark.parametrize(
    "changes",
    [
        [("<px:", "<"), ("</px:", "</")],
        [("2016/08/COLLADAPhysX3Schema", "2005/11/COLLADASchema_PhysX_3.x")],
        [("<px:", "<physx:"), ("</px:", "</physx:"), ("xmlns:px", "xmlns:physx")],
    ],
)
def test_d10_any_namespace_or_none(tmp_path, changes):
    assert summary(crane(tmp_path, *changes)[0]) == summary(crane(tmp_path)[0])


def test_d11_any_physx_3_profile_with_or_without_a_root_but_no_other(tmp_path):
    clean = summary(crane(tmp_path)[0])
    rootless = [("PhysX_3.x", "PhysX_3.3"), ("<px:px_rigid_body>", ""), ("</px:px_rigid_body>", "")]
    assert summary(crane(tmp_path, *rootless)[0]) == clean
    asset, _ = crane(tmp_path, ("PhysX_3.x", "OpenCOLLADAMayaPhysX"))
    assert asset.joints[0].settings.break_force == math.inf


def test_d12_any_order(tmp_path):
    extras = "<drive><twist><stiffness>3</stiffness></twist></drive><break_force>5</break_force>"
    springs = "<spring><linear><stiffness>7</stiffness></linear><angular><stiffness>8</stiffness></angular></spring>"
    settings = joint_of(tmp_path, springs + FREE, extras).settings
    assert (settings.angular_x.drive.stiffness, settings.break_force) == (3, 5)
    assert (settings.linear_x.stiffness, settings.angular_y.stiffness) == (7, 8)


def test_d13_the_exporters_forces_are_literal_with_a_warning(tmp_path):
    tool = ("<created>", f"<contributor><authoring_tool>{EXPORTER}</authoring_tool></contributor><created>")
    asset, report = crane(tmp_path, tool)
    assert asset.joints[0].settings.break_force == 900
    assert "grams" in str(report)
    assert "grams" not in str(crane(tmp_path)[1])


def test_d14_drive_damping_is_literal(tmp_path):
    drive = "<drive><linear_x><damping>0.005</damping></linear_x><swing><damping>5.23599e-5</damping></swing></drive>"
    settings = joint_of(tmp_path, FREE, drive, EXPORTER).settings
    assert (settings.linear_x.drive.damping, settings.angular_z.drive.damping) == (0.005, 5.23599e-5)


def test_d15_a_spring_is_a_soft_limit_with_extras_and_a_drive_per_degree_without(tmp_path):
    spring = "<spring><angular><stiffness>2</stiffness><target_value>30</target_value></angular></spring>"
    common = limits(("-45 0 0", "45 0 0")) + spring
    soft, driven = (joint_of(tmp_path, common, extras).settings.angular for extras in ("", None))
    assert (soft.stiffness, soft.drive.enabled) == (2, False)
    assert (driven.stiffness, driven.drive.enabled) == (0, True)
    assert (driven.drive.stiffness, driven.drive.target_position) == approx((114.5916, math.pi / 6))


def test_d16_curly_quotes_are_refused_with_line_and_column(tmp_path):
    line = CRANE[: CRANE.index('"PhysX_3.x"')].count("\n") + 1
    with pytest.raises(AssetError, match=rf"scene\.dae: .*line {line}, column 28"):
        crane(tmp_path, ('"PhysX_3.x"', "“PhysX_3.x”"))


def test_d17_the_first_of_repeated_blocks_counts(tmp_path):
    block = "<limits_extra><linear_extra><restitution>{}</restitution></linear_extra></limits_extra>"
    extras = block.format(0.25) + block.format(0.75) + "<break_force>1</break_force><break_force>2</break_force>"
    settings = joint_of(tmp_path, FREE, extras).settings
    assert (settings.linear_x.restitution, settings.break_force, settings.projection_distance) == (0.25, 1, math.inf)


def test_d18_damaged_values_get_the_default_and_a_warning_with_their_line(tmp_path):
    asset, report = crane(tmp_path, (">0.4</static_friction>", ">a</static_friction>"), (">MIN<", ">MN<"))
    settings = asset.materials[0].settings
    assert (settings.static_friction, settings.friction_combine, settings.dynamic_friction) == (0, "AVERAGE", 0.3)
    lines = [CRANE[: CRANE.index(text)].count("\n") + 1 for text in ("<static_friction>", ">MIN<")]
    assert [(entry.subject, entry.message.split(":")[0]) for entry in report] == [("Steel", f"line {n}") for n in lines]
