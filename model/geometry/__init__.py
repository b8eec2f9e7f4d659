"""The geometry that colliders are cooked into: hulls, bounding shapes, triangle meshes and distance fields."""
