"""The check stage: each take's loop, its voice check, and the detectors' control test."""
