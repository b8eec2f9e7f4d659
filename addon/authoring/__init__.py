"""Setting physics up on objects. Nothing here needs a window or a selection; the operators and `api` call it."""
