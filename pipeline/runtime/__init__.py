"""What every long command shares: the pack's lock, the stop conditions and the workers."""
