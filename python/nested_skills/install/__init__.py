"""Writing our entries into each host's settings, removing them, and checking that they work."""
