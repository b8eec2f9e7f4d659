"""Small Blender scenes for tests of the preview, and ways to look at them. Unlike its neighbours, this needs `bpy`."""

import bpy
import numpy as np
from mathutils import Matrix

from physics_assets.addon import preview
from physics_assets.addon.scene.keyframes import write_curve

GRAVITY = 9.81
CHANNELS = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
CORNERS = [(x, y, z) for x in (-0.1, 0.1) for y in (-0.1, 0.1) for z in (-0.1, 0.1)]
FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
ops = bpy.ops.physics_assets


def empty(name, location=(0, 0, 0), data=None, **attributes):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    obj.location = location
    for attribute, value in attributes.items():
        setattr(obj, attribute, value)
    return obj


def box(name="Box", location=(0, 0, 1), kind="DYNAMIC", body=None, **attributes):
    """A cube of 0.2 units with a collider and, unless `kind` is None, a body with these settings."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(CORNERS, [], FACES)
    obj = empty(name, location, mesh, **attributes)
    obj.physics_assets.collider.enabled = True
    if kind:
        for setting, value in {"enabled": True, "kind": kind, "angular_damping": 0, **(body or {})}.items():
            setattr(obj.physics_assets.body, setting, value)
    return obj


def tumbler(name="Box", location=(0, 0, 1), **attributes):
    return box(name, location, body={"angular_velocity": (2, -3, 1), "linear_velocity": (0.5, 0, 1)}, **attributes)


def floor(kind=None):
    """Its top is at zero."""
    return box("Floor", (0, 0, -0.1), kind, scale=(50, 50, 1))


def hinge(first, second, location, **attributes):
    """About the world's Y axis."""
    obj = empty("Hinge", location, **attributes)
    joint = obj.physics_assets.joint
    joint.enabled, joint.kind, joint.axis, joint.body0, joint.body1 = True, "REVOLUTE", "Y", first, second
    return obj


def pendulum():
    bob = box("Bob", (0.5, 0, 1))
    return bob, hinge(None, bob, (0, 0, 1))


def key(obj, path, values, index=0):
    """Linear keys from a dictionary by frame."""
    write_curve(obj, path, np.array(list(values)), np.array(list(values.values())), index)


def drive(obj, path, index, source, source_path, expression="value"):
    driver = obj.driver_add(path, index).driver
    variable = driver.variables.new()
    variable.name, variable.targets[0].id, variable.targets[0].data_path = "value", source, source_path
    driver.expression = expression


def adopt(parent, child):
    """As Ctrl+P does: the child stays where it is."""
    bpy.context.view_layer.update()
    child.parent, child.matrix_parent_inverse = parent, parent.matrix_world.inverted()


def linked(folder, obj):
    """The object, moved to a library and linked from there into the scene."""
    path, name = str(folder / "library.blend"), obj.name
    bpy.data.libraries.write(path, {obj})
    bpy.data.objects.remove(obj)
    with bpy.data.libraries.load(path, link=True) as (_, wanted):
        wanted.objects = [name]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    return wanted.objects[0]


def world(obj):
    """As Blender evaluates it, which is what the viewport draws."""
    return np.array(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world)


def where(obj):
    return world(obj)[:3, 3]


def channels(objects=None):
    """Every stored transform value by object name, to compare exactly."""
    return {
        obj.name: (*(tuple(getattr(obj, each)) for each in CHANNELS), Matrix(obj.matrix_parent_inverse))
        for obj in (bpy.data.objects if objects is None else objects)
    }


def play(last, first=None):
    scene = bpy.context.scene
    for frame in range(scene.frame_current + 1 if first is None else first, last + 1):
        scene.frame_set(frame)


def fresh(obj, frame):
    """Where a new preview has the object at a frame."""
    ops.preview_stop()
    bpy.context.scene.frame_set(bpy.context.scene.frame_start)
    ops.preview_start()
    play(frame)
    return world(obj)


def session():
    return preview.current(bpy.context.scene)


def notes():
    return str(session().report)
