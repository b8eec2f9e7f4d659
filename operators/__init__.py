"""Thin wrappers around `addon`: undo, the file browser, reports, gizmos. Every module here is registered."""
