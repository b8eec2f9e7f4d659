"""The Blender scene to the model and back, with visuals, keyframes and the authored pose."""
