"""File formats: a stage or document to the model, and back."""
