"""Cubes with images of one color each, and which colors a scene's materials show."""

import bpy

from .usd import add_cube

RED, GREEN, BLUE = (1, 0, 0), (0, 1, 0), (0, 0, 1)


def painted(color, name="color", **options):
    image = bpy.data.images.new(name, 2, 2, **options)
    image.pixels = [*color, 1] * 4
    return image


def saved(color, path):
    """The image of a new file."""
    source = painted(color)
    source.save(filepath=str(path))
    bpy.data.images.remove(source)
    return bpy.data.images.load(str(path))


def add_textured_cube(name, image):
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    node = material.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = image
    material.node_tree.links.new(node.outputs[0], material.node_tree.nodes["Principled BSDF"].inputs[0])
    add_cube(name, (2 * len(bpy.data.objects), 0, 0), body=True).data.materials.append(material)


def shown_images():
    trees = {each.name: each.node_tree for each in bpy.data.materials if each.node_tree}
    return {name: node.image for name, tree in trees.items() for node in tree.nodes if node.type == "TEX_IMAGE"}


def color_of(image):
    """None for an image that does not load."""
    return tuple(round(each, 2) for each in image.pixels[:3]) if image and image.size[0] else None


def shown_colors():
    return {name: color_of(image) for name, image in shown_images().items()}
