"""pack.toml: its records, its reader, and the starter that init writes."""
