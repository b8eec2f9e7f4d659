"""What is drawn follows the scene, and is not made again without need."""

import sys
from math import radians

import bpy
import numpy as np
import pytest

from physics_assets.addon.overlays import handlers, tracker
from physics_assets.addon.overlays.figures import Style
from support import showroom
from support.overlays import bounds, drawn, sheet, strokes
from support.showroom import joint, part, store

UNIT = (1, 1, 1)


@pytest.fixture
def switches(scene):
    return scene.physics_assets.overlays


@pytest.fixture
def readings(monkeypatch):
    """The names of the objects in each reading of the scene."""
    seen, read_scene = [], tracker.read_scene

    def spy(*args, **details):
        source = read_scene(*args, **details)
        seen.append({node.name for node in source.asset.nodes})
        return source

    monkeypatch.setattr(tracker, "read_scene", spy)
    return seen


def test_each_switch_takes_its_own_lines_away(switches):
    showroom.build()
    everything = sum(len(each.cells) for each in strokes())
    names = ["colliders", "normals", "sdf_slice", "mass_centers", "velocities", "joints", "limits", "drives"]
    shares = []
    for name in names:
        setattr(switches, f"show_{name}", False)
        shares.append(everything - sum(len(each.cells) for each in strokes()))
        setattr(switches, f"show_{name}", True)
    assert min(shares) > 0
    assert sum(shares) == everything


@pytest.mark.parametrize(
    ("kind", "collider", "ink"),
    [
        ("DYNAMIC", {}, "dynamic"),
        ("KINEMATIC", {}, "kinematic"),
        ("STATIC", {}, "static"),
        (None, {}, "static"),
        ("DYNAMIC", {"trigger": True}, "inactive"),
        ("DYNAMIC", {"collides": False}, "inactive"),
    ],
)
def test_a_collider_has_the_colour_of_its_body(scene, kind, collider, ink):
    part("Part", (0, 0, 0), kind=kind, **collider)
    assert {each.ink for each in strokes()} == {ink}


def test_a_triangle_mesh_is_drawn_as_a_hull_once_its_body_is_dynamic(switches):
    switches.show_normals = True
    obj = part("Part", (0, 0, 0), "TRIANGLE_MESH", "STATIC")
    assert (len(drawn("static")), len(drawn("normal"))) == (2 * 18, 2 * 12)
    obj.physics_assets.body.kind = "DYNAMIC"
    assert (len(drawn("dynamic")), len(drawn("normal"))) == (2 * 12, 0)


def test_lines_follow_moves_scale_mesh_edits_and_modifiers(scene):
    obj = part("Part", (0, 0, 0), "SPHERE", scale=UNIT)
    assert bounds("dynamic") == pytest.approx(np.array([[-1] * 3, [1] * 3]))
    obj.location.x, obj.scale.z = 5, 2
    assert bounds("dynamic") == pytest.approx(np.array([[3, -2, -2], [7, 2, 2]]))
    obj.physics_assets.collider.shape = "CONVEX_HULL"
    obj.data.vertices[7].co.x = 3
    assert bounds("dynamic")[1] == pytest.approx([8, 1, 2])
    obj.modifiers.new("Array", "ARRAY").relative_offset_displace = (0, 1, 0)
    assert bounds("dynamic")[1] == pytest.approx([8, 3, 2])


def test_lines_follow_keyed_location_scale_and_visibility(scene):
    obj = part("Part", (0, 0, 0), "SPHERE", "KINEMATIC", scale=UNIT)
    for frame, x, height, hidden in ((1, 0, 1, False), (10, 4, 3, False), (11, 4, 3, True)):
        obj.location.x, obj.scale.z, obj.hide_viewport = x, height, hidden
        for path in ("location", "scale", "hide_viewport"):
            obj.keyframe_insert(path, frame=frame)
    scene.frame_set(1)
    assert bounds("kinematic")[1] == pytest.approx([1, 1, 1])
    scene.frame_set(10)
    assert bounds("kinematic")[1] == pytest.approx([7, 3, 3])
    scene.frame_set(11)
    assert strokes() == []


def test_the_centre_of_mass_follows_a_compound(switches):
    switches.show_mass_centers = True
    body, child = part("Body", (0, 0, 0), scale=UNIT), part("Child", (4, 0, 0), kind=None, scale=UNIT)
    changes = [
        (lambda: None, 0),
        (lambda: setattr(child, "parent", body), 2),
        (lambda: setattr(child, "location", (6, 0, 0)), 3),
        (lambda: setattr(child.physics_assets.collider, "density", 2000), 4),
        (lambda: setattr(child, "parent", None), 0),
        (lambda: setattr(child, "parent", body), 4),
        (lambda: bpy.data.objects.remove(child), 0),
    ]
    for change, x in changes:
        change()
        assert drawn("mass").mean(0) == pytest.approx([x, 0, 0], abs=1e-5)


def test_a_velocity_arrow_keeps_to_the_world_or_turns_with_the_body(switches):
    switches.velocity_time = 0.5
    obj = part("Part", (0, 0, 0))
    obj.physics_assets.body.linear_velocity = (4, 0, 0)
    strokes()
    obj.rotation_euler.z = radians(90)
    assert drawn("velocity")[1] == pytest.approx([2, 0, 0], abs=1e-6)
    obj.physics_assets.body.local_velocity = True
    assert drawn("velocity")[1] == pytest.approx([0, 2, 0], abs=1e-6)


def test_strokes_are_in_metres_at_any_unit_scale(scene):
    part("Part", (100, 0, 0), scale=(10, 10, 10))
    strokes()
    scene.unit_settings.scale_length = 0.01
    assert bounds("dynamic") == pytest.approx(np.array([[0.9, -0.1, -0.1], [1.1, 0.1, 0.1]]))


def test_hidden_excluded_and_deleted_objects_are_not_drawn(scene):
    obj, other = part("Part", (0, 0, 0)), part("Other", (2, 0, 0), kind=None)
    collection = bpy.data.collections.new("Props")
    scene.collection.children.link(collection)
    scene.collection.objects.unlink(obj)
    collection.objects.link(obj)
    layer = bpy.context.view_layer.layer_collection.children[0]
    for hide in (obj.hide_set, lambda on: setattr(obj, "hide_viewport", on), lambda on: setattr(layer, "exclude", on)):
        for hidden in (False, True, False):
            hide(hidden)
            assert {each.ink for each in strokes()} == ({"static"} if hidden else {"static", "dynamic"})
    bpy.data.batch_remove([obj, other])
    assert strokes() == []


def test_only_selected_keeps_a_bodys_colliders_and_joints(switches):
    body, child, _other = (
        part("Body", (0, 0, 0)),
        part("Child", (1, 0, 0), kind=None),
        part("Other", (2, 0, 0), kind=None),
    )
    child.parent = body
    joint("Joint", (0, 0, 1), "FIXED", body)
    switches.only_selected = True
    for obj in bpy.context.scene.objects:
        obj.select_set(obj == body)
    assert (len(drawn("dynamic")), len(drawn("static"))) == (2 * 24, 0)
    assert len(drawn("X"))


def test_instances_are_drawn_and_follow_their_source(scene):
    source = part("Source", (0, 0, 0), scale=UNIT)
    collection = bpy.data.collections.new("Prop")
    scene.collection.objects.unlink(source)
    collection.objects.link(source)
    for x in (10, 20):
        bpy.ops.object.collection_instance_add(collection="Prop", location=(x, 0, 0))
        assert bounds("dynamic")[:, 0] == pytest.approx([9, x + 1])
    store(source.physics_assets.collider, fit=False, size=(4, 4, 4))
    bpy.context.object.location.x = 30
    assert bounds("dynamic")[:, 0] == pytest.approx([8, 32])


def test_undo_brings_the_old_lines_back(scene):
    part("Part", (0, 0, 0), fit=False, scale=UNIT)
    bpy.ops.ed.undo_push(message="Before")
    bpy.data.objects["Part"].physics_assets.collider.size = (4, 4, 4)
    bpy.ops.ed.undo_push(message="After")
    assert bounds("dynamic")[1] == pytest.approx([2, 2, 2])
    bpy.ops.ed.undo()
    assert bounds("dynamic")[1] == pytest.approx([0.5, 0.5, 0.5])


def test_a_redraw_with_no_change_gives_the_very_same_strokes(scene, readings):
    part("Part", (0, 0, 0))
    assert strokes() is strokes()
    assert len(readings) == 1


def test_an_edit_reads_only_what_it_touches(scene, readings):
    parts = [part(f"Part{index}", (index, 0, 0)) for index in range(4)]
    hinge = joint("Hinge", (0, 0, 1), "REVOLUTE", parts[0])
    strokes()
    readings.clear()
    hinge.physics_assets.joint.angular.motion = "LIMITED"
    assert len(drawn("X", Style.VEIL))
    parts[2].location.z = 1
    parts[3].select_set(True)
    strokes()
    assert readings == [{"Hinge", "Part0"}, {"Part2"}]


def test_a_scene_without_physics_is_never_read(scene, readings):
    strokes()
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.modifiers.new("Nodes", "NODES")
    scene.frame_set(2)
    assert strokes() == []
    assert readings == []


def test_many_dragged_objects_follow_at_once_and_are_read_later(scene, readings, monkeypatch):
    first = part("Part", (0, 0, 0), scale=UNIT)
    for _ in range(tracker.QUICK_COST):
        scene.collection.objects.link(first.copy())
    strokes()
    monkeypatch.setattr(tracker, "QUIET_SECONDS", np.inf)
    for obj in scene.objects:
        obj.location.z = 5
    bpy.context.view_layer.update()
    [stroke] = sheet().strokes(bpy.context)
    assert stroke.points[:, 2].min() == 4
    assert len(readings) == 1
    assert sheet().is_behind


def test_a_hull_stands_in_until_the_worker_has_cooked(scene):
    part("Part", (0, 0, 0), "SPHERE_FILL", max_spheres=3, fill_voxel_resolution=1234)
    bpy.context.view_layer.update()
    assert [each.ink for each in sheet().strokes(bpy.context)] == ["inactive"]
    assert [each.ink for each in strokes()] == ["dynamic"]


def test_a_cancelled_cook_leaves_the_stand_in(scene):
    part("Part", (0, 0, 0), "SPHERE_FILL", max_spheres=2, fill_voxel_resolution=4321)
    bpy.context.view_layer.update()
    sheet().strokes(bpy.context)
    assert bpy.ops.physics_assets.preview_cancel() == {"FINISHED"}
    assert [each.ink for each in strokes()] == ["inactive"]
    assert not bpy.ops.physics_assets.preview_cancel.poll()


@pytest.mark.filterwarnings("error")
def test_odd_input_draws_finite_lines(switches):
    showroom.build()
    for obj in bpy.context.scene.objects:
        if obj.physics_assets.collider.shape not in ("SDF", "SPHERE_FILL", "CONVEX_DECOMPOSITION"):
            obj.scale = (0, -1, 0) if obj.type == "MESH" else (0, 0, 0)
    store(bpy.data.objects["Hinge"].physics_assets.joint, angular__lower=-np.inf, angular__upper=1e8)
    store(bpy.data.objects["Slider"].physics_assets.joint, linear__upper=np.inf, body1=None)
    store(bpy.data.objects["Socket"].physics_assets.joint, cone__angle0=0, cone__angle1=9)
    store(bpy.data.objects["Sphere"].physics_assets.body, linear_velocity=(1e-30, 0, 0), angular_velocity=(0, 1e-30, 0))
    bpy.data.objects["Hull"].data.clear_geometry()
    joint("Gear", (0, 0, 0), "GEAR", None)
    assert all(np.isfinite(each.points).all() for each in strokes())


def test_a_scene_that_cannot_be_read_is_named_and_recovers(scene):
    obj = part("Part", (0, 0, 0))
    part("Other", (2, 0, 0), kind=None)
    strokes()
    obj.location.x = np.nan
    assert strokes() == []
    assert "Part" in sheet().tracker.problem
    obj.location.x = 0
    assert {each.ink for each in strokes()} == {"dynamic", "static"}
    assert sheet().tracker.problem == ""


def test_a_fault_in_drawing_is_printed_once_and_not_raised(capsys):
    for _ in range(3):
        with handlers.never_raising():
            raise ValueError("once only")
    assert capsys.readouterr().out.count("ValueError: once only") == 1


def lines_run(function):
    """How many lines of Python a call runs."""
    count = 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        function()
    finally:
        sys.settrace(previous)
    return count


def test_a_frame_of_the_preview_takes_as_much_python_for_many_colliders_as_for_few(switches):
    switches.show_mass_centers = switches.show_contacts = True
    scene, first, counts = bpy.context.scene, part("Part", (0, 0, 0)), []
    for total in (3, 100):
        for index in range(len(scene.objects), total):
            scene.collection.objects.link(copy := first.copy())
            copy.location.x = index
        bpy.ops.physics_assets.preview_start()
        for frame in (2, 3):
            scene.frame_set(frame)
            strokes()
        scene.frame_set(4)
        counts.append(lines_run(lambda: sheet().strokes(bpy.context)))
        assert bounds("dynamic")[1, 2] < 0.3
        bpy.ops.physics_assets.preview_stop()
    assert counts[1] < counts[0] + 50
