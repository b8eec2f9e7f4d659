"""The search for self-collisions, judged by geometry that can be worked out by hand."""

import math

import bpy
import pytest

from physics_assets.addon import api
from physics_assets.addon.robots.shown import results_of
from support.props import primitive, select
from support.robots import limited, link, place_of, weld_down

ops = bpy.ops.physics_assets


def ball(name, location, radius, shape="SPHERE"):
    obj = primitive("ico_sphere", name, location, radius=radius, subdivisions=3)
    api.add_body(obj, mass=1)
    api.add_collider(obj, shape)
    return obj


def carousel(*, floating=False, shape="SPHERE"):
    """A ball circles past a post. The cap on the hub is sunk into the base, to which no joint joins it."""
    base, hub = link("Base", (0, 0, 0), (0.2,) * 3), link("Hub", (0, 0, 0.2), (0.05,) * 3)
    if floating:
        base.physics_assets.articulation.enabled = True
    else:
        weld_down(base)
    api.add_joint(base, hub, location=(0, 0, 0.2), axis="Z", name="Turn", angular=limited(-math.pi / 2, math.pi / 2))
    api.add_joint(hub, ball("Cap", (0, 0, 0.1), 0.05), "FIXED")
    api.add_joint(hub, ball("Rider", (1, 0, 0.2), 0.2, shape), "FIXED")
    api.add_joint(base, ball("Post", (math.cos(1), math.sin(1), 0.2), 0.2), "FIXED")
    select(base)


def search(scene):
    assert ops.find_self_collisions() == {"FINISHED"}
    return {(each.first, each.second): each.share for each in results_of(scene).collisions.pairs}


@pytest.mark.parametrize("shape", ["SPHERE", "CONVEX_HULL"])
def test_the_share_of_poses_is_that_of_the_arc_on_which_they_meet(scene, shape):
    carousel(shape=shape)
    share = 4 * math.asin(0.2) / math.pi
    assert search(scene) == {("Base", "Cap"): 1, ("Post", "Rider"): pytest.approx(share, abs=0.06)}
    ops.show_self_collision(first="Post", second="Rider")
    assert math.dist(place_of("Post"), place_of("Rider")) < 0.4


@pytest.mark.parametrize("floating", [False, True])
def test_one_click_filters_those_that_always_touch_and_no_others(scene, floating):
    carousel(floating=floating)
    scene.physics_assets.robot.samples = 40
    search(scene)
    assert [each.code for each in api.check()] == ["overlap"]
    ops.filter_self_collisions()
    assert api.check() == []
    assert list(search(scene)) == [("Post", "Rider")]
    # A filter on the articulation's root would have let the cap through every link.
    api.add_joint(bpy.data.objects["Base"], ball("Stud", (0.04, 0, 0.1), 0.02), "FIXED")
    assert ("Cap", "Stud") in search(scene)


def test_pairs_are_found_while_self_collisions_are_off(scene):
    carousel()
    scene.physics_assets.robot.samples = 40
    bpy.data.objects["Weld"].physics_assets.articulation.self_collisions = False
    assert len(search(scene)) == 2 and results_of(scene).collisions.are_off


def test_a_rig_with_no_colliders_is_not_called_free_of_collisions(scene):
    carousel()
    for obj in scene.objects:
        obj.physics_assets.collider.enabled = False
    with pytest.raises(RuntimeError, match="Base: fewer than two links of its rig have colliders"):
        ops.find_self_collisions()
