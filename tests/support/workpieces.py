"""Furniture, vehicles and walls as artists leave them: with modifiers, unapplied scale and odd origins."""

import math
from itertools import pairwise

import bpy
import numpy as np
from mathutils import Euler, Matrix, Vector

from .props import primitive


def odd_origin(obj, offset):
    """Moves the origin, and leaves the mesh where it is."""
    obj.data.transform(Matrix.Translation(-Vector(offset)))
    obj.location = obj.matrix_basis @ Vector(offset)
    return obj


def board(name, center, size, parent=None):
    obj = odd_origin(primitive("cube", name, center, scale=size, size=1), (0.5, -0.5, 1.5))
    obj.modifiers.new("Bevel", "BEVEL").width = 0.02
    return attach(obj, parent)


def attach(obj, parent):
    bpy.context.view_layer.update()
    if parent:
        obj.parent, obj.matrix_parent_inverse = parent, parent.matrix_world.inverted()
    return obj


def boards(name, *boxes):
    """One mesh of several (centre, size) boxes, with its origin at the world's."""
    corners = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
    quads = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
    mesh = bpy.data.meshes.new(name)
    vertices = np.concatenate([center + corners * size for center, size in boxes])
    mesh.from_pydata(vertices.tolist(), [], np.concatenate([quads + 8 * n for n in range(len(boxes))]).tolist())
    obj = bpy.data.objects.new(name, mesh)
    bpy.context.collection.objects.link(obj)
    return obj


def carcass(width=0.6, depth=0.5, height=0.8, *, back=True):
    """Open toward -Y, with its front at y = 0 and its floor at z = 0."""
    y, z = depth / 2, height / 2
    sides = [((x * (width / 2 - 0.01), y, z), (0.02, depth, height)) for x in (-1, 1)]
    decks = [((0, y, each), (width - 0.04, depth, 0.02)) for each in (0.01, height - 0.01)]
    return boards("Carcass", *sides, *decks, *[((0, depth - 0.01, z), (width - 0.04, 0.02, height - 0.04))] * back)


def place(angle=0.0, location=(0, 0, 0), *, applied=False, tilt=0.0):
    """Turns and moves the whole scene, and returns that motion. `applied` puts it into the meshes."""
    motion = Matrix.LocRotScale(location, Euler((0, tilt, angle)), None)
    bpy.context.view_layer.update()
    for obj in bpy.context.scene.objects:
        if applied:
            obj.data.transform(obj.matrix_world.inverted() @ motion @ obj.matrix_world)
        elif obj.parent is None:
            obj.matrix_world = motion @ obj.matrix_world
    bpy.context.view_layer.update()
    return np.array(motion)


def vehicle(places, radius=0.25, size=(1.6, 0.8, 0.15), height=None, *, parented=False, sides=24):
    """A chassis, and a wheel with its axle along Y at each (x, y)."""
    chassis, wheels = board("Chassis", (0, 0, height or 1.7 * radius), size), []
    for number, (x, y) in enumerate(places):
        turn, scale = (math.copysign(math.pi / 2, y), 0, 0), (radius, radius, radius / 5)
        wheel = primitive("cylinder", f"Wheel {number}", (x, y, radius), turn, scale, vertices=sides)
        wheel.modifiers.new("Bevel", "BEVEL").width = 0.03
        wheels.append(attach(odd_origin(wheel, (0.3, 1, 2)), chassis if parented else None))
    return chassis, wheels


def array_wall(columns, courses, mortar=0.0):
    """Of bricks 0.2 by 0.1 by 0.06."""
    wall = odd_origin(primitive("cube", "Wall", (0, 0, 0.03), scale=(0.2, 0.1, 0.06), size=1), (2, 1, 0))
    for count, offset in ((columns, (1 + mortar / 0.2, 0, 0)), (courses, (0, 0, 1 + mortar / 0.06))):
        array = wall.modifiers.new("Array", "ARRAY")
        array.count, array.relative_offset_displace = count, offset
    return wall


def nodes_wall(columns, courses, brick=None, *, realize=False):
    """Geometry Nodes instance a cube, or the object `brick`, on a grid of points."""
    points = [(0.2 * x + 0.1 * (z % 2), 0, 0.03 + 0.06 * z) for z in range(courses) for x in range(columns)]
    mesh = bpy.data.meshes.new("Wall")
    mesh.from_pydata(points, [], [])
    wall = bpy.data.objects.new("Wall", mesh)
    bpy.context.collection.objects.link(wall)
    tree = bpy.data.node_groups.new("Bricks", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    chain = ["NodeGroupInput", "GeometryNodeInstanceOnPoints", *["GeometryNodeRealizeInstances"] * realize]
    nodes = [tree.nodes.new(kind) for kind in (*chain, "NodeGroupOutput")]
    for first, second in pairwise(nodes):
        tree.links.new(first.outputs[0], second.inputs[0])
    if brick:
        source = tree.nodes.new("GeometryNodeObjectInfo")
        source.inputs["Object"].default_value, source.inputs["As Instance"].default_value = brick, True
    else:
        source = tree.nodes.new("GeometryNodeMeshCube")
        source.inputs["Size"].default_value = (0.2, 0.1, 0.06)
    tree.links.new(source.outputs["Geometry" if brick else "Mesh"], nodes[1].inputs["Instance"])
    wall.modifiers.new("Bricks", "NODES").node_group = tree
    return wall


def open_crate(size=(0.5, 0.3, 0.3)):
    """Five faces, standing on z = 0."""
    whole = boards("Whole", ((0, 0, size[2] / 2), size))
    mesh = bpy.data.meshes.new("Crate")
    mesh.from_pydata([each.co for each in whole.data.vertices], [], [each.vertices for each in whole.data.polygons[:5]])
    whole.data, whole.name = mesh, "Crate"
    return whole
