"""Audio files: decoding and encoding them, and the tags and loop points that they hold."""
