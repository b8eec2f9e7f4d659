"""Model to document."""
