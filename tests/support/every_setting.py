"""An asset in which every declared setting is in use, built from the declarations so that none can be forgotten.

Each case has a part of its own with one setting changed, so that approximating one cannot hide the loss of another.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from physics_assets.model.asset import Articulation, Asset, Body, Collider, Group, Joint, Material, Node
from physics_assets.model.settings import (
    ArticulationSettings,
    BodySettings,
    ColliderSettings,
    GroupSettings,
    JointSettings,
    MaterialSettings,
    SceneSettings,
)
from physics_assets.model.settings.collider import MESH_SHAPES
from physics_assets.model.settings.declaration import get_value, set_value, walk_settings
from physics_assets.model.settings.joint import BLOCKS_IN_USE
from physics_assets.model.shapes import Mesh
from physics_assets.model.transforms import compose, rotation_from_euler

KINDS = {
    "body": BodySettings,
    "collider": ColliderSettings,
    "joint": JointSettings,
    "articulation": ArticulationSettings,
    "material": MaterialSettings,
    "group": GroupSettings,
    "scene": SceneSettings,
    "default_material": MaterialSettings,
}
TETRAHEDRON = Mesh(
    np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]), np.array([[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]])
)
# The shape, or the kind of joint, on which a setting has a meaning.
SHAPE_FOR = {
    "CYLINDER": ("radius", "height", "axis", "margin"),
    "CONVEX_HULL": ("hull_vertex_limit", "min_thickness"),
    "CONVEX_DECOMPOSITION": ("max_hulls", "error_percentage", "voxel_resolution", "shrink_wrap", "export_pieces"),
    "TRIANGLE_MESH": ("double_sided", "weld_tolerance"),
    "SIMPLIFIED_MESH": ("simplification",),
    "SPHERE_FILL": ("max_spheres", "fill_"),
    "SDF": ("sdf_",),
}
JOINT_FOR = {"axis": "REVOLUTE", "gear_ratio": "GEAR", "rack_ratio": "RACK_AND_PINION", "distance": "DISTANCE"}
JOINT_FOR |= {"older_max_linear_velocity": "PRISMATIC"}
# The kind of a follower and of its leader, where that is not a hinge.
MIMIC_FOR = {"mimic.axis": "D6", "mimic.leader_axis": "D6", "mimic.linear_offset": "PRISMATIC"}


@dataclass(frozen=True)
class Case:
    kind: str
    path: str
    value: Any
    name: str
    """Of the node, material or group that has the setting."""

    def __str__(self):
        return f"{self.kind}.{self.path}={self.value}"


def _other_values(path, declared):
    """Values in range that are not the default: every other choice, or one other number."""
    example = declared.example
    if declared.choices:
        return [choice for choice in declared.choices if choice != declared.default]
    if isinstance(example, bool):
        return [not example]
    if isinstance(example, str):
        return ["some text"]
    if isinstance(example, int):
        return [example + 3]
    if isinstance(example, float):
        return [-0.375 if path.endswith("lower") else 0.375]
    return [{bool: (True, False, True), int: (1, 2, 3, 4), float: (0.25, 0.375, 0.5)}[type(example[0])]]


def _cases():
    for kind, settings in KINDS.items():
        for path, declared in walk_settings(settings):
            values = _other_values(path, declared)
            # There is only one scene, so it takes one value of each setting.
            for value in values[-1:] if kind in ("scene", "default_material") else values:
                name = f"{kind}_{path.replace('.', '_')}" + (f"_{value}" if len(values) > 1 else "")
                yield Case(kind, path, value, name)


CASES = list(_cases())


def every_setting_asset():
    asset = Asset(gravity=(1.0, 2.0, -3.0))
    for number, case in enumerate(CASES):
        set_value(_add_part(asset, case, (3.0 * (number % 20), 3.0 * (number // 20), 1.0)), case.path, case.value)
    return asset


def _add_part(asset, case, position):
    if case.kind in ("scene", "default_material"):
        return asset.settings if case.kind == "scene" else asset.default_material
    own_node = case.kind in ("body", "articulation")
    body = Body(_node(asset, case.name if own_node else f"{case.name}_body", None, position))
    collider = Collider(
        _node(asset, case.name if case.kind == "collider" else f"{case.name}_shape", body.node, position)
    )
    asset.bodies.append(body)
    asset.colliders.append(collider)
    if case.kind == "body":
        body.settings.inertia = (1.0, 2.0, 2.5) if case.path == "principal_axes" else None
        if "." in case.path and not case.path.endswith("enabled"):
            getattr(body.settings, case.path.partition(".")[0]).enabled = True
        return body.settings
    if case.kind == "collider":
        shape = next((shape for shape, names in SHAPE_FOR.items() if case.path.startswith(names)), "BOX")
        collider.settings.shape = case.value if case.path == "shape" else shape
        collider.mesh = TETRAHEDRON if collider.settings.shape in MESH_SHAPES else None
        return collider.settings
    if case.kind == "material":
        collider.material = Material(case.name)
        asset.materials.append(collider.material)
        return collider.material.settings
    if case.kind == "group":
        asset.groups.append(
            Group(case.name, GroupSettings(keep_flags=case.path != "include_children"), [collider.node])
        )
        asset.groups[-1].settings.invert = case.path == "keep_flags"
        return asset.groups[-1].settings
    if case.kind == "articulation":
        asset.articulations.append(Articulation(body.node))
        return asset.articulations[-1].settings
    return _add_joint(asset, case, body, position)


def _node(asset, name, parent, position):
    asset.nodes.append(Node(name, parent, compose(position)))
    return asset.nodes[-1]


def _joint(asset, name, kind, body, position):
    node = _node(asset, name, None, position)
    asset.joints.append(Joint(node, JointSettings(kind), None, body.node, node.matrix, node.matrix))
    return asset.joints[-1]


def _add_joint(asset, case, body, position):
    first, *rest = case.path.split(".")
    by_block = (kind for kind, blocks in BLOCKS_IN_USE.items() if first in blocks)
    kind = case.value if case.path == "kind" else JOINT_FOR.get(first) or next(by_block, "D6")
    kind = MIMIC_FOR.get(case.path, "REVOLUTE") if first == "mimic" else kind
    joint = _joint(asset, case.name, kind, body, position)
    settings = joint.settings
    if first == "mimic":
        joint.leader = _joint(asset, f"{case.name}_leader", kind, body, position)
        settings.mimic.enabled = True
    if first == "older_armature":
        settings.armature = 0.25
    if kind in ("GEAR", "RACK_AND_PINION"):
        joint.coupled0 = _joint(asset, f"{case.name}_first", "REVOLUTE", body, position)
        joint.coupled1 = _joint(
            asset, f"{case.name}_second", "REVOLUTE" if kind == "GEAR" else "PRISMATIC", body, position
        )
    if rest and hasattr(block := getattr(settings, first), "motion"):
        block.motion = "LIMITED"
        block.drive.enabled = rest[0] == "drive"
    if first == "slerp":
        settings.slerp.enabled = True
    if kind == "SPHERICAL":
        settings.cone.angle0 = settings.cone.angle1 = 0.5
    if case.path == "cone.starts_at_zero":
        # It has a meaning only on a posed ball in an articulation.
        joint.target0 = _node(asset, f"{case.name}_base", None, position)
        asset.bodies.append(Body(joint.target0, BodySettings(mass=1.0)))
        asset.articulations.append(Articulation(joint.target0))
        joint.frame1 = compose(position, rotation_from_euler((0.25, 0, 0)))
    if kind == "DISTANCE":
        settings.distance.maximum = 1.0
    if first == "swing_shape":
        settings.angular_y.motion = settings.angular_z.motion = "LIMITED"
    if first == "drive_limits_are_forces":
        settings.linear_x.drive.enabled, settings.linear_x.drive.max_force = True, 10.0
    return settings


def value_in(asset, case):
    """The case's setting in this asset, or the text "missing" where its part is not there."""
    if case.kind in ("scene", "default_material"):
        return get_value(asset.settings if case.kind == "scene" else asset.default_material, case.path)
    parts = getattr(asset, "bodies" if case.kind == "body" else f"{case.kind}s")
    named = [part for part in parts if getattr(part, "node", part).name == case.name]
    return get_value(named[0].settings, case.path) if named else "missing"


def came_back(asset, case):
    value = value_in(asset, case)
    if isinstance(case.value, float | tuple) and isinstance(value, type(case.value)):
        return np.allclose(value, case.value, rtol=1e-5, atol=1e-6)
    return value == case.value


def is_reported(report, case):
    """By the part's name, and the setting's path or that of its block."""
    on_scene = case.kind in ("scene", "default_material")
    return any(
        (on_scene or entry.subject == case.name) and f"{case.path}.".startswith(f"{entry.field}.") for entry in report
    )
