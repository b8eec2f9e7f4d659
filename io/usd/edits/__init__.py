"""An export of the edits only: a layer over the imported file.

The scene is written in place, with every imported prim at its own path, once right after the import and again for the
export. The layer holds the difference. Whatever the model or the writer changes about a file is in both, and cancels.
"""

from .layer import refuse_unusable, write_baseline, write_edits

__all__ = ["refuse_unusable", "write_baseline", "write_edits"]
