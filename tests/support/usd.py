"""Small USD files written in a test, and their way through Blender."""

import bpy
from pxr import Usd

from physics_assets.addon.exchange import export_file, import_file
from physics_assets.addon.scene.reader import read_scene
from physics_assets.io.usd import read_file
from physics_assets.model.report import Report

BODY = '(prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])'
COLLIDER = '(prepend apiSchemas = ["PhysicsCollisionAPI"])'


def write_usda(folder, prims, metadata='metersPerUnit = 1; upAxis = "Z"', name="asset"):
    """A file whose default prim `/World` holds `prims`."""
    path = folder / f"{name}.usda"
    # USDA wants a new line before the brace that closes a prim.
    prims = prims.replace(" }", "\n}")
    path.write_text(
        f'#usda 1.0\n(\ndefaultPrim = "World"; {metadata}\n)\ndef Xform "World"\n{{\n{prims}\n}}\n', "utf-8"
    )
    return path


def placed(x, y, z, scale=(1, 1, 1), turn=0):
    """Transform attributes, with `turn` degrees about Z."""
    return f"""
        double3 xformOp:translate = {x, y, z}
        float xformOp:rotateZ = {turn}
        float3 xformOp:scale = {scale}
        uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateZ", "xformOp:scale"]
    """


def read(path):
    report = Report()
    return read_file(path, report), report


def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def imported(path):
    """The model of the Blender scene after importing into an empty one, and the import's report."""
    empty_scene()
    report = Report()
    import_file(bpy.context, path, report)
    return read_scene(bpy.context).asset, report


def exported(path, **options):
    """The stage that the scene is exported as, and the export's report."""
    report = Report()
    export_file(bpy.context, path, report, **options)
    stage = Usd.Stage.Open(str(path))
    stage.Reload()
    return stage, report


def converted(path, **options):
    imported(path)
    return exported(path.with_name(f"{path.stem}_out.usda"), **options)


def named(parts, name):
    return next(part for part in parts if getattr(part, "node", part).name == name)


def apis(prim):
    return list(prim.GetPrimTypeInfo().GetAppliedAPISchemas())


def add_cube(name, location=(0, 0, 0), scale=(1, 1, 1), parent=None, body=False, shape="BOX"):
    """A cube of 1 m with a collider."""
    bpy.ops.mesh.primitive_cube_add(size=1, location=location)
    obj = bpy.context.object
    obj.name, obj.scale, obj.parent = name, scale, parent
    obj.physics_assets.body.enabled = body
    if shape:
        obj.physics_assets.collider.enabled = True
        obj.physics_assets.collider.shape = shape
    return obj


def add_empty(name, location=(0, 0, 0), parent=None):
    obj = bpy.data.objects.new(name, None)
    obj.location, obj.parent = location, parent
    bpy.context.scene.collection.objects.link(obj)
    return obj


def add_joint(name, kind, location, first, second):
    joint = add_empty(name, location).physics_assets.joint
    joint.enabled, joint.kind, joint.body0, joint.body1 = True, kind, first, second
    return joint
