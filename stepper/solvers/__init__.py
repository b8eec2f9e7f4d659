"""Two ways to find the forces of a set of rows: exactly for a few bodies, and by sweeps for many."""
