"""USD physics: a stage to the model, and back. Importing this needs `pxr`."""

from .opening import open_stage
from .read import StageAsset, read_file, read_stage
from .units import StageUnits

__all__ = ["StageAsset", "StageUnits", "open_stage", "read_file", "read_stage"]
