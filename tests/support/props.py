"""Blender objects to set physics up on, for tests that run in `bpy`."""

import runpy

import bpy
import numpy as np

from physics_assets.addon.scene.reader import read_scene
from physics_assets.model.mass import mass_properties

from .files import ROOT


def primitive(kind, name="", location=(0, 0, 0), rotation=(0, 0, 0), scale=(1, 1, 1), parent=None, **options):
    """One of Blender's own meshes, such as "cube" or "uv_sphere". The transform is the object's, under its parent."""
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**options)
    obj = bpy.context.object
    obj.name = name or obj.name
    obj.location, obj.rotation_euler, obj.scale, obj.parent = location, rotation, scale, parent
    return obj


def box(name, location=(0, 0, 0), size=(1, 1, 1), **placement):
    """Its size is in the mesh, and its scale is 1."""
    obj = primitive("cube", name, location, size=1, **placement)
    for vertex in obj.data.vertices:
        vertex.co = np.multiply(vertex.co, size)
    return obj


def empty(name, location=(0, 0, 0), parent=None):
    obj = bpy.data.objects.new(name, None)
    bpy.context.collection.objects.link(obj)
    obj.location, obj.parent = location, parent
    return obj


def select(*objects):
    """The last is the active one."""
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[-1] if objects else None


def asset():
    return read_scene(bpy.context).asset


def named(parts, name):
    return next(part for part in parts if part.node.name == name)


def mass_of(name):
    model = asset()
    body = named(model.bodies, name)
    return mass_properties(body, model.colliders_by_body()[body])


def track(trajectory, name, what="position"):
    return np.array(next(body for body in trajectory["bodies"] if body["name"] == name)[what])


def turn_about(trajectory, name, axis):
    """The angle of a body that starts unturned and turns about one world axis."""
    quaternions = track(trajectory, name, "orientation")
    return np.unwrap(2 * np.arctan2(quaternions[:, "XYZ".index(axis)], quaternions[:, 3]))


def build_example(name, *arguments):
    return runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["build"](*arguments)
