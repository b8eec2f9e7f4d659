"""Looks as Blender materials and back: the values of a Principled BSDF, and the images that feed it directly."""

from typing import Any, cast

import bpy
from bpy_extras.node_shader_utils import PrincipledBSDFWrapper
from mathutils import Vector

from ....model.report import Report
from ....model.transforms import as_vector
from ....model.visuals import Channel, Look, Texture
from .images import image_files, load_image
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
        self._materials: dict[Look, bpy.types.Material] = {}
        self._images: dict[Texture, bpy.types.Image] = {}

    def material(self, look: Look) -> bpy.types.Material:
        if look in self._materials:
            return self._materials[look]
        material = bpy.data.materials.new(look.name)
        self._materials[look] = material
        shader: Any = PrincipledBSDFWrapper(material, is_readonly=False)  # pyright: ignore[reportCallIssue]
        shader.base_color, shader.alpha, shader.roughness = look.color, look.alpha, look.roughness
        material.diffuse_color = (*look.color, look.alpha)
        if any(look.emission) or "emission" in look.textures:
            shader.emission_color, shader.emission_strength = look.emission, 1.0
        tree = material.node_tree
        assert tree is not None
        for channel, texture in look.textures.items():
            slot = getattr(shader, TEXTURE_SLOTS[channel])
            slot.image = self._image(texture)
            if look.uv_map:
                uv_map = cast(bpy.types.ShaderNodeUVMap, tree.nodes.new("ShaderNodeUVMap"))
                uv_map.uv_map, uv_map.location = uv_map_name(look.uv_map), slot.node_image.location - Vector((250, 0))
                assert uv_map.outputs is not None
                tree.links.new(uv_map.outputs["UV"], slot.node_image.inputs["Vector"])
        if "color" in look.textures:  # The solid view shows the active image node.
            tree.nodes.active = shader.base_color_texture.node_image
        return material

    def _image(self, texture: Texture) -> bpy.types.Image:
        if texture not in self._images:
            self._images[texture] = load_image(texture)
        return self._images[texture]


_INPUTS: dict[str, Channel] = {
    "Base Color": "color",
    "Alpha": "alpha",
    "Emission Color": "emission",
    "Normal": "normal",
}
# Other inputs that change the look when they are above zero.
_UNWRITTEN_WEIGHTS = ("Metallic", "Transmission Weight", "Subsurface Weight", "Coat Weight", "Sheen Weight")


class LookReader:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._looks: dict[bpy.types.Material, Look] = {}
        self._textures: dict[bpy.types.Image, Texture] = {}

    def of(self, material: bpy.types.Material, mesh: bpy.types.Mesh) -> Look:
        """The first mesh that a material is asked for with decides the number of its UV map."""
        if material not in self._looks:
            self._looks[material] = self._read(material, mesh)
        return self._looks[material]

    def _read(self, material: bpy.types.Material, mesh: bpy.types.Mesh) -> Look:
        shader: Any = PrincipledBSDFWrapper(material, is_readonly=True)  # pyright: ignore[reportCallIssue]
        if not (principled := shader.node_principled_bsdf):
            if material.node_tree and material.node_tree.links:
                self._report.approximated(
                    material.name, "shader", "it has no Principled BSDF; its viewport color is used"
                )
            return Look(material.name, as_vector(material.diffuse_color[:3]), material.diffuse_color[3])
        emission = as_vector([each * shader.emission_strength for each in shader.emission_color[:3]])
        look = Look(material.name, as_vector(shader.base_color[:3]), shader.alpha, emission, shader.roughness)
        for channel, name in TEXTURE_SLOTS.items():
            if (slot := getattr(shader, name)) and slot.image:
                look.textures[channel] = self._texture(slot.image)
                look.uv_map = self._uv_map(material, slot.node_image, mesh)
        for socket in principled.inputs:
            if socket.is_linked and _INPUTS.get(socket.name) not in look.textures:
                self._report.dropped(material.name, socket.name, "the nodes that feed it are not written")
            elif socket.name in _UNWRITTEN_WEIGHTS and socket.default_value > 0:
                self._report.dropped(material.name, socket.name, "this format's shading has no such value")
        return look

    def _uv_map(self, material: bpy.types.Material, image_node: bpy.types.Node, mesh: bpy.types.Mesh) -> int:
        link = next(iter(image_node.inputs["Vector"].links or ()), None)
        if link and link.from_socket and link.from_socket.name != "UV":
            self._report.dropped(material.name, "Vector", "an image is written with plain UVs, not its own mapping")
        named = mesh.uv_layers.find(getattr(link.from_node, "uv_map", "")) if link else -1
        return named if named >= 0 else next((i for i, layer in enumerate(mesh.uv_layers) if layer.active_render), 0)

    def _texture(self, image: bpy.types.Image) -> Texture:
        if image not in self._textures:
            self._textures[image], *other_tiles = image_files(image)[1].values()
            if other_tiles:
                self._report.approximated(image.name, "tiles", "this format has no UDIM tiles; the first is used")
        return self._textures[image]
