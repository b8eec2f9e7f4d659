"""The model to a USD layer. It is authored with Sdf, which stays linear where a stage would recompose."""

from .layer import save_layer, write_file, write_layer
from .options import Looks, WriteOptions

__all__ = ["Looks", "WriteOptions", "save_layer", "write_file", "write_layer"]
