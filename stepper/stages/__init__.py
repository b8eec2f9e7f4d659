"""The stages of a step. `stepper.world` runs them in order."""
