"""Document to model."""
