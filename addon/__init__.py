"""Blender's side: stored properties, the scene to the model and back, the preview, overlays, the script API."""

# The modules with something to register, in order. The rest is imported when first used.
REGISTERED_MODULES = (
    "properties.datablocks",
    "format_version",
    "inspection",
    "preview.handlers",
    "overlays.handlers",
    "authoring.overrides",
)
