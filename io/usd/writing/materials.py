"""Materials, and the physics scene with its gravity and default material."""

import numpy as np
from pxr import Gf, Sdf

from ....model.asset import Source
from ....model.settings import MaterialSettings
from ....model.settings.declaration import same_value, settings_of
from .. import tables
from ..reading.materials import bound_path
from ..specs import schemas_of
from .context import WriteContext
from .foreign import write_foreign
from .prims import PrimWriter


def write_materials(context: WriteContext) -> None:
    """A Blender material is one prim, with its shaders and our physics. An imported one that was not edited gets its
    own shaders back later, and not Blender's."""
    with_looks, looks, layout = {}, context.looks, context.layout
    for look, (name, source, material) in looks.materials.items():
        path = layout.place_resource(name, source, "Looks", may_be_instanced=material is None)
        if look in looks.unedited_materials or layout.is_in_place(source):
            prim = context.define(path, "Material")
        else:
            prim = context.copy_look(look, path)
            context.reshaded.add(path)
        context.label(prim, name, source)
        context.note_import(prim, name, source)
        context.look_paths[look] = prim.path
        with_looks[material] = prim
    for material in context.asset.materials:
        prim = with_looks.get(material)
        if prim is None:
            prim = context.define(layout.place_resource(material.name, material.source, "Looks"), "Material")
            context.label(prim, material.name, material.source)
        write_foreign(prim, material.name, material.source, context)
        _write_physics(prim, material.settings)
        context.material_paths[material] = prim.path


def _write_physics(prim: PrimWriter, settings: MaterialSettings) -> None:
    prim.write(tables.MATERIAL, settings)
    prim.write(tables.PHYSX_MATERIAL, settings)


def write_scene(context: WriteContext) -> None:
    asset, layout = context.asset, context.layout
    prim = context.define(layout.place_scene(asset.source), "PhysicsScene")
    write_foreign(prim, prim.path.name, asset.source, context)
    prim.write(tables.SCENE, asset.settings)
    magnitude = float(np.linalg.norm(asset.gravity))
    direction = np.array(asset.gravity) / magnitude if magnitude else np.array([0.0, 0.0, -1.0])
    prim.set("physics:gravityDirection", "vector3f", Gf.Vec3f(*(context.units.turn[:3, :3].T @ direction + 0.0)))
    prim.set("physics:gravityMagnitude", "float", magnitude / context.units.metres)

    context.default_material_path = _write_default_material(context)
    prim.bind(context.default_material_path, "physics")


def _write_default_material(context: WriteContext) -> Sdf.Path:
    """As the material that the imported scene was bound to, unless colliders use that one with other values."""
    asset, source = context.asset, Source()
    if original := context.layout.original_of(asset.source):
        path = bound_path(original.stage.GetPrimAtPath(asset.source.path), "physics")
        if path and tables.MATERIAL.api in schemas_of(original.prim(path)):
            source = Source(path, "Material", path.rpartition("/")[2], origin=asset.source.origin)
    for material, path in context.material_paths.items():
        if source.path and (material.source.origin, material.source.path) == (source.origin, source.path):
            pairs = (
                (getattr(material.settings, each), getattr(asset.default_material, each))
                for each in settings_of(MaterialSettings)
            )
            if all(same_value(*pair) for pair in pairs):
                return path
            source = Source()
    name = source.name or "DefaultMaterial"
    if source.path and (source.origin, Sdf.Path(source.path)) in context.layout.moved:
        # It is some mesh's look as well, and would give that mesh its physics.
        name, source = "DefaultMaterial", Source()
    default = context.define(context.layout.place_resource(name, source, "Looks"), "Material")
    context.note_import(default, name, source)
    _write_physics(default, asset.default_material)
    return default.path
