"""Looks as materials of the common profile, and the image files that go with the document."""

from ....model.visuals import Channel, Look, Texture
from ...common.companions import Companion
from ...common.numbers import format_number, format_numbers
from ...common.xml_tree import Element
from .elements import add_notes, xml_name
from .output import Output

UV_SEMANTIC = "UVMap"


class LookWriter:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._materials: dict[Look, str] = {}
        self._images: dict[Texture, str] = {}
        self.images: dict[Companion, Element] = {}
        """The files to be written, each with the element that is to name it."""

    def material_id(self, look: Look) -> str:
        if look not in self._materials:
            output = self._output
            self._materials[look] = identifier = output.ids.new(look.name, "material")
            material = output.libraries["materials"].add("material", id=identifier, name=xml_name(look.name))
            material.add("instance_effect", url=f"#{self._add_effect(look)}")
            add_notes(material, look.name)
        return self._materials[look]

    def _add_effect(self, look: Look) -> str:
        identifier = self._output.ids.new(look.name, "effect")
        profile = self._output.libraries["effects"].add("effect", id=identifier).add("profile_COMMON")
        for channel, texture in look.textures.items():
            surface = profile.add("newparam", sid=f"{channel}-surface").add("surface", type="2D")
            surface.add("init_from", self._image_id(texture))
            profile.add("newparam", sid=f"{channel}-sampler").add("sampler2D").add("source", f"{channel}-surface")

        def fill(holder: Element, channel: Channel, color: tuple[float, ...]) -> None:
            if channel in look.textures:
                holder.add("texture", texture=f"{channel}-sampler", texcoord=UV_SEMANTIC)
            else:
                holder.add("color", format_numbers(color))

        technique = profile.add("technique", sid="common")
        shader = technique.add("blinn")
        fill(shader.add("emission"), "emission", (*look.emission, 1.0))
        fill(shader.add("diffuse"), "color", (*look.color, 1.0))
        shader.add("shininess").add("float", format_number(2 / max(look.roughness, 0.02) ** 4 - 2))
        if look.alpha < 1 or "alpha" in look.textures:
            fill(shader.add("transparent", opaque="A_ONE"), "alpha", (1.0, 1.0, 1.0, max(look.alpha, 1e-4)))
            shader.add("transparency").add("float", "1")
        if "normal" in look.textures:
            bump = technique.add("extra").add("technique", profile="FCOLLADA").add("bump", bumptype="NORMALMAP")
            fill(bump, "normal", ())
        return identifier

    def _image_id(self, texture: Texture) -> str:
        if texture not in self._images:
            self._images[texture] = identifier = self._output.ids.new(texture.file_name, "image")
            image = self._output.libraries["images"].add("image", id=identifier, name=xml_name(texture.file_name))
            self.images[Companion.read(texture.file_name, {"": texture}, self._output.report)] = image.add("init_from")
        return self._images[texture]
