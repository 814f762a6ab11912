"""What a listener is asked to do."""
