"""MJCF to the model."""
