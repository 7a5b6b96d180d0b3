"""Loops that a take already holds: between stored points, as a whole file, or as an exact repeat."""
