"""Blender's side. Each package may import those before it:

`blender_types`, `runtime`, `properties`, `scene`, `authoring`, `preview`, `robots`, `overlays`, `checking`,
`exchange`, `library`, `api`.
"""

# The modules with something to register, in order. The rest is imported when first used.
REGISTERED_MODULES = (
    "properties.datablocks",
    "properties.format_version",
    "scene.migration_events",
    # Before all that read the physics, which has to be up to date with the meshes by then.
    "scene.following_events",
    "checking.inspection",
    "checking.results",
    "preview.handlers",
    "robots.shown",
    "robots.sliders",
    "overlays.handlers",
    "properties.overrides",
    "properties.imported_files",
)
