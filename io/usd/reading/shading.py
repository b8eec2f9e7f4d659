"""How a material looks if it has only an MDL shader, such as OmniPBR, in the terms of Blender's Principled BSDF."""

import math
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pxr import Ar, Sdf, Usd, UsdShade

from ....model.report import NOT_PHYSICS, Report
from ....model.settings.declaration import Vector
from ....model.visuals import Texture


@dataclass(frozen=True)
class Channel:
    texture: Texture
    component: str = ""
    """Red, Green, Blue or Alpha; empty for the colour."""
    tint: Vector | None = None


@dataclass
class Shading:
    values: dict[str, float | Vector] = field(default_factory=dict)
    """By the name of the input."""
    textures: dict[str, Channel] = field(default_factory=dict)
    mapping: tuple[Vector, Vector, Vector] | None = None
    """The location, rotation and scale of the texture coordinates."""


class _Inputs:
    def __init__(self, shader: UsdShade.Shader, report: Report) -> None:
        self._shader, self._report = shader, report

    def _attribute(self, name: str) -> Usd.Attribute | None:
        """An input may take its value from the material's interface."""
        own = self._shader.GetInput(name)
        return next(iter(own.GetValueProducingAttributes()), None) if own else None

    def get(self, name: str, default: Any) -> Any:
        """The default if the value is absent, or of another kind than the default."""
        value: Any = attribute.Get(Usd.TimeCode.EarliestTime()) if (attribute := self._attribute(name)) else None
        if isinstance(default, tuple):
            return (
                tuple(map(float, value))[: len(default)] if getattr(value, "dimension", 0) >= len(default) else default
            )
        return type(default)(value) if isinstance(value, int | float) else default

    def texture(self, name: str) -> Texture | None:
        value = attribute.Get(Usd.TimeCode.EarliestTime()) if (attribute := self._attribute(name)) else None
        if not (attribute and isinstance(value, Sdf.AssetPath) and value.path):
            return None
        layer = attribute.GetPropertyStack(Usd.TimeCode.Default())[0].layer
        path = value.resolvedPath or UsdShade.UdimUtils.ResolveUdimPath(value.path, layer)
        if not path:
            self._report.warn(str(self._shader.GetPath()), "image", f"the image file '{value.path}' was not found")
            return None
        if not Ar.IsPackageRelativePath(path):
            return Texture(Path(path).name, Path(path))
        package, member = Ar.SplitPackageRelativePathOuter(path)
        try:
            with zipfile.ZipFile(package) as archive:
                return Texture(Path(member).name, data=archive.read(member))
        except (KeyError, zipfile.BadZipFile):
            self._report.warn(str(self._shader.GetPath()), "image", f"the image '{value.path}' cannot be unpacked")
            return None


def read_shading(prim: Usd.Prim, report: Report) -> Shading | None:
    """None if Blender's importer reads the material, or nothing does."""
    material = UsdShade.Material(prim)
    universal = material.ComputeSurfaceSource()[0]
    if universal and universal.GetShaderId() == "UsdPreviewSurface":
        return None
    shader = material.ComputeSurfaceSource("mdl")[0]
    module = shader.GetSourceAsset("mdl") if shader else None
    name = (shader.GetSourceAssetSubIdentifier("mdl") or Path(module.path).stem) if module else ""
    inputs = _Inputs(shader, report)
    if name.startswith("OmniPBR") or (
        name and any(map(shader.GetInput, ("diffuse_color_constant", "diffuse_texture")))
    ):
        return _omni_pbr(inputs)
    if name.startswith("OmniGlass"):
        return _omni_glass(inputs)
    if not any(each.HasConnectedSource() for each in material.GetSurfaceOutputs()):
        return None
    message = f"Blender cannot show its {name or 'shader'}, so it is plain grey here; it is kept for export"
    report.approximated(str(prim.GetPath()), "shading", message, code=NOT_PHYSICS)
    return Shading()


def _omni_pbr(inputs: _Inputs) -> Shading:
    """The defaults are those of OmniPBR.mdl."""
    tint = inputs.get("diffuse_tint", (1.0, 1.0, 1.0))
    red, green, blue = (a * b for a, b in zip(inputs.get("diffuse_color_constant", (0.2, 0.2, 0.2)), tint, strict=True))
    shading = Shading({"Base Color": (red, green, blue)}, mapping=_mapping(inputs))

    def add(name: str, source: str, component: str = "", tint: Vector | None = None) -> None:
        if texture := inputs.texture(source):
            shading.textures[name] = Channel(texture, component, tint)

    add("Base Color", "diffuse_texture", tint=None if tint == (1, 1, 1) else tint)
    add("Normal", "normalmap_texture")
    is_packed = inputs.get("enable_ORM_texture", False)
    for name, stem, default, own, component in (
        ("Roughness", "reflection_roughness", 0.5, "reflectionroughness_texture", "Green"),
        ("Metallic", "metallic", 0.0, "metallic_texture", "Blue"),
    ):
        shading.values[name] = inputs.get(f"{stem}_constant", default)
        # The influence blends the constant with the texture. The stronger of the two is shown.
        if inputs.get(f"{stem}_texture_influence", 0.0) >= 0.5:
            add(name, *(("ORM_texture", component) if is_packed else (own, "")))
    if inputs.get("enable_emission", False):
        shading.values |= {"Emission Color": inputs.get("emissive_color", (1.0, 0.1, 0.1)), "Emission Strength": 1.0}
        add("Emission Color", "emissive_color_texture")
    if inputs.get("enable_opacity", False):
        shading.values["Alpha"] = inputs.get("opacity_constant", 1.0)
        if inputs.get("enable_opacity_texture", False):
            add("Alpha", "opacity_texture", "Alpha" if inputs.get("opacity_mode", 1) == 0 else "")
    return shading


def _omni_glass(inputs: _Inputs) -> Shading:
    values = {
        "Base Color": inputs.get("glass_color", (1.0, 1.0, 1.0)),
        "Roughness": inputs.get("frosting_roughness", 0.0),
        "IOR": inputs.get("glass_ior", 1.491),
    }
    return Shading(values | {"Transmission Weight": 1.0})


def _mapping(inputs: _Inputs) -> tuple[Vector, Vector, Vector] | None:
    (x, y), (width, height) = inputs.get("texture_translate", (0.0, 0.0)), inputs.get("texture_scale", (1.0, 1.0))
    angle = math.radians(inputs.get("texture_rotate", 0.0))
    return (
        ((x, y, 0.0), (0.0, 0.0, angle), (width, height, 1.0))
        if (x, y, angle, width, height) != (0, 0, 0, 1, 1)
        else None
    )
