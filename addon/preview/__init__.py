"""An engine, playing on the timeline. Importing this is cheap: the rest is loaded by the first preview."""

from .running import authored_pose, current, grab, is_running, start, stop

__all__ = ["authored_pose", "current", "grab", "is_running", "start", "stop"]
