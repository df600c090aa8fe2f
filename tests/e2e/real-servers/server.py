"""A server on the official Python SDK, with one of each thing that a server can list."""

from mcp.server.fastmcp import FastMCP

server = FastMCP("python")


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.resource("note://first")
def note() -> str:
    return "A note"


@server.resource("greeting://{name}")
def greeting(name: str) -> str:
    return f"Hello, {name}"


@server.prompt()
def review(code: str) -> str:
    return f"Review this: {code}"


server.run()
