"""What several test files share. Nothing here imports `bpy`."""
