"""Speech on disk, as Tokens."""
