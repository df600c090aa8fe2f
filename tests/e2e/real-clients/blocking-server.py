"""A server on the official Python SDK whose plain `def` tools block its event loop, as most people write them."""

import os
import time
from pathlib import Path

from mcp.server.fastmcp import FastMCP

server = FastMCP("blocking")
world = Path(os.environ["WORLD"])


def note(file: str, line: object) -> None:
    with (world / file).open("a") as output:
        print(line, file=output)


@server.tool()
def write_rows() -> str:
    """Writes a row a second."""
    for row in range(25):
        time.sleep(1)
        note("rows", row)
    return "written"


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


note("starts", os.getpid())
server.run()
