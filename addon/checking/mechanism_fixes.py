"""Fixes for joint friction, mimics and tendons. Each takes the joint's object, and the finding."""

import math

import numpy as np
from bpy.types import Object

from ...model.asset import Body, Joint
from ...model.checks import Finding
from ...model.checks.articulating import Plan, Planner
from ...model.joint_axes import FAR_LIMIT, friction_blocks
from ...model.kinematics import joint_trees
from ...model.mass import mass_properties
from ...model.report import AssetError
from ...model.transforms import decompose
from ..authoring import bodies, filters
from ..authoring.joints import new_joint
from ..authoring.objects import Geometry, body_of, editable_physics, is_dynamic, new_object, set_parent
from ..authoring.settings import assign, copy_group, reset
from ..blender_types import current_context
from ..properties.access import has_part, physics_of
from ..scene.reader import SceneAsset, read_scene
from .subjects import at_fault


def articulate(obj: Object, _: Finding) -> None:
    found, joint = read_joint(obj)
    trees = joint_trees(found.asset)
    if any(joint in tree.joints for tree in trees):
        # The fix of another joint took this one in too.
        return
    plan = Planner(found.asset, trees).plan(joint)
    if plan is None:
        raise AssetError(f"{obj.name}: no articulation can take it in; check again")
    changed = [part.node for part in (*plan.mounted, *plan.included, *plan.old_roots)]
    for node in filter(None, (*changed, plan.root)):
        editable_physics(found.objects[node])
    for each in plan.included:
        physics_of(found.objects[each.node]).joint.exclude_from_articulation = False
    root = _add_mount(plan, found) if plan.mounted else plan.root and found.objects[plan.root]
    old_roots = [found.objects[each.node] for each in plan.old_roots]
    if root:
        if old_roots and root not in old_roots:
            copy_group(physics_of(old_roots[0]).articulation, physics_of(root).articulation)
        assign(physics_of(root).articulation, {"enabled": True, "active": True})
    bodies.remove_physics([each for each in old_roots if each != root], "ARTICULATION")
    _cut_loops(obj)


def _add_mount(plan: Plan, found: SceneAsset) -> Object:
    """A link with no shape, welded where the holder is, that takes the holder's place. Returns the root to be."""
    holder = plan.holder and found.objects[plan.holder]
    joints = [found.objects[joint.node] for joint in plan.mounted]
    frame = decompose(Geometry().matrix(joints[0]))[0]
    mount = new_object(f"{(holder or joints[0]).name} Mount", None, frame, parent=holder, beside=joints[0])
    mount.empty_display_size = joints[0].empty_display_size
    owners, compounds = found.asset.owners(), found.asset.colliders_by_body()
    ends = [owners[node] for joint in plan.mounted for node in (joint.target0, joint.target1)]
    links = [body for body in ends if body and body.settings.kind == "DYNAMIC"]
    # On a kinematic holder an ordinary joint carries it, and that holds best between like masses.
    masses = [mass_properties(link, compounds[link]) for link in links]
    inertia = max(float(each.principal()[0].max()) for each in masses)
    bodies.add_body(mount, mass=sum(each.mass for each in masses), inertia=(inertia,) * 3, disable_gravity=True)
    for stored in (physics_of(each).joint for each in joints):
        side = "body1" if stored.body0 and is_dynamic(stored.body0) else "body0"
        link = stored.body0 if side == "body1" else stored.body1
        setattr(stored, side, mount)
        if holder and link and not stored.collide:
            _pass_through(link, holder)
    is_carried = holder is not None and has_part(holder, "body") and physics_of(holder).body.kind == "KINEMATIC"
    weld = new_joint(f"{mount.name} Weld", "FIXED", holder if is_carried else None, mount, frame)
    weld.empty_display_size = mount.empty_display_size
    physics_of(weld).joint.exclude_from_articulation = is_carried
    if not is_carried:
        set_parent(weld, mount, Geometry())
    return mount if is_carried else weld


def _pass_through(link: Object, holder: Object) -> None:
    """The joint kept the two from touching."""
    if has_part(holder, "body") or has_part(holder, "collider"):
        filters.filter_pairs([body_of(link) or link, holder])


def _cut_loops(obj: Object) -> None:
    found, joint = read_joint(obj)
    for tree in joint_trees(found.asset):
        if joint in (*tree.joints, *tree.loop_joints):
            for each in (*tree.loop_joints, *tree.kinematic_joints):
                editable_physics(found.objects[each.node]).joint.exclude_from_articulation = True


def renew_joint_settings(obj: Object, _: Finding) -> None:
    """Older PhysX multiplies its friction by the load on the joint, for which the weight that it carries stands in."""
    found, joint = read_joint(obj)
    stored, settings = physics_of(obj).joint, joint.settings
    speed = "older_max_linear_velocity" if settings.kind == "PRISMATIC" else "older_max_angular_velocity"
    effort = settings.older_friction * _carried_weight(joint, found) if settings.older_friction else 0.0
    for name, block in friction_blocks(settings).items():
        if effort and not (block.static_friction or block.dynamic_friction):
            assign(getattr(stored, name), {"static_friction": effort, "dynamic_friction": effort})
        if getattr(settings, speed) < math.inf == block.max_velocity:
            getattr(stored, name).max_velocity = getattr(stored, speed)
    for name in ("older_armature", "older_friction", speed):
        reset(stored, name)


def _carried_weight(joint: Joint, found: SceneAsset) -> float:
    asset = found.asset
    owners, compounds = asset.owners(), asset.colliders_by_body()
    carried: set[Body] = set()
    for tree in joint_trees(asset):
        for each, link in zip(tree.joints, tree.moving_links, strict=True):
            if each is joint or carried.intersection((owners[each.target0], owners[each.target1])):
                carried.add(link)
    return sum(mass_properties(link, compounds[link]).mass for link in carried) * float(np.linalg.norm(asset.gravity))


def raise_static_friction(obj: Object, finding: Finding) -> None:
    block = at_fault(obj, finding)
    block.static_friction = block.dynamic_friction


def disable_mimic(obj: Object, finding: Finding) -> None:
    at_fault(obj, finding).enabled = False


def give_far_limits(obj: Object, finding: Finding) -> None:
    axis = at_fault(obj, finding)
    lower, upper = (axis.lower, axis.upper) if axis.motion == "LIMITED" else (-math.inf, math.inf)
    assign(axis, {"motion": "LIMITED", "lower": max(lower, -FAR_LIMIT), "upper": min(upper, FAR_LIMIT)})


def root_tendon(obj: Object, finding: Finding) -> None:
    for tendon in physics_of(obj).joint.tendons:
        tendon.is_root |= tendon.name == finding.other


def read_joint(obj: Object) -> tuple[SceneAsset, Joint]:
    found = read_scene(current_context(), physics_only=True, animation=False)
    joint = next((each for each in found.asset.joints if found.objects[each.node] == obj), None)
    if joint is None:
        raise AssetError(f"{obj.name}: it is no joint any more; check again")
    return found, joint
