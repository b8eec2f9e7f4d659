"""The Robot panel's work: posing a rig by its joints, tuning and testing its drives, and finding self-collisions."""
