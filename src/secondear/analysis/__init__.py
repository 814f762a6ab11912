"""Statistics, figures and the report, from tables alone."""
