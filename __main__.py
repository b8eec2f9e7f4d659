"""`python -m physics_assets`, the same as `physics-assets`."""

from .cli import run

run()
