"""The model to MJCF."""
