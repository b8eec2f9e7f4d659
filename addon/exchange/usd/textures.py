"""The images of a USD export and import.

Blender's exporter copies images by file name, so that two of one name become one, and it misses a full disk. So it
sees only stand-ins, and we write the files.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

import bpy
from bpy.types import Image, NodeTree, Object, ShaderNodeGroup, ShaderNodeTexImage
from pxr import Sdf

from ....io.common.companions import Companion
from ....io.usd.aliases import is_alias
from ....io.usd.specs import asset_paths
from ....io.usd.writing.saving import file_companion
from ....model.report import Report
from ...scene.visuals.images import image_files


@contextmanager
def stand_in_images(objects: Iterable[Object], folder: Path) -> Iterator[dict[str, Image]]:
    """Meanwhile the objects' materials show images of files in `folder`. Yields the real images by those files' names.

    The caller removes the stand-ins, which are new datablocks.
    """
    trees = {slot.material.node_tree for obj in objects for slot in obj.material_slots if slot.material}
    shown = {node: node.image for node in _image_nodes(trees) if node.image}
    # By name, so that of two images with one file name the same one keeps it in every export.
    images = sorted(set(shown.values()), key=lambda image: image.name_full)
    names = {image: f"physics_assets_image_{number:06}.png" for number, image in enumerate(images)}
    stand_ins = {image: _stand_in(image, folder / name) for image, name in names.items()}
    try:
        for node, image in shown.items():
            node.image = stand_ins[image]
        yield {name: image for image, name in names.items()}
    finally:
        for node, image in shown.items():
            node.image = image


def _image_nodes(trees: Collection[NodeTree | None]) -> Iterator[ShaderNodeTexImage]:
    waiting, seen = list(trees), set(trees)
    while waiting:
        tree = waiting.pop()
        for node in tree.nodes if tree else ():
            if isinstance(node, ShaderNodeTexImage):
                yield node
            elif isinstance(node, ShaderNodeGroup) and node.node_tree not in seen:
                seen.add(node.node_tree)
                waiting.append(node.node_tree)


def _stand_in(image: Image, path: Path) -> Image:
    path.touch()  # Its pixels are never asked for.
    stand_in = bpy.data.images.load(str(path))
    stand_in.alpha_mode = image.alpha_mode
    if (own := stand_in.colorspace_settings) and (real := image.colorspace_settings) and real.name:
        # Blender names no color space for a linear image, and Blender 4.5 then imports it as sRGB. "raw" is the same.
        space = "Non-Color" if real.name == "Linear Rec.709" else real.name
        own.name = space  # pyright: ignore[reportAttributeAccessIssue] (the names come from the configuration)
    return stand_in


def companions_of(layer: Sdf.Layer, images: dict[str, Image], report: Report) -> dict[str, Companion]:
    """The files behind the asset paths of Blender's layer: images, and others such as those of volumes."""
    companions = {}
    for path in asset_paths(layer):
        image = images.get(PurePosixPath(path.replace("\\", "/")).name)
        companions[path] = Companion.read(*image_files(image), report) if image else file_companion(Path(path), report)
    return companions


def pack_aliased(images: Iterable[Image]) -> None:
    """Pack the images that an import found by way of an alias, which will not last."""
    for image in images:
        if not image.packed_file and is_alias(Path(image.filepath)):
            with suppress(RuntimeError):  # It is missing, which was reported.
                image.pack()


def held_image(file_name: str, report: Report) -> Companion | None:
    """The image of this name, if Blender has it packed or has found it elsewhere."""
    for image in bpy.data.images:
        if image.source in ("FILE", "TILED") and bpy.path.basename(image.filepath.replace("\\", "/")) == file_name:
            name, tiles = image_files(image)
            if all(each.data or (each.path and each.path.is_file()) for each in tiles.values()):
                return Companion.read(name, tiles, report)
    return None
