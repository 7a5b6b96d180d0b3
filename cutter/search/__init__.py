"""The search for the two places in a take that make the best wrap."""
