"""The checks on a Blender scene, their fixes, and what the panels show that has to be computed."""
