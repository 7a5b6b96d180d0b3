"""The backend for ComfyUI, with the graphs that it runs and a way to start it."""
