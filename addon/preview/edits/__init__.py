"""Notices what is edited while a preview runs, and works out what that means for it."""
