"""Values that format 1 kept as USD text open as settings, however the data comes in.

The first release made `format_1_kept.blend` from the stage of that name. The finger was then duplicated, the belt was
given a keyframe, and the joint "By Hand" was added.
"""

import math
import shutil
import sys

import bpy
import pytest
from pytest import approx

import physics_assets
from physics_assets.addon.properties.format_version import FORMAT_VERSION, has_unsaved_tendons
from physics_assets.model.settings.declaration import get_value, same_value, walk_settings
from support.files import DATA
from support.props import asset, named, select
from support.stored import stored_values
from support.usd import empty_scene, imported

pytestmark = pytest.mark.usefixtures("scene")

OLD = DATA / "released" / "format_1_kept.blend"


def open_file(path=OLD):
    bpy.ops.wm.open_mainfile(filepath=str(path))


def save_and_open(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    open_file(path)


def bring(*, link, path=OLD):
    with bpy.data.libraries.load(str(path), link=link) as (_, wanted):
        wanted.collections = ["Rig"]
    bpy.context.scene.collection.children.link(wanted.collections[0])
    return wanted.collections[0]


def override(path=OLD):
    rig, scene = bring(link=True, path=path), bpy.context.scene
    rig.override_hierarchy_create(scene, bpy.context.view_layer, do_fully_editable=True)
    if rig in list(scene.collection.children):
        scene.collection.children.unlink(rig)


def joint(name):
    return bpy.context.scene.objects[name].physics_assets.joint


def assert_migrated():
    model = asset()
    for copy in ("", ".001"):
        knuckle, tip, slide = (named(model.joints, name + copy) for name in ("Knuckle", "Tip", "Slide"))
        assert (tip.leader, slide.leader, tip.settings.mimic.ratio) == (knuckle, knuckle, 2)
        assert slide.settings.mimic.linear_offset == approx(-0.01)
        assert [(each.name, each.is_root) for each in knuckle.tendons + tip.tendons] == [
            ("cord", True),
            ("cord", False),
        ]
        assert (knuckle.settings.angular.static_friction, knuckle.settings.angular.max_velocity) == approx(
            (0.5, math.pi / 2)
        )
        assert (knuckle.settings.armature, knuckle.settings.older_armature) == (approx(0.03), True)
        assert (tip.settings.armature, tip.settings.older_armature) == (approx(0.07), False)
        assert "mjc:group" in knuckle.node.source.foreign and "physx" not in knuckle.node.source.foreign.lower()
        assert tip.node.source.foreign == slide.node.source.foreign == ""
    assert not named(model.joints, "By Hand").settings.older_armature
    assert named(model.bodies, "Belt").settings.surface_velocity.linear == approx((0.5, 0, 0))
    craft = named(model.bodies, "Craft").settings
    assert (craft.constant_force.force, craft.solve_contacts) == (approx((0, 0, 5)), False)
    assert [each.settings.self_collisions for each in model.articulations] == [False]
    # To compare an override with its source, Blender stores an empty pointer on objects that have nothing else.
    stored = [values for values in stored_values().values() if values != {"usd.record": None}]
    assert {values["format_version"] for values in stored} == {FORMAT_VERSION}


def facts(model):
    parts = [
        (type(each), each.node.name, each.settings) for each in (*model.bodies, *model.joints, *model.articulations)
    ]
    parts += [(each.name, one.node.name, each) for one in model.joints for each in one.tendons]
    parts += [("material", each.name, each.settings) for each in model.materials]
    values = {(*key, path): get_value(part, path) for *key, part in parts for path, _ in walk_settings(type(part))}
    return values | {each.name: each.source.foreign for each in (*model.nodes, *model.materials)}


def test_an_old_file_opens_as_a_new_import_of_its_stage(tmp_path):
    wanted = facts(imported(OLD.with_suffix(".usda"))[0])
    open_file()
    assert_migrated()
    found, once = facts(asset()), stored_values()
    assert [key for key, value in wanted.items() if not same_value(found[key], value)] == []
    save_and_open(tmp_path / "new.blend")
    assert stored_values() == once


@pytest.mark.parametrize("link", [False, True], ids=["appended", "linked"])
def test_data_from_an_old_library_is_migrated_at_the_scenes_unit_scale(tmp_path, link):
    bpy.context.scene.unit_settings.scale_length = 0.1
    bring(link=link)
    assert_migrated()
    save_and_open(tmp_path / "set.blend")
    assert_migrated()
    if link:
        bpy.data.libraries[0].reload()
        assert_migrated()


def test_the_append_operator_migrates_too():
    bpy.ops.wm.append(directory=str(OLD / "Collection"), filename="Rig")
    assert_migrated()


def test_an_override_keeps_its_own_values_before_and_after_its_library_is_saved_again(tmp_path):
    library = shutil.copy(OLD, tmp_path / "library.blend")
    override(library)
    assert_migrated()
    joint("Knuckle").angular.static_friction, joint("Tip").armature = 3, 4
    select(bpy.context.scene.objects["Tip"])
    with pytest.raises(RuntimeError, match="first open and save the file"):
        bpy.ops.physics_assets.add_tendon()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "set.blend"))
    for is_old in (True, False):
        open_file(tmp_path / "set.blend")
        assert (joint("Knuckle").angular.static_friction, joint("Tip").armature) == (3, 4)
        assert has_unsaved_tendons(joint("Knuckle")) == is_old
        assert [each.name for each in joint("Tip").tendons] == ["cord"]
        assert joint("Tip").leader == bpy.context.scene.objects["Knuckle"]
        open_file(library)
        bpy.ops.wm.save_mainfile()
    open_file(tmp_path / "set.blend")
    joint("Knuckle").tendons[0].stiffness = 5
    save_and_open(tmp_path / "set.blend")
    assert [each.stiffness for each in joint("Knuckle").tendons] == [5]
    select(bpy.context.scene.objects["Knuckle"])
    with pytest.raises(RuntimeError, match="an override cannot remove"):
        bpy.ops.physics_assets.remove_tendon(index=0)


def test_a_file_that_is_open_when_the_extension_is_enabled_is_migrated():
    physics_assets.unregister()
    open_file()
    physics_assets.register()
    assert_migrated()


def test_without_usd_the_text_waits_and_edits_are_kept(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pxr", None)
        open_file()
        assert "physxTendon" in bpy.data.objects["Knuckle"].physics_assets.usd.foreign
        assert joint("Knuckle").older_armature
        joint("Knuckle").angular.viscous_friction, joint("Slide").armature = 2, 3
        joint("Tip").mimic.natural_frequency = 40
        save_and_open(tmp_path / "edited.blend")
        empty_scene()
    open_file(tmp_path / "edited.blend")
    assert_migrated()
    assert (joint("Knuckle").angular.viscous_friction, joint("Tip").mimic.natural_frequency) == (2, 40)
    assert (joint("Slide").armature, joint("Slide").older_armature) == (3, False)
