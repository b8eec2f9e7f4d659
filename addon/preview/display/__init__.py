"""Shows an engine's frames on Blender's objects."""
