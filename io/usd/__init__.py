"""USD physics: a stage to the model, and back. Importing this needs `pxr`."""

from .opening import open_stage
from .reading import StageAsset, read_file, read_stage
from .units import StageUnits
from .writing import Looks, WriteOptions, save_layer, write_file, write_layer

__all__ = [
    "Looks",
    "StageAsset",
    "StageUnits",
    "WriteOptions",
    "open_stage",
    "read_file",
    "read_stage",
    "save_layer",
    "write_file",
    "write_layer",
]
