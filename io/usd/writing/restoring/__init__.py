"""The last step of a whole export: giving back to imported prims what neither the model nor Blender carries.

It starts from all that the file said, and leaves out only what an edit has replaced. So what we do not know is kept.
"""

from .steps import restore_originals

__all__ = ["restore_originals"]
