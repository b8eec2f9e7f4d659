"""The stepper, playing on the timeline. Importing this is cheap: the stepper is loaded by the first preview."""

from .running import authored_pose, current, grab, is_running, record_trajectory, start, stop

__all__ = ["authored_pose", "current", "grab", "is_running", "record_trajectory", "start", "stop"]
