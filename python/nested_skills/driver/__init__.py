"""What happens before a tool call, after it and for a user's message, decided once for every host."""
