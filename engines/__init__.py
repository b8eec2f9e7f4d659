"""Physics engines behind one interface, and the worker process that they run in. Nothing here needs Blender."""
