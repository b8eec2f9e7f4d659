"""Blender's side. Each package may import those before it:

`blender_types`, `runtime`, `properties`, `scene`, `authoring`, `preview`, `overlays`, `checking`, `exchange`,
`api`.
"""

# The modules with something to register, in order. The rest is imported when first used.
REGISTERED_MODULES = (
    "properties.datablocks",
    "properties.format_version",
    "checking.inspection",
    "checking.results",
    "preview.handlers",
    "overlays.handlers",
    "properties.overrides",
)
