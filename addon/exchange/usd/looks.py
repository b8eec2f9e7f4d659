"""The visuals of an export, which Blender writes for stand-in objects.

Stand-ins in a scene of their own have names that we chose, show hidden colliders and instances like any other
object, are not where the preview left them, and are written once however many objects share their mesh.
"""

import tempfile
from collections.abc import Container, Hashable
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Depsgraph, Object
from pxr import Sdf

from ....io.common.companions import Companion
from ....io.usd import Looks
from ....io.usd.tables import SHAPE_OF_TYPE
from ....model.asset import Node
from ....model.geometry.primitives import recognised
from ....model.report import AssetError, Report
from ....model.settings.collider import MESH_SHAPES
from ....model.transforms import as_vector
from ...blender_types import Context, find
from ...scene.meshes import MESH_LIKE, is_plain, mesh_of, plain_mesh, read_array
from ...scene.reader import SceneAsset
from ...scene.reader.context import source_of
from ..rollback import scratch_data
from .blender_calls import export_visuals
from .fingerprints import user_properties
from .textures import companions_of, stand_in_images

EXPORTED_AS_THEY_ARE = ("LIGHT", "CAMERA", "CURVES", "POINTCLOUD", "VOLUME")
FALLBACK_FOCAL_LENGTH = 50.0
WHITE = (1.0, 1.0, 1.0)


def export_looks(
    context: Context, found: SceneAsset, looks: Looks, target: Path, report: Report, left_out: Container[Node] = ()
) -> dict[str, Companion]:
    """Add the visuals to `looks`, and return the files behind their asset paths.

    Blender is not asked for the nodes in `left_out`.
    """
    companions: dict[str, Companion] = {}
    depsgraph = context.evaluated_depsgraph_get()
    shapes = {collider.node: collider.settings.shape for collider in found.asset.colliders}
    with scratch_data():
        stand_ins: dict[Hashable, Object] = {}
        names: dict[Node, str] = {}
        for node, obj in found.objects.items():
            if node in left_out:
                _note_primitive(node, obj, looks)
                continue
            shown = _is_shown(node, obj, shapes.get(node), report)
            if shown or node.source.prim_type in SHAPE_OF_TYPE:
                _note_primitive(node, obj, looks)
            shown = (shown and node not in looks.primitives) or (node in looks.primitives and bool(obj.material_slots))
            properties = user_properties(obj)
            if not (shown or properties):
                continue
            data = None if not shown or node in looks.primitives else plain_mesh(obj) or obj
            key = shown, data, tuple(slot.material for slot in obj.material_slots), repr(properties)
            if key not in stand_ins:
                stand_ins[key] = _stand_in(
                    f"physics_assets_{len(stand_ins)}", obj if shown else None, depsgraph, properties
                )
            names[node] = stand_ins[key].name
        if stand_ins:
            looks.layer, companions = _exported_layer(context, list(stand_ins.values()), target, report)
            _find_prims(looks, names, found)
    _keep_sensor_heights(looks, found)
    return companions


def _keep_sensor_heights(looks: Looks, found: SceneAsset) -> None:
    """Blender takes a camera's vertical aperture from the shape of the render. An imported camera has its own."""
    for node, path in looks.geometry.items():
        camera = found.objects[node].data
        if node.source.path and isinstance(camera, bpy.types.Camera) and camera.type == "PERSP":
            for prim in looks.layer.GetPrimAtPath(path).nameChildren:
                # Blender leaves out a value that is USD's fallback.
                lens = prim.attributes.get("focalLength")
                unit = (lens.default if lens else FALLBACK_FOCAL_LENGTH) / camera.lens
                for name, size in (
                    ("horizontalAperture", camera.sensor_width),
                    ("verticalAperture", camera.sensor_height),
                ):
                    (prim.attributes.get(name) or Sdf.AttributeSpec(prim, name, Sdf.ValueTypeNames.Float)).default = (
                        size * unit
                    )


def _is_shown(node: Node, obj: Object, shape: str | None, report: Report) -> bool:
    """Whether the object's own geometry goes into the file."""
    if obj.type == "EMPTY":
        return False
    if obj.type not in MESH_LIKE + EXPORTED_AS_THEY_ARE:
        report.dropped(obj.name, "data", f"an object of type {obj.type.lower()} is written as a plain transform")
        return False
    if (mesh := mesh_of(obj)) and (
        mesh.shape_keys or any(each.type in ("ARMATURE", "MESH_SEQUENCE_CACHE") for each in obj.modifiers)
    ):
        report.approximated(obj.name, "deformation", "the mesh is written as it is on the current frame")
    if node.collision_only and shape is None and not node.source.path:
        report.dropped(obj.name, "data", "it is hidden from renders and is no collider, so its geometry is left out")
        return False
    return not node.collision_only or shape is None or shape in MESH_SHAPES or node.source.prim_type == "Mesh"


def _note_primitive(node: Node, obj: Object, looks: Looks) -> None:
    """An imported Cube or Sphere whose mesh was not edited goes out exact again."""
    if (
        node.source.prim_type in SHAPE_OF_TYPE
        and (mesh := plain_mesh(obj))
        and len(obj.material_slots) <= 1
        and not mesh.uv_layers
    ):
        vertices = read_array(mesh.vertices, "co", 3, np.float32).astype(float) * looks.metres
        if primitive := recognised(SHAPE_OF_TYPE[node.source.prim_type], vertices):
            looks.primitives[node] = primitive
            if (colour := as_vector(obj.color[:3])) != WHITE:
                looks.colours[node] = colour


def _stand_in(name: str, obj: Object | None, depsgraph: Depsgraph, properties: dict[str, object]) -> Object:
    data = obj and obj.data
    if obj and obj.type in MESH_LIKE and not is_plain(obj):
        try:
            data = bpy.data.meshes.new_from_object(
                obj.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
            )
        except RuntimeError:
            # It evaluates to no mesh: only to instances, say, which are nodes of their own.
            data = None
    stand_in = bpy.data.objects.new(name, data)
    for own, original in zip(stand_in.material_slots, obj.material_slots if obj else (), strict=False):
        if original.link == "OBJECT":
            own.link, own.material = "OBJECT", original.material
    for key, value in properties.items():
        stand_in[key] = value
    return stand_in


def _exported_layer(
    context: Context, stand_ins: list[Object], target: Path, report: Report
) -> tuple[Sdf.Layer, dict[str, Companion]]:
    scene = bpy.data.scenes.new("Physics Assets Export")
    for each in stand_ins:
        scene.collection.objects.link(each)
    try:
        with tempfile.TemporaryDirectory() as folder:
            with stand_in_images(stand_ins, Path(folder)) as images:
                layer = export_visuals(context, scene, Path(folder), target.name)
            return layer, companions_of(layer, images, report)
    except OSError as error:
        raise AssetError(f"{target.name}: cannot be written: in the temporary folder: {error.strerror}") from error


def _find_prims(looks: Looks, names: dict[Node, str], found: SceneAsset) -> None:
    def blender_name(spec: Sdf.PrimSpec, kind: str) -> str | None:
        attribute = spec.attributes.get(f"userProperties:blender:{kind}_name")
        return attribute.default if attribute else None

    root = looks.layer.GetPrimAtPath("/root")
    paths = {blender_name(spec, "object"): spec.path for spec in root.nameChildren}
    looks.geometry = {node: paths[name] for node, name in names.items() if name in paths}
    physics = {datablock.name: material for material, datablock in found.materials.items()}
    folder = root.nameChildren.get("_materials")
    # Blender writes them in an order that changes from run to run.
    for spec in sorted(folder.nameChildren, key=lambda spec: spec.name) if folder else ():
        name = blender_name(spec, "data") or spec.name
        datablock = find(bpy.data.materials, name)
        looks.materials[spec.path] = name, source_of(datablock), physics.get(name)
