"""Shares takes among servers of any kind, and sees each job through to a stored take or a reason."""
