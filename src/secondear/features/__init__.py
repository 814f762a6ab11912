"""Front ends: audio to frames."""
