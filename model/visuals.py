"""What a node looks like. Only COLLADA uses this: for USD, Blender moves the visuals itself."""

from dataclasses import dataclass


@dataclass(eq=False)
class Visual:
    """A mesh with its looks, in its node's own space."""

    name: str
