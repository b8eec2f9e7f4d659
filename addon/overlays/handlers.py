"""Draws in the viewport."""
