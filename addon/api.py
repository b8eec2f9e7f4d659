"""The script API. docs/scripting.md shows how to import it, and shows it in use.

Functions work on the current scene, with no window or selection. Lengths are in Blender units and angles in radians.
`settings` are stored properties by name; a dictionary sets a nested block. Bad input raises `AssetError`.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from ..engines.comparison import Difference
from ..io.formats import OptionValue
from ..model.checks import Finding
from ..model.report import AssetError, Report
from . import exchange, preview
from .authoring import (
    bodies,
    chains,
    colliders,
    drives,
    filters,
    furniture,
    game_meshes,
    handover,
    joints,
    materials,
    native,
    ragdoll,
    splitting,
)
from .authoring import wheels as vehicles
from .blender_types import current_context
from .checking.fixes import apply_fixes
from .checking.scene_checks import check_scene
from .preview.comparisons import last_comparisons
from .preview.drag import Drag
from .preview.tools import bone_keys, comparing
from .preview.tools.jobs import finish
from .preview.tools.recording import record_trajectory
from .properties.stored import StoredBody, StoredCollider
from .robots import posing

__all__ = [
    "AssetError",
    "Report",
    "add_body",
    "add_chain",
    "add_collider",
    "add_door",
    "add_drawer",
    "add_ground_plane",
    "add_joint",
    "add_ragdoll",
    "add_to_group",
    "add_wheels",
    "apply_preset",
    "check",
    "clear_ragdoll_bake",
    "colliders_to_meshes",
    "compare",
    "convert_rigid_bodies",
    "couple_joints",
    "export_file",
    "filter_pairs",
    "fix",
    "grab",
    "hand_over",
    "hold_pose",
    "import_file",
    "joint_positions",
    "match",
    "remove_physics",
    "set_joint_positions",
    "simulate",
    "split_into_bodies",
    "tune_spring",
]

Objects = Object | Iterable[Object]
"""One object, or several."""


def add_body(obj: Object, kind: str = "DYNAMIC", *, colliders: bool = False, **settings: object) -> StoredBody:
    """Make the object a rigid body, and return its settings. `colliders` gives each mesh at or below it a collider."""
    with preview.authored_pose():
        stored = bodies.add_body(_object(obj), kind, **settings)
        if colliders:
            bodies.add_compounds([obj], kind)
    return stored


def add_collider(obj: Object, shape: str = "AUTO", **settings: object) -> StoredCollider:
    """Give the object a collider, and return its settings. It follows the mesh unless a size or offset is given."""
    with preview.authored_pose():
        return colliders.add_collider(_object(obj), shape, None, **settings)


def add_ground_plane(height: float = 0.0) -> Object:
    """Add an endless floor, and return its object."""
    return bodies.add_ground_plane(height)


def add_joint(
    first: Object | None,
    second: Object | None,
    kind: str = "REVOLUTE",
    location: Sequence[float] | None = None,
    axis: str | Sequence[float] = "AUTO",
    name: str = "",
    **settings: object,
) -> Object:
    """Join two objects, either of which may be None for the world, and return the joint's Empty.

    `location` is in the world; without one the joint goes where the parts meet. `axis` is the world's "X", "Y" or "Z",
    a direction in the world, or "AUTO" to find it from the shapes. It is the X axis of a D6 joint.
    """
    first, second = (None if each is None else _object(each) for each in (first, second))
    with preview.authored_pose():
        return joints.add_joint(first, second, kind, location, axis, name, **settings)


def add_door(
    frame: Object,
    door: Object,
    *,
    hinge: str = "AUTO",
    angle: float = furniture.DEFAULT_ANGLE,
    friction: float = furniture.DEFAULT_FRICTION,
    soft_close: bool = False,
    flip: bool = False,
) -> Object:
    """Hinge a closed door away from its handle, to open outward by up to `angle`. Returns the joint's Empty."""
    with preview.authored_pose():
        return furniture.add_door(
            _object(frame), _object(door), hinge, angle, friction, soft_close=soft_close, flip=flip
        )


def add_drawer(
    frame: Object,
    drawer: Object,
    *,
    travel: float = furniture.DEFAULT_TRAVEL,
    friction: float = furniture.DEFAULT_FRICTION,
    soft_close: bool = False,
    flip: bool = False,
) -> Object:
    """Let a drawer slide out of its frame by `travel` times its length. Returns the joint's Empty."""
    with preview.authored_pose():
        return furniture.add_drawer(_object(frame), _object(drawer), travel, friction, soft_close=soft_close, flip=flip)


def add_wheels(
    chassis: Object,
    wheels: Objects,
    *,
    steered: Objects = (),
    driven: Objects = (),
    speed: float | None = None,
    steering: float = 0.0,
    frequency: float | None = None,
    damping_ratio: float = vehicles.DEFAULT_DAMPING_RATIO,
    payload: float = 0.0,
    forward: Sequence[float] | None = None,
) -> list[Object]:
    """Spring the wheels for their load, and steer and drive those named. Returns each one's suspension and axle."""
    with preview.authored_pose():
        return vehicles.add_wheels(
            _object(chassis), _listed(wheels), _listed(steered), _listed(driven), speed=speed, steering=steering,
            frequency=frequency, damping_ratio=damping_ratio, payload=payload, forward=forward,
        )  # fmt: skip


def add_chain(
    objects: Objects, *, anchor: Object | None = None, kind: str = "SPHERICAL", pin: bool = False
) -> list[Object]:
    """Join each object to the next, and the nearer end to `anchor`; `pin` holds the higher end. Returns the joints."""
    with preview.authored_pose():
        return chains.add_chain(_listed(objects), None if anchor is None else _object(anchor), kind, pin=pin)


def split_into_bodies(
    obj: Object, *, weld: bool = False, break_force: float | None = None, gap: float | None = None
) -> list[Object]:
    """Make a body of each loose part and instance, and return them. `weld` joins those within `gap` of each other."""
    with preview.authored_pose():
        return splitting.split_into_bodies(_object(obj), weld=weld, break_force=break_force, gap=gap)[0]


def colliders_to_meshes(objects: Objects, engine: str = "UNREAL", report: Report | None = None) -> list[Object]:
    """Make the colliders at or below the objects into meshes named for "UNREAL" or "GODOT", and return those."""
    with preview.authored_pose():
        made = game_meshes.colliders_to_meshes(_listed(objects), engine, Report() if report is None else report)
    return [mesh for own in made.values() for mesh in own]


def couple_joints(first: Object, second: Object, ratio: float = 1.0, name: str = "") -> Object:
    """Add a gear between two revolute joints, or a rack and pinion (radians a meter), and return its Empty."""
    with preview.authored_pose():
        return joints.couple_joints(_object(first), _object(second), ratio, name)


def tune_spring(joint: Object, frequency: float, damping_ratio: float = 1.0, block: str = "") -> tuple[float, float]:
    """Switch a drive on with the gains for this frequency (Hz), and return its stiffness and damping.

    `block` is "angular", "linear", "linear_x" to "angular_z", "slerp" or "distance"; by default the first that moves.
    """
    return drives.tune_spring(_object(joint), frequency, damping_ratio, block)


def hold_pose(objects: Objects, sag: float = drives.DEFAULT_SAG) -> list[Object]:
    """Drive these joints, or all those of these bodies' rigs, to the pose now shown. Returns the joints.

    `sag` is the most that a joint gives way under the weight that it carries.
    """
    return drives.hold_pose(_listed(objects), sag)


def joint_positions(obj: Object) -> dict[str, float]:
    """By joint name, for the rig that the object is in: as it is posed, or as a running preview has it."""
    return posing.joint_positions(current_context(), _object(obj))


def set_joint_positions(obj: Object, values: Mapping[str, float]) -> None:
    """Pose these joints of the object's rig, with mimics following. In a preview, move their drives' targets."""
    posing.set_joint_positions(current_context(), _object(obj), values)


def apply_preset(target: bpy.types.Material | Objects, preset: str) -> bpy.types.Material:
    """Give a material, or the colliders of objects, the physics of "STEEL", "OAK" and so on. Returns the material."""
    if not isinstance(target, bpy.types.Material):
        return materials.give_preset(_listed(target), preset)
    materials.set_preset(target, preset)
    return target


def add_to_group(objects: Objects, name: str, *, self_collision: bool = False) -> bpy.types.Collection:
    """Move objects into the collision group of this name, which is made if need be. Returns its collection."""
    return filters.add_to_group(_listed(objects), name, self_collision=self_collision)


def filter_pairs(objects: Iterable[Object], *, collide: bool = False) -> None:
    """Make the objects pass through each other or, with `collide`, touch again."""
    filters.filter_pairs(_listed(objects), collide=collide)


def add_ragdoll(
    armature: Object,
    bones: Iterable[str] | None = None,
    mass: float | None = None,
    swing: float = ragdoll.DEFAULT_SWING,
    twist: float = ragdoll.DEFAULT_TWIST,
) -> dict[str, Object]:
    """Give the named bones, or the main ones of the character, jointed bodies. Returns the bodies by bone."""
    with preview.authored_pose():
        return ragdoll.add_ragdoll(_object(armature), bones, mass, swing, twist)


def hand_over(objects: Objects, frame: int) -> list[Object]:
    """Let bodies, or armatures' ragdolls, follow their animation before this frame. Returns the keyed objects."""
    with preview.authored_pose():
        return handover.hand_over(_listed(objects), frame)


def clear_ragdoll_bake(armature: Object) -> None:
    """Give the armature back the action and the pose that it had before its ragdoll was baked."""
    with preview.authored_pose():
        bone_keys.clear_bake(_object(armature))


def convert_rigid_bodies(objects: Objects, *, keep: bool = False) -> Report:
    """Convert Blender's own rigid bodies and the constraints on them. `keep` leaves those in place."""
    report = Report()
    with preview.authored_pose():
        native.convert_native(_listed(objects), report, keep=keep)
    return report


def remove_physics(objects: Objects, part: str = "ALL") -> None:
    """Remove "ALL", or the "BODY", "COLLIDER", "JOINT" or "ARTICULATION"."""
    with preview.authored_pose():
        bodies.remove_physics(_listed(objects), part)


def check(simulate_seconds: float = 0.0) -> list[Finding]:
    """The scene's mistakes, errors first. With a time, also what goes wrong when it is simulated for that long."""
    return check_scene(current_context(), simulate_seconds=simulate_seconds)


def fix(findings: Finding | Iterable[Finding]) -> None:
    """Apply the fixes of findings whose `fix` is not empty. If any cannot be applied, the rest still are."""
    with preview.authored_pose():
        failures = apply_fixes([findings] if isinstance(findings, Finding) else list(findings))
    if failures:
        raise AssetError("; ".join(map(str, failures)))


def grab(obj: Object, point: Sequence[float] | None = None) -> Drag:
    """Take hold of a dynamic body in the running preview, at a point in the world or at its center of mass."""
    return preview.grab(_object(obj), point)


def simulate(seconds: float, report: Report | None = None, *, engine: str = "") -> dict[str, Any]:
    """Simulate without moving any object, and return the trajectory, in meters.

    `engine` is "numpy", "physx" or "mujoco"; by default the preview's own.
    """
    return record_trajectory(current_context(), seconds, Report() if report is None else report, engine)


def compare(engine: str = "physx", seconds: float = 2) -> list[Difference]:
    """Run the stepper against "physx" or "mujoco", and return the bodies and joints that differ, worst first."""
    context = current_context()
    finish(comparing.compare(context, engine, seconds, Report()))
    return last_comparisons()[context.scene.session_uid].comparison.differences


def match(seconds: float = 2) -> Report:
    """Set the least iterations and step rate with which PhysX agrees with the stepper. The report says which."""
    finish(comparing.match(current_context(), seconds, report := Report()))
    return report


def import_file(path: str | Path, **options: Any) -> Report:
    """Add a USD, COLLADA, URDF, xacro or MJCF file to the scene. The report lists what was dropped or approximated."""
    report = Report()
    exchange.import_file(current_context(), Path(path), report, **options)
    return report


def export_file(path: str | Path, objects: Objects | None = None, **options: OptionValue) -> Report:
    """Write the objects, or the whole scene, as the suffix says. `options` are those of the export operators."""
    report, chosen = Report(), None if objects is None else _listed(objects)
    exchange.export_file(current_context(), Path(path), report, objects=chosen, **options)
    return report


def _listed(objects: Objects) -> list[Object]:
    is_several = isinstance(objects, Iterable) and not isinstance(objects, str)
    return [_object(each) for each in (objects if is_several else [objects])]


def _object(value: object) -> Object:
    if not isinstance(value, Object):
        raise AssetError(f"{value!r} is not one of the file's objects")
    return value
