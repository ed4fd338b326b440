"""The MCP entry point: a few tools over the same use cases as the REST API."""
