"""Joint friction, mimics, tendons, forces and joint state, by value. `test_mechanisms_in_physx.py` has the motion."""

import math

import pytest
from pxr import Usd

from physics_assets.io.usd import write_file
from physics_assets.io.usd.kept_settings import adopt_kept_settings
from physics_assets.model.asset import Asset
from physics_assets.model.report import Report
from physics_assets.model.settings import TendonSettings
from physics_assets.model.transforms import compose, rotation_from_euler
from support.usd import BODY, apis, named, placed, read, write_usda

CENTIMETRES = 'metersPerUnit = 0.01; kilogramsPerUnit = 0.001; upAxis = "Y"'
PER_DEGREE = 180 / math.pi
AXIS = "float physxJointAxis:angular:"


def schemas(*names):
    return "(prepend apiSchemas = [{}])".format(", ".join(f'"{name}"' for name in names)) if names else ""


def robot(folder, first=("Revolute", (), ""), second=("Revolute", (), ""), turn=0, **stage):
    """An articulation whose joints `First` and `Second` are each a type, its schemas and its attributes."""
    joints = [
        f"""def Physics{kind}Joint "{name}" {schemas(*applied)} {{
            rel physics:body0 = </World/{parent}>
            rel physics:body1 = </World/{child}>
            {attributes} }}"""
        for name, parent, child, (kind, applied, attributes) in (
            ("First", "Base", "A", first),
            ("Second", "A", "B", second),
        )
    ]
    bodies = f"""
        def Cube "Base" {schemas("PhysicsRigidBodyAPI", "PhysicsArticulationRootAPI")} {{ }}
        def Cube "A" {BODY} {{ }}
        def Cube "B" {BODY} {{ {placed(0, 0, 0, turn=turn)} }}
    """
    return read(write_usda(folder, "\n".join([bodies, *joints]), **stage))


def written(asset, folder, **options):
    """The stage, which must outlive its prims, and the asset that it gives."""
    write_file(asset, folder / "out.usda", Report(), **options)
    stage = Usd.Stage.Open(str(folder / "out.usda"))
    stage.Reload()
    return stage, read(folder / "out.usda")[0]


def test_an_axis_outranks_newton_only_where_it_is_not_zero(tmp_path):
    text = f"""
        float newton:friction = 2
        float newton:damping = 0.5
        float newton:armature = 3
        {AXIS}staticFrictionEffort = 5
        {AXIS}viscousFrictionCoefficient = 0
        {AXIS}armature = 0
        {AXIS}maxJointVelocity = 90
    """
    asset, _ = robot(tmp_path, ("Revolute", ["PhysxJointAxisAPI:angular"], text))
    settings = asset.joints[0].settings
    axis = settings.angular
    assert (axis.static_friction, axis.dynamic_friction, axis.armature, settings.armature) == (5, 0, None, 3)
    assert (axis.viscous_friction, axis.max_velocity) == pytest.approx((0.5 * PER_DEGREE, math.pi / 2))
    assert asset.joints[0].node.source.foreign == ""


def test_dynamic_friction_above_static_is_read_as_none_and_never_written(tmp_path):
    text = f"{AXIS}dynamicFrictionEffort = 2\n{AXIS}viscousFrictionCoefficient = 1"
    asset, report = robot(tmp_path, ("Revolute", ["PhysxJointAxisAPI:angular"], text))
    axis = asset.joints[0].settings.angular
    assert (axis.dynamic_friction, axis.viscous_friction) == (0, 0)
    assert [entry.subject for entry in report if entry.is_error] == ["/World/First"]
    axis.dynamic_friction = 2
    assert written(asset, tmp_path)[1].joints[0].settings.angular.static_friction == 2


def test_the_older_names_go_back_as_they_came(tmp_path):
    text = "float physxJoint:armature = 2\nfloat physxJoint:jointFriction = 0.5\nfloat physxJoint:maxJointVelocity = 90"
    asset, _ = robot(tmp_path, ("Revolute", ["PhysxJointAPI"], text))
    stage, _ = written(asset, tmp_path)
    prim = stage.GetPrimAtPath("/World/First")
    assert apis(prim) == ["PhysxJointAPI"]
    names = ("armature", "jointFriction", "maxJointVelocity")
    assert [prim.GetAttribute(f"physxJoint:{name}").Get() for name in names] == [2, 0.5, 90]
    asset.joints[0].settings.older_armature = False
    written(asset, tmp_path)
    assert [prim.GetAttribute(f"{prefix}:armature").Get() for prefix in ("newton", "physxJoint")] == [2, 2]


def test_a_slider_follows_a_hinge_in_centimetres(tmp_path):
    text = """
        rel physxMimicJoint:rotX:referenceJoint = </World/First>
        float physxMimicJoint:rotX:gearing = 2
        float physxMimicJoint:rotX:offset = 5
    """
    asset, _ = robot(tmp_path, second=("Prismatic", ["PhysxMimicJointAPI:rotX"], text), metadata=CENTIMETRES)
    for leader, follower in (asset.joints, written(asset, tmp_path)[1].joints):
        mimic = follower.settings.mimic
        assert follower.leader is leader
        assert (mimic.ratio, mimic.linear_offset) == pytest.approx((-0.02 * PER_DEGREE, -0.05))


@pytest.mark.parametrize(
    ("kind", "settings", "api"),
    [
        ("Revolute", {}, "NewtonMimicAPI"),
        ("Revolute", {"natural_frequency": 5, "damping_ratio": 1}, "PhysxMimicJointAPI:rotX"),
        ("Revolute", {"older_schema": True}, "PhysxMimicJointAPI:rotX"),
        ("Prismatic", {}, "PhysxMimicJointAPI:rotX"),
        ("", {"axis": "Z"}, "PhysxMimicJointAPI:rotZ"),
    ],
)
def test_a_mimic_is_written_in_one_schema_that_can_say_it(tmp_path, kind, settings, api):
    asset, _ = robot(tmp_path, second=(kind, (), ""))
    asset.joints[1].leader = asset.joints[0]
    for name, value in {"enabled": True, **settings}.items():
        setattr(asset.joints[1].settings.mimic, name, value)
    stage, _ = written(asset, tmp_path)
    assert apis(stage.GetPrimAtPath("/World/Second")) == [api]


@pytest.mark.parametrize(("upper", "is_coupled"), [("1e30", True), ("inf", False)])
def test_a_mimic_needs_two_bounds_however_far(tmp_path, upper, is_coupled):
    limits = f"float physics:lowerLimit = -1e30\nfloat physics:upperLimit = {upper}\n"
    follower = ("Revolute", ["NewtonMimicAPI"], f"{limits}rel newton:mimicJoint = </World/First>")
    for joint in written(robot(tmp_path, ("Revolute", (), limits), follower)[0], tmp_path)[1].joints[1:]:
        assert (joint.settings.mimic.enabled, joint.settings.angular.motion == "LIMITED") == (is_coupled,) * 2


def test_an_idle_drive_stays_idle_when_a_posed_ball_is_written_as_a_d6_joint(tmp_path):
    asset, _ = robot(tmp_path, second=("Spherical", ["PhysicsDriveAPI:rotX"], "float drive:rotX:physics:damping = 1"))
    asset.joints[1].frame1 = compose(rotation=rotation_from_euler((0.5, 0, 0)))
    settings = written(asset, tmp_path)[1].joints[1].settings
    assert (settings.kind, settings.angular_x.drive.enabled) == ("D6", False)
    assert settings.angular_x.start_position == pytest.approx(0.5)


def test_tendons_keep_their_values_and_stay_apart_under_names_that_usd_refuses(tmp_path):
    asset, _ = robot(tmp_path, second=("Prismatic", (), ""))
    root = TendonSettings("a b", gearing=0.5, force_coefficient=0.25, is_root=True, stiffness=8, lower=-1, offset=2)
    asset.joints[0].tendons = [root, TendonSettings("a_b", is_root=True)]
    asset.joints[1].tendons = [TendonSettings("a b", gearing=-2)]
    _, back = written(asset, tmp_path, meters_per_unit=0.01, kilograms_per_unit=0.001)
    (first, other), (second,) = (joint.tendons for joint in back.joints)
    assert first.name == second.name != other.name
    values = (first.gearing, first.force_coefficient, first.stiffness, first.lower, first.offset, second.gearing)
    assert values == pytest.approx((0.5, 0.25, 8, -1, 2, -2))
    assert (first.is_root, second.is_root, first.upper) == (True, False, None)


@pytest.mark.parametrize("kind", ["Revolute", "Spherical"])
def test_a_posed_joint_with_no_state_starts_at_zero(tmp_path, kind):
    asset, _ = robot(tmp_path, second=(kind, (), 'uniform token physics:axis = "Z"'), turn=30)
    for unposed, posed in (asset.joints, written(asset, tmp_path)[1].joints):
        assert unposed.settings.angular.start_position is None
        assert posed.settings.cone.starts_at_zero if kind == "Spherical" else posed.settings.angular.start_position == 0


def test_a_hinge_posed_past_half_a_turn_gets_the_angle_within_its_limits(tmp_path):
    asset, _ = robot(tmp_path, second=("Revolute", (), "float physics:lowerLimit = 0\nfloat physics:upperLimit = 270"))
    asset.joints[1].frame1 = compose(rotation=rotation_from_euler((math.radians(200), 0, 0)))
    assert written(asset, tmp_path)[1].joints[1].settings.angular.start_position == pytest.approx(math.radians(200))


@pytest.mark.parametrize(("applied", "collides"), [((), False), (("PhysxArticulationAPI",), True)])
def test_newton_switches_self_collision_off_unless_physx_has_a_schema(tmp_path, applied, collides):
    prim = (
        f'def Xform "Robot" {schemas("NewtonArticulationRootAPI", *applied)} {{ bool newton:selfCollisionEnabled = 0 }}'
    )
    asset, _ = read(write_usda(tmp_path, prim))
    for each in (asset, written(asset, tmp_path)[1]):
        assert each.articulations[0].settings.self_collisions == collides


def test_pushes_in_a_stage_with_y_up(tmp_path):
    prim = f"""def Cube "A" {schemas("PhysicsRigidBodyAPI", "PhysxForceAPI", "PhysxSurfaceVelocityAPI")} {{
        vector3f physxForce:force = (0, 100, 0)
        vector3f physxForce:torque = (0, 2, 0)
        bool physxForce:worldFrameEnabled = 1
        vector3f physxSurfaceVelocity:surfaceVelocity = (100, 0, 0)
        {placed(0, 0, 0, scale=(3, 1, 1))} }}"""
    settings = read(write_usda(tmp_path, prim, CENTIMETRES))[0].bodies[0].settings
    force = settings.constant_force
    assert force.mode == "ACCELERATION"
    assert (*force.force, *force.torque, *settings.surface_velocity.linear) == pytest.approx(
        (0, 0, 1, 0, 0, 2, 3, 0, 0)
    )


def keep(asset: Asset, name, applied, attributes):
    """Text as the first release kept it."""
    lines = f'over "World"\n{{\nover "{name}" {schemas(*applied)}\n{{\n{attributes}\n}}\n}}\n'
    node = named(asset.nodes, name)
    node.source.foreign = f'#usda 1.0\n(\nkilogramsPerUnit = 1\nmetersPerUnit = 0.01\nupAxis = "Z"\n)\n{lines}'
    return node.source


def test_kept_text_becomes_settings_and_the_rest_stays(tmp_path):
    asset, _ = robot(tmp_path)
    first, second = asset.joints
    first.settings.armature = 0.5
    older = "float physxJoint:maxJointVelocity = 90\nfloat[] physxTendon:t:gearing = [2]"
    emptied = keep(asset, "First", ["PhysxJointAPI", "PhysxTendonAxisRootAPI:t"], older)
    newer = "rel newton:mimicJoint = </World/First>\nfloat newton:friction = 10000\nfloat newton:limitDamping = 1"
    shortened = keep(asset, "Second", ["NewtonMimicAPI", "NewtonJointAPI"], newer)
    keep(asset, "A", ["PhysxRigidBodyAPI"], "bool physxRigidBody:solveContact = 0")
    damaged = named(asset.nodes, "B").source
    damaged.foreign = "not USD"
    adopt_kept_settings(asset)
    assert (first.settings.older_armature, first.settings.armature) == (True, 0.5)
    assert first.settings.older_max_angular_velocity == pytest.approx(math.pi / 2)
    assert [(each.is_root, each.gearing) for each in first.tendons] == [(True, pytest.approx(0.02 * PER_DEGREE))]
    assert (second.leader, second.settings.angular.static_friction) == (first, pytest.approx(1))
    assert not named(asset.bodies, "A").settings.solve_contacts
    assert (emptied.foreign, damaged.foreign) == ("", "not USD")
    kept = [name for name in ("limitDamping", "NewtonJointAPI", "friction", "imic") if name in shortened.foreign]
    assert kept == ["limitDamping", "NewtonJointAPI"]
