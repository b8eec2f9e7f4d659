"""What is stored in the `.blend`: `physics_assets` on objects, materials, collections and scenes."""
