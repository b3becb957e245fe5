"""An MCP server written with the official SDK, on loopback.

With the argument `json` it keeps no session. With `2026-07-28` it speaks only that revision.
"""

import socket
import sys

import uvicorn
from mcp.server.mcpserver import MCPServer
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

server = MCPServer("sums")


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.tool()
def divide(a: int, b: int) -> float:
    """Divides one number by another."""
    return a / b


is_plain = "json" in sys.argv
every_revision = server.streamable_http_app(json_response=is_plain, stateless_http=is_plain)


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    is_earlier = scope["type"] == "http" and (b"mcp-protocol-version", b"2026-07-28") not in scope["headers"]
    if is_earlier and "2026-07-28" in sys.argv:
        error = {"code": -32022, "message": "Unsupported protocol version"}
        await JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, 400)(scope, receive, send)
    else:
        await every_revision(scope, receive, send)


listener = socket.create_server(("127.0.0.1", 0))
print(f"Serving http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
