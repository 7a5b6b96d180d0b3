"""The cutter: a take goes in, and ranked cuts come out. `choose.py` is the way in."""
