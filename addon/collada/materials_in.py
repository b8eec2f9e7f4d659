"""Looks as Blender materials with a Principled BSDF, and textures as images."""

from typing import Any

import bpy
from bpy_extras.node_shader_utils import PrincipledBSDFWrapper
from mathutils import Vector

from ...model.visuals import Channel, Look, Texture
from .meshes import uv_map_name

# The wrapper's name for the image that feeds each channel.
TEXTURE_SLOTS: dict[Channel, str] = {
    "color": "base_color_texture",
    "alpha": "alpha_texture",
    "emission": "emission_color_texture",
    "normal": "normalmap_texture",
}


class MaterialMaker:
    def __init__(self) -> None:
        self._materials: dict[Look, Any] = {}
        self._images: dict[Texture, Any] = {}

    def material(self, look: Look) -> Any:
        if look in self._materials:
            return self._materials[look]
        material: Any = bpy.data.materials.new(look.name)
        self._materials[look] = material
        shader: Any = PrincipledBSDFWrapper(material, is_readonly=False)  # pyright: ignore[reportCallIssue]
        shader.base_color, shader.alpha, shader.roughness = look.color, look.alpha, look.roughness
        material.diffuse_color = (*look.color, look.alpha)
        if any(look.emission) or "emission" in look.textures:
            shader.emission_color, shader.emission_strength = look.emission, 1.0
        tree = material.node_tree
        for channel, texture in look.textures.items():
            slot = getattr(shader, TEXTURE_SLOTS[channel])
            slot.image = self._image(texture)
            if look.uv_map:
                uv_map = tree.nodes.new("ShaderNodeUVMap")
                uv_map.uv_map, uv_map.location = uv_map_name(look.uv_map), slot.node_image.location - Vector((250, 0))
                tree.links.new(uv_map.outputs["UV"], slot.node_image.inputs["Vector"])
        if "color" in look.textures:  # The solid view shows the active image node.
            tree.nodes.active = shader.base_color_texture.node_image
        return material

    def _image(self, texture: Texture) -> Any:
        if texture not in self._images:
            self._images[texture] = _load_image(texture)
        return self._images[texture]


def _load_image(texture: Texture) -> Any:
    """An image from an archive is packed into the .blend, and a missing one keeps its path for Find Missing Files."""
    image: Any = bpy.data.images.new(texture.file_name, 1, 1)
    if texture.data:
        image.pack(data=texture.data, data_len=len(texture.data))
    image.filepath_raw = str(texture.path) if texture.path else f"//textures/{texture.file_name}"
    image.source = "FILE"
    return image
