"""Add Chain, Add Joint with several parts, and Split into Bodies."""

import math
from itertools import pairwise

import bmesh
import bpy
import numpy as np
import pytest

from physics_assets.addon import api
from support.props import asset, box, build_example, empty, mass_of, primitive, select, track
from support.workpieces import array_wall, board, boards, nodes_wall, place

ops = bpy.ops.physics_assets


def rods(count):
    """End to end along X from the origin, at a height of 2."""
    return [board(f"Link {7 * n % count}", (0.1 + 0.2 * n, 0, 2), (0.2, 0.04, 0.04)) for n in range(count)]


def ends(joints):
    return [(each.physics_assets.joint.body0, each.physics_assets.joint.body1) for each in joints]


def places(objects):
    bpy.context.view_layer.update()
    return np.array([obj.matrix_world.translation for obj in objects])


def shown_corners():
    """Of all that the viewport shows, in the world, in a fixed order."""
    found = [
        each.matrix_world @ vertex.co
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.object.type == "MESH" and len(each.object.data.polygons)
        for vertex in each.object.data.vertices
    ]
    return np.sort(np.array(found) @ np.random.default_rng(0).normal(size=(3, 3)), axis=0)


@pytest.mark.parametrize("order", [(0, 1, 2, 3, 4), (4, 3, 2, 1, 0), (2, 4, 0, 3, 1)])
def test_a_chain_runs_from_its_anchor_in_any_order(scene, order):
    links, post = rods(5), board("Post", (-0.1, 0, 1.5), (0.2, 0.2, 3))
    joints = api.add_chain([links[each] for each in order], anchor=post)
    assert ends(joints) == list(pairwise([post, *links]))
    assert places(joints) == pytest.approx(np.array([(0.2 * n, 0, 2) for n in range(5)]), abs=0.002)
    assert post.physics_assets.body.kind == "STATIC" and api.check() == []


def test_a_chain_may_be_loose_or_hang_from_an_empty(scene):
    links = rods(4)
    assert ends(api.add_chain(links[:2])) == [(links[0], links[1])]
    hook = empty("Hook", (0.8, 0, 2))
    joints = api.add_chain(links[2:], anchor=hook)
    assert ends(joints) == [(hook, links[3]), (links[3], links[2])]
    assert places(joints)[0] == pytest.approx((0.8, 0, 2))
    assert np.linalg.norm(track(api.simulate(0.4), links[3].name)[-1] - (0.8, 0, 2)) < 0.25


def test_the_operator_pins_the_higher_end_of_links_that_are_all_alike(scene):
    links = rods(4)
    place(tilt=-0.5)
    select(*links[::-1][1:], links[3])
    assert ops.add_chain() == {"FINISHED"}
    joints = [obj for obj in scene.objects if obj.physics_assets.joint.enabled]
    assert set(ends(joints)) == set(pairwise([None, *links[::-1]]))


def test_the_planks_of_a_bridge_hinge_along_their_seams(scene):
    planks = [board("Plank", (0.3 * n, 0, 1), (0.28, 1, 0.04)) for n in range(3)]
    joints = api.add_chain(planks, kind="REVOLUTE", pin=True)
    assert places(joints)[:, 0] == pytest.approx((-0.14, 0.15, 0.45), abs=0.002)
    assert [abs(joint.matrix_world.col[2].y) for joint in joints] == pytest.approx([1, 1, 1], abs=1e-3)


def test_add_joint_joins_each_part_to_the_active_one(scene):
    rail = box("Rail", (0, 0, 1), (2, 0.1, 0.1))
    parts = [box("Sign", (x, 0, 0.75), (0.3, 0.02, 0.4), parent=None) for x in (-0.6, 0, 0.6)]
    select(*parts, box("Letter", (0, 0.02, 0), (0.1, 0.02, 0.1), parent=parts[0]), rail)
    assert ops.add_joint() == {"FINISHED"}
    assert set(ends(bpy.context.selected_objects)) == {(rail, part) for part in parts}
    assert [part.physics_assets.body.kind for part in (rail, *parts)] == ["STATIC", *["DYNAMIC"] * 3]


WALLS = {
    "array": lambda: array_wall(4, 3),
    "instances": lambda: nodes_wall(4, 3),
    "realized": lambda: nodes_wall(4, 3, realize=True),
}


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("kind", WALLS)
def test_a_wall_becomes_bricks_that_share_a_mesh_and_look_the_same(scene, kind, mirrored):
    wall = WALLS[kind]()
    wall.scale.x *= -2 if mirrored else 1
    place(0.4, (30, 5, 0))
    before = shown_corners()
    bricks = api.split_into_bodies(wall)
    assert len(bricks) == 12 and len({each.data for each in bricks}) == 1
    assert shown_corners() == pytest.approx(before, abs=1e-4)
    assert {each.physics_assets.collider.shape for each in bricks} == {"BOX"} and api.check() == []
    assert mass_of(bricks[5].name).mass == pytest.approx(1.2 * (1 + mirrored), rel=1e-3)
    assert wall.modifiers and wall.name in scene.objects and wall.name not in bpy.context.view_layer.objects


def test_turned_copies_share_a_mesh_and_parts_that_look_different_do_not(scene):
    heap = boards("Heap", *[((n, 0, 0), (0.2, 0.3, 0.4)) for n in range(4)], ((4, 0, 0), (0.2, 0.3, 0.5)))
    for vertex in heap.data.vertices[8:16]:
        vertex.co = (1 - vertex.co.y, vertex.co.x - 1, vertex.co.z)
    for name in "AB":
        heap.data.materials.append(bpy.data.materials.new(name))
    heap.data.polygons[12].material_index = 1
    heap.data.uv_layers.new(do_init=False).data[72].uv = (0.5, 0.25)
    before = shown_corners()
    parts = [each.data for each in api.split_into_bodies(heap)]
    assert parts[0] == parts[1] and len(set(parts)) == 4 and shown_corners() == pytest.approx(before, abs=1e-5)
    assert parts[2].materials[parts[2].polygons[0].material_index].name == "B"
    assert parts[3].uv_layers[0].data[0].uv[:] == (0.5, 0.25)


def test_faces_that_share_no_vertices_are_still_one_part(scene):
    heap = boards("Heap", *[((n, 0, 0), (0.2, 0.3, 0.4)) for n in range(3)])
    editable = bmesh.new()
    editable.from_mesh(heap.data)
    bmesh.ops.split_edges(editable, edges=editable.edges)
    editable.to_mesh(heap.data)
    assert len(api.split_into_bodies(heap)) == 3


def test_each_letter_of_a_text_is_one_body(scene):
    bpy.ops.object.text_add()
    text = bpy.context.object
    text.data.body, text.data.extrude = "I l I", 0.1
    assert len(api.split_into_bodies(text)) == 3


def test_the_parts_take_the_physics_of_their_source(scene):
    wall = array_wall(2, 2)
    api.add_body(wall, colliders=True, mass=10, linear_damping=0.3)
    concrete = api.apply_preset(wall, "CONCRETE")
    stored = api.split_into_bodies(wall)[3].physics_assets
    assert (stored.body.mass, stored.body.linear_damping) == pytest.approx((2.5, 0.3))
    assert stored.collider.material == concrete
    brick = box("Brick", (0, 5, 0), (0.2, 0.1, 0.06))
    api.add_body(brick, colliders=True, mass=3)
    assert [each.physics_assets.body.mass for each in api.split_into_bodies(nodes_wall(2, 1, brick))] == [3, 3]
    assert len(asset().bodies) == 4 + 1 + 2


@pytest.mark.parametrize(("mortar", "bevel"), [(0, 0), (0.01, 0), (0, 0.05)])
def test_bricks_are_welded_across_their_faces_and_not_their_edges(scene, mortar, bevel):
    wall = array_wall(4, 3, mortar)
    wall.modifiers.new("Bevel", "BEVEL").width = bevel
    place(0.5)
    api.split_into_bodies(wall, weld=True, break_force=700)
    welds = asset().joints
    assert len(welds) == 3 * 3 + 4 * 2 and {each.settings.break_force for each in welds} == {700}
    for weld in welds:
        assert weld.frame0[:3, 3] == pytest.approx((weld.target0.pose + weld.target1.pose)[:3, 3] / 2, abs=1e-4)


def test_a_running_bond_is_welded_to_both_bricks_below(scene):
    api.split_into_bodies(nodes_wall(4, 2), weld=True)
    assert len(asset().joints) == 2 * 3 + 7


def test_a_welded_wall_holds_its_own_weight_over_its_mortar_gaps(scene):
    api.add_ground_plane()
    api.split_into_bodies(array_wall(3, 8, 0.01), weld=True)
    assert max(np.ptp(body["position"], axis=0).max() for body in api.simulate(0.4)["bodies"]) < 1e-3


def test_the_wrecking_ball_breaks_the_wall_and_its_chain_holds(scene):
    build_example("wrecking_ball")
    run = api.simulate(1.2)
    reach = np.linalg.norm(track(run, "Ball") - (-0.45, 0, 3.2), axis=1)
    assert reach.max() < 1.01 * reach[0]
    bricks = np.array([body["position"] for body in run["bodies"] if body["name"].startswith("Wall")])
    spread = np.linalg.norm(bricks - bricks[0], axis=2)
    assert np.ptp(bricks[:, :30], axis=1).max() < 1e-3 and np.ptp(spread, axis=1).max() > 0.2


@pytest.mark.parametrize(("kind", "code"), [("array", "many-parts"), ("instances", "bare-instances")])
def test_the_one_click_tools_and_the_check_point_to_the_split(scene, capfd, kind, code):
    select(WALLS[kind]())
    ops.add_body_with_colliders()
    assert "Wall: its 12" in (said := capfd.readouterr().out) and "Split into Bodies" in said
    api.fix(next(each for each in api.check() if each.code == code))
    assert len(asset().bodies) == 12 and api.check() == []


def test_a_table_of_a_few_boards_is_not_taken_for_a_heap(scene, capfd):
    legs = [((x, y, 0.35), (0.05, 0.05, 0.7)) for x in (-0.4, 0.4) for y in (-0.4, 0.4)]
    select(boards("Table", ((0, 0, 0.72), (1, 1, 0.04)), *legs))
    ops.add_body_with_colliders()
    assert "Split" not in capfd.readouterr().out


def test_a_refused_split_changes_nothing(scene):
    ball, wall = primitive("uv_sphere", "Ball"), array_wall(2, 1)
    api.add_joint(ball, wall, "FIXED", name="Weld")
    meshes = len(bpy.data.meshes)
    for obj, options, cause in [
        (primitive("cube", "Cube"), {}, "Cube: it is all one piece"),
        (wall, {}, "Wall: Weld holds it"),
        (empty("Empty"), {}, "Empty: it shows no faces"),
        (array_wall(2, 1), {"break_force": -math.inf}, "break_force cannot"),
    ]:
        with pytest.raises(api.AssetError, match=cause):
            api.split_into_bodies(obj, **options)
    assert len(bpy.data.meshes) == meshes + 2 and not scene.collection.children
