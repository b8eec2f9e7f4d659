"""Draw every setting, panel and menu with its sub-panels open, and every overlay, at rest and in a preview."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
from driver import run, settle, until
from panel_watch import PanelWatch


def script(user, folder):
    from physics_assets.addon.overlays import painter
    from physics_assets.addon.overlays.handlers import sheet_of
    from physics_assets.addon.overlays.palette import palette
    from support import showroom

    watch, inks, paint = PanelWatch(), set(), painter.paint
    painter.paint = lambda context, strokes: (paint(context, strokes), inks.update(each.ink for each in strokes))
    scene, objects = bpy.context.scene, bpy.data.objects
    with user.inside():
        showroom.build()
        showroom.furnish()
    yield from user.look((0, 0, 1), (-0.2, 1, -0.5), 9)
    yield from user.sidebar()
    yield from until(lambda: not sheet_of(bpy.context).is_behind, "the colliders are cooked")
    yield from local_view(user, inks)

    with user.inside():
        bpy.ops.physics_assets.export_collada(filepath=str(Path(folder, "showroom.dae")))
        bpy.ops.physics_assets.check()
        bpy.ops.physics_assets.compare(engine="MUJOCO", seconds=0.2)
        bpy.ops.physics_assets.preview_start()
    scene.frame_set(2)
    yield from settle()
    assert inks == palette(bpy.context).keys(), f"never drawn: {palette(bpy.context).keys() - inks}"

    properties = user.area("PROPERTIES").spaces.active
    for tab in ("SCENE", "COLLECTION", "MATERIAL", "PHYSICS"):
        yield from user.select(objects["Box"])
        properties.context = tab
        yield from settle(2)
    yield from user.move(user.pixel((0, 0, 1)))
    for name in ("VIEW3D_PT_overlay", *watch.menus):
        with user.inside():
            (bpy.ops.wm.call_panel if "_PT_" in name else bpy.ops.wm.call_menu)(name=name)
        yield
        yield from user.press("ESC")
    for obj in [each for each in objects if each.name == "Free Arm" or "Arm" not in each.name]:
        yield from user.select(obj)
    with user.inside():
        bpy.ops.physics_assets.preview_stop()
    yield from settle()

    assert not watch.never_drawn, f"never drawn: {watch.never_drawn}"
    assert not (missing := every_setting() - watch.drawn), f"in no panel: {sorted(missing)}"
    yield from disable(user, inks)


def every_setting():
    from physics_assets.model import settings
    from physics_assets.model.settings.declaration import walk_settings

    homes = {
        "Object.physics_assets.body.": settings.BodySettings,
        "Object.physics_assets.collider.": settings.ColliderSettings,
        "Object.physics_assets.joint.": settings.JointSettings,
        "Object.physics_assets.joint.tendons[0].": settings.TendonSettings,
        "Object.physics_assets.articulation.": settings.ArticulationSettings,
        "Material.physics_assets.": settings.MaterialSettings,
        "Collection.physics_assets.": settings.GroupSettings,
        "Scene.physics_assets.": settings.SceneSettings,
    }
    assert {kind.__name__ for kind in homes.values()} == set(settings.__all__)
    return {path for home, kind in homes.items() for path, _ in walk_settings(kind, home)}


def local_view(user, inks):
    """It leaves only the chosen object's lines, and Blender's own switch leaves none."""
    before = set(inks)
    yield from user.select(bpy.data.objects["Cylinder"])
    for switch, expected in ((True, {"kinematic"}), (False, set())):
        user.space.overlay.show_overlays = switch
        inks.clear()
        with user.inside():
            bpy.ops.view3d.localview(frame_selected=False)
        yield from settle()
        assert inks == expected, inks
    user.space.overlay.show_overlays = True
    inks |= before


def disable(user, inks):
    sys.modules["physics_assets"].unregister()
    inks.clear()
    yield from user.look((0, 0, 0), (0, 1, -1), 9)
    assert not inks


run(script)
