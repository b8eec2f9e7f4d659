"""Common materials. Densities are the usual handbook values; friction and bounce are typical of dry, like surfaces."""

from . import MaterialSettings

# Static friction, dynamic friction, restitution, density in kg/m³.
MATERIAL_PRESETS = {
    "STEEL": MaterialSettings(0.74, 0.57, 0.3, 7850.0),
    "CAST_IRON": MaterialSettings(0.6, 0.45, 0.2, 7200.0),
    "ALUMINUM": MaterialSettings(0.61, 0.47, 0.25, 2700.0),
    "BRASS": MaterialSettings(0.51, 0.44, 0.25, 8500.0),
    "OAK": MaterialSettings(0.55, 0.4, 0.3, 750.0),
    "PINE": MaterialSettings(0.5, 0.35, 0.3, 500.0),
    "PLASTIC": MaterialSettings(0.4, 0.3, 0.35, 1050.0),
    "RUBBER": MaterialSettings(1.0, 0.8, 0.8, 1100.0),
    "GLASS": MaterialSettings(0.9, 0.4, 0.5, 2500.0),
    "CERAMIC": MaterialSettings(0.6, 0.45, 0.4, 2400.0),
    "CONCRETE": MaterialSettings(0.8, 0.65, 0.1, 2300.0),
    "GRANITE": MaterialSettings(0.7, 0.6, 0.2, 2700.0),
    "ICE": MaterialSettings(0.1, 0.03, 0.1, 917.0),
    "CORK": MaterialSettings(0.6, 0.5, 0.4, 240.0),
    "FOAM": MaterialSettings(0.8, 0.7, 0.1, 30.0),
}


def preset_label(preset: str) -> str:
    return preset.replace("_", " ").title()
