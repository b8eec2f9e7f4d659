"""What is worked out from an asset for the user: fitted shapes, tuned springs and summaries."""
