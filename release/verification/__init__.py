"""Compares a release with what its manifest claims."""
