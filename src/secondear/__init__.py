"""Predict how people hear a second language."""
