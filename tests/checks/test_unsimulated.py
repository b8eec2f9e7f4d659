"""Whatever an import keeps and the preview does not simulate is named, by a check and by a note."""

import pytest

from physics_assets.addon import api
from physics_assets.model.report import Report
from physics_assets.model.unsimulated import find_unsimulated
from physics_assets.stepper import Simulation
from support.files import shared_files
from support.usd import imported, read, write_usda


def prim(kind, name, schemas="", text=""):
    applied = ", ".join(f'"{each}"' for each in schemas.split())
    metadata = f"(prepend apiSchemas = [{applied}])" if applied else ""
    return f'def {kind} "{name}" {metadata} {{\n{text} }}\n'


def body(schemas="", text=""):
    return prim("Cube", "Body", f"PhysicsRigidBodyAPI PhysicsCollisionAPI {schemas}", text)


def hinge(schemas, text=""):
    return body() + prim("PhysicsRevoluteJoint", "Hinge", schemas, f"rel physics:body1 = </World/Body>\n{text}")


NAMED = {
    "PhysxTendonAttachmentRootAPI": body("PhysxTendonAttachmentRootAPI:rope"),
    "PhysxVehicleAPI": body("PhysxVehicleAPI"),
    "PhysxForceAPI": body(text=prim("Xform", "Thruster", "PhysxForceAPI")),
    "NewtonMimicAPI": hinge("PhysxMimicJointAPI:rotX NewtonMimicAPI"),
    "newton:limitStiffness": hinge("NewtonJointAPI", "float newton:limitStiffness = 1"),
    "newton:contactMargin": body("NewtonCollisionAPI", "float newton:contactMargin = 0.01"),
    "physxRigidBody:maxContactImpulse": body("PhysxRigidBodyAPI", "float physxRigidBody:maxContactImpulse = 1"),
    "physics:nextYear": body(text="float physics:nextYear.timeSamples = {\n0: 1,\n}"),
    "AcmeMagnetAPI": body("AcmeMagnetAPI"),
    "acme:pullsOn": body(text="custom rel acme:pullsOn = </World>"),
    "PhysxParticleSystem": body() + prim("PhysxParticleSystem", "Water"),
    "physxScene:frictionType": body() + prim("PhysicsScene", "Scene", "", 'token physxScene:frictionType = "patch"'),
}


@pytest.mark.parametrize("name", NAMED)
def test_a_check_and_a_note_name_it(scene, tmp_path, name):
    path = write_usda(tmp_path, NAMED[name])
    notes = Report()
    Simulation(read(path)[0], notes)
    imported(path)
    preview_notes = Report()
    api.simulate(0.02, preview_notes)
    for entries in (notes, preview_notes, api.check()):
        (message,) = [each.message for each in entries if each.code == "not-simulated"]
        assert name in message


def test_what_changes_no_motion_is_not_named(tmp_path):
    text = '''
        float physxContactReport:threshold = 1
        float newton:contactMargin = 0
        float physxRigidBody:linearDamping = 1
        custom string urdf:text = """
            float acme:inText = 1
        """
        custom int serial = 7
    '''
    prims = body("PhysxContactReportAPI NewtonCollisionAPI SemanticsAPI:a PhysxSDFMeshCollisionAPI", text)
    assert find_unsimulated(read(write_usda(tmp_path, prims + prim("Camera", "Eye")))[0]) == []


def test_a_family_of_names_on_many_prims_is_one_entry(tmp_path):
    wheels = [
        prim("Xform", f"Wheel{n}", "PhysxVehicleWheelAPI", "float physxVehicleWheel:radius = 1") for n in range(4)
    ]
    (found,) = find_unsimulated(read(write_usda(tmp_path, body("PhysxVehicleAPI") + "".join(wheels)))[0])
    assert found.description == "it and 4 others have PhysxVehicleAPI, PhysxVehicleWheelAPI, physxVehicleWheel:radius"


def test_a_schema_with_nowhere_to_be_kept_is_reported(tmp_path):
    _, report = read(write_usda(tmp_path, prim("Material", "Water", "PhysxPBDMaterialAPI")))
    assert [(entry.kind, entry.field) for entry in report] == [("dropped", "PhysxPBDMaterialAPI")]


@pytest.mark.parametrize("path", shared_files("data/robots", "go1*.usdc", "robotiq_mjcf*.usdc"))
def test_a_real_robot_gets_few_and_short_entries(path):
    found = find_unsimulated(read(path)[0])
    assert 0 < len(found) <= 3
    assert max(len(each.description) for each in found) < 300
