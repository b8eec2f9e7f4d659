"""Check, Select and Fix as the panel calls them; the checks on export; and the manual's table of rules."""

import bpy
import pytest

from physics_assets.addon import api
from physics_assets.addon.checking.fixes import FIXES
from physics_assets.addon.checking.results import last_results
from physics_assets.model.checks import RULES
from support.manual import assert_tables_are_current
from support.previewing import channels, linked
from support.props import asset, box, select

ops = bpy.ops.physics_assets


def bare_body(name, x=0):
    obj = box(name, (x, 0, 0))
    api.add_body(obj)
    return obj


def listed(scene):
    return [(each.code, each.subject) for each in last_results()[scene.session_uid].findings]


def test_a_row_selects_its_object_and_a_rule_all_of_them(scene):
    first, second = bare_body("First"), bare_body("Second", 2)
    ops.check()
    ops.select_finding(code="no-collider", subject="First")
    assert bpy.context.selected_objects == [first] == [bpy.context.object]
    ops.select_finding(code="no-collider")
    assert set(bpy.context.selected_objects) == {first, second}


def test_a_finding_on_a_material_selects_what_uses_it(scene):
    obj = box("Crate")
    api.add_collider(obj)
    api.apply_preset(obj, "OAK").physics_assets.density = float("nan")
    select(box("Bystander"))
    ops.check()
    ops.select_finding(subject="Oak")
    assert bpy.context.selected_objects == [obj]


def test_one_row_or_a_whole_rule_is_fixed_and_the_list_is_made_again(scene):
    for x, name in enumerate("ABC"):
        bare_body(name, 2 * x)
    ops.fix_finding(code="no-collider", subject="B")
    assert listed(scene) == [("no-collider", "A"), ("no-collider", "C")]
    ops.fix_finding(code="no-collider")
    assert listed(scene) == []


def test_a_shared_mesh_is_flipped_once(scene):
    first, second = box("First"), box("Second", (2, 0, 0))
    second.data = first.data
    first.data.flip_normals()
    for obj in (first, second):
        api.add_collider(obj, "TRIANGLE_MESH")
    api.fix(api.check())
    assert api.check() == []


def test_a_linked_object_cannot_be_fixed_but_the_others_are(scene, tmp_path):
    linked(tmp_path, bare_body("Linked"))
    bare_body("Own", 2)
    with pytest.raises(api.AssetError, match="Linked: it is linked"):
        api.fix(api.check())
    assert [each.subject for each in api.check()] == ["Linked"]


def test_a_local_velocity_is_the_same_velocity(scene):
    obj = box("Crate", rotation=(0.3, 0.2, 1))
    api.add_body(obj, colliders=True, linear_velocity=(1, 2, 3), angular_velocity=(0, 1, 0))
    api.fix(api.check())
    assert [*map(tuple, asset().bodies[0].world_velocities())] == [
        pytest.approx(each, abs=1e-5) for each in ((1, 2, 3), (0, 1, 0))
    ]


@pytest.mark.parametrize(
    ("edit", "is_stale"),
    [
        (lambda obj: setattr(obj.physics_assets.body, "mass", 2), True),
        (lambda obj: setattr(obj, "location", (1, 0, 0)), True),
        (lambda obj: bpy.data.objects.remove(obj), True),
        (lambda obj: select(), False),
    ],
    ids=["setting", "move", "delete", "select"],
)
def test_the_list_knows_when_it_is_out_of_date(scene, edit, is_stale):
    obj = bare_body("Crate")
    ops.check()
    edit(obj)
    bpy.context.view_layer.update()
    assert last_results()[scene.session_uid].is_stale == is_stale


def test_a_check_in_mid_preview_is_of_the_authored_pose_and_disturbs_nothing(scene):
    api.add_body(box("Sunk", (0, 0, 0.4)), colliders=True)
    api.add_ground_plane()
    ops.preview_start()
    scene.frame_set(12)
    shown = channels()
    ops.check()
    assert listed(scene) == [("overlap", "Sunk")] and channels() == shown


@pytest.mark.parametrize("suffix", [".usda", ".dae"])
def test_an_export_reports_the_same_and_is_not_blocked(scene, tmp_path, suffix):
    obj = bare_body("Crate")
    obj.constraints.new("LIMIT_LOCATION")
    api.add_collider(obj, "TRIANGLE_MESH")
    report = api.export_file(tmp_path / f"crate{suffix}")
    assert {each.code for each in api.check()} == {"mesh-on-dynamic", "constrained-body"}
    assert all(each.message in str(report) for each in api.check())
    assert (tmp_path / f"crate{suffix}").exists()


def test_every_fix_belongs_to_a_rule():
    assert {rule.fix for rule in RULES.values()} - {""} == FIXES.keys()


def test_the_manual_lists_every_rule():
    tables = {level: ["| Code | Mistake | What follows | Fix |", "|---|---|---|---|"] for level in ("error", "warning")}
    for code, rule in RULES.items():
        label = FIXES[rule.fix].label if rule.fix else ""
        tables[rule.level].append(f"| `{code}` | {rule.title} | {rule.consequence} | {label} |")
    assert_tables_are_current("checks.md", **tables)
