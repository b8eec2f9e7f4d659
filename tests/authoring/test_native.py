"""Converting Blender's own rigid bodies. Blender's own simulation is the judge."""

import math

import bpy
import numpy as np
import pytest

from physics_assets.addon import api
from support.props import asset, box, empty, mass_of, primitive, select, track

ops = bpy.ops.physics_assets


def native(obj, kind="ACTIVE", **settings):
    select(obj)
    bpy.ops.rigidbody.object_add(type=kind)
    for name, value in settings.items():
        setattr(obj.rigid_body, name, value)
    return obj


def constrain(kind, first, second, rotation=(0, 0, 0), **settings):
    holder = empty(kind.title())
    holder.rotation_euler = rotation
    select(holder)
    bpy.ops.rigidbody.constraint_add(type=kind)
    for name, value in {"object1": first, "object2": second, **settings}.items():
        setattr(holder.rigid_body_constraint, name, value)
    return holder


def post_and_arm():
    post = native(box("Post", (0, 2, 0), (0.1, 0.1, 0.1)), "PASSIVE")
    return post, native(
        box("Arm", (0.5, 0.2, 0.3), (0.4, 0.4, 0.4)), collision_shape="BOX", angular_damping=0.9, linear_damping=0.9
    )


def both_ends(scene, obj, seconds):
    """Where Blender leaves the object, and where we do after converting."""
    for frame in range(1, round(24 * seconds) + 2):
        scene.frame_set(frame)
    theirs = np.array(obj.matrix_world.translation)
    scene.frame_set(1)
    select(*scene.objects)
    ops.convert_rigid_bodies()
    assert not any(each.rigid_body or each.rigid_body_constraint for each in scene.objects)
    return theirs, track(api.simulate(seconds), obj.name)[-1]


def limits(**axes):
    settings = {}
    for name, (lower, upper) in axes.items():
        settings |= {f"use_limit_{name}": True, f"limit_{name}_lower": lower, f"limit_{name}_upper": upper}
    return settings


LOPSIDED = (math.radians(-10), math.radians(40))
LOCKED = dict.fromkeys(("lin_x", "lin_y", "lin_z", "ang_x", "ang_y", "ang_z"), (0, 0))
SIDEWAYS = (math.pi / 2, 0, 0)


def test_angular_limits_change_sign(scene):
    constrain("HINGE", *post_and_arm(), **limits(ang_z=LOPSIDED))
    api.convert_rigid_bodies(scene.objects)
    axis = asset().joints[0].settings.angular
    assert np.degrees([axis.lower, axis.upper]) == pytest.approx([-40, 10])


@pytest.mark.parametrize(
    ("kind", "rotation", "settings"),
    [
        ("FIXED", (0, 0, 0), {}),
        ("POINT", (0, 0, 0), {}),
        ("HINGE", SIDEWAYS, limits(ang_z=LOPSIDED)),
        ("SLIDER", (0, 1, 0), limits(lin_x=(-0.1, 0.4))),
        ("PISTON", (0, 0.5, 0), limits(lin_x=(-0.1, 0.4), ang_x=LOPSIDED)),
        ("GENERIC", (0, 0, 0), limits(**LOCKED | {"ang_x": LOPSIDED})),
        ("GENERIC", (0, 0, 0), limits(**LOCKED | {"ang_y": LOPSIDED})),
        ("GENERIC", SIDEWAYS, limits(**LOCKED | {"ang_z": LOPSIDED, "lin_y": (-0.2, 0.6)})),
        ("GENERIC_SPRING", SIDEWAYS, limits(**LOCKED | {"ang_z": LOPSIDED})),
        (
            "GENERIC_SPRING",
            (0, 0, 0),
            limits(**LOCKED | {"lin_z": (-1, 1)})
            | {"use_spring_z": True, "spring_stiffness_z": 40, "spring_damping_z": 4},
        ),
        (
            "GENERIC_SPRING",
            (0, 0, 0),
            limits(**LOCKED | {"ang_y": (-1, 1)})
            | {"use_spring_ang_y": True, "spring_stiffness_ang_y": 20, "spring_damping_ang_y": 2},
        ),
    ],
)
def test_a_converted_constraint_ends_where_blenders_does(scene, kind, rotation, settings):
    post, arm = post_and_arm()
    constrain(kind, post, arm, rotation, **settings)
    theirs, ours = both_ends(scene, arm, 0.5 if kind == "POINT" else 1.5)
    assert ours == pytest.approx(theirs, abs=0.02)


@pytest.mark.parametrize("kind", ["ang", "lin"])
def test_a_motor_becomes_the_drive_of_its_hinge_or_slider(scene, kind):
    post, arm = post_and_arm()
    scene.use_gravity = False
    constrain(*(("HINGE", post, arm) if kind == "ang" else ("SLIDER", post, arm, (0, -math.pi / 2, 0))))
    constrain(
        "MOTOR", post, arm, (0, -math.pi / 2, 0), **{f"use_motor_{kind}": True, f"motor_{kind}_target_velocity": 1}
    )
    theirs, ours = both_ends(scene, arm, 1)
    assert len(asset().joints) == 1
    assert ours == pytest.approx(theirs, abs=0.03)


def test_friction_and_damping_carry_over(scene):
    scene.gravity = (5, 0, -9.81)
    native(box("Floor", (0, 0, -0.5), (20, 20, 1)), "PASSIVE", collision_shape="BOX", friction=0.4)
    crate = native(box("Crate", (0, 0, 0.25), (1, 1, 0.5)), collision_shape="BOX", friction=0.6, linear_damping=0.5)
    theirs, ours = both_ends(scene, crate, 1)
    assert theirs[0] > 1 and ours == pytest.approx(theirs, abs=0.04)


def test_bodies_in_different_collision_collections_pass_through_each_other(scene):
    native(box("Floor", (0, 0, -0.5), (20, 20, 1)), "PASSIVE", collision_collections=[n < 2 for n in range(20)])
    for number in (1, 2):
        native(box(f"In {number}", (2 * number, 0, 0.5)), collision_collections=[n == number for n in range(20)])
    api.convert_rigid_bodies(scene.objects)
    run = api.simulate(0.5)
    assert track(run, "In 1")[-1, 2] > 0.49 and track(run, "In 2")[-1, 2] < -0.5


def test_a_compound_is_one_body_and_what_changes_is_reported(scene):
    root = native(box("Root"), collision_shape="COMPOUND", mass=6)
    native(box("Head", (0, 0, 2), parent=root), collision_shape="SPHERE")
    native(primitive("ico_sphere", "Rock", (5, 0, 0), subdivisions=1), collision_shape="MESH", use_margin=True)
    report = api.convert_rigid_bodies([root, bpy.data.objects["Rock"]])
    assert [body.node.name for body in asset().bodies] == ["Rock", "Root"]
    assert mass_of("Root").mass == 6
    assert {(each.subject, each.field) for each in report} == {
        ("Root", "center_of_mass"),
        ("Rock", "shape"),
        ("Rock", "margin"),
    }
    assert api.check() == []


def test_hidden_bodies_and_constraints_are_converted_too(scene):
    post, arm = post_and_arm()
    hinge = constrain("HINGE", post, arm)
    hinge.hide_viewport = post.hide_viewport = True
    select(arm)
    api.convert_rigid_bodies([post, arm])
    assert not (post.rigid_body or hinge.rigid_body_constraint) and len(asset().joints) == 1
    assert hinge.hide_viewport and bpy.context.object == arm
