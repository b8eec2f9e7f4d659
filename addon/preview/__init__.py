"""The stepper, playing on the timeline."""
