"""Which objects are read, and their tree of nodes."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import bpy
from bpy.types import Object

from ....model.asset import Node
from ....model.transforms import Array, invert
from ....model.unsimulated import unsimulated_names
from ...blender_types import instances_of, original
from ...properties.access import has_part, has_physics, physics_of
from ..placement import in_metres
from .context import Reading, source_of


def _ancestors(obj: Object) -> Iterable[Object]:
    above = obj.parent
    while above is not None:
        yield above
        above = above.parent


def with_compounds(chosen: Iterable[Object], candidates: Iterable[Object], reading: Reading) -> list[Object]:
    """The chosen objects and the rest of their bodies' colliders, which may be hidden and so unselectable."""
    result = dict.fromkeys(chosen)
    for obj in candidates:
        if has_part(obj, "collider") and not has_part(obj, "body"):
            body = next((each for each in _ancestors(obj) if has_part(each, "body")), None)
            if body in result:
                result[obj] = None
            elif body and obj in result:
                reading.report.warn(obj.name, "", f"its body {body.name} is left out, so it becomes a static collider")
    for obj in candidates:
        joint = physics_of(obj).joint if has_part(obj, "joint") and obj not in result else None
        if joint and (joint.body0 in result or joint.body1 in result):
            reading.report.dropped(obj.name, "", "this joint holds an exported object, but is not exported itself")
    return list(result)


def needed_for_physics(objects: list[Object]) -> list[Object]:
    """The objects with physics, their ancestors, the joints' targets, and whatever may instance more.

    Objects that keep physics which is not simulated are among them, so that the preview and the checks can name it.
    """
    needed = {obj for obj in objects if has_physics(obj) or obj.is_instancer or _has_geometry_nodes(obj)}
    needed.update(obj for obj in objects if obj not in needed and unsimulated_names(source_of(obj)))
    for obj in [each for each in needed if has_part(each, "joint")]:
        joint = physics_of(obj).joint
        needed.update(filter(None, (joint.body0, joint.body1)))
    needed |= {ancestor for obj in needed for ancestor in _ancestors(obj)}
    return [obj for obj in objects if obj in needed]


def _has_geometry_nodes(obj: Object) -> bool:
    return any(modifier.type == "NODES" for modifier in obj.modifiers)


def read_nodes(objects: list[Object], reading: Reading, *, physics_only: bool) -> None:
    matrices = {obj: reading.matrices.of(obj) for obj in objects}
    _add_tree(matrices, None, reading.nodes, reading)
    if any(collection.hide_render for collection in reading.scene.collection.children_recursive):
        rendered = _rendered_objects(reading.scene.collection)
        for obj, node in reading.nodes.items():
            node.collision_only |= obj not in rendered
    if any(obj.is_instancer or _has_geometry_nodes(obj) for obj in objects):
        for instancer, members in _instances(reading, physics_only):
            nodes: dict[Object, Node] = {}
            _add_tree(members, reading.nodes[instancer], nodes, reading)
            for obj, node in nodes.items():
                node.instanced = node.parent is reading.nodes[instancer] or has_part(obj, "body")
                reading.instance_nodes[node] = nodes
                reading.result.instancers[node] = instancer


def _rendered_objects(collection: bpy.types.Collection) -> set[Object]:
    shown = [child for child in collection.children if not child.hide_render]
    return set(collection.objects).union(*map(_rendered_objects, shown))


def _add_tree(matrices: dict[Object, Array], root: Node | None, nodes: dict[Object, Node], reading: Reading) -> None:
    """Parents first, then by name, so that the order does not depend on the order of creation."""
    lineages = {obj: [each for each in _ancestors(obj) if each in matrices] for obj in matrices}
    for obj in sorted(matrices, key=lambda obj: (len(lineages[obj]), obj.name_full)):
        source = source_of(obj)
        node = Node(obj.name, nodes[lineages[obj][0]] if lineages[obj] else root, matrices[obj], source=source)
        node.collision_only = obj.hide_render
        node.instanced = bool(source.path) and physics_of(obj).usd.instanced
        nodes[obj] = node
        reading.result.asset.nodes.append(node)
        reading.result.objects[node] = obj


def _instances(reading: Reading, physics_only: bool) -> list[tuple[Object, dict[Object, Array]]]:
    """For each instance of a collection or an object: its instancer, and where its objects are."""
    found: dict[tuple[Object, tuple[int, ...], int], dict[Object, Array]] = defaultdict(dict)
    repeats: Counter[tuple[Object, tuple[int, ...], Object]] = Counter()
    corrections: dict[Object, Array] = {}
    for each in instances_of(reading.depsgraph):
        instancer, obj = original(each.parent), original(each.instance_object)
        # Bare geometry that a modifier instances is no object, and has no physics.
        if instancer not in reading.nodes or obj == instancer:
            continue
        # The first index tells the objects of one instance apart; a repeated object starts another instance.
        place = each.persistent_id[1:]
        repeats[instancer, place, obj] += 1
        if instancer not in corrections:
            # The preview may have moved the instancer from where it was authored.
            shown = in_metres(each.parent.matrix_world, reading.scale)
            corrections[instancer] = reading.nodes[instancer].matrix @ invert(shown)
        key = instancer, place, repeats[instancer, place, obj]
        found[key][obj] = corrections[instancer] @ in_metres(each.matrix_world, reading.scale)
    instances = [
        (key[0], members) for key, members in found.items() if not physics_only or any(map(has_physics, members))
    ]
    compounds: dict[Object, list[Object]] = {}
    for _, members in instances:
        for body in [obj for obj in members if has_part(obj, "body")]:
            if body not in compounds:
                compounds[body] = [each for each in body.children_recursive if has_part(each, "collider")]
            into_instance = members[body] @ invert(reading.matrices.of(body))
            for part in compounds[body]:
                members.setdefault(part, into_instance @ reading.matrices.of(part))
    return instances
