"""`export`: a pack's picks and an engine's set-up, written into a game's folder."""
