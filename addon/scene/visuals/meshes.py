"""Visuals as Blender's meshes, and back. Everything moves as whole arrays."""

from collections.abc import Callable
from typing import Literal

import bpy
import numpy as np

from ....model.transforms import Array
from ....model.visuals import Look, Visual
from ...blender_types import find
from ..meshes import read_array, values_of

_MOST_UV_MAPS = 8
_SAME_NORMAL = 2e-3


def uv_map_name(index: int) -> str:
    return f"UVMap.{index:03}" if index else "UVMap"


def mesh_from_visual(visual: Visual, scale: float, material_of: Callable[[Look], bpy.types.Material]) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(visual.name)
    lines = np.unique(np.sort(visual.lines, axis=1), axis=0) if len(visual.lines) else visual.lines
    mesh.vertices.add(len(visual.positions))
    mesh.edges.add(len(lines))
    mesh.loops.add(len(visual.corners))
    mesh.polygons.add(len(visual.face_sizes))
    _store(mesh, "position", "FLOAT_VECTOR", "POINT", "vector", visual.positions / scale)
    mesh.edges.foreach_set("vertices", lines.astype(np.int32).ravel())
    _store(mesh, ".corner_vert", "INT", "CORNER", "value", visual.corners)
    mesh.polygons.foreach_set("loop_start", visual.face_starts.astype(np.int32))
    mesh.update(calc_edges=True)

    slots = {look: slot for slot, look in enumerate(dict.fromkeys(visual.looks))}
    for look in slots if any(slots) else ():
        mesh.materials.append(material_of(look) if look else None)
    if not len(visual.corners):
        return mesh
    if len(slots) > 1:
        indices = np.array([slots[look] for look in visual.looks])[visual.face_slots]
        _store(mesh, "material_index", "INT", "FACE", "value", indices)
    for index, uv_map in enumerate(visual.uv_maps[:_MOST_UV_MAPS]):
        mesh.uv_layers.new(name=uv_map_name(index), do_init=False)
        _store(mesh, uv_map_name(index), "FLOAT2", "CORNER", "vector", uv_map)
    if visual.colors is not None:
        _store(mesh, "Color", "FLOAT_COLOR", "CORNER", "color", visual.colors)
        mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = "Color"
    _shade(mesh, visual)
    return mesh


def _store(
    mesh: bpy.types.Mesh,
    name: str,
    kind: Literal["INT", "FLOAT2", "FLOAT_VECTOR", "FLOAT_COLOR"],
    domain: Literal["POINT", "CORNER", "FACE"],
    field: str,
    values: Array,
) -> None:
    attribute = find(mesh.attributes, name) or mesh.attributes.new(name, kind, domain)
    values_of(attribute).foreach_set(
        field, np.ascontiguousarray(values, np.int32 if kind == "INT" else np.float32).ravel()
    )


def _shade(mesh: bpy.types.Mesh, visual: Visual) -> None:
    """Flat or smooth faces where those give the file's normals, since custom normals do not follow an edit."""
    normals = visual.normals
    if normals is None:
        mesh.shade_flat()
        return
    faces = np.repeat(np.arange(len(visual.face_sizes), dtype=np.int32), visual.face_sizes)
    if (missing := np.einsum("ij,ij->i", normals, normals) == 0).any():
        normals = np.where(missing[:, None], read_array(mesh.polygon_normals, "vector", 3, np.float32)[faces], normals)
    if _are_same(normals, mesh.polygon_normals, faces):
        mesh.shade_flat()
        return
    mesh.shade_smooth()
    if not _are_same(normals, mesh.vertex_normals, visual.corners):
        _store(mesh, "custom_normal", "FLOAT_VECTOR", "CORNER", "vector", normals)


def _are_same(
    normals: Array, computed: "bpy.types.bpy_prop_collection[bpy.types.MeshNormalValue]", indices: Array
) -> bool:
    """Whether each corner has the one of Blender's normals at its index. A sample spares most meshes the whole test."""
    sample = slice(None, None, len(indices) // 16 + 1)
    if np.abs(normals[sample] - [computed[index].vector for index in indices[sample].tolist()]).max() > _SAME_NORMAL:
        return False
    return np.abs(normals - read_array(computed, "vector", 3, np.float32).take(indices, axis=0)).max() <= _SAME_NORMAL


def visual_from_mesh(mesh: bpy.types.Mesh, name: str, scale: float, looks: list[Look | None]) -> Visual:
    looks = looks or [None]
    corners = read_array(mesh.loops, "vertex_index", 1, np.int32)
    visual = Visual(
        name,
        read_array(mesh.vertices, "co", 3, np.float32).astype(float) * scale,
        read_array(mesh.polygons, "loop_total", 1, np.int32),
        corners,
        np.clip(read_array(mesh.polygons, "material_index", 1, np.int32), 0, len(looks) - 1),
        looks,
        read_array(mesh.corner_normals, "vector", 3, np.float32),
        [read_array(layer.uv, "vector", 2, np.float32) for layer in mesh.uv_layers],
    )
    if colors := find(mesh.color_attributes, mesh.color_attributes.default_color_name or ""):
        values = read_array(values_of(colors), "color", 4, np.float32)
        visual.colors = values[corners] if colors.domain == "POINT" else values
    loose = np.ones(len(mesh.edges), bool)
    loose[read_array(mesh.loops, "edge_index", 1, np.int32)] = False
    visual.lines = read_array(mesh.edges, "vertices", 2, np.int32)[loose]
    return visual
