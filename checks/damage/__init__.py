"""The checks for faults that can lie anywhere in the audio."""
