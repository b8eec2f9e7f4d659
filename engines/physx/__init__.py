"""Real PhysX as an engine. It is under NVIDIA's licence, and so runs in a Python of the user's own."""
