"""One conversation: what it has seen, what it is told, and what its names mean."""
