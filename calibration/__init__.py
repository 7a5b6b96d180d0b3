"""The voice detectors' control test, which mixes known voices into loops and records what is caught."""
