"""Scenes as artists leave them either work, or get a finding that names the object."""

import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from physics_assets.addon import api
from support.props import asset, box, empty, mass_of, named, primitive, select, track

ops = bpy.ops.physics_assets


def findings():
    return {(each.code, each.subject) for each in api.check()}


def rig():
    """A post, an arm that swings down from it, and their hinge."""
    post, arm = box("Post", (-0.05, 0, 1), (0.1, 0.1, 0.1)), box("Arm", (0.5, 0, 1), (1, 0.1, 0.1))
    api.add_body(post, "STATIC", colliders=True)
    api.add_body(arm, colliders=True)
    api.apply_preset(arm, "OAK")
    return post, arm, api.add_joint(post, arm, location=(0, 0, 1), axis="Y", name="Hinge")


def assert_swings(name="Arm", pivot=(0, 0, 1), radius=0.5):
    path = track(api.simulate(0.3), name)
    assert np.linalg.norm(path - pivot, axis=1) == pytest.approx(radius, rel=0.005)
    assert path[-1, 2] < pivot[2] - 0.4 * radius


def assert_collider_is_what_blender_shows(obj):
    """For a mesh that is a box."""
    bpy.context.view_layer.update()
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    corners = np.array([shown.matrix_world @ vertex.co for vertex in shown.data.vertices])
    shape, pose = named(asset().colliders, obj.name).placed()
    local = (corners - pose[:3, 3]) @ pose[:3, :3]
    assert np.stack([-local.min(0), local.max(0)]) == pytest.approx(np.array([shape.half_extents] * 2), abs=1e-4)


def assert_rests_on_the_ground(obj, half_height):
    api.add_ground_plane()
    ops.preview_start()
    bpy.context.scene.frame_set(20)
    assert obj.matrix_world.translation.z == pytest.approx(half_height, rel=0.01)
    assert obj.matrix_world.to_3x3().col[2].normalized().z == pytest.approx(math.copysign(1, obj.scale.z), abs=1e-3)
    ops.preview_stop()


@pytest.mark.parametrize("scale", [(1, 2, 0.5), (-1, 2, 0.5), (1, 2, -0.5), (-1, -2, 0.5)])
@pytest.mark.parametrize("shape", ["AUTO", "CONVEX_HULL"])
def test_uneven_and_negative_scale(scene, scale, shape):
    obj = box("Crate", (0, 0, 0.4), scale=scale)
    ops.add_body_with_colliders(shape=shape)
    assert mass_of("Crate").mass == pytest.approx(1000)
    assert findings() == ({("mirrored", "Crate")} if np.prod(scale) < 0 else set())
    assert_rests_on_the_ground(obj, 0.25)


@pytest.mark.parametrize("scale", [(1, 1, 0), (0, 0, 0)])
def test_zero_scale_is_named_and_the_rest_still_runs(scene, scale, tmp_path):
    rig()
    flat = box("Flat", (5, 0, 0), scale=scale)
    ops.add_body_with_colliders()
    api.add_joint(flat, bpy.data.objects["Post"], "FIXED")
    assert ("zero-scale", "Flat") in findings()
    assert_swings()
    for suffix in ("usda", "dae"):
        assert "Flat" in str(api.export_file(tmp_path / f"flat.{suffix}"))


def test_shear_is_named(scene):
    root = empty("Root")
    root.scale = (1, 3, 1)
    box("Slanted", rotation=(0, 0, 0.6), parent=root)
    api.add_body(root, colliders=True)
    assert findings() == {("shear", "Slanted")}


def test_a_joint_under_an_unevenly_scaled_body_keeps_its_place_and_axis(scene):
    post = box("Post", (-0.05, 0, 1), rotation=(0.3, 0.4, 0.5), scale=(0.1, 0.3, 0.02))
    arm = box("Arm", (0.5, 0, 1), scale=(1, 0.1, 0.1))
    api.add_body(arm, colliders=True)
    api.add_joint(post, arm, location=(0, 0, 1), axis="Y")
    assert asset().joints[0].frame0[:3, :3] == pytest.approx(np.eye(3), abs=1e-5)
    assert_swings()


def test_parent_inverses_and_deltas(scene):
    root = empty("Root", (1, 2, 3))
    root.rotation_euler, root.scale, root.delta_location = (0, 0, 1), (2, 2, 2), (0, 1, 0)
    obj = box("Crate", (0, 0, 0.2), (1, 2, 0.5), parent=root)
    bpy.context.view_layer.update()
    obj.matrix_parent_inverse = root.matrix_world.inverted()
    obj.delta_location, obj.delta_rotation_euler, obj.delta_scale = (0, 0, 0.2), (0, 0, 0.5), (1, 3, 1)
    api.add_body(obj, colliders=True)
    assert_collider_is_what_blender_shows(obj)
    assert findings() == set()
    assert_rests_on_the_ground(obj, 0.25)


def test_modifiers(scene):
    obj = box("Row")
    obj.modifiers.new("Array", "ARRAY").count = 3
    ops.add_body_with_colliders()
    assert mass_of("Row").mass == pytest.approx(3000)
    obj.modifiers[0].count = 4
    assert_collider_is_what_blender_shows(obj)


def test_curves_and_text_collide_as_their_meshes(scene):
    bpy.ops.object.text_add()
    bpy.context.object.data.extrude = 0.1
    ops.add_body_with_colliders(shape="BOX")
    assert asset().colliders[0].settings.size[2] == pytest.approx(0.2)


def test_edit_mode_is_read_as_it_is_shown(scene, tmp_path):
    box("Crate")
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.transform.resize(value=(2, 1, 1))
    api.add_body(bpy.context.object, colliders=True)
    assert mass_of("Crate").mass == pytest.approx(2000)
    assert findings() == set()
    api.export_file(tmp_path / "crate.usda")
    assert bpy.context.mode == "EDIT_MESH"


def test_empty_and_flat_meshes_are_named(scene):
    rig()
    nothing, sheet = box("Nothing", (3, 0, 0)), primitive("plane", "Sheet", (6, 0, 0))
    for obj in (nothing, sheet):
        api.add_body(obj, mass=5)
        api.add_collider(obj, "CONVEX_HULL")
    nothing.data.clear_geometry()
    assert findings() == {("empty-collider", "Nothing"), ("flat-collider", "Sheet")}
    assert_swings()


def test_a_fitted_primitive_whose_mesh_was_emptied_is_named(scene):
    obj = box("Nothing")
    ops.add_body_with_colliders()
    obj.data.clear_geometry()
    assert findings() == {("nothing-to-fit", "Nothing")}


@pytest.mark.parametrize("how", ["eye", "viewport", "render", "collection"])
def test_hidden_objects_take_part(scene, how):
    for obj in rig():
        obj.hide_set(how == "eye")
        obj.hide_viewport, obj.hide_render = how == "viewport", how == "render"
    if how == "collection":
        move_to_collection(list(scene.objects), "Hidden").hide_viewport = True
    assert findings() == set()
    assert_swings()


def test_a_hidden_object_whose_modifiers_cannot_be_read_is_named(scene):
    obj = box("Row")
    obj.modifiers.new("Array", "ARRAY")
    ops.add_body_with_colliders()
    obj.hide_viewport = True
    assert findings() == {("left-out", "Row")}


def move_to_collection(objects, name):
    collection = bpy.data.collections.new(name)
    bpy.context.scene.collection.children.link(collection)
    for obj in objects:
        obj.users_collection[0].objects.unlink(obj)
        collection.objects.link(obj)
    return collection


def test_an_excluded_collection_is_left_out_and_a_joint_into_it_is_named(scene):
    post, _, _ = rig()
    move_to_collection([post], "Off")
    bpy.context.view_layer.layer_collection.children["Off"].exclude = True
    assert [body.node.name for body in asset().bodies] == ["Arm"]
    assert findings() == {("missing-target", "Hinge")}


def test_each_scene_has_its_own_physics(scene):
    rig()
    other = bpy.data.scenes.new("Other")
    with bpy.context.temp_override(scene=other, view_layer=other.view_layers[0], collection=other.collection):
        api.add_body(empty("Elsewhere"))
        assert findings() == {("no-collider", "Elsewhere")}
    assert findings() == set()
    assert_swings()


def test_a_full_copy_of_a_scene_is_jointed_to_its_own_parts(scene):
    rig()
    bpy.ops.scene.new(type="FULL_COPY")
    copy = next(each for each in bpy.data.scenes if each != scene)
    with bpy.context.temp_override(scene=copy, view_layer=copy.view_layers[0]):
        assert findings() == set()
        assert_swings("Arm.001")


def test_the_unit_scale_gives_real_sizes(scene):
    scene.unit_settings.scale_length = 0.5
    scene.gravity.z = -9.81 / 0.5
    rig()
    assert mass_of("Arm").mass == pytest.approx(7.5 / 8)
    assert findings() == set()
    assert_swings(pivot=(0, 0, 0.5), radius=0.25)


@pytest.mark.parametrize("how", ["operator", "data"])
@pytest.mark.parametrize("gone", ["Post", "Arm"])
def test_a_joint_whose_body_was_deleted_is_named_and_holds_nothing(scene, how, gone):
    rig()
    select(bpy.data.objects[gone])
    bpy.ops.object.delete() if how == "operator" else bpy.data.objects.remove(bpy.context.object)
    (finding,) = api.check()
    assert (finding.code, finding.subject) == ("missing-target", "Hinge") and gone in finding.problem
    assert not asset().joints[0].settings.active


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_is_jointed_to_its_own_parts(scene, linked):
    post, arm, hinge = rig()
    api.filter_pairs([post, arm])
    select(post, arm, hinge)
    bpy.ops.object.duplicate(linked=linked)
    for name in ("Post.001", "Arm.001"):
        bpy.data.objects[name].location.y = 2
    assert {node.name for node in asset().filtered_pairs[1]} == {"Post.001", "Arm.001"}
    assert findings() == set()
    assert_swings()
    assert_swings("Arm.001", (0, 2, 1))


def test_a_renamed_body_stays_jointed(scene):
    rig()[1].name = "Boom"
    assert_swings("Boom")


@pytest.fixture
def library(scene, tmp_path):
    """The rig as the collection "Rig" of another file; the current file is empty."""
    move_to_collection(rig(), "Rig")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)

    def load(link):
        with bpy.data.libraries.load(str(tmp_path / "rig.blend"), link=link) as (_, wanted):
            wanted.collections = ["Rig"]
        return wanted.collections[0]

    return load


@pytest.mark.parametrize("link", [False, True], ids=["append", "link"])
def test_append_and_link_keep_physics(library, link):
    bpy.context.scene.collection.children.link(library(link))
    assert mass_of("Arm").mass == pytest.approx(7.5)
    assert findings() == set()
    assert_swings()


def test_a_linked_object_is_not_changed_but_can_be_jointed_to(library):
    bpy.context.scene.collection.children.link(library(link=True))
    arm = bpy.data.objects["Arm"]
    with pytest.raises(api.AssetError, match="Arm: it is linked"):
        api.add_body(arm, mass=1)
    select(box("Tag", (1.05, 0, 1), (0.1, 0.1, 0.1)), arm)
    ops.add_joint(kind="FIXED")
    assert findings() == set()
    assert_swings("Tag", radius=1.05)


def test_each_instance_of_a_linked_collection_is_a_rig_of_its_own(library):
    collection = library(link=True)
    for y in (0, 2):
        instancer = empty("Instance", (0, y, 0))
        instancer.instance_type, instancer.instance_collection = "COLLECTION", collection
    assert findings() == set()
    ends = np.array([body["position"][-1] for body in api.simulate(0.3)["bodies"]])
    assert ends[1] - ends[0] == pytest.approx((0, 2, 0), abs=1e-4)
    assert math.dist(ends[0], (0, 0, 1)) == pytest.approx(0.5, abs=0.002)


def test_a_library_override_keeps_physics_and_its_own_changes(library, tmp_path):
    collection, scene = library(link=True), bpy.context.scene
    scene.collection.children.link(collection)
    collection.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    if collection in scene.collection.children.values():
        scene.collection.children.unlink(collection)
    objects = bpy.context.scene.objects
    assert objects["Hinge"].physics_assets.joint.body1 == objects["Arm"] and objects["Arm"].override_library
    api.add_body(objects["Arm"], mass=2)
    api.tune_spring(objects["Hinge"], 0.1, 0)
    api.filter_pairs([objects["Arm"], objects["Post"]])
    api.remove_physics(objects["Post"], "COLLIDER")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    model = asset()
    assert mass_of("Arm").mass == 2 and model.joints[0].settings.angular.drive.stiffness > 0
    assert len(model.colliders) == len(model.filtered_pairs) == 1
    assert_swings()


def test_an_override_keeps_a_part_that_its_source_never_had(library, tmp_path):
    bpy.context.scene.collection.objects.link(library(link=True).objects["Arm"])
    bpy.context.scene.objects["Arm"].override_create(remap_local_usages=True)
    bpy.context.scene.objects["Arm"].physics_assets.articulation.enabled = True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert [each.node.name for each in asset().articulations] == ["Arm"]


def test_a_transform_that_is_no_number_is_named(scene):
    rig()[1].matrix_basis = Matrix.Translation((math.nan, 0, 0))
    assert findings() == {("bad-transform", "Arm")}
