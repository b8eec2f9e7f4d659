"""The mistakes that only a file can have, as `physics-assets check` reports them."""

import json

import pytest

from physics_assets import cli
from support.files import PARITY

HEADER = '#usda 1.0\n(\n    metersPerUnit = 1\n    upAxis = "Z"\n)\n'
SOLID = '"PhysicsRigidBodyAPI", "PhysicsCollisionAPI"'
TETRAHEDRON = """point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
int[] faceVertexCounts = [3, 3, 3, 3]
int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 1, 2, 3, 0, 3, 2]"""


def prim(kind, name, apis="", *lines, metadata=""):
    return f'def {kind} "{name}" (\napiSchemas = [{apis}]\n{metadata}\n)\n{{\n' + "\n".join(lines) + "\n}\n"


def cube(*lines, apis=""):
    return prim("Cube", "Box", f"{SOLID}, {apis}" if apis else SOLID, *lines)


def joint(kind, apis, *lines):
    return cube() + prim(f"Physics{kind}Joint", "Joint", apis, "rel physics:body1 = </Box>", *lines)


def material(*lines):
    bound = cube("rel material:binding:physics = </Rubber>", apis='"MaterialBindingAPI"')
    return bound + prim("Material", "Rubber", '"PhysicsMaterialAPI"', *lines)


FRICTION = ("float physics:staticFriction = 1", "float physics:dynamicFriction = 1")
MASS = '"PhysicsMassAPI"'
ERRORS = {
    "sdf without its API": (
        prim("Mesh", "Box", f'{SOLID}, "PhysicsMeshCollisionAPI"', TETRAHEDRON, 'token physics:approximation = "sdf"'),
        "SDF",
    ),
    "body on a scope": (prim("Scope", "Box", '"PhysicsRigidBodyAPI"'), "body-without-transform"),
    "body in an instance": (
        f'class Xform "Kit"\n{{\n{cube()}}}\n'
        + prim("Xform", "Copy", metadata="instanceable = true\nreferences = </Kit>"),
        "body-in-instance",
    ),
    "negative mass": (cube("float physics:mass = -1", apis=MASS), "mass"),
    "negative density": (cube("float physics:density = -1", apis=MASS), "density"),
    "negative inertia": (cube("float3 physics:diagonalInertia = (1, -1, 1)", apis=MASS), "nertia"),
    "mass that is no number": (cube("float physics:mass = nan", apis=MASS), "mass"),
    "restitution above one": (material(*FRICTION, "float physics:restitution = 1.5"), "restitution"),
    "negative restitution": (material(*FRICTION, "float physics:restitution = -0.5"), "restitution"),
    "missing body": (joint("Fixed", "", "rel physics:body0 = </Gone>"), "missing-target"),
    "triangles by default": (prim("Mesh", "Box", SOLID, TETRAHEDRON), "mesh-on-dynamic"),
    "reversed limits": (
        joint("Revolute", "", "float physics:lowerLimit = 10", "float physics:upperLimit = -10"),
        "reversed-limits",
    ),
    "zero size": (cube("double size = 0"), "flat-collider"),
    "shear": (
        cube(
            "matrix4d xformOp:transform = ((1, 0, 0, 0), (0.5, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))",
            'uniform token[] xformOpOrder = ["xformOp:transform"]',
        ),
        "shear",
    ),
}
WARNINGS = {
    "attribute without its API": (cube("float physics:mass = 1"), "PhysicsMassAPI is not applied"),
    "miscased attribute": (cube("float physics:Mass = 1", apis=MASS), "spelled physics:mass"),
    "collider on an Xform": (prim("Xform", "Box", SOLID, prim("Cube", "Shape")), "no geometry"),
    "mass in between": (
        prim(
            "Xform",
            "Box",
            '"PhysicsRigidBodyAPI"',
            prim("Xform", "Part", MASS, "float physics:density = 5", prim("Cube", "Shape", '"PhysicsCollisionAPI"')),
        ),
        "neither a body nor a collider",
    ),
    "mass in an instance": (
        'class Xform "Kit"\n{\n'
        + prim("Cube", "Shape", f'"PhysicsCollisionAPI", {MASS}', "float physics:mass = 5")
        + "}\n"
        + prim("Xform", "Copy", '"PhysicsRigidBodyAPI"', metadata="instanceable = true\nreferences = </Kit>"),
        "inside an instance",
    ),
    "unauthored friction": (material("float physics:staticFriction = 1"), "no friction"),
    "wrong limit instance": (
        joint("Revolute", '"PhysxLimitAPI:rotX"', "float physxLimit:rotX:stiffness = 5"),
        "PhysxLimitAPI:rotX",
    ),
    "drive on a ball joint": (
        joint("Spherical", '"PhysicsDriveAPI:rotX"', "float drive:rotX:physics:stiffness = 5"),
        "drive-on-spherical",
    ),
    "one-sided limit": (joint("Revolute", "", "float physics:upperLimit = 10"), "one side only"),
    "one cone angle": (joint("Spherical", "", "float physics:coneAngle0Limit = 10"), "one-cone-angle"),
    "custom geometry": (prim("Cone", "Box", SOLID, "bool physxCollision:customGeometry = 1"), "cpu-contacts"),
    "inverted group": (
        cube()
        + prim(
            "PhysicsCollisionGroup",
            "Group",
            "",
            "rel collection:colliders:includes = </Box>",
            "bool physics:invertFilteredGroups = 1",
        ),
        "group-flags",
    ),
}


@pytest.fixture
def check(scene, tmp_path, capfd):
    def run(text_or_path):
        path = text_or_path
        if isinstance(path, str):
            (path := tmp_path / "asset.usda").write_text(text_or_path)
        status = cli.main(["check", str(path), "--json"])
        return status, json.loads(capfd.readouterr().out)["findings"]

    return run


def test_a_sound_file_is_quiet(check):
    assert check(HEADER + material(*FRICTION)) == (0, [])


@pytest.mark.parametrize("name", ERRORS)
def test_an_error_is_reported_once(check, name):
    text, words = ERRORS[name]
    status, (finding,) = check(HEADER + text)
    assert (status, finding["level"]) == (1, "error") and words in str(finding)


@pytest.mark.parametrize("name", WARNINGS)
def test_a_warning_is_reported_once(check, name):
    text, words = WARNINGS[name]
    status, (finding,) = check(HEADER + text)
    assert (status, finding["level"]) == (0, "warning") and words in str(finding)


def test_units_and_up_axis_are_asked_for(check):
    status, findings = check("#usda 1.0\n" + cube())
    assert status == 0 and [each["problem"].split(":")[0] for each in findings] == ["metersPerUnit", "upAxis"]


def test_a_body_in_an_instance_is_cured_by_its_fix(check):
    from physics_assets.addon import api

    check(HEADER + ERRORS["body in an instance"][0])
    api.fix(api.check())
    assert api.check() == []


@pytest.mark.parametrize("name", ["articulation_arm", "four_bar_loop", "rack_and_pinion", "stack_of_ten"])
def test_rigs_that_physx_runs_well_are_quiet(check, name):
    assert check(PARITY / f"{name}.usda") == (0, [])


def test_an_imported_rig_that_sags_in_physx_is_offered_more_iterations(check):
    """With its own 16 iterations at 60 steps a second, PhysX leaves this lamp 15 cm from its converged motion."""
    from physics_assets.addon import api

    status, (finding,) = check(PARITY / "desk_lamp.usda")
    assert (status, finding["code"]) == (0, "few-iterations")
    api.fix(api.check())
    assert api.check() == []
