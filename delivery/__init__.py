"""Turns an arrangement into finished files: rendered, levelled, encoded and checked."""
