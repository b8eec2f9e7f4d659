"""Telling whether an imported mesh, light, camera or material was edited, which Blender does not record.

A fingerprint is a table of values. Only the keys that two fingerprints share are compared, since a newer Blender has
more settings.
"""

import hashlib
from collections.abc import Callable

import bpy
import numpy as np
from bpy.types import ID, Material, NodeTree, Object

from ...scene.meshes import read_array, values_of

Fingerprint = dict[str, str]
# These change nothing that is exported.
VIEW_SETTINGS = ("show_", "display_", "passepartout", "is_active", "use_pin", "active_", "open_", "name")


def is_same(first: Fingerprint | None, second: Fingerprint) -> bool:
    return first is not None and all(first[key] == second[key] for key in first.keys() & second.keys())


def user_properties(obj: Object) -> dict[str, object]:
    plain = {key: value.to_list() if hasattr(value, "to_list") else value for key, value in obj.items()}
    return {key: value for key, value in plain.items() if isinstance(value, bool | int | float | str | list)}


class ObjectPrints:
    def __init__(self, scale: float, material_key: Callable[[Material], str]) -> None:
        self._scale, self._material_key = scale, material_key
        self._data: dict[ID, Fingerprint] = {}

    def of(self, obj: Object) -> Fingerprint:
        found = {"properties": repr(user_properties(obj))}
        if (data := obj.data) is None:
            return found | {"data": ""}
        if obj.mode == "EDIT":
            obj.update_from_editmode()
        if data not in self._data:
            self._data[data] = _data(data)
        # What a PointInstancer shows lies below it.
        is_instancer = obj.type == "POINTCLOUD" and bool(obj.modifiers)
        below = [(self.of(each), _text(each.matrix_basis)) for each in obj.children_recursive] if is_instancer else []
        found |= self._data[data] | {
            "scale": _text(self._scale),
            "color": _text(obj.color),
            "materials": repr([slot.material and self._material_key(slot.material) for slot in obj.material_slots]),
            "modifiers": " ".join(each.type for each in obj.modifiers),
            "below": hashlib.sha1(repr(below).encode()).hexdigest() if below else "",
        }
        for number, modifier in enumerate(obj.modifiers):
            found |= _settings(modifier, bpy.types.Modifier, f"modifier {number} ")
        return found


def _data(data: ID) -> Fingerprint:
    if isinstance(data, bpy.types.Camera | bpy.types.Light):
        return {"data": data.id_type} | _settings(data, ID, "")
    digest = hashlib.sha1()
    for array in _arrays(data):
        digest.update(array.tobytes())
    return {"data": digest.hexdigest()[:16]}


def _arrays(data: ID) -> list[np.ndarray]:
    """By their own accessors, since a visit to Edit Mode adds and removes attributes."""
    if isinstance(data, bpy.types.Mesh):
        keys = data.shape_keys.key_blocks if data.shape_keys else ()
        return [
            read_array(data.vertices, "co", 3, np.float32),
            read_array(data.loops, "vertex_index", 1, np.int32),
            *(read_array(data.polygons, name, 1, np.int32) for name in ("loop_total", "material_index")),
            read_array(data.polygons, "use_smooth", 1, bool),
            *(read_array(each.uv, "vector", 2, np.float32) for each in data.uv_layers),
            *(read_array(values_of(each), "color", 4, np.float32) for each in data.color_attributes),
            *(read_array(each.data, "co", 3, np.float32) for each in keys),
        ]
    if isinstance(data, bpy.types.Curves | bpy.types.PointCloud) and "position" in data.attributes:
        return [read_array(values_of(data.attributes["position"]), "vector", 3, np.float32)]
    if isinstance(data, bpy.types.Curve):
        return [read_array(each.points, "co", 4, np.float32) for each in data.splines]
    return []


def material_print(material: Material) -> Fingerprint:
    found = {"viewport": _text((*material.diffuse_color, material.metallic, material.roughness))}
    tree = material.node_tree
    # With nodes, those values are not exported.
    return _nodes(tree) if tree and tree.links else found | {"nodes": ""}


def _nodes(tree: NodeTree) -> Fingerprint:
    """Of the nodes that are connected to any other."""
    links = sorted(
        f"{each.from_node.name}.{each.from_socket.identifier}>{each.to_node.name}.{each.to_socket.identifier}"  # pyright: ignore[reportOptionalMemberAccess]
        for each in tree.links
    )
    found = {"nodes": hashlib.sha1(" ".join(links).encode()).hexdigest()[:16]}
    for node in tree.nodes:
        sockets = [*(node.inputs or ()), *(node.outputs or ())]
        if not any(each.is_linked for each in sockets):
            continue
        found |= _settings(node, bpy.types.ShaderNode, f"{node.name}.") | {f"{node.name}.mute": _text(node.mute)}
        for each in sockets:
            if hasattr(each, "default_value"):
                found[f"{node.name}.{each.is_output}.{each.identifier}"] = _text(getattr(each, "default_value"))  # noqa: B009
        if isinstance(node, bpy.types.ShaderNodeTexImage):
            found[f"{node.name}.image"] = _image(node.image)
    return found


def _image(image: bpy.types.Image | None) -> str:
    """By its file's name, since saving makes the path relative."""
    if image is None:
        return ""
    space = image.colorspace_settings.name if image.colorspace_settings else ""
    return repr((bpy.path.basename(image.filepath.replace("\\", "/")), image.source, image.is_dirty, space))


def _settings(holder: bpy.types.bpy_struct, base: type, prefix: str) -> Fingerprint:
    """The plain values that the holder has beyond those of its base type."""
    inherited = base.bl_rna.properties
    return {
        prefix + each.identifier: _text(getattr(holder, each.identifier))
        for each in holder.bl_rna.properties
        if each.type not in ("POINTER", "COLLECTION")
        and not (each.is_readonly or each.identifier in inherited or each.identifier.startswith(VIEW_SETTINGS))
    }


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, set):
        return " ".join(sorted(value))
    if isinstance(value, str | int) or not hasattr(value, "__len__"):
        return str(value) if isinstance(value, str | int) else ""
    return " ".join(map(_text, value))  # pyright: ignore[reportArgumentType]
