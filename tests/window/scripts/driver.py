"""Drives Blender's window from the inside, with simulated events.

A script is a generator. Each `yield` lets Blender handle its events and redraw once, so nothing depends on the clock.
"""

import contextlib
import importlib.util
import os
import sys
import time
import traceback
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Matrix, Vector

ROOT = Path(__file__).resolve().parents[3]
sys.path.insert(0, str(ROOT / "tests"))

FINISHED = "The script ran to its end"
PATIENCE_SECONDS = 60


def load_extension():
    spec = importlib.util.spec_from_file_location("physics_assets", ROOT / "__init__.py")
    sys.modules[spec.name] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    package.register()
    return package


def run(script):
    """Play `script(user, *arguments)` in an empty scene, then leave."""
    preferences = bpy.context.preferences
    preferences.use_preferences_save = preferences.view.show_splash = preferences.view.show_tooltips = False
    preferences.view.smooth_view = 0
    preferences.view.filebrowser_display_type = "SCREEN"
    preferences.system.viewport_aa = "OFF"
    for obj in list(bpy.data.objects):
        bpy.data.objects.remove(obj)
    sys.path.append(str(Path(sys.argv[sys.argv.index("--") + 1], "wheels")))
    load_extension()

    def steps():
        user = User()
        # Without a graphics card, the floor's grid takes most of a redraw.
        overlay = user.space.overlay
        overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = overlay.show_cursor = False
        yield from settle()
        yield from script(user, *sys.argv[sys.argv.index("--") + 1 :])

    def step(remaining=steps()):  # noqa: B008
        try:
            next(remaining)
            return 0.01
        except StopIteration:
            print(FINISHED, flush=True)
            with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
                bpy.ops.wm.quit_blender()
            return None
        except Exception:
            traceback.print_exc()
        # The test may have been stopped, and its pipe closed; Blender must not stay behind then.
        with contextlib.suppress(OSError):
            sys.stdout.flush()
        os._exit(1)

    bpy.app.timers.register(step, persistent=True)


def block(name, location, size):
    bpy.ops.mesh.primitive_cube_add(size=1, location=location)
    obj = bpy.context.view_layer.objects.active
    obj.name = name
    obj.data.transform(Matrix.Diagonal((*size, 1)))
    return obj


def frames(count):
    """Wait while the timeline plays."""
    scene = bpy.context.scene
    end = scene.frame_current + count
    yield from until(lambda: scene.frame_current >= end, f"{count} frames have played")


def settle(redraws=3):
    for _ in range(redraws):
        yield


def until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        yield


class User:
    """Places are pixels from the window's lower left corner."""

    def __init__(self):
        self.mouse = (0, 0)

    @property
    def window(self):
        return bpy.context.window_manager.windows[0]

    def area(self, kind="VIEW_3D"):
        return next(area for area in self.window.screen.areas if area.type == kind)

    def region(self, kind="WINDOW", area="VIEW_3D"):
        return next(region for region in self.area(area).regions if region.type == kind)

    @property
    def space(self):
        return self.area().spaces.active

    def inside(self, area="VIEW_3D"):
        """A context for calling operators."""
        return bpy.context.temp_override(window=self.window, area=self.area(area), region=self.region(area=area))

    def look(self, at, toward, distance):
        view = self.space.region_3d
        view.view_location, view.view_distance = at, distance
        view.view_rotation = Vector(toward).to_track_quat("-Z", "Y")
        yield from settle()

    def pixel(self, point):
        region = self.region()
        return location_3d_to_region_2d(region, self.space.region_3d, point) + Vector((region.x, region.y))

    def send(self, kind, value, window=None, **details):
        (window or self.window).event_simulate(kind, value, x=self.mouse[0], y=self.mouse[1], **details)

    def move(self, place, steps=1, **keys):
        start = Vector(self.mouse)
        for step in range(1, steps + 1):
            self.mouse = tuple(map(round, start.lerp(Vector(place), step / steps)))
            self.send("MOUSEMOVE", "NOTHING", **keys)
            yield from settle(2)

    def press(self, key, **details):
        self.send(key, "PRESS", **details)
        yield
        details.pop("unicode", None)
        self.send(key, "RELEASE", **details)
        yield from settle(2)

    def click(self, place, **keys):
        yield from self.move(place)
        yield from self.press("LEFTMOUSE", **keys)

    def hold(self, place):
        """Press the button, and leave it down."""
        yield from self.move(Vector(place) + Vector((1, 0)))
        yield from self.move(place)
        self.send("LEFTMOUSE", "PRESS")
        yield from settle(2)

    def let_go(self):
        self.send("LEFTMOUSE", "RELEASE")
        yield from settle()

    def drag(self, start, end, **keys):
        yield from self.hold(start)
        yield from self.move(end, steps=2, **keys)
        yield from self.let_go()

    def type(self, text):
        for letter in text:
            self.send("SPACE" if letter == " " else letter.upper(), "PRESS", unicode=letter)
            self.send("SPACE" if letter == " " else letter.upper(), "RELEASE")
        yield from settle()

    def search(self, text):
        """Run a menu entry through Blender's search."""
        yield from self.press("F3")
        yield from self.type(text)
        yield from self.press("RET")

    def push(self, operator, across=1 / 3):
        """Click the sidebar's button for an operator. Blender tells only which button the mouse is on, so it looks."""
        region = self.region("UI")
        for y in range(region.y + region.height - 40, region.y, -18):
            yield from self.move((region.x + region.width * across, y))
            with bpy.context.temp_override(window=self.window, area=self.area(), region=region):
                if not bpy.ops.ui.copy_python_command_button.poll():
                    continue
                bpy.ops.ui.copy_python_command_button()
            if f".{operator}(" in bpy.context.window_manager.clipboard:
                yield from self.press("LEFTMOUSE")
                return
        raise AssertionError(f"the sidebar shows no button for {operator}")

    def find(self, name):
        """Move the mouse down the sidebar to the button of the property with this name."""
        region = self.region("UI")
        for y in range(region.y + region.height - 15, region.y, -18):
            yield from self.move((region.x + region.width // 2, y))
            with bpy.context.temp_override(window=self.window, area=self.area(), region=region):
                if (shown := bpy.context.property) and shown[1].rpartition(".")[2] == name:
                    return
        raise AssertionError(f"the sidebar does not show {name}")

    def handle(self, name, value=None):
        """Where one of the active object's handles is, or would be at a value."""
        from physics_assets.addon.overlays.handlers import sheet_of

        handle, frame = next(each for each in sheet_of(bpy.context).handles(bpy.context) if each[0].name == name)
        return self.pixel((frame @ (*handle.track([handle.value if value is None else value])[0], 1))[:3])

    def sidebar(self):
        self.space.show_region_ui = True
        yield from settle()
        self.region("UI").active_panel_category = "Physics"
        self.region("UI").tag_redraw()
        yield from settle()

    def open_panels(self, *labels):
        """Leave only these of the sidebar's panels open. Blender has no call for that, so they are registered anew."""
        ours = [each for each in bpy.types.Panel.__subclasses__() if getattr(each, "bl_category", "") == "Physics"]
        ours = [each for each in ours if each.is_registered]
        for panel in reversed(ours):
            bpy.utils.unregister_class(panel)
        self.space.show_region_ui = False
        names = {each.__name__: f"{each.__name__}_{time.monotonic_ns() % 10**6}" for each in ours}
        for panel in ours:
            panel.bl_idname, parent = names[panel.__name__], getattr(panel, "bl_parent_id", "")
            panel.bl_options = set() if panel.bl_label in labels else {"DEFAULT_CLOSED"}
            if parent:
                panel.bl_parent_id = names[parent.rstrip("0123456789").rstrip("_")]
            bpy.utils.register_class(panel)
        yield from self.sidebar()

    def select(self, *objects):
        """The last becomes the active one."""
        for obj in bpy.context.view_layer.objects:
            obj.select_set(obj in objects)
        bpy.context.view_layer.objects.active = objects[-1] if objects else None
        yield from settle()
