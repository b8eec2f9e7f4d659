"""What an asset holds, as plain data and as text."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..asset import Asset, Body, Collider, Joint, Node
from ..mass import mass_properties
from ..settings.joint import BLOCKS_IN_USE, AngularAxis, LinearAxis


def summarize(asset: Asset) -> dict[str, Any]:
    """In metres, kilograms and radians, ready for JSON: an endless limit is None."""
    compounds = asset.colliders_by_body()
    owners, names = asset.owners(), _collider_names(asset)
    bodies = [_body(body, compounds[body], names) for body in asset.bodies]
    return {
        "gravity": _rounded(asset.gravity),
        "steps_per_second": asset.settings.steps_per_second,
        "dynamic_mass": sum(body["mass"] for body in bodies if body["type"] == "dynamic"),
        "bodies": bodies,
        "colliders": [_collider(collider, names[collider], owners[collider.node]) for collider in asset.colliders],
        "joints": [_joint(joint) for joint in asset.joints],
    }


def _collider_names(asset: Asset) -> dict[Collider, str]:
    """USD keeps an object's shape in a prim below it, whose name tells a reader nothing, such as `Collider.007`."""
    bodies, solid = {body.node for body in asset.bodies}, {each.node for each in asset.colliders}
    shapes_below = Counter(node.parent for node in solid - bodies)

    def name_of(node: Node) -> str:
        parent, prim = node.parent, node.source.path.rpartition("/")[2]
        # Blender numbers the objects of prims that share a name.
        plain = re.sub(r"\.\d{3,}$", "", node.name)
        if parent is None or node in bodies or not prim or node.source.name not in (node.name, plain):
            return node.name
        is_in_place = parent.parent is not None and np.allclose(parent.matrix, node.matrix, atol=1e-6)
        if (
            shapes_below[parent] == 1
            and parent not in solid
            and (parent in bodies or is_in_place or prim == "Collider")
        ):
            return parent.name
        return node.name if plain == node.name else f"{parent.name}/{prim}"

    return {each: name_of(each.node) for each in asset.colliders}


def _rounded(values: Iterable[float]) -> list[float | None]:
    return [float(f"{each:.7g}") + 0.0 if np.isfinite(each) else None for each in values]


def _body(body: Body, colliders: list[Collider], names: dict[Collider, str]) -> dict[str, Any]:
    properties = mass_properties(body, colliders)
    moves = body.settings.kind != "STATIC"
    return {
        "name": body.node.name,
        "type": body.settings.kind.lower(),
        "position": _rounded(body.node.matrix[:3, 3]),
        "mass": properties.mass if moves else None,
        "center_of_mass": _rounded(properties.center) if moves else None,
        "inertia": _rounded(properties.principal()[0]) if moves else None,
        "colliders": [names[collider] for collider in colliders],
    }


def _collider(collider: Collider, name: str, body: Body | None) -> dict[str, Any]:
    return {
        "name": name,
        "shape": collider.settings.shape.lower(),
        "body": body.node.name if body else None,
        "material": collider.material.name if collider.material else None,
    }


def _joint(joint: Joint) -> dict[str, Any]:
    blocks = {name: getattr(joint.settings, name) for name in BLOCKS_IN_USE[joint.settings.kind]}
    return {
        "name": joint.node.name,
        "type": joint.settings.kind.lower(),
        "body0": joint.target0.name if joint.target0 else None,
        "body1": joint.target1.name if joint.target1 else None,
        "position": _rounded(joint.frame0[:3, 3]),
        "axes": {
            name: {
                "motion": axis.motion.lower(),
                "limits": _rounded((axis.lower, axis.upper)) if axis.motion == "LIMITED" else None,
                "driven": axis.drive.enabled,
            }
            for name, axis in blocks.items()
            if isinstance(axis, LinearAxis | AngularAxis)
        },
    }


def summary_text(summary: dict[str, Any]) -> str:
    bodies, colliders, joints = summary["bodies"], summary["colliders"], summary["joints"]
    lines = [f"Bodies: {len(bodies)}, with {summary['dynamic_mass']:.6g} kg of dynamic mass"]
    for body in bodies:
        lines.append(f"  {body['name']}: {body['type']}" + ("" if body["mass"] is None else f", {body['mass']:.6g} kg"))
    lines.append(f"Colliders: {len(colliders)}")
    for each in colliders:
        where = f"on {each['body']}" if each["body"] else "static"
        lines.append(
            f"  {each['name']}: {each['shape']}, {where}" + (f", {each['material']}" if each["material"] else "")
        )
    lines.append(f"Joints: {len(joints)}")
    lines += [
        f"  {each['name']}: {each['type']}, {each['body0'] or 'world'} to {each['body1'] or 'world'}" for each in joints
    ]
    return "\n".join(lines)
