"""Articulations in joint coordinates, with their limits, drives, loops and contacts as rows on top."""
