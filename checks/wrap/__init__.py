"""The checks of a loop's wrap, where its end runs into its start."""
