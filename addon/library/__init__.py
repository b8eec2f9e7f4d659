"""`physics-assets rig`: a physics-ready file for each file of a library of meshes.

`batch`, `records`, `jobs` and `rigger` need no Blender, so a library that is up to date is gone through quickly. The
rest runs in a second Blender, which a damaged file may crash.
"""
