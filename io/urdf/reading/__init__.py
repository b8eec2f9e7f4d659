"""URDF to the model."""
