"""What each game engine needs beside the audio files."""
