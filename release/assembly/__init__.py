"""Makes a version's folder: each track's files, and then the zips."""
