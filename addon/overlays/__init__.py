"""What the viewport draws of the physics."""
