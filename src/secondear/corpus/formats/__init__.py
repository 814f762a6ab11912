"""A reader to each format. Each turns a Source into rows of intervals."""
