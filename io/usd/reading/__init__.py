"""A stage to the model."""

from .stage import StageAsset, read_file, read_stage

__all__ = ["StageAsset", "read_file", "read_stage"]
