"""Materials of the common profile, with their images."""

import math

from ....model.transforms import as_vector
from ....model.visuals import Channel, Look, Texture
from ...common.xml_tree import Element
from ..container import Container
from .document import Document, name_of

_SHADERS = ("phong", "blinn", "lambert", "constant")
_CHANNELS: dict[str, Channel] = {"diffuse": "color", "emission": "emission", "transparent": "alpha", "bump": "normal"}


class Looks:
    def __init__(self, document: Document, container: Container) -> None:
        self._document = document
        self._container = container
        self._looks: dict[Element, Look] = {}
        self._textures: dict[str, Texture] = {}

    def bound(self, binding: Element, uv_sets: list[str]) -> Look | None:
        """The look that an `instance_material` names. Its first use decides which UV map it takes."""
        material = self._document.follow(binding, "target", "material")
        if material and material not in self._looks:
            inputs = [each for each in binding.find_all("bind_vertex_input") if each.get("input_set") in uv_sets]
            self.of(material).uv_map = uv_sets.index(inputs[0].get("input_set")) if inputs else 0
        return self.of(material) if material else None

    def of(self, material: Element) -> Look:
        if material not in self._looks:
            self._looks[material] = look = Look(name_of(material) or "Material")
            instance = material.find("instance_effect")
            if instance and (effect := self._document.follow(instance, "url", "effect")):
                self._read_effect(effect, look)
        return self._looks[material]

    def _read_effect(self, effect: Element, look: Look) -> None:
        technique = effect.find("profile_COMMON/technique")
        shader = next((each for each in technique.children if each.tag in _SHADERS), None) if technique else None
        if not technique or not shader:
            self._document.dropped(effect, "only the common profile's shading is read")
            return
        parameters = {each.get("sid"): each for each in effect.descendants() if each.tag == "newparam"}

        def numbers(name: str, counts: tuple[int, ...]) -> list[float] | None:
            holder = shader.find(name)
            if holder and (reference := holder.find("param")):
                holder = parameters.get(reference.get("ref"))
            tags = ("color", "float", "float3", "float4")
            value = next((each for each in holder.children if each.tag in tags), None) if holder else None
            values = self._document.numbers(value, counts, None)
            return values and [max(each, 0.0) for each in values]

        look.color = as_vector((numbers("diffuse", (4, 3)) or look.color)[:3])
        look.emission = as_vector((numbers("emission", (4, 3)) or look.emission)[:3])
        if shininess := numbers("shininess", (1,)):
            look.roughness = (2 / (shininess[0] + 2)) ** 0.25  # Blinn's exponent is 2 / roughness⁴ - 2.
        transparent = shader.find("transparent")
        mode = transparent.get("opaque") if transparent else ""
        look.alpha = _opacity(mode, numbers("transparent", (4, 3)), numbers("transparency", (1,)))

        for holder in shader.children + technique.find_all("extra/technique/bump"):
            if sampler := holder.find("texture"):
                if holder.tag not in _CHANNELS or (holder.tag == "transparent" and mode not in ("", "A_ONE")):
                    self._document.report.dropped(look.name, holder.tag, "this kind of texture is not read")
                elif texture := self._texture(sampler, parameters):
                    look.textures[_CHANNELS[holder.tag]] = texture

    def _texture(self, reference: Element, parameters: dict[str, Element]) -> Texture | None:
        """By way of a sampler and a surface (1.4), of a sampler alone (1.5), or straight to the image."""
        name = reference.get("texture")
        if sampler := parameters.get(name):
            instance = sampler.find("sampler2D/instance_image")
            name = instance.get("url") if instance else sampler.find_text("sampler2D/source") or name
        if surface := parameters.get(name):
            name = surface.find_text("surface/init_from") or name
        if not (image := self._document.lookup(name, "image")):
            self._document.warn(reference, f"the image '{name}' is missing")
            return None
        if embedded := image.find("data") or image.find("init_from/hex"):
            try:
                suffix = (embedded.get("format") or image.get("format") or "png").lower()
                return Texture(f"{name_of(image)}.{suffix}", data=bytes.fromhex(embedded.text))
            except ValueError:
                self._document.damaged(embedded, "hexadecimal")
                return None
        uri = image.find_text("init_from/ref") or image.find_text("init_from")
        if uri not in self._textures:
            found = self._container.find_texture(uri) if uri else None
            if not found:
                self._document.warn(image, f"the image file '{uri}' was not found")
            self._textures[uri] = found or self._container.missing_texture(uri)
        return self._textures[uri]


def _opacity(mode: str, color: list[float] | None, factor: list[float] | None) -> float:
    red, green, blue, alpha = [*(color or (1.0, 1.0, 1.0)), 1.0][:4]
    share = 0.212671 * red + 0.71516 * green + 0.072169 * blue if mode.startswith("RGB") else alpha
    share *= factor[0] if factor else 1.0
    opacity = min(max(1 - share if mode.endswith("ZERO") else share, 0.0), 1.0)
    # Many writers have the sense reversed, and mean "opaque" by what reads as invisible.
    return 1.0 if math.isclose(opacity, 0, abs_tol=1e-6) else opacity
