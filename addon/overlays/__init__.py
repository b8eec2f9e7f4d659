"""What the viewport draws of the physics, and the handles that drag it.

`tracker` reads the scene into `parts`, whose figures are plain arrays, each in its part's own frame. `frames` says
where those frames are now, `layers` joins the figures into a few large arrays, and only `painter` uses the GPU.
"""
