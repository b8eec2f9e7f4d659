"""Materials, and the physics scene with its gravity and default material."""

import numpy as np
from pxr import Gf

from ....model.asset import Source
from ....model.settings import MaterialSettings
from .. import tables
from .context import WriteContext
from .foreign import write_foreign
from .prims import PrimWriter


def write_materials(context: WriteContext) -> None:
    """A Blender material is one prim, with Blender's shaders and our physics."""
    with_looks = {}
    for look, (name, source, material) in context.looks.materials.items():
        prim = context.copy_look(look, context.layout.place_resource(name, source, "Looks"))
        context.label(prim, name, source)
        context.look_paths[look] = prim.path
        with_looks[material] = prim
    for material in context.asset.materials:
        prim = with_looks.get(material)
        if prim is None:
            prim = context.define(context.layout.place_resource(material.name, material.source, "Looks"), "Material")
            context.label(prim, material.name, material.source)
        write_foreign(prim, material.name, material.source, context)
        _write_physics(prim, material.settings)
        context.material_paths[material] = prim.path


def _write_physics(prim: PrimWriter, settings: MaterialSettings) -> None:
    prim.write(tables.MATERIAL, settings)
    prim.write(tables.PHYSX_MATERIAL, settings)


def write_scene(context: WriteContext) -> None:
    asset, layout = context.asset, context.layout
    prim = context.define(layout.place_resource(asset.source.name or "PhysicsScene", asset.source), "PhysicsScene")
    write_foreign(prim, prim.path.name, asset.source, context)
    prim.write(tables.SCENE, asset.settings)
    magnitude = float(np.linalg.norm(asset.gravity))
    direction = np.array(asset.gravity) / magnitude if magnitude else np.array([0.0, 0.0, -1.0])
    prim.set("physics:gravityDirection", "vector3f", Gf.Vec3f(*(context.units.turn[:3, :3].T @ direction + 0.0)))
    prim.set("physics:gravityMagnitude", "float", magnitude / context.units.metres)

    default = context.define(layout.place_resource("DefaultMaterial", Source(), "Looks"), "Material")
    _write_physics(default, asset.default_material)
    prim.bind(default.path, "physics")
    context.default_material_path = default.path
