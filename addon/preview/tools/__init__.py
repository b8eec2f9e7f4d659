"""What is done with a preview: baking, applying a pose, picking a body and recording a trajectory."""
