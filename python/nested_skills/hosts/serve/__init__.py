"""`nested-skills serve`: sessions for a host in another process, over JSON lines. See docs/protocol.md."""
