"""Models of a listener, behind one interface."""
