"""ContactConstraints, joints and the grab, each said as rows for the solvers."""
