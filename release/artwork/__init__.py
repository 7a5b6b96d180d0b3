"""The cover, and the pictures of the preview video."""
