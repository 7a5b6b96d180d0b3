"""A release: its manifest, the files and pages that are made from it, and their verification."""
