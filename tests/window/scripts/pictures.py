"""The layout of the manual's pictures, and taking one with ImageMagick."""

import subprocess
from pathlib import Path

import bpy
from driver import settle

EDITOR_WIDTH = 340
"""That of the Properties editor in the default layout, on a screen of 1920 pixels."""


def take_picture(user, folder, name, band=None):
    """Of the viewport and the editor beside it, or of a band of this height across the viewport alone."""
    yield from settle()
    area = user.area()
    top = user.window.height - area.y - area.height
    crop = f"{user.window.width}x{area.height}+0+{top}"
    if band:
        crop = f"{area.width - 40}x{band}+20+{top + (area.height - band) // 2}"
    path = Path(folder, f"{name}.png")
    subprocess.run(["import", "-window", "root", "-crop", crop, "+repage", path], check=True)
    smaller = "+dither", "-posterize", "52", "-strip", "-quality", "95"
    subprocess.run(["mogrify", *smaller, path], check=True)


def arrange(user):
    """The Properties editor gets its usual width, and the timeline makes room."""
    with user.inside("DOPESHEET_EDITOR"):
        bpy.ops.screen.area_close()
    yield from settle()
    editor = user.area("PROPERTIES")
    yield from user.drag((editor.x - 2, editor.y + 200), (user.window.width - EDITOR_WIDTH - 4, editor.y + 200))
    with user.inside("OUTLINER"):
        bpy.ops.screen.area_close()
    yield from settle()
    shading, overlay = user.space.shading, user.space.overlay
    shading.studio_light, shading.show_cavity, shading.cavity_type = "paint.sl", True, "SCREEN"
    overlay.show_relationship_lines = overlay.show_text = user.space.show_gizmo_navigate = False
    shading.show_shadows, shading.shadow_intensity, user.space.show_region_tool_header = True, 0.25, False
    # Noise would double the size of the files.
    bpy.context.scene.render.dither_intensity = 0
    bpy.context.preferences.system.viewport_aa = "FXAA"
