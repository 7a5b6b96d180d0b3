"""The `generate` stage: it plans the takes, and has servers that run ACE-Step make them."""
