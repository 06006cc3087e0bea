"""From a tool call, a shell command or a message to the paths and names in it. Nothing is run."""
