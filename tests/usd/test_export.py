"""What an export makes of a scene, read with OpenUSD's own API."""

import zipfile

import bpy
import numpy as np
import pytest
from pxr import Usd, UsdGeom, UsdPhysics, UsdShade

from physics_assets.io.usd import write_layer
from physics_assets.model.report import AssetError
from support.files import PARITY, shared_files
from support.usd import (
    BODY,
    add_cube,
    add_empty,
    add_joint,
    apis,
    converted,
    exported,
    imported,
    named,
    read,
    write_usda,
)

pytestmark = pytest.mark.usefixtures("scene")


def _with(stage, api):
    return [prim for prim in stage.Traverse(Usd.TraverseInstanceProxies()) if prim.HasAPI(api)]


def _physics_values(stage):
    """Every authored value of a physics prim, by its path; transforms and frames are judged by PhysX instead."""
    values = {}
    for prim in stage.Traverse(Usd.TraverseInstanceProxies()):
        for attribute in prim.GetAuthoredAttributes():
            name = attribute.GetName()
            is_physics = name.startswith(("phys", "drive:", "limit:", "state:", "mjc:", "newton:"))
            if (
                is_physics
                and attribute.Get() is not None
                and not any(word in name for word in ("local", "gravity", "Cooked", "principal"))
            ):
                values[prim.GetName(), str(prim.GetPath()), name] = attribute.Get()
    return values


@pytest.mark.parametrize(
    "path",
    [*sorted(PARITY.glob("*.usda"))[::4], *shared_files("data/usd", "conv_*", "newton_[ah]*")],
    ids=lambda path: getattr(path, "name", None),
)
def test_changing_one_number_changes_nothing_else(path, tmp_path):
    imported(path)
    body = next(obj for obj in bpy.data.objects if obj.physics_assets.body.enabled)
    body.physics_assets.body.linear_damping = 0.75
    source = Usd.Stage.Open(str(path))
    units = {"meters_per_unit": UsdGeom.GetStageMetersPerUnit(source), "up_axis": UsdGeom.GetStageUpAxis(source)}
    stage, _ = exported(tmp_path / "out.usda", **units)
    changed = (body.physics_assets.usd.path, "physxRigidBody:linearDamping")
    assert stage.GetPrimAtPath(changed[0]).GetAttribute(changed[1]).Get() == 0.75

    root = source.GetDefaultPrim()
    for prim in Usd.PrimRange(root, Usd.TraverseInstanceProxies()):
        if any(api.startswith("Physics") for api in apis(prim)) or prim.GetTypeName().startswith("Phys"):
            assert stage.GetPrimAtPath(prim.GetPath()).GetTypeName() == prim.GetTypeName()
    after = _physics_values(stage)
    for (name, prim_path, attribute), value in _physics_values(source).items():
        if (prim_path, attribute) == changed or (name, prim_path, attribute) not in after:
            continue
        if attribute.startswith("limit:") and value in (1, -1):
            continue  # Any crossed bounds are a lock.
        same = after[name, prim_path, attribute] == value
        assert same or np.allclose(after[name, prim_path, attribute], value, rtol=1e-5, atol=1e-6), (
            prim_path,
            attribute,
        )
    foreign = [
        key
        for key in _physics_values(source)
        if key[2].startswith(("mjc:", "newton:")) and key[1].startswith(str(root.GetPath()))
    ]
    assert [key for key in foreign if key not in after] == []


def test_what_we_do_not_model_is_written_back_and_follows_a_rename(tmp_path):
    prims = """
        def Cube "Part" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysxRigidBodyAPI", "MjcBodyAPI"]) {
            bool physics:kinematicEnabled = 1
            bool physxRigidBody:retainAccelerations = 1
            uniform double[] mjc:solref = [0.02, 1]
            custom string note = "a \\"quoted\\" word"
        }
        def MjcActuator "Motor" { rel mjc:target = </World/Part> }"""
    imported(write_usda(tmp_path, prims))
    bpy.data.objects["Part"].name = "Arm"
    stage, report = exported(tmp_path / "out.usda")
    arm = stage.GetPrimAtPath("/World/Arm")
    assert set(apis(arm)) == {"PhysicsRigidBodyAPI", "PhysxRigidBodyAPI", "MjcBodyAPI"}
    assert arm.GetAttribute("physxRigidBody:retainAccelerations").Get() is True
    assert list(arm.GetAttribute("mjc:solref").Get()) == [0.02, 1]
    assert arm.GetAttribute("note").Get() == 'a "quoted" word'
    motor = stage.GetPrimAtPath("/World/Motor")
    assert (motor.GetTypeName(), motor.GetRelationship("mjc:target").GetTargets()) == ("MjcActuator", [arm.GetPath()])
    assert "/World/Part is now /World/Arm" in str(report)


def test_an_idle_attribute_does_not_wake_when_its_schema_is_applied(tmp_path):
    path = write_usda(
        tmp_path,
        'def Cube "Part" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) '
        "{ float physics:mass = 7 }",
    )
    assert "PhysicsMassAPI is not applied" in str(imported(path)[1])
    bpy.data.objects["Part"].physics_assets.body.density = 10
    exported(tmp_path / "out.usda")
    assert read(tmp_path / "out.usda")[0].bodies[0].settings.mass is None


@pytest.mark.parametrize("name", ['a<b & "c"/d', "机の脚", "3 legs.001", "it's \\ odd"])
def test_names_stay_text(tmp_path, name):
    cube = add_cube(name, body=True)
    material = cube.physics_assets.collider.material = bpy.data.materials.new(name)
    material.physics_assets.enabled = True
    exported(tmp_path / "ünï cødé.usda")
    asset, _ = imported(tmp_path / "ünï cødé.usda")
    assert asset.bodies[0].node.name == asset.materials[0].name == name


def test_an_edited_primitive_goes_out_as_a_mesh_beside_its_exact_collider(tmp_path):
    imported(write_usda(tmp_path, f'def Sphere "Ball" {BODY} {{ double radius = 0.5 }}'))
    bpy.data.objects["Ball"].data.vertices[0].co.x += 0.2
    stage, _ = exported(tmp_path / "out.usda")
    assert sorted(child.GetTypeName() for child in stage.GetPrimAtPath("/World/Ball").GetChildren()) == [
        "Mesh",
        "Sphere",
    ]


@pytest.mark.parametrize(
    ("choice", "path", "resets"),
    [("AUTO", "/World/Inner", False), ("RESET", "/World/Outer/Inner", True), ("KEEP", "/World/Outer/Inner", False)],
)
def test_a_body_under_a_body(tmp_path, choice, path, resets):
    add_cube("Inner", (0, 0, 2), parent=add_cube("Outer", (1, 0, 0), body=True), body=True)
    stage, _ = exported(tmp_path / "out.usda", nested_bodies=choice)
    inner = UsdGeom.Xformable(stage.GetPrimAtPath(path))
    assert inner.GetResetXformStack() == resets
    assert inner.ComputeLocalToWorldTransform(0).ExtractTranslation() == (1, 0, 2)
    assert [op.GetName() for op in inner.GetOrderedXformOps()] == [
        "xformOp:translate",
        "xformOp:orient",
        "xformOp:scale",
    ]


def test_a_kinematic_body_moved_out_takes_its_parents_motion_along(tmp_path):
    outer = add_cube("Outer", body=True)
    inner = add_cube("Inner", (0, 0, 2), parent=outer, body=True)
    outer.physics_assets.body.kind = inner.physics_assets.body.kind = "KINEMATIC"
    for frame, x in ((1, 0), (11, 4)):
        outer.location.x = x
        outer.keyframe_insert("location", frame=frame)
    bpy.context.scene.frame_set(7)
    stage, _ = exported(tmp_path / "out.usda")
    moved = UsdGeom.Xformable(stage.GetPrimAtPath("/World/Inner"))
    assert [moved.ComputeLocalToWorldTransform(time).ExtractTranslation() for time in (0, 10)] == [(0, 0, 2), (4, 0, 2)]
    assert bpy.context.scene.frame_current == 7


def _crate_collection():
    crate = add_cube("Crate", body=True)
    handle = add_cube("Handle", (0, 0, 1), parent=crate)
    collection = bpy.data.collections.new("Crate Kit")
    for obj in (crate, handle):
        obj.users_collection[0].objects.unlink(obj)
        collection.objects.link(obj)
    return collection, crate


def _assert_three_instances(stage):
    bodies = _with(stage, UsdPhysics.RigidBodyAPI)
    assert sorted(UsdGeom.XformCache().GetLocalToWorldTransform(prim)[3][0] for prim in bodies) == [0, 3, 6]
    assert all(prim.IsInstance() for prim in bodies) and len(stage.GetPrototypes()) == 1
    assert len(_with(stage, UsdPhysics.CollisionAPI)) == 6


def test_collection_instances_go_out_as_instances_with_the_body_on_each(tmp_path):
    collection, _ = _crate_collection()
    for number in range(3):
        instancer = add_empty(f"Place{number}", (3 * number, 0, 0))
        instancer.instance_type, instancer.instance_collection = "COLLECTION", collection
    _assert_three_instances(exported(tmp_path / "out.usda")[0])


@pytest.mark.parametrize("source", ["Object", "Collection"])
def test_geometry_nodes_instances_go_out_as_instances_with_the_body_on_each(tmp_path, source):
    collection, crate = _crate_collection()
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    kinds = ("GeometryNodeMeshLine", f"GeometryNode{source}Info", "GeometryNodeInstanceOnPoints", "NodeGroupOutput")
    line, info, scatter, output = map(tree.nodes.new, kinds)
    line.inputs["Count"].default_value, line.inputs["Offset"].default_value = 3, (3, 0, 0)
    info.inputs[source].default_value = crate if source == "Object" else collection
    if source == "Object":
        info.inputs["As Instance"].default_value = True
    tree.links.new(line.outputs[0], scatter.inputs["Points"])
    tree.links.new(info.outputs["Geometry" if source == "Object" else "Instances"], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], output.inputs[0])
    add_cube("Scatter", shape=None).modifiers.new("Scatter", "NODES").node_group = tree
    _assert_three_instances(exported(tmp_path / "out.usda")[0])


def test_a_concave_polygon_is_not_left_to_physx_to_cut(tmp_path):
    mesh = bpy.data.meshes.new("L")
    mesh.from_pydata([(2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (0, 0, 0), (2, 0, 0)], [], [range(6)])
    add_cube("Floor", shape="TRIANGLE_MESH").data = mesh
    stage, _ = exported(tmp_path / "out.usda")
    (collider,) = _with(stage, UsdPhysics.CollisionAPI)
    assert list(UsdGeom.Mesh(collider).GetFaceVertexCountsAttr().Get()) == [3] * 4


def test_slots_give_per_face_materials(tmp_path):
    floor = add_cube("Floor", shape="TRIANGLE_MESH")
    for name in ("Ice", "Paint"):
        floor.data.materials.append(bpy.data.materials.new(name))
    floor.data.materials[0].physics_assets.enabled = True
    floor.data.materials[0].physics_assets.dynamic_friction = 0.125
    floor.data.polygons[2].material_index = 1
    stage, _ = exported(tmp_path / "out.usda")
    friction = {}
    for subset in UsdGeom.Subset.GetAllGeomSubsets(UsdGeom.Mesh(_with(stage, UsdPhysics.CollisionAPI)[0])):
        material = UsdShade.MaterialBindingAPI(subset).ComputeBoundMaterial("physics")[0]
        friction |= dict.fromkeys(
            subset.GetIndicesAttr().Get(), UsdPhysics.MaterialAPI(material).GetDynamicFrictionAttr().Get()
        )
    assert friction == {0: 0.125, 1: 0.125, 2: 0.5, 3: 0.125, 4: 0.125, 5: 0.125}


def test_new_inverted_and_merged_groups_become_plain_lists(tmp_path):
    groups = {}
    for name in "ABCD":
        cube = add_cube(name, body=True)
        groups[name] = bpy.data.collections.new(f"Group{name}")
        groups[name].objects.link(cube)
        groups[name].physics_assets.enabled = name != "D"
    groups["A"].physics_assets.invert = True
    groups["A"].physics_assets.filtered.add().group = groups["B"]
    stage, report = exported(tmp_path / "out.usda")
    table = UsdPhysics.CollisionGroup.ComputeCollisionGroupTable(stage)
    assert not any(
        prim.GetAttribute("physics:invertFilteredGroups").Get()
        for prim in stage.Traverse()
        if prim.IsA(UsdPhysics.CollisionGroup)
    )
    touches = {
        name: table.IsCollisionEnabled("/World/CollisionGroups/GroupA", f"/World/CollisionGroups/{name}")
        for name in ("GroupB", "GroupC", "Ungrouped")
    }
    assert touches == {"GroupB": True, "GroupC": False, "Ungrouped": False}
    assert "GroupA: invert" in str(report)


def test_a_density_on_a_parent_is_written_onto_the_colliders(tmp_path):
    between = add_empty("Legs", parent=add_cube("Stool", body=True))
    between.physics_assets.part_density = 500
    add_cube("Leg", parent=between)
    exported(tmp_path / "out.usda")
    assert [each.settings.density for each in read(tmp_path / "out.usda")[0].colliders] == [None, 500]


@pytest.mark.parametrize("suffix", [".usd", ".usda", ".usdc", ".usdz", ".USDA"])
def test_textures_and_uvs_come_along_in_every_format(tmp_path, suffix):
    image = bpy.data.images.new("grain", 4, 4)
    image.filepath_raw, image.file_format = str(tmp_path / "source" / "grain.png"), "PNG"
    image.save()
    material = bpy.data.materials.new("Wood")
    if material.node_tree is None:
        material.use_nodes = True
    texture = material.node_tree.nodes.new("ShaderNodeTexImage")
    texture.image = image
    material.node_tree.links.new(texture.outputs[0], material.node_tree.nodes["Principled BSDF"].inputs[0])
    add_cube("Crate", body=True).data.materials.append(material)
    path = tmp_path / "out" / f"crate{suffix}"
    stage, _ = exported(path)
    files = [
        UsdShade.Shader(prim).GetInput("file").Get() for prim in stage.Traverse() if prim.GetAttribute("inputs:file")
    ]
    assert len(files) == 1 and files[0].resolvedPath
    assert sorted(each.name for each in path.parent.iterdir()) == [path.name] + ["crate_textures"] * (suffix != ".usdz")
    assert zipfile.is_zipfile(path) == (suffix == ".usdz")
    imported(path)
    assert bpy.data.images and any(mesh.uv_layers for mesh in bpy.data.meshes)


def test_selection_only_keeps_compounds_whole_and_names_the_joints_left_out(tmp_path):
    lid, box = add_cube("Lid", body=True), add_cube("Box", body=True)
    add_cube("Knob", parent=lid).hide_set(True)
    add_joint("Hinge", "REVOLUTE", (0, 0, 0), box, lid)
    stage, report = exported(tmp_path / "out.usda", objects=[lid])
    assert [prim.GetParent().GetName() for prim in _with(stage, UsdPhysics.CollisionAPI)] == ["Lid", "Knob"]
    assert "dropped: Hinge" in str(report)


def test_a_collection_exporter_writes_its_collection(tmp_path):
    kit = bpy.data.collections.new("Kit")
    bpy.context.scene.collection.children.link(kit)
    kit.objects.link(add_cube("Inside", body=True))
    add_cube("Outside", body=True)
    bpy.context.view_layer.active_layer_collection = bpy.context.view_layer.layer_collection.children["Kit"]
    bpy.ops.collection.exporter_add(name="PHYSICS_ASSETS_FH_usd")
    kit.exporters[0].export_properties.filepath = str(tmp_path / "kit.usda")
    bpy.ops.collection.export_all()
    assert [body.node.name for body in read(tmp_path / "kit.usda")[0].bodies] == ["Inside"]


def test_a_failed_export_leaves_the_old_file_and_the_scene(tmp_path, monkeypatch):
    add_cube("Crate", body=True)
    (tmp_path / "out.usda").write_text("old")

    def fail(*arguments):
        write_layer(*arguments)
        raise AssetError("the disk is full")

    monkeypatch.setattr("physics_assets.addon.exchange.usd.exporting.write_layer", fail)
    with pytest.raises(RuntimeError, match="the disk is full"):
        bpy.ops.physics_assets.export_usd(filepath=str(tmp_path / "out.usda"))
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out.usda", "old")]
    assert (len(bpy.data.objects), len(bpy.data.scenes)) == (1, 1)


def test_lights_cameras_and_custom_properties_come_along(tmp_path):
    bpy.ops.object.light_add(type="POINT")
    bpy.ops.object.camera_add()
    add_empty("Tag")["part number"] = 12
    stage, _ = exported(tmp_path / "out.usda")
    assert {"SphereLight", "Camera"} <= {prim.GetTypeName() for prim in stage.Traverse()}
    converted(tmp_path / "out.usda")
    assert named(read(tmp_path / "out_out.usda")[0].nodes, "Tag")
    assert 12 in bpy.data.objects["Tag"].values()
