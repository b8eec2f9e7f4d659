"""The colour of each ink, in sRGB."""

from ..blender_types import Context
from ..properties.access import physics_of

Color = tuple[float, float, float]

BODY_INKS = ("dynamic", "asleep", "kinematic", "static", "inactive")
"""The user chooses these, as `color_<ink>`."""
FIXED: dict[str, Color] = {
    "position": (0.95, 0.95, 0.95),
    "swing": (1.0, 0.87, 0.35),
    "drive": (1.0, 0.4, 0.85),
    "mass": (1.0, 0.85, 0.1),
    "shade": (0.08, 0.08, 0.08),
    "velocity": (0.3, 0.95, 1.0),
    "contact": (1.0, 0.25, 0.2),
    "ghost": (0.8, 0.5, 1.0),
    "inside": (1.0, 0.45, 0.25),
    "outside": (0.4, 0.7, 1.0),
}


def palette(context: Context) -> dict[str, Color]:
    theme, switches = context.preferences.themes[0], physics_of(context.scene).overlays
    colors = {ink: getattr(switches, f"color_{ink}") for ink in BODY_INKS}
    colors |= {name: getattr(theme.user_interface, f"axis_{name.lower()}") for name in "XYZ"}
    colors["normal"] = theme.view_3d.normal
    return FIXED | {ink: (color[0], color[1], color[2]) for ink, color in colors.items()}
