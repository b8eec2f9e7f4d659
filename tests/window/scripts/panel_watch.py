"""Opens all of the extension's panels and sub-panels, and notes what they draw."""

import bpy


def _own(base):
    found = (getattr(bpy.types, name) for name in dir(bpy.types) if name.startswith("PHYSICS_ASSETS_"))
    return [each for each in found if issubclass(each, base)]


class PanelWatch:
    """Blender remembers by name whether a sub-panel was open, so each gets a new one."""

    def __init__(self):
        self.menus = [menu.__name__ for menu in _own(bpy.types.Menu)]
        self.never_drawn = set()
        self.drawn = set()
        """The properties, such as `Object.physics_assets.body.mass`."""
        self._depth = 0
        panels = sorted(_own(bpy.types.Panel), key=lambda panel: hasattr(panel, "bl_parent_id"))
        for panel in reversed(panels):
            bpy.utils.unregister_class(panel)
        for panel in panels:
            panel.bl_options = getattr(panel, "bl_options", set()) - {"DEFAULT_CLOSED"}
            bpy.utils.register_class(panel)
        for each in (*panels, *_own(bpy.types.Menu)):
            self._watch(each)
        self._watch_layouts()

    def _watch(self, kind):
        draw = kind.draw

        def watched(instance, context):
            self._depth += 1
            try:
                draw(instance, context)
            finally:
                self._depth -= 1
            self.never_drawn.discard(kind.__name__)

        kind.draw = watched
        self.never_drawn.add(kind.__name__)

    def _watch_layouts(self):
        look_up = bpy.types.UILayout.__getattribute__

        def watched(layout, name):
            found = look_up(layout, name)
            if not self._depth or name not in ("panel", "prop"):
                return found
            if name == "panel":
                return lambda idname, **_: found(f"{idname}_open", default_closed=False)
            return lambda data, path, **details: (self._note(data, path), found(data, path, **details))[1]

        bpy.types.UILayout.__getattribute__ = watched

    def _note(self, data, name):
        self.drawn.add(f"{type(data.id_data).__name__}.{data.path_from_id(name)}")
