"""Layout and menus only. Every module here is registered."""
