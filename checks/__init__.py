"""The checks, which read audio and return verdicts."""
