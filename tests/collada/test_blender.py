"""Meshes, materials and images into and out of the real Blender scene."""

import bpy
import collada
import numpy as np
import pytest
from pytest import approx

from physics_assets.addon import api
from physics_assets.addon.exchange import export_file, import_file
from physics_assets.addon.scene.meshes import read_array
from physics_assets.addon.scene.writer import write_asset
from physics_assets.model.asset import Asset, Node
from physics_assets.model.report import AssetError, Report
from support.collada import FIXTURES, fields, geometry, load, named, schema_errors, visual_scene
from support.usd import add_cube

pytestmark = pytest.mark.filterwarnings("ignore:::collada", "ignore::PendingDeprecationWarning")


def imported(path):
    return {obj.name: obj for obj in import_file(bpy.context, path, Report())}


def exported(path, **options):
    report = Report()
    export_file(bpy.context, path, report, **options)
    return report


def there_and_back(path):
    report = exported(path)
    bpy.ops.wm.read_homefile(use_empty=True)
    return imported(path), report


def normals(mesh):
    return read_array(mesh.corner_normals, "vector", 3, np.float32)


def image_of(material, socket="Base Color"):
    principled = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    return principled.inputs[socket].links[0].from_node.image


def painted(obj, name):
    material = bpy.data.materials.new(name)
    if not material.node_tree:
        material.use_nodes = True
    obj.data.materials.append(material)
    return material.node_tree, material.node_tree.nodes["Principled BSDF"]


@pytest.mark.parametrize("suffix", [None, ".dae", ".zae"])
def test_a_textured_mesh_shared_by_two_instances(scene, tmp_path, suffix):
    objects = imported(FIXTURES / "swings.dae")
    if suffix:
        objects, _ = there_and_back(tmp_path / f"park{suffix}")
    mesh = objects["Seat"].data
    assert objects["Seat.001"].data == mesh
    assert (objects["Seat"].matrix_world @ mesh.vertices[1].co)[:] == approx((-0.8, -0.1, 0.5))
    assert normals(mesh)[1] == approx([0.6, 0.8, 0], abs=1e-4)
    assert mesh.uv_layers[0].uv[2].vector[:] == (1, 0.5)
    image = image_of(mesh.materials[0])
    assert (image.size[:], image.pixels[0], bool(image.packed_file)) == ((4, 4), approx(200 / 255), suffix == ".zae")
    assert not mesh.validate()


def test_the_scenes_unit_scale(scene, tmp_path):
    scene.unit_settings.scale_length = 0.01
    objects = imported(FIXTURES / "crane.dae")
    assert (objects["Mât"].dimensions.z, objects["Jib"].location.z) == approx((150, 200))
    exported(tmp_path / "crane.dae")
    asset, _ = load(tmp_path / "crane.dae")
    assert named(asset.nodes, "Mât").visuals[0].positions.max() == approx(1.5)
    assert named(asset.colliders, "Mât").settings.shape == "CONVEX_HULL"


@pytest.mark.parametrize("shade", ["shade_flat", "shade_smooth", "shade_smooth_by_angle"])
def test_polygons_normals_colours_and_modifiers(scene, tmp_path, shade):
    bpy.ops.mesh.primitive_cylinder_add(vertices=24)
    obj = bpy.context.object
    getattr(bpy.ops.object, shade)()
    obj.modifiers.new("Row", "ARRAY").relative_offset_displace.x = 2
    tint = obj.data.color_attributes.new("Tint", "FLOAT_COLOR", "POINT")
    tint.data.foreach_set("color", [0.25, 0.5, 0.75, 1] * len(tint.data))
    obj.data.color_attributes.render_color_index = 0
    before = normals(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)
    objects, report = there_and_back(tmp_path / "row.dae")
    mesh = objects["Cylinder"].data
    assert sorted({polygon.loop_total for polygon in mesh.polygons}) == [4, 24]
    assert normals(mesh) == approx(before, abs=3e-3)
    assert mesh.has_custom_normals is (shade == "shade_smooth_by_angle")
    assert (mesh.color_attributes[0].data[5].color[:], list(report)) == ((0.25, 0.5, 0.75, 1), [])
    (judged,) = collada.Collada(str(tmp_path / "row.dae")).geometries
    assert len(judged.primitives[0].triangleset()) == 2 * (2 * 24 + 2 * 22)
    assert schema_errors(tmp_path / "row.dae") == []


def test_material_slots_generated_images_and_a_second_uv_map(scene, tmp_path):
    bpy.ops.mesh.primitive_cube_add()
    obj = bpy.context.object
    painted(obj, "Red")[1].inputs["Base Color"].default_value = (1, 0, 0, 1)
    tree, principled = painted(obj, "Checks")
    texture, uv_map = tree.nodes.new("ShaderNodeTexImage"), tree.nodes.new("ShaderNodeUVMap")
    texture.image = bpy.data.images.new("Drawn", 2, 2)
    texture.image.pixels = [0, 1, 0, 1] * 4
    uv_map.uv_map = obj.data.uv_layers.new(name="Second").name
    tree.links.new(uv_map.outputs[0], texture.inputs[0])
    tree.links.new(texture.outputs[0], principled.inputs["Base Color"])
    principled.inputs["Metallic"].default_value = 1
    obj.data.polygons[0].material_index = 1
    objects, report = there_and_back(tmp_path / "cube.dae")
    mesh = objects["Cube"].data
    red, checks = mesh.materials
    assert (red.diffuse_color[:], sorted(each.material_index for each in mesh.polygons)) == (
        (1, 0, 0, 1),
        [0] * 5 + [1],
    )
    assert image_of(checks).pixels[:4] == (0, 1, 0, 1)
    assert checks.node_tree.nodes["UV Map"].uv_map == mesh.uv_layers[1].name
    assert fields(report) == {"Metallic"}


def test_a_material_with_physics_stays_one_material(scene, tmp_path):
    bpy.ops.mesh.primitive_cube_add()
    obj = bpy.context.object
    painted(obj, "Rubber")
    obj.physics_assets.collider.enabled = obj.active_material.physics_assets.enabled = True
    obj.active_material.physics_assets.restitution = 0.75
    objects, _ = there_and_back(tmp_path / "cube.dae")
    assert [material.name for material in bpy.data.materials] == ["Rubber"]
    assert objects["Cube"].active_material.physics_assets.restitution == 0.75


def test_what_is_not_written_is_reported(scene, tmp_path):
    bpy.ops.object.camera_add()
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.hide_render = True
    bpy.ops.mesh.primitive_plane_add()
    plane = bpy.context.object
    plane.shape_key_add()
    for frame in (1, 5):
        plane.location.x = frame
        plane.keyframe_insert("location", frame=frame)
    scene.frame_set(5)
    report = exported(tmp_path / "scene.dae")
    assert {(entry.subject, entry.field) for entry in report} == {
        ("Camera", "data"), ("Cube", "data"), ("Plane", "deformation"), ("Plane", "animation")
    }  # fmt: skip
    assert (named(load(tmp_path / "scene.dae")[0].nodes, "Plane").matrix[0, 3], scene.frame_current) == (1, 5)


def test_curves_text_wires_empty_meshes_and_collection_instances(scene, tmp_path):
    bpy.ops.object.text_add()
    bpy.ops.mesh.primitive_circle_add(vertices=8)
    scene.collection.objects.link(bpy.data.objects.new("Nothing", bpy.data.meshes.new("Nothing")))
    kit = bpy.data.collections.new("Kit")
    kit.objects.link(bpy.data.objects.new("Ring", bpy.data.meshes["Circle"]))
    bpy.ops.object.collection_instance_add(collection="Kit", location=(3, 0, 0))
    objects, _ = there_and_back(tmp_path / "scene.dae")
    assert (len(objects["Text"].data.polygons) > 50, len(objects["Circle"].data.edges)) == (True, 8)
    assert (objects["Ring"].data, objects["Ring"].matrix_world.translation.x) == (objects["Circle"].data, 3)
    assert schema_errors(tmp_path / "scene.dae") == []


def test_a_node_with_several_meshes_is_one_object(scene, tmp_path):
    nodes = '<node name="Both">' + '<instance_geometry url="#mesh"/>' * 2 + "</node>"
    (tmp_path / "a.dae").write_text(visual_scene(nodes, geometry("<triangles>VERTEX<p>0 1 2</p></triangles>")))
    assert [each.vertices[:] for each in imported(tmp_path / "a.dae")["Both"].data.polygons] == [(0, 1, 2), (5, 6, 7)]


def test_selection_only_collection_export_and_dropped_files(scene, tmp_path):
    files = [{"name": "crane.dae"}, {"name": "arm.dae"}]
    assert bpy.ops.physics_assets.import_collada(directory=str(FIXTURES), files=files) == {"FINISHED"}
    for obj in scene.objects:
        obj.select_set(obj.name == "Jib")
    bpy.ops.physics_assets.export_collada(filepath=str(tmp_path / "a.dae"), selected_only=True)
    bpy.data.collections.new("Kit").objects.link(scene.objects["Tool"])
    bpy.ops.physics_assets.export_collada(filepath=str(tmp_path / "b.dae"), collection="Kit")
    assert [[body.node.name for body in load(tmp_path / name)[0].bodies] for name in ("a.dae", "b.dae")] == [
        ["Jib"],
        ["Tool"],
    ]


def test_the_same_scene_gives_the_same_bytes_after_a_round_trip(scene, tmp_path):
    imported(FIXTURES / "crane.dae")
    there_and_back(tmp_path / "first.dae")
    exported(tmp_path / "second.dae")
    assert (tmp_path / "first.dae").read_bytes() == (tmp_path / "second.dae").read_bytes()


def test_a_failed_import_leaves_nothing(scene, monkeypatch):
    def fail(*_):
        raise AssetError("the disk is gone")

    monkeypatch.setattr("physics_assets.addon.scene.visuals.writing.write_asset", fail)
    with pytest.raises(AssetError):
        imported(FIXTURES / "swings.dae")
    assert [len(getattr(bpy.data, kind)) for kind in ("objects", "meshes", "materials", "images")] == [0] * 4


@pytest.mark.parametrize("suffix", [".dae", ".usda"])
def test_an_export_just_after_a_script_removed_an_object(scene, tmp_path, suffix):
    for name in ("Gone", "Kept"):
        add_cube(name, body=True)
    bpy.data.objects.remove(bpy.data.objects["Gone"])
    api.export_file(tmp_path / f"out{suffix}")
    text = (tmp_path / f"out{suffix}").read_text()
    assert "Kept" in text and "Gone" not in text


def test_a_repeated_name_takes_no_other_node_s_name(scene):
    nodes = [Node(name) for name in ("Wheel", "Crate", "Crate", "Crate.001", "axle", "Crate")]
    objects = write_asset(bpy.context, Asset(nodes=nodes), {}, Report())
    assert [objects[node].name for node in nodes] == ["Wheel", "Crate", "Crate.002", "Crate.001", "axle", "Crate.003"]
