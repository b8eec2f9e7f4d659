"""Meshes, materials and images to the model's visuals and back, for the formats that Blender cannot read itself."""
