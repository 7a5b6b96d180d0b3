"""The servers that make takes: what the scheduler asks of any, and a folder for each kind."""
