"""The calls to Blender's own USD importer and exporter."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Scene
from pxr import Sdf

from ....model.report import AssetError
from ...blender_types import Context

# Everything comes in as plain objects at its own path; transforms and units are then set from the model.
IMPORT_OPTIONS = {
    "merge_parent_xform": False,
    "import_guide": True,
    "import_proxy": True,
    "import_visible_only": False,
    "support_scene_instancing": False,
    "apply_unit_conversion_scale": False,
    "set_frame_range": False,
    "create_world_material": False,
    # Blender binds no material to a Cube or a Sphere, so it would leave theirs out.
    "import_all_materials": True,
    "validate_meshes": True,
    "mtl_name_collision_mode": "MAKE_UNIQUE",
}
EXPORT_OPTIONS = {
    "root_prim_path": "/root",
    "merge_parent_xform": False,
    "use_instancing": False,
    "export_custom_properties": True,
    "author_blender_name": True,
    "convert_world_material": False,
    "export_textures_mode": "KEEP",
    "relative_paths": False,
    "allow_unicode": True,
}


@contextmanager
def _hook(event: str, listener: Callable[[Any], None]) -> Iterator[None]:
    """Hooks are global, so ours is there for our own call only. The stubs have no type for what they are given."""

    def call(usd_context: object) -> bool:
        listener(usd_context)
        return True

    members = {"bl_idname": "physics_assets_hook", "bl_label": "Physics Assets", event: staticmethod(call)}
    # The stubs do not list hooks among the classes that can be registered.
    hook: Any = type("PhysicsAssetsHook", (bpy.types.USDHook,), members)
    bpy.utils.register_class(hook)
    try:
        yield
    finally:
        bpy.utils.unregister_class(hook)


def import_visuals(path: Path, name: str) -> dict[str, list[ID]]:
    """The datablocks that Blender made, by prim path."""
    operator: Any = bpy.ops.wm.usd_import
    properties = operator.get_rna_type().properties
    # Only the user's own properties: the rest would come in twice. The option was renamed in Blender 5.
    user_only = "property_import_mode" if "property_import_mode" in properties else "attr_import_mode"
    prim_map: dict[str, list[ID]] = {}
    with _hook("on_import", lambda usd: prim_map.update({str(k): list(v) for k, v in usd.get_prim_map().items()})):
        _run(operator, name, filepath=str(path), **IMPORT_OPTIONS, **{user_only: "USER"})
    return prim_map


def export_visuals(context: Context, scene: Scene, folder: Path, name: str) -> Sdf.Layer:
    """The scene as a layer in memory. What Blender must put on disk goes into `folder`."""
    layer = Sdf.Layer.CreateAnonymous(".usda")

    def take(exported: Sdf.Layer) -> None:
        # Read back from Blender's file, the arrays would keep it mapped, and Windows could not delete it.
        layer.TransferContent(exported)
        exported.Clear()

    # Blender blames a missing plugin for a full disk, so find that out first.
    (folder / "room").write_bytes(bytes(2**14))
    (folder / "room").unlink()
    with (
        _hook("on_export", lambda usd: take(usd.get_stage().GetRootLayer())),
        context.temp_override(scene=scene, view_layer=scene.view_layers[0]),
    ):
        _run(bpy.ops.wm.usd_export, name, filepath=str(folder / "visuals.usda"), **EXPORT_OPTIONS)
    if layer.empty:
        raise AssetError(f"{name}: Blender's USD code wrote nothing")
    return layer


def _run(operator: Callable[..., object], name: str, **options: object) -> None:
    try:
        finished = operator(**options) == {"FINISHED"}
    except RuntimeError as error:
        raise AssetError(f"{name}: Blender's USD code failed: {' '.join(str(error).split())}") from error
    if not finished:
        raise AssetError(f"{name}: Blender's USD code gave up")
