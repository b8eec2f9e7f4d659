"""A physics asset as plain data, and what follows from it. Metres, kilograms, seconds, radians, Z up."""
