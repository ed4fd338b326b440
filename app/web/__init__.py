"""How a request comes in: the REST API, the console and MCP, over the HTTP code that they share."""
