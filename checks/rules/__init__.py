"""The eight file checks, which are limits on delivery."""
