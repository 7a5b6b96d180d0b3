"""Takes from ACE-Step through ComfyUI."""
