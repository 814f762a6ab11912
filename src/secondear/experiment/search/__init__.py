"""Optuna searches over the settings of an experiment, scored on development data alone."""
