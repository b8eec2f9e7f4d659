"""Which objects the preview moves, and with which body."""

from collections import defaultdict

from bpy.types import Object

from ....model.asset import Body, Joint, Node
from ....model.report import Report
from ...scene.keyframes import is_animated
from ...scene.placement import has_active_constraints
from ...scene.ragdolls import bone_of
from ...scene.reader import SceneAsset

WORLD = -1
"""In place of a body's index: what follows it stays where it is."""
MOST_LOOSE_JOINTS = 200
"""Moving a joint's Empty costs as much as moving a body, and in a crowd nobody looks at the Empties."""
OVERLAY_ONLY = "so only the overlay shows its motion"


def body_followers(scene_asset: SceneAsset, report: Report) -> dict[Node, int]:
    """The nodes whose objects show the bodies, parents first, each with its body's index."""
    bodies = scene_asset.asset.bodies
    indices = {body.node: index for index, body in enumerate(bodies) if body.node not in scene_asset.instancers}
    indices |= _instancers(scene_asset, report)
    followers: dict[Node, int] = {}
    carried: set[Node | None] = set()
    for node in scene_asset.asset.nodes:
        # A body that is not dynamic is where Blender puts it, unless its parent would carry it off.
        wanted = node in indices and (bodies[indices[node]].settings.kind == "DYNAMIC" or node.parent in carried)
        # A ragdoll's body goes with its bone.
        if wanted and not bone_of(scene_asset.objects[node]) and _can_move(scene_asset.objects[node], report):
            followers[node] = indices[node]
        if node in followers or node.parent in carried:
            carried.add(node)
    return followers


def _instancers(scene_asset: SceneAsset, report: Report) -> dict[Node, int]:
    """The Empties that instance one body and no other physics."""
    asset, instancers = scene_asset.asset, scene_asset.instancers
    held: dict[Object, set[Body | None]] = defaultdict(set)
    owners = asset.owners()
    for part in (*asset.bodies, *asset.colliders):
        if part.node in instancers:
            held[instancers[part.node]].add(owners[part.node])
    own_parts = {part.node for part in (*asset.bodies, *asset.colliders)}
    found = {}
    for index, body in enumerate(asset.bodies):
        if (obj := instancers.get(body.node)) is None:
            continue
        node = next(each for each in body.node.lineage() if each not in instancers)
        if held[obj] == {body} and obj.instance_type == "COLLECTION" and node not in own_parts:
            found[node] = index
        elif body.settings.kind == "DYNAMIC":
            report.approximated(obj.name, "", f"an instance's bodies cannot be moved one by one, {OVERLAY_ONLY}")
    return found


def _can_move(obj: Object, report: Report) -> bool:
    if has_active_constraints(obj):
        report.approximated(obj.name, "constraints", f"its constraints decide where the object is, {OVERLAY_ONLY}")
        return False
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    if any(each.data_path.startswith(("location", "rotation_")) and not each.mute for each in drivers):
        report.approximated(obj.name, "drivers", f"its drivers decide where the object is, {OVERLAY_ONLY}")
        return False
    return True


def movable_joints(scene_asset: SceneAsset) -> list[Joint]:
    """The joints whose objects can be moved without taking a collider along."""
    asset, objects = scene_asset.asset, scene_asset.objects
    bodies = {body.node for body in asset.bodies}
    solid: set[Node] = bodies | set(scene_asset.instancers)
    for collider in asset.colliders:
        node = collider.node
        while node is not None and node not in solid:
            solid.add(node)
            node = node.parent
    return [
        joint for joint in asset.joints if joint.node not in solid and not has_active_constraints(objects[joint.node])
    ]


def joint_followers(scene_asset: SceneAsset, loose: set[Node], report: Report) -> dict[Node, int]:
    """The joints that their first body does not carry as its children, each with that body's index."""
    asset = scene_asset.asset
    owners = asset.owners()
    moving: dict[Body | None, int] = {
        body: index
        for index, body in enumerate(asset.bodies)
        if body.settings.kind == "DYNAMIC" or not loose.isdisjoint(body.node.lineage())
    }
    followers = {}
    for joint in movable_joints(scene_asset):
        first, parent = (moving.get(owners[node], WORLD) for node in (joint.target0, joint.node))
        obj = scene_asset.objects[joint.node]
        if first != parent and not is_animated(obj, "location") and not is_animated(obj, "rotation_"):
            followers[joint.node] = first
    if len(followers) <= MOST_LOOSE_JOINTS:
        return followers
    message = f"{len(followers)} joints are no children of their first bodies: their Empties are left behind, for speed"
    report.approximated(asset.name, "joints", message)
    return {}
