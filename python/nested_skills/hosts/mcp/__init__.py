"""`nested-skills mcp`: skills for any MCP client."""
