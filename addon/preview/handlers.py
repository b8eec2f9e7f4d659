"""Follows the timeline."""
