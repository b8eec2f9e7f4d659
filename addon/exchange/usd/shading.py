"""NVIDIA's MDL materials as Blender's Principled BSDF. Blender's importer reads `UsdPreviewSurface` only."""

from typing import Any

import bpy
from bpy.types import Material, NodeSocket, NodeTree

from ....io.common.companions import UDIM
from ....io.usd.reading.shading import Channel, Shading
from ....model.visuals import Texture
from ...scene.visuals.images import load_image

COLOUR_INPUTS = ("Base Color", "Emission Color")


class ShadingMaker:
    def __init__(self) -> None:
        self._images: dict[tuple[str, bool], bpy.types.Image] = {}

    def apply(self, shading: Shading, material: Material) -> None:
        """Replace the material's nodes."""
        if bpy.app.version < (5, 0):
            material.use_nodes = True
        tree = material.node_tree
        assert tree is not None
        tree.nodes.clear()
        shader, output = tree.nodes.new("ShaderNodeBsdfPrincipled"), tree.nodes.new("ShaderNodeOutputMaterial")
        output.location = 300, 0
        tree.links.new(shader.outputs[0], output.inputs["Surface"])
        inputs: Any = shader.inputs
        for name, value in shading.values.items():
            inputs[name].default_value = (*value, 1) if isinstance(value, tuple) else value
        for row, (name, channel) in enumerate(shading.textures.items()):
            tree.links.new(self._texture(tree, name, channel, shading, -300 * row), inputs[name])
        material.diffuse_color = (*inputs["Base Color"].default_value[:3], inputs["Alpha"].default_value)
        material.metallic, material.roughness = inputs["Metallic"].default_value, inputs["Roughness"].default_value

    def _texture(self, tree: NodeTree, name: str, channel: Channel, shading: Shading, height: float) -> NodeSocket:
        def add(kind: str, column: int) -> Any:
            node = tree.nodes.new(kind)
            node.location = -300 * column, height
            return node

        image = add("ShaderNodeTexImage", 2)
        image.image = self._image(channel.texture, is_colour=name in COLOUR_INPUTS)
        if name == "Base Color":  # The solid view shows the active image node.
            tree.nodes.active = image
        if shading.mapping:
            mapping, coordinates = add("ShaderNodeMapping", 3), add("ShaderNodeTexCoord", 4)
            for socket, value in zip(("Location", "Rotation", "Scale"), shading.mapping, strict=True):
                mapping.inputs[socket].default_value = value
            tree.links.new(coordinates.outputs["UV"], mapping.inputs["Vector"])
            tree.links.new(mapping.outputs[0], image.inputs["Vector"])
        if channel.component == "Alpha":
            return image.outputs["Alpha"]
        if name == "Normal":
            last = add("ShaderNodeNormalMap", 1)
            tree.links.new(image.outputs["Color"], last.inputs["Color"])
        elif channel.tint:
            last = add("ShaderNodeVectorMath", 1)
            last.operation, last.inputs[1].default_value = "MULTIPLY", channel.tint
            tree.links.new(image.outputs["Color"], last.inputs[0])
        elif channel.component:
            last = add("ShaderNodeSeparateColor", 1)
            tree.links.new(image.outputs["Color"], last.inputs[0])
        else:
            last = image
        return last.outputs[channel.component or 0]

    def _image(self, texture: Texture, *, is_colour: bool) -> bpy.types.Image:
        key = str(texture.path or texture.file_name), is_colour
        if key not in self._images:
            image = self._images[key] = load_image(texture)
            if UDIM in texture.file_name:
                image.source = "TILED"
                image.reload()
            if not is_colour and image.colorspace_settings:
                image.colorspace_settings.is_data = True
        return self._images[key]
