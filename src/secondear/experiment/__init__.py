"""From an experiment file to finished, tracked runs."""
