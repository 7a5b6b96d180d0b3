"""The voice check, in which Silero VAD and a tuned Whisper tiny score a loop in short pieces."""
