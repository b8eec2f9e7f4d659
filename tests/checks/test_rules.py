"""Each mistake is made in a sound scene, is found there alone, and is cured by its fix."""

import math
from types import SimpleNamespace

import bpy
import pytest

from physics_assets.addon import api
from physics_assets.model.checks import RULES
from support.previewing import key
from support.props import box, empty, primitive, select

MISTAKES = []
FOUND_ELSEWHERE = {
    *("file-error", "file-warning", "ignored-usd", "body-in-instance", "body-without-transform"),
    *("comes-apart", "unstable", "breaks", "falls", "restless", "not-simulated"),
    *("weak-drive", "idle-motors", "no-floor", "ragdoll-in-pieces", "many-parts", "bare-instances"),
    *("start-outside-limits", "no-drives", "welded-wheels", "unlikely-inertia", "far-center-of-mass", "away-from-home"),
}
"""By test_files.py, test_trial.py, test_unsimulated.py, test_robot_checks.py, and the tests of robots and authoring."""
LIMITED = {"motion": "LIMITED"}
SPRING = {"enabled": True, "stiffness": 10, "damping": 1}


@pytest.fixture
def rig(scene):
    """An arm that is hinged to a post, and a crate on the ground."""
    post, arm = box("Post", (-0.05, 0, 2), (0.1, 0.1, 0.1)), box("Arm", (0.5, 0, 2), (1, 0.2, 0.2))
    crate = box("Crate", (3, 0, 0.25), (0.5, 0.5, 0.5))
    api.add_collider(post)
    for obj in (arm, crate):
        api.add_body(obj, colliders=True)
    api.add_ground_plane()
    hinge = api.add_joint(post, arm, location=(0, 0, 2), axis="Y", name="Hinge", angular=LIMITED)
    return SimpleNamespace(scene=scene, post=post, arm=arm, crate=crate, hinge=hinge, joint=hinge.physics_assets.joint)


def mistake(code, subject, *, fixable=True, also=()):
    def register(make):
        MISTAKES.append(pytest.param(code, subject, fixable, also, make, id=f"{code}-{len(MISTAKES)}"))
        return make

    return register


def body_mistake(code, **settings):
    mistake(code, "Crate")(lambda rig: api.add_body(rig.crate, **settings))


def collider_mistake(code, shape="BOX", **settings):
    mistake(code, "Crate")(lambda rig: api.add_collider(rig.crate, shape, **settings))


def joint_mistake(code, kind="REVOLUTE", *, articulated=False, **settings):
    @mistake(code, "Other")
    def _(rig):
        api.add_joint(rig.arm if articulated else None, rig.crate, kind, name="Other", **settings)
        rig.arm.physics_assets.articulation.enabled = articulated


def weighted_chain(links, light, **settings):
    last = None
    for index in range(links):
        link = box(f"Link {index}", (0, 5, 9 - 0.1 * index), (0.05, 0.05, 0.08))
        api.add_body(link, colliders=True, mass=0.1 * 30 ** max(index - light, 0), **settings)
        api.add_joint(last, link, "SPHERICAL", (0, 5, 9.05 - 0.1 * index), name=f"Swivel {index}")
        last = link


mistake("few-iterations", "Swivel 0", also=("mass-ratio",))(lambda _: weighted_chain(8, 5, position_iterations=8))
mistake("beyond-iterations", "Swivel 0", also=("mass-ratio",))(lambda _: weighted_chain(14, 8))
collider_mistake("other-pieces", "CONVEX_DECOMPOSITION", export_pieces=False)


def prop(kind, shape, *, body="DYNAMIC", name="Prop", at=(8, 0, 2), **options):
    obj = primitive(kind, name, at, **options)
    if body:
        api.add_body(obj, body, mass=100)
    api.add_collider(obj, shape)
    return obj


def give_two_materials(obj):
    for preset in ("ICE", "RUBBER"):
        obj.data.materials.append(api.apply_preset(bpy.data.materials.new(preset), preset))
    obj.data.polygons[0].material_index = 1


def needle(name="Prop", at=(8, 0, 2), body="DYNAMIC"):
    return prop("cylinder", "CONVEX_HULL", body=body, name=name, at=at, vertices=8, radius=0.01, depth=2)


def second_hinge(rig, kind="REVOLUTE"):
    return api.add_joint(None, rig.crate, kind, name="Other")


def chain(rig, **settings):
    """An articulation of the arm and a tip."""
    tip = box("Tip", (1.2, 0, 2), (0.3, 0.3, 0.3))
    api.add_body(tip, colliders=True)
    rig.arm.physics_assets.articulation.enabled = True
    api.add_joint(rig.arm, tip, name="Wrist", **settings)
    return tip


body_mistake("zero-mass", mass=0)
body_mistake("zero-mass", density=0)
body_mistake("impossible-inertia", inertia=(1, 1, 3))
body_mistake("ccd-off", ccd=True)
body_mistake("ccd-kinematic", kind="KINEMATIC", ccd=True)
collider_mistake("mesh-on-dynamic", "TRIANGLE_MESH")
collider_mistake("mesh-on-dynamic", "SIMPLIFIED_MESH")
collider_mistake("plane-on-dynamic", "PLANE")
collider_mistake("flat-collider", size=(0.5, 0.5, 0))
collider_mistake("flat-collider", "SPHERE", radius=0)
collider_mistake("sdf-resolution", "SDF", sdf_resolution=0)
collider_mistake("rest-offset", rest_offset=0.001, contact_offset=0.001)
collider_mistake("rest-offset", contact_offset=0)
collider_mistake("impossible-inertia", inertia=(5, 1, 1))
joint_mistake("reversed-limits", angular=LIMITED | {"lower": 1, "upper": -1})
joint_mistake("reversed-limits", "PRISMATIC", linear=LIMITED | {"lower": 1, "upper": -1})
joint_mistake("crossed-limits", "D6", angular_x=LIMITED | {"lower": 1, "upper": -1})
joint_mistake("one-sided-limit", angular=LIMITED | {"lower": -math.inf})
joint_mistake("one-sided-limit", "D6", angular_y=LIMITED | {"upper": math.inf})
joint_mistake("wide-limit", angular=LIMITED | {"upper": 4})
joint_mistake("wide-limit", "D6", angular_x=LIMITED | {"upper": math.pi})
joint_mistake("wide-limit", "D6", angular_z=LIMITED | {"lower": -math.pi, "upper": math.pi})
joint_mistake("cone-angle", "SPHERICAL", cone={"angle0": 0, "angle1": 1})
joint_mistake("cone-angle", "SPHERICAL", cone={"angle0": 1, "angle1": math.pi})
joint_mistake("one-cone-angle", "SPHERICAL", cone={"angle1": 1})
joint_mistake("reversed-distances", "DISTANCE", distance={"minimum": 2, "maximum": 1})
joint_mistake("frames-apart", frame1_location=(0.01, 0, 0))
joint_mistake("frames-apart", "PRISMATIC", frame1_rotation=(0, 0.2, 0))
joint_mistake("drive-without-gains", angular={"drive": {"enabled": True}})
joint_mistake("drive-without-gains", "D6", slerp={"enabled": True})
joint_mistake("drive-on-locked-axis", "D6", linear_x={"drive": SPRING})
joint_mistake("drive-on-spherical", "SPHERICAL", angular={"drive": SPRING})
joint_mistake("target-outside-limits", angular=LIMITED | {"drive": SPRING | {"target_position": 1}})
joint_mistake("unequal-swing-gains", "D6", angular_y={"drive": SPRING}, angular_z={"drive": SPRING | {"damping": 2}})
joint_mistake("unequal-swing-limits", "D6", angular_y=LIMITED | {"stiffness": 5}, angular_z=LIMITED)
joint_mistake("tuning-without-limit", angular={"stiffness": 5})
joint_mistake("tuning-without-limit", "SPHERICAL", cone={"restitution": 0.5})
joint_mistake("bounce-needs-pgs", angular=LIMITED | {"restitution": 0.5})
joint_mistake("tuning-in-articulation", articulated=True, angular=LIMITED | {"stiffness": 5})
joint_mistake("break-in-articulation", articulated=True, break_torque=10)
joint_mistake("articulation-joint", "D6", articulated=True, linear_x=LIMITED)


@mistake("bad-value", "Crate")
def _(rig):
    rig.crate.physics_assets.body.mass = math.nan


@mistake("bad-value", "Hinge")
def _(rig):
    rig.joint.angular.drive.target_position = math.nan


@mistake("bad-value", "Oak")
def _(rig):
    api.apply_preset(rig.crate, "OAK").physics_assets.restitution = math.nan


@mistake("bad-value", "Scene")
def _(rig):
    rig.scene.physics_assets.default_material.static_friction = math.nan


@mistake("one-sided-limit", "Other", fixable=False)
def _(rig):
    api.add_joint(None, rig.crate, "PRISMATIC", name="Other", linear=LIMITED | {"upper": math.inf})


@mistake("bad-transform", "Crate", fixable=False)
def _(rig):
    rig.crate.location.x = math.nan


@mistake("zero-scale", "Crate")
def _(rig):
    rig.crate.scale.y = 0


@mistake("shear", "Crate", fixable=False)
def _(rig):
    rig.crate.parent, rig.crate.rotation_euler.z = empty("Stretched"), 0.5
    rig.crate.parent.scale.x = 2


@mistake("mirrored", "Crate", fixable=False)
def _(rig):
    rig.crate.scale.x = -1


@mistake("uneven-scale", "Prop")
def _(rig):
    prop("uv_sphere", "SPHERE", segments=12, ring_count=6).scale.z = 0.5


@mistake("empty-collider", "Post")
def _(rig):
    api.add_collider(rig.post, "CONVEX_HULL")
    rig.post.data.clear_geometry()


@mistake("nothing-to-fit", "Post")
def _(rig):
    rig.post.data.clear_geometry()


@mistake("flat-collider", "Prop")
def _(rig):
    prop("plane", "CONVEX_HULL")


@mistake("sdf-materials", "Prop", fixable=False)
def _(rig):
    give_two_materials(prop("cube", "SDF"))


@mistake("open-sdf", "Prop", fixable=False)
def _(rig):
    prop("cylinder", "SDF", end_fill_type="NOTHING")


@mistake("concave-hull", "Prop")
def _(rig):
    prop("torus", "CONVEX_HULL", body=None)


@mistake("hull-vertices", "Prop")
def _(rig):
    prop("ico_sphere", "CONVEX_HULL", subdivisions=3).physics_assets.collider.hull_vertex_limit = 100


@mistake("oblong-hull", "Prop")
def _(rig):
    needle()


@mistake("inward-normals", "Prop")
def _(rig):
    prop("cube", "TRIANGLE_MESH", body=None).data.flip_normals()


@mistake("inward-normals", "Prop")
def _(rig):
    prop("cube", "SDF").data.flip_normals()


@mistake("inward-normals", "Prop")
def _(rig):
    prop("plane", "TRIANGLE_MESH", body=None, at=(0, 0, -1)).data.flip_normals()


@mistake("no-contacts", "Prop", fixable=False)
def _(rig):
    give_two_materials(prop("cube", "TRIANGLE_MESH", body=None))
    api.add_collider(rig.crate, "SDF")


@mistake("no-contacts", "Prop", fixable=False, also=["sdf-materials"])
def _(rig):
    give_two_materials(prop("cube", "SDF"))
    api.add_collider(rig.crate, "SDF")


@mistake("cpu-contacts", "Prop", fixable=False)
def _(rig):
    give_two_materials(prop("cube", "TRIANGLE_MESH", body=None))
    api.add_collider(rig.crate, "CONVEX_HULL")


for partner in ("CONVEX_HULL", "CONVEX_DECOMPOSITION", "SDF", "TRIANGLE_MESH"):

    @mistake("cpu-contacts", "Prop", fixable=False, also=["oblong-hull"])
    def _(rig, partner=partner):
        needle()
        api.add_collider(rig.post, partner)


@mistake("no-collider", "Crate")
def _(rig):
    api.remove_physics(rig.crate, "COLLIDER")


@mistake("nested-body", "Lid")
def _(rig):
    api.add_body(box("Lid", (0, 0, 0.3), (0.5, 0.5, 0.1), parent=rig.crate), colliders=True)


@mistake("mass-ratio", "Arm", fixable=False)
def _(rig):
    api.add_body(rig.arm, mass=1)


@mistake("size-ratio", "Bead", fixable=False)
def _(rig):
    api.add_body(box("Bead", (5, 0, 1), (0.005,) * 3), colliders=True, mass=10)


@mistake("overlap", "Arm")
def _(rig):
    rig.crate.location = (0.8, 0, 2.2)


@mistake("overlap", "Crate", fixable=False)
def _(rig):
    rig.crate.location.z = 0.2


@mistake("animated-dynamic", "Crate")
def _(rig):
    key(rig.crate, "location", {1: 3, 20: 4})


@mistake("animated-static", "Post")
def _(rig):
    key(rig.post, "location", {1: 0, 20: 1}, 1)


@mistake("turned-velocity", "Crate")
def _(rig):
    rig.crate.rotation_euler.z, rig.crate.physics_assets.body.linear_velocity = math.pi / 2, (1, 0, 0)


@mistake("several-groups", "Crate", fixable=False)
def _(rig):
    api.add_to_group(rig.crate, "First")
    api.add_to_group(rig.arm, "Second").objects.link(rig.crate)


for flag in ({"invert": True}, {"merge_name": "Both"}):

    @mistake("group-flags", "Group")
    def _(rig, flag=flag):
        for name, value in (flag | {"keep_flags": True}).items():
            setattr(api.add_to_group(rig.crate, "Group").physics_assets, name, value)


@mistake("missing-target", "Hinge", fixable=False)
def _(rig):
    bpy.data.objects.remove(rig.arm)


@mistake("same-body", "Hinge", fixable=False)
def _(rig):
    rig.joint.body0 = empty("Marker", parent=rig.arm)


@mistake("no-dynamic-body", "Hinge", fixable=False)
def _(rig):
    api.add_body(rig.arm, "KINEMATIC")


@mistake("wrong-coupling", "Gear", fixable=False)
def _(rig):
    api.couple_joints(rig.hinge, other := second_hinge(rig))
    other.physics_assets.joint.kind = "PRISMATIC"


@mistake("wrong-coupling", "Rack and Pinion", fixable=False)
def _(rig):
    api.couple_joints(rig.hinge, second_hinge(rig, "PRISMATIC")).physics_assets.joint.coupled1 = None


@mistake("zero-ratio", "Gear")
def _(rig):
    api.couple_joints(rig.hinge, second_hinge(rig), 0)


@mistake("nested-articulation", "Tip")
def _(rig):
    chain(rig).physics_assets.articulation.enabled = True


@mistake("nested-articulation", "Inner")
def _(rig):
    rig.crate.parent = empty("Inner", parent=empty("Outer"))
    for obj in (rig.crate.parent, rig.crate.parent.parent):
        obj.physics_assets.articulation.enabled = True


@mistake("welded-base", "Robot")
def _(rig):
    rig.arm.parent = rig.post.parent = empty("Robot")
    rig.arm.parent.physics_assets.articulation.enabled = True


@mistake("welded-base", "Other")
def _(rig):
    second_hinge(rig).physics_assets.articulation.enabled = True


@mistake("ignored-root", "Hinge")
def _(rig):
    rig.hinge.physics_assets.articulation.enabled = True


@mistake("ignored-root", "Post")
def _(rig):
    rig.post.physics_assets.articulation.enabled = True


@mistake("ignored-root", "Wrist")
def _(rig):
    chain(rig)
    rig.arm.physics_assets.articulation.enabled = False
    bpy.data.objects["Wrist"].physics_assets.articulation.enabled = True


@mistake("kinematic-link", "Hinge")
def _(rig):
    chain(rig)
    api.add_body(rig.post, "KINEMATIC")


@mistake("articulation-link", "Crate")
def _(rig):
    api.add_body(rig.crate, "KINEMATIC")
    rig.crate.physics_assets.articulation.enabled = True


@mistake("articulation-loop", "Wrist Again")
def _(rig):
    api.add_joint(rig.arm, chain(rig), name="Wrist Again")


@mistake("stale-primitive", "Crate")
def _(rig):
    """As the first release left an imported Cube after Apply Scale."""
    rig.crate.physics_assets.usd.prim_type = "Cube"
    api.add_collider(rig.crate, "BOX", size=(0.1, 0.1, 0.1))


FRICTION = {"dynamic_friction": 1}
joint_mistake("needs-articulation", "PRISMATIC", linear=FRICTION)
joint_mistake("needs-articulation", "SPHERICAL", armature=1)
joint_mistake("needs-articulation", articulated=True, angular={"max_velocity": 1}, exclude_from_articulation=True)
joint_mistake("older-joint-settings", articulated=True, armature=1, older_armature=True, older_friction=0.1)
joint_mistake("older-joint-settings", "PRISMATIC", articulated=True, older_max_linear_velocity=1)
joint_mistake("friction-order", articulated=True, angular=FRICTION | {"static_friction": 0.5})
joint_mistake("idle-mimic", articulated=True, mimic={"enabled": True})
joint_mistake("tendon-without-root", articulated=True, tendons=[{"name": "cord"}])
body_mistake("ignored-on-body", kind="STATIC", surface_velocity={"enabled": True})
body_mistake("ignored-on-body", kind="STATIC", solve_contacts=False)
body_mistake("ignored-on-body", kind="KINEMATIC", constant_force={"enabled": True})
body_mistake("ignored-on-body", kind="KINEMATIC", surface_velocity={"enabled": True}, linear_velocity=(1, 0, 0))


@mistake("needs-articulation", "Hinge")
def _(rig):
    """The arm is the root of a floating articulation, which the hinge holds from outside."""
    chain(rig)
    rig.joint.angular.viscous_friction = 1


@mistake("needs-articulation", "Hinge")
def _(rig):
    api.add_body(rig.post, "KINEMATIC")
    rig.joint.angular.viscous_friction = 1


@mistake("needs-articulation", "Wrist")
def _(rig):
    tip = chain(rig, angular=FRICTION)
    api.remove_physics(rig.arm, "ARTICULATION")
    api.add_joint(rig.arm, tip, name="Wrist Again")


@mistake("needs-articulation", "Wrist Again", fixable=False)
def _(rig):
    api.add_joint(rig.arm, chain(rig), name="Wrist Again", angular=FRICTION, exclude_from_articulation=True)


def follower(rig, first, **settings):
    leader = bpy.data.objects["Wrist"]
    api.add_joint(first, rig.crate, "PRISMATIC", name="Other", leader=leader, mimic={"enabled": True}, **settings)


@mistake("mimic-needs-limits", "Wrist")
def _(rig):
    follower(rig, chain(rig))


@mistake("idle-mimic", "Other")
def _(rig):
    chain(rig, angular=LIMITED)
    other_base = prop("cube", "BOX", size=0.5)
    other_base.physics_assets.articulation.enabled = True
    follower(rig, other_base)


@mistake("tendon-gap", "Other", fixable=False)
def _(rig):
    chain(rig, tendons=[{"is_root": True}])
    api.add_joint(rig.arm, rig.crate, name="Other", tendons=[{}])


@mistake("concave-polygon", "Prop")
def _(rig):
    obj = prop("plane", "TRIANGLE_MESH", body=None)
    obj.data.vertices[1].co = (-0.5, 0.5, 0)
    obj.physics_assets.usd.prim_type = "Mesh"


@mistake("two-simulations", "Crate")
def _(rig):
    select(rig.crate)
    bpy.ops.rigidbody.object_add()
    rig.scene.rigidbody_world.enabled = False


@mistake("constrained-body", "Crate")
def _(rig):
    rig.crate.constraints.new("LIMIT_LOCATION")


@mistake("left-out", "Crate", fixable=False)
def _(rig):
    rig.crate.physics_assets.collider.material = bpy.data.materials.new("Paint")


@pytest.mark.parametrize(("code", "subject", "fixable", "also", "make"), MISTAKES)
def test_a_mistake_is_found_and_its_fix_cures_it(rig, code, subject, fixable, also, make):
    assert api.check() == []
    make(rig)
    (finding,) = [each for each in api.check() if each.code not in also]
    assert (finding.code, finding.subject, bool(finding.fix)) == (code, subject, fixable)
    if fixable:
        assert bpy.ops.physics_assets.fix_finding(code=code, subject=subject) == {"FINISHED"}
        assert [each for each in api.check() if each.code != "mass-ratio"] == []


def test_every_rule_has_a_case():
    assert {each.values[0] for each in MISTAKES} == RULES.keys() - FOUND_ELSEWHERE


def cpu_pair_without_a_gpu(rig):
    give_two_materials(prop("cube", "TRIANGLE_MESH", body=None))
    api.add_collider(rig.crate, "SDF")
    rig.scene.physics_assets.gpu_dynamics = False


def cpu_pair_that_is_filtered(rig):
    cpu_pair_without_a_gpu(rig)
    rig.scene.physics_assets.gpu_dynamics = True
    api.filter_pairs([rig.crate, bpy.data.objects["Prop"]])


def ball_in_a_ring(rig):
    prop("torus", "TRIANGLE_MESH", body=None)
    prop("uv_sphere", "SPHERE", name="Ball", radius=0.7)


def ball_beside_a_corner(rig):
    prop("uv_sphere", "SPHERE", at=(3.5, 0.5, 0.75), radius=0.4)


def jointed_child(rig):
    lid = box("Lid", (0, 0, 0.2), (0.5, 0.5, 0.2), parent=rig.crate)
    api.add_body(lid, colliders=True)
    api.add_joint(rig.crate, lid)


NEAR_MISSES = {
    "a triangle mesh with two materials among primitives": lambda rig: give_two_materials(
        prop("cube", "TRIANGLE_MESH", body=None)
    ),
    "a triangle mesh on a kinematic body": lambda rig: prop("torus", "TRIANGLE_MESH", body="KINEMATIC"),
    "a cylinder stretched along its axis": lambda rig: prop("cylinder", "CYLINDER", scale=(1, 1, 1.5)),
    "a mesh that only its scale makes oblong": lambda rig: prop("cube", "CONVEX_HULL", scale=(1, 0.005, 1)),
    "a ceiling facing down": lambda rig: prop("plane", "TRIANGLE_MESH", body=None, at=(0, 0, 5)).data.flip_normals(),
    "a hinge that starts turned": lambda rig: setattr(rig.joint, "frame1_rotation", (0, 0.5, 0)),
    "a wide limit in an articulation": lambda rig: chain(rig, angular=LIMITED | {"upper": 5}),
    "a rope on an articulation": lambda rig: api.add_joint(chain(rig), rig.crate, "DISTANCE"),
    "a hinge limited to half a turn": lambda rig: setattr(rig.joint.angular, "upper", math.pi),
    "a motor": lambda rig: api.add_joint(None, rig.crate, angular={"drive": {"enabled": True, "damping": 1}}),
    "a trigger in a body": lambda rig: api.add_collider(box("Sensor", (3, 0, 0.3)), trigger=True),
    "a flat disc's inertia": lambda rig: api.add_body(rig.crate, inertia=(1, 1, 2)),
    **{each.__name__.replace("_", " "): each for each in (
        cpu_pair_without_a_gpu, cpu_pair_that_is_filtered, ball_in_a_ring, ball_beside_a_corner, jointed_child
    )},
}  # fmt: skip


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_what_only_looks_like_a_mistake_is_left_alone(rig, name):
    NEAR_MISSES[name](rig)
    assert api.check() == []
