"""Materials and textures."""

import struct
import zlib
from pathlib import Path

import mujoco
import numpy as np

from ....model.report import NOT_PHYSICS
from ....model.transforms import Array, as_vector
from ....model.visuals import Look, Texture, Visual
from ...common.xml_tree import Element
from .compiled import Compiled

_DEFAULT_RGBA = (0.5, 0.5, 0.5, 1.0)
_COLOR_ROLES = [int(mujoco.mjtTextureRole.mjTEXROLE_RGB), int(mujoco.mjtTextureRole.mjTEXROLE_RGBA)]
_KEPT_OF_MATERIAL = ("name", "texrepeat", "texuniform", "specular", "reflectance", "metallic", "roughness")


class Looks:
    def __init__(self, compiled: Compiled) -> None:
        self._compiled, self._model = compiled, compiled.model
        self._looks: dict[tuple[float, ...], Look] = {}
        self._textures: dict[int, Texture] = {}

    def of(self, geom: int) -> Look:
        """A geom's own color outranks its material's."""
        model, material, rgba = self._model, int(self._model.geom_matid[geom]), self._model.geom_rgba[geom].tolist()
        is_own = material < 0 or tuple(rgba) != _DEFAULT_RGBA
        if (key := (material, *rgba)) not in self._looks:
            rgba = np.clip(rgba if is_own else model.mat_rgba[material], 0, 1)
            name = (
                f"Color {bytes(round(255 * each) for each in rgba[:3]).hex().upper()}"
                if is_own
                else model.mat(material).name
            )
            self._looks[key] = look = Look(name, as_vector(rgba[:3]), float(rgba[3]))
            if material >= 0:
                self._read_material(material, look)
        return self._looks[key]

    def uv_maps(self, geom: int, visual: Visual) -> list[Array]:
        """A geom with no UVs of its own has its texture projected along Z."""
        model, material = self._model, self._model.geom_matid[geom]
        if visual.uv_maps or not self.of(geom).textures:
            return visual.uv_maps
        points = visual.positions[visual.corners, :2]
        extent = 2 if model.mat_texuniform[material] else np.maximum(np.ptp(points, axis=0), 1e-9)
        return [points / extent * model.mat_texrepeat[material] + 0.5]

    def kept(self) -> Element:
        """The sky, and what a look has no place for."""
        kept = Element("asset", {})
        for each in self._compiled.root.find_all("asset/texture"):
            if each.get("type") == "skybox" and each.get("builtin"):
                kept.children.append(each)
        for each in self._compiled.root.find_all("asset/material"):
            kept.add("material", **{name: each.get(name) for name in _KEPT_OF_MATERIAL if each.get(name)})
        return kept

    def _read_material(self, material: int, look: Look) -> None:
        model, report = self._model, self._compiled.report
        look.roughness = float(np.clip(1 - model.mat_shininess[material], 0, 1))
        look.emission = as_vector(np.multiply(look.color, model.mat_emission[material]))
        for role, index in enumerate(model.mat_texid[material].tolist()):
            if index >= 0 and role not in _COLOR_ROLES:
                report.dropped(look.name, "texture", "only the texture of the color is read", code=NOT_PHYSICS)
            elif index >= 0 and model.tex_type[index] == int(mujoco.mjtTexture.mjTEXTURE_2D):
                look.textures["color"] = self._texture(index)
            elif index >= 0:
                look.color = as_vector(self._pixels(index).mean((0, 1))[:3] / 255 * look.color)
                report.approximated(look.name, "texture", "a cube texture becomes its mean color", code=NOT_PHYSICS)

    def _pixels(self, index: int) -> Array:
        model = self._model
        shape = model.tex_height[index], model.tex_width[index], model.tex_nchannel[index]
        return model.tex_data[model.tex_adr[index] :][: np.prod(shape)].reshape(shape)

    def _texture(self, index: int) -> Texture:
        if index not in self._textures:
            name = self._model.tex(index).name
            path = Path(self._compiled.folder, self._compiled.texture_files.get(name, ""))
            is_file = path.suffix.lower() == ".png" and path.is_file()
            self._textures[index] = (
                Texture(path.name, path) if is_file else Texture(f"{name}.png", data=_png(self._pixels(index)))
            )
        return self._textures[index]


def _png(pixels: Array) -> bytes:
    """For the images that MuJoCo makes itself, which have no file."""
    height, width, channels = pixels.shape
    header = struct.pack(">IIBBBBB", width, height, 8, {1: 0, 2: 4, 3: 2, 4: 6}[channels], 0, 0, 0)
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0))).tobytes()
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    framed = (struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
