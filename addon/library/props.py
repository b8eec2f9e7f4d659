"""One file of a library as a prop: one body at the origin, with fitted colliders and a material."""

import re
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...io.common.file_names import readable
from ...model.analysis.summary import summarize
from ...model.report import NOT_PHYSICS, AssetError, Report
from ...model.transforms import Array, compose
from ..authoring.bodies import add_compounds, remove_physics
from ..authoring.collision_meshes import adopt_named_meshes, physics_material
from ..authoring.heaps import bare_instances, instance_pieces
from ..authoring.materials import shared_material
from ..authoring.objects import Geometry, current_scene, editable_physics, new_object
from ..authoring.parts import make_dynamic, read_physics
from ..blender_types import current_context
from ..checking.scene_checks import check_scene
from ..exchange import headless
from ..properties.access import has_part
from ..scene.placement import unit_scale
from ..scene.reader import read_scene
from .jobs import Recipe, Result
from .mesh_files import files_read, load_meshes

USUAL_SIZES = (0.005, 20.0)
"""m. A prop that is smaller or larger was probably modelled in another unit."""
_COARSER_LEVEL = re.compile(r"(?i)[_. -]lod_?0*[1-9]\d*(\.\d+)?$")


def rig_file(source: Path, output: Path, recipe: Recipe) -> Result:
    """This replaces the open file."""
    report = Report()
    try:
        load_meshes(source, recipe.up, report)
        reads = files_read(source)
        size = _make_prop(readable(source.stem), recipe, report)
        findings, summary = check_scene(current_context()), summarize(read_physics().asset)
        headless.save(output, report)
    except Exception as error:
        cause = str(error) if isinstance(error, AssetError) else f"unexpected {type(error).__name__}: {error}"
        said = [entry.message for entry in report if entry.subject == source.name][:1]
        return Result("; ".join([cause.removeprefix(f"{source.name}: "), *said]))
    checked = {finding.message for finding in findings}
    return Result(
        mass=summary["dynamic_mass"],
        size=size.tolist(),
        colliders=len(summary["colliders"]),
        findings=[finding.as_dict() for finding in findings],
        report=[str(entry) for entry in report if entry.message not in checked],
        reads=list(map(str, reads)),
    )


def _make_prop(name: str, recipe: Recipe, report: Report) -> Array:
    """Returns its size in metres. A file that has bodies keeps its physics."""
    if current_context().mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    scene = current_scene()
    scene.frame_set(scene.frame_start)
    is_rigged = bool(read_physics().asset.bodies)
    _drop_cameras_and_lights(report)
    if not is_rigged:
        _freeze(report)
        _realize_instances()
    read = read_scene(current_context(), animation=False)
    geometry, hidden = Geometry(), {obj for node, obj in read.objects.items() if node.collision_only}
    objects = list(current_context().view_layer.objects)
    surface = geometry.surface(obj for obj in objects if obj not in hidden) or geometry.surface(objects)
    if surface is None:
        raise AssetError("it has no faces to make a prop of")
    if not np.isfinite(surface.vertices).all():
        raise AssetError("one of its vertices or transforms is not a number")
    corners = recipe.scale * surface.vertices[np.unique(surface.triangles)]
    low, high = corners.min(0), corners.max(0)
    if (low == high).all():
        raise AssetError("all its vertices are at one point")
    middle = (low + high) / 2
    origin = {"BASE": np.array([*middle[:2], low[2]]), "CENTER": middle, "KEEP": np.zeros(3)}[recipe.origin]
    root = _gather(name, compose(-origin, scale=(recipe.scale,) * 3))
    if is_rigged:
        report.warn(name, "", "it has bodies already, so its physics is kept as it is")
    else:
        _add_physics(root, objects, hidden, recipe.material)
    size = (high - low) * unit_scale(scene)
    if not USUAL_SIZES[0] <= size.max() <= USUAL_SIZES[1]:
        report.warn(name, "", f"it is {size.max():.4g} m long; if the file is not in meters, give --scale")
    return size


def _drop_cameras_and_lights(report: Report) -> None:
    parents = {obj.parent for obj in current_scene().objects}
    for obj in list(current_scene().objects):
        if obj.type in ("CAMERA", "LIGHT", "LIGHT_PROBE", "SPEAKER") and obj not in parents:
            report.dropped(obj.name, "", f"a {obj.type.lower()} is no part of a prop", code=NOT_PHYSICS)
            bpy.data.objects.remove(obj)
    # Until this, the view layer lists None for each.
    current_context().view_layer.update()


def _freeze(report: Report) -> None:
    for obj in current_scene().objects:
        if obj.animation_data and (obj.animation_data.action or obj.animation_data.nla_tracks):
            report.dropped(obj.name, "animation", "a prop is rigid, and keeps the pose of the first frame")
            obj.animation_data_clear()


def _realize_instances() -> None:
    """Only an object can have a collider."""
    geometry = Geometry()
    instancers = bare_instances(current_context().view_layer.objects)
    depsgraph = current_context().evaluated_depsgraph_get()
    pieces = {obj: instance_pieces(obj, geometry) for obj in instancers}
    own = {
        obj: bpy.data.meshes.new_from_object(obj.evaluated_get(depsgraph)) for obj in instancers if obj.type == "MESH"
    }
    for obj in instancers:
        for piece in pieces[obj]:
            new_object(f"{obj.name} Part", piece.mesh, piece.matrix, beside=obj)
        obj.instance_type = "NONE"
        obj.modifiers.clear()
        if obj in own:
            obj.data = own[obj]
            if not own[obj].polygons:
                own[obj].clear_geometry()


def _gather(name: str, motion: Array) -> Object:
    """An Empty at the origin, with all the objects moved below it. Hidden ones come too, as they may cut the others."""
    tops = [obj for obj in current_scene().objects if obj.parent is None]
    for obj in tops:
        editable_physics(obj)
    root = new_object(name, None, np.eye(4))
    # The file's own object often has the same name.
    root.rename(name, mode="ALWAYS")
    for obj in tops:
        obj.parent, obj.matrix_parent_inverse = root, Matrix(motion.tolist())
    return root


def _add_physics(root: Object, objects: list[Object], hidden: set[Object], preset: str) -> None:
    given = {*adopt_named_meshes([root]), *(obj for obj in objects if has_part(obj, "collider"))}
    unseen = {obj for obj in objects if obj in hidden or _COARSER_LEVEL.search(obj.name)} - given
    # A file that has colliders but no body, as scenery does, needs no more of them.
    if not any(not obj.hide_render for obj in given):
        colliding = set(add_compounds([root]))
        remove_physics(unseen if colliding - unseen else (), "COLLIDER")
    make_dynamic([root])
    for obj in objects:
        if has_part(obj, "collider") and physics_material(obj) is None:
            editable_physics(obj).collider.material = shared_material(preset)
