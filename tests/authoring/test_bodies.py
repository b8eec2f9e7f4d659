"""Setting up, copying and removing bodies and colliders on the selection."""

import bpy
import pytest

from physics_assets.addon import api
from physics_assets.model.filtering import group_table
from physics_assets.model.settings.declaration import changed_settings
from support.props import asset, box, empty, mass_of, named, primitive, select, track

ops = bpy.ops.physics_assets


def names(parts):
    return sorted(part.node.name for part in parts)


def table(name="Table"):
    root = empty(name, (0, 0, 1))
    top = box(f"{name} Top", size=(1, 1, 0.1), parent=root)
    return root, top, box(f"{name} Leg", (0, 0, -0.55), (0.1, 0.1, 1), parent=top)


def test_operators_act_on_the_selection_or_on_the_active_object_alone(scene):
    first, second = box("First"), box("Second", (2, 0, 0))
    select(first, second)
    ops.add_body(kind="KINEMATIC", selected=False)
    ops.add_collider(shape="SPHERE")
    assert [(body.node.name, body.settings.kind) for body in asset().bodies] == [("Second", "KINEMATIC")]
    ops.remove_physics(part="COLLIDER", selected=False)
    assert (names(asset().bodies), names(asset().colliders)) == (["Second"], ["First"])


def test_the_body_goes_on_the_parent_and_a_collider_on_each_mesh(scene):
    select(*table(), box("Crate", (3, 0, 0)))
    ops.add_body_with_colliders()
    assert names(asset().bodies) == ["Crate", "Table"]
    assert names(asset().colliders) == ["Crate", "Table Leg", "Table Top"]
    assert mass_of("Table").mass == pytest.approx(110)


def test_existing_colliders_and_inner_bodies_are_left_alone(scene):
    root, top, leg = table()
    api.add_collider(top, "SPHERE")
    api.add_body(leg, "KINEMATIC")
    select(root)
    ops.add_body_with_colliders()
    assert [(each.node.name, each.settings.shape) for each in asset().colliders] == [("Table Top", "SPHERE")]
    assert leg.physics_assets.body.kind == "KINEMATIC"


def test_static_colliders_and_the_ground_hold_things_up(scene):
    select(table()[0])
    ops.add_static_colliders()
    ops.add_ground_plane(height=-1)
    assert not asset().bodies
    for name, x in (("On Table", 0), ("On Ground", 50)):
        api.add_body(box(name, (x, 0, 1.3), (0.2, 0.2, 0.2)), colliders=True)
    run = api.simulate(1.2)
    assert [track(run, name)[-1, 2] for name in ("On Table", "On Ground")] == pytest.approx([1.15, -0.9], abs=0.002)


def test_remove_physics_undoes_the_set_up_and_forgets_the_settings(scene):
    root = table()[0]
    api.add_body(root, colliders=True, mass=3)
    select(root)
    ops.remove_physics()
    assert not asset().bodies and not asset().colliders
    ops.add_body()
    assert asset().bodies[0].settings.mass is None


def test_copying_keeps_switches_as_they_are_and_fits_each_mesh(scene):
    source, target = primitive("cylinder", "Source"), box("Target", (5, 0, 0), (3, 0.2, 0.2))
    api.add_body(source, colliders=True, density=500, mass=7, linear_damping=2).use_mass = False
    api.add_body(target, mass=9, angular_damping=3)
    select(target, source)
    ops.copy_physics()
    model = asset()
    copied = named(model.bodies, "Target").settings
    assert {name: getattr(copied, name) for name in changed_settings(copied)} == {"density": 500, "linear_damping": 2}
    shape = named(model.colliders, "Target").placed()[0]
    assert (shape.radius, shape.height) == pytest.approx((0.1, 3))


def test_copying_a_joint_keeps_the_bodies_of_each(scene):
    first, second = box("First"), box("Second", (3, 0, 0))
    source = api.add_joint(None, first, angular={"motion": "LIMITED", "drive": {"enabled": True, "stiffness": 5}})
    target = api.add_joint(None, second, "FIXED")
    select(target, source)
    ops.copy_physics()
    joint = target.physics_assets.joint
    assert (joint.kind, joint.angular.drive.stiffness, joint.body1) == ("REVOLUTE", 5, second)


@pytest.mark.parametrize("shape", ["AUTO", "BOX", "CONVEX_HULL"])
def test_a_collision_child_collides_in_its_parents_place(scene, shape):
    obj = box("Crate", (1, 2, 3), (1, 2, 0.5), rotation=(0.3, 0, 1), scale=(2, 1, 1))
    api.add_body(obj, colliders=True)
    api.apply_preset(obj, "OAK")
    ops.add_collision_child(shape=shape)
    child = bpy.context.object
    assert child.parent == obj and child.hide_render
    select(obj)
    ops.add_body_with_colliders()
    assert [(each.node.name, each.node.collision_only) for each in asset().colliders] == [(child.name, True)]
    assert mass_of("Crate").mass == pytest.approx(2 * 750, rel=1e-4)


@pytest.mark.parametrize("selection", ["chair", "everything"])
def test_meshes_named_for_game_engines_are_adopted(scene, selection):
    chair, other = primitive("monkey", "Chair", (0, 0, 1), (0, 0, 1), (2, 2, 2)), box("UCX_Sofa_01", (9, 0, 0))
    parts = [
        primitive("cone", "UCX_Chair_01", (0, 0, 2)),
        box("UBX_Chair", (1, 0, 0), rotation=(0, 0, 0.5)),
        primitive("uv_sphere", "USP_Chair_00.001", (0, 3, 0)),
        primitive("cylinder", "UCP_Chair_02", (0, -3, 0), radius=0.2),
    ]
    select(*([chair] if selection == "chair" else [chair, *parts]))
    before = [each.matrix_world.copy() for each in parts]
    ops.add_body_with_colliders()
    bpy.context.view_layer.update()
    assert [each.physics_assets.collider.shape for each in parts] == ["CONVEX_HULL", "BOX", "SPHERE", "CAPSULE"]
    assert names(asset().bodies) == ["Chair"]
    assert names(asset().colliders_by_body().popitem()[1]) == sorted(each.name for each in parts)
    assert all(each.hide_render for each in parts) and not other.hide_render
    for part, matrix in zip(parts, before, strict=True):
        assert [*map(list, part.matrix_world)] == [pytest.approx(list(row), abs=1e-5) for row in matrix]


def test_a_preset_gives_a_real_mass_and_leaves_the_look(scene):
    cubes = [box(f"Cube {n}", (n, 0, 0), (0.1, 0.1, 0.1)) for n in range(2)]
    for cube in cubes:
        select(cube)
        ops.add_body_with_colliders()
        ops.apply_material_preset(preset="STEEL")
    assert mass_of("Cube 0").mass == pytest.approx(7.85)
    assert len(bpy.data.materials) == 1 and not cubes[0].material_slots


def test_a_preset_goes_on_the_material_that_the_panel_shows(scene):
    material = bpy.data.materials.new("Tyre")
    with bpy.context.temp_override(material=material):
        ops.apply_material_preset(preset="RUBBER")
    assert material.physics_assets.enabled and material.physics_assets.density == 1100


def test_an_object_is_in_one_group_and_members_pass_through_each_other(scene):
    cubes = [box(name) for name in "ABC"]
    select(*cubes)
    ops.add_body_with_colliders()
    ops.add_to_group(name="Debris")
    assert api.check() == []
    select(cubes[2])
    ops.add_to_group(name="Solid", self_collision=True)
    groups, collides = group_table(asset())
    assert collides[groups][:, groups].tolist() == [[False, False, True], [False, False, True], [True] * 3]
    assert {each.code for each in api.check()} == {"overlap"}
    assert all(cube.name in scene.collection.objects for cube in cubes)


def test_a_pair_is_filtered_once_and_can_collide_again(scene):
    first, second = box("First"), box("Second")
    for order in ((first, second), (second, first)):
        select(*order)
        ops.filter_pair()
        assert len(asset().filtered_pairs) == 1
    ops.filter_pair(collide=True)
    assert not asset().filtered_pairs


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda obj: api.add_body(obj, "FLOATING"), "Crate: kind cannot be 'FLOATING'"),
        (lambda obj: api.add_body(obj, weight=3), "Crate: .* has no setting called weight"),
        (lambda obj: api.add_body(obj, mass=-3), "Crate: mass cannot be -3"),
        (lambda obj: api.add_body(obj, mass=float("nan")), "Crate: mass cannot be nan"),
        (lambda obj: api.add_body(obj, mass="heavy"), "it takes a number from 0$"),
        (lambda obj: api.add_body(obj, linear_velocity=(1, 2)), "it takes 3 numbers$"),
        (lambda obj: api.add_body(obj, position_iterations=2.5), "a whole number from 1 to 255"),
        (lambda obj: api.add_collider(obj, material=obj), "one of the file's materials"),
        (lambda obj: api.add_joint(None, obj, angular=3), "a dictionary of settings"),
        (lambda obj: api.add_collider(obj, "BLOB"), "Crate: shape cannot be 'BLOB'"),
        (lambda obj: api.add_body("Crate"), "'Crate' is not one of the file's objects"),
        (lambda obj: api.remove_physics([obj, None]), "None is not one of the file's objects"),
        (lambda obj: api.add_joint(obj, obj), "two different objects"),
        (lambda obj: api.add_joint(None, obj, axis=(0, 0, 0)), "no direction"),
        (lambda obj: api.add_joint(None, obj, location=(0, 0)), "no location"),
        (lambda obj: api.add_joint(None, obj, angular={"limit": 3}), "no setting called limit"),
        (lambda obj: api.apply_preset(obj, "OAK"), "Crate: there is no collider"),
        (lambda obj: api.hold_pose(obj), "Crate: there is no revolute"),
        (lambda obj: api.tune_spring(obj, 2), "Crate: it is not a joint"),
        (lambda obj: api.add_ragdoll(obj), "Crate: it is not an armature"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(scene, attempt, message):
    with pytest.raises(api.AssetError, match=message):
        attempt(box("Crate"))
    model = asset()
    assert len(model.nodes) == 1 and not (model.bodies or model.colliders)


def test_set_up_can_be_undone(scene):
    box("Door")
    bpy.ops.ed.undo_push(message="Start")
    ops.add_joint("EXEC_DEFAULT", True)
    assert len(asset().joints) == len(asset().bodies) == 1
    bpy.ops.ed.undo()
    assert not asset().joints and not asset().bodies
