"""The model to URDF."""
