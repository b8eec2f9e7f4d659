"""The physics scene. A stage with several is folded into one in which every body moves as it did in its own."""

import math
from collections import Counter, defaultdict

import numpy as np

from ....model.asset import Body, Collider, Group, Material
from ....model.filtering import members
from ....model.settings.body import ConstantForce
from ....model.settings.declaration import Vector
from ....model.transforms import as_vector
from .. import tables
from .context import PrimReader, ReadContext
from .materials import bound_material

EARTH_GRAVITY = 9.81
OWNER = "physics:simulationOwner"

Scenes = tuple[PrimReader, ...]


def read_scenes(context: ReadContext) -> None:
    """Call this once the bodies, the colliders and the groups are read."""
    asset = context.asset
    # PhysX gives what names no scene to the first one by path.
    scenes = tuple(sorted(context.of_type("PhysicsScene"), key=lambda scene: scene.path))
    homes = _body_scenes(scenes, context)
    places = _collider_scenes(homes, scenes, context)
    if not scenes:
        return
    moving = Counter(home for body, home in homes.items() if body.settings.kind == "DYNAMIC")
    main = max(scenes, key=lambda scene: moving[scene,])
    asset.source = main.source()
    main.read(tables.SCENE, asset.settings)
    asset.gravity = _gravity(main, context)
    if material := bound_material(main.prim, context):
        asset.default_material = material.settings
    for scene in scenes:
        if scene is not main:
            _fold_in(scene, main, [body for body, home in homes.items() if home == (scene,)], context)
    if len(scenes) > 1:
        _keep_default_materials(places, context)
        _keep_apart(places, context)


def _gravity(scene: PrimReader, context: ReadContext) -> Vector:
    units = context.units
    direction = units.turn[:3, :3] @ np.array(scene.value("physics:gravityDirection"), float)
    magnitude = scene.value("physics:gravityMagnitude") * units.metres
    if not np.isfinite(direction).all() or math.isnan(magnitude) or magnitude == math.inf:
        scene.error("physics:gravityMagnitude", "gravity is not a number; Earth's is used")
        return 0.0, 0.0, -EARTH_GRAVITY
    direction = direction if direction.any() else np.array([0.0, 0.0, -1.0])
    if abs((length := np.linalg.norm(direction)) - 1) > 1e-3:
        scene.warn("physics:gravityDirection", f"its length is {length:g}, and PhysX multiplies gravity by that")
    return as_vector(direction * (EARTH_GRAVITY if magnitude < 0 else magnitude))


def _owners(prim: PrimReader, scenes: Scenes) -> Scenes | None:
    """The scenes that the prim is in, or None if it names only scenes that are not there."""
    if OWNER not in prim.authored or not (paths := [str(path) for path in prim.targets(OWNER)]):
        return scenes[:1]
    if named := tuple(scene for path in paths for scene in scenes if scene.path == path):
        return named
    prim.error(OWNER, f"{paths[0]} is no physics scene, so PhysX leaves the prim out; it is switched off")
    return None


def _body_scenes(scenes: Scenes, context: ReadContext) -> dict[Body, Scenes]:
    """A body that can move is in one scene, and a static one may be in several."""
    homes = {}
    for body in context.asset.bodies:
        owners = _owners(context.prims[body.node.source.path], scenes)
        if owners is None:
            body.settings.disable_simulation = True
        else:
            homes[body] = owners if body.settings.kind == "STATIC" else owners[:1]
    return homes


def _collider_scenes(homes: dict[Body, Scenes], scenes: Scenes, context: ReadContext) -> dict[Collider, Scenes]:
    """A collider of a body is where the body is, whatever it names itself."""
    places, bodies = {}, context.asset.owners()
    for collider in context.asset.colliders:
        body = bodies[collider.node]
        owners = homes.get(body) if body else _owners(context.prims[collider.node.source.path], scenes)
        if owners is not None:
            places[collider] = owners
        elif body is None:
            collider.settings.collides = False
    return places


def _fold_in(scene: PrimReader, main: PrimReader, bodies: list[Body], context: ReadContext) -> None:
    """The scene's bodies get its gravity as a constant acceleration."""
    report, bodies = context.report, [body for body in bodies if body.settings.kind == "DYNAMIC"]
    if not bodies:
        report.dropped(scene.path, "", f"there is one physics scene, {main.path}, and nothing moves in this one")
        return
    message = f"its bodies join {main.path} and take its settings, but keep their gravity and what they can touch"
    report.approximated(scene.path, "", message)
    gravity = _gravity(scene, context)
    for body in bodies if gravity != context.asset.gravity else ():
        settings, force = body.settings, body.settings.constant_force
        if settings.disable_gravity:
            continue
        if not force.enabled:
            settings.constant_force = ConstantForce(True, "ACCELERATION", gravity, local=False)
        elif force.mode == "ACCELERATION" and not force.local:
            force.force = as_vector(np.add(force.force, gravity))
        else:
            report.dropped(body.node.source.path, OWNER, f"it has a constant force, so it gets {main.path}'s gravity")
            continue
        settings.disable_gravity = True


def _keep_default_materials(places: dict[Collider, Scenes], context: ReadContext) -> None:
    asset, plain = context.asset, Material("Default")
    defaults = {scene: bound_material(scene.prim, context) or plain for scene in set().union(*places.values())}
    for collider, owners in places.items():
        if collider.material is None and defaults[owners[0]].settings != asset.default_material:
            collider.material = defaults[owners[0]]
    if any(collider.material is plain for collider in places):
        asset.materials.append(plain)


def _keep_apart(places: dict[Collider, Scenes], context: ReadContext) -> None:
    """Colliders with no scene in common pass through each other."""
    asset = context.asset
    # PhysX keeps one group for a collider, so those that have one are filtered in pairs.
    grouped = {collider for group in asset.groups for collider in members(group, asset.colliders)}
    sets: dict[Scenes, list[Collider]] = defaultdict(list)
    for collider, owners in places.items():
        sets[owners].append(collider)
    apart = {owners: [other for other in sets if not set(owners) & set(other)] for owners in sets}
    groups = {}
    for owners, colliders in sets.items():
        free = [each.node for each in colliders if each not in grouped and not asset.settings.invert_group_filter]
        if free and apart[owners]:
            groups[owners] = Group(" and ".join(scene.source().name for scene in owners), includes=free)
            groups[owners].settings.include_children = False
    for owners, group in groups.items():
        group.filtered = [groups[other] for other in apart[owners] if other in groups]
    asset.groups += groups.values()
    in_new_group = {node for group in groups.values() for node in group.includes}
    for collider, owners in places.items():
        if collider.node not in in_new_group:
            asset.filtered_pairs += [(collider.node, each.node) for other in apart[owners] for each in sets[other]]
