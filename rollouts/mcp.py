"""Serves one episode over MCP, on standard input and output, so that any agent can play it. This is `assay mcp`."""

import asyncio
import os
import signal
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from typing import Any
from urllib.parse import quote

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from ..envs.driver import request_of
from .mcp_episode import McpEpisode

_EACH_CALL_IS_A_REPLY = "Here each tool call counts as one reply, and only the submit tool submits."
_OVER = "The episode is over."


def serve_stdio(played: McpEpisode) -> None:
    """Serves until the agent hangs up. A call that is under way then is still played to its end."""
    with ThreadPoolExecutor(1) as thread:
        asyncio.run(_run(_server_of(played, thread), played))


def _server_of(played: McpEpisode, thread: ThreadPoolExecutor) -> Server:
    """Makes the MCP server. It plays the calls in `thread`, one at a time, in the order in which they came."""
    _, schemas = request_of(played.env)
    assert schemas, "the env needs the native protocol"
    functions = [schema["function"] for schema in schemas]
    tools = [types.Tool(name=f["name"], description=f["description"], input_schema=f["parameters"]) for f in functions]
    reader = "get_task"
    while any(tool.name == reader for tool in tools):
        reader += "_"
    description = "Returns the task and its pictures. Call it first; it costs no turn."
    tools.insert(0, types.Tool(name=reader, description=description, input_schema={"type": "object", "properties": {}}))

    def answer(name: str, arguments: Mapping[str, Any]) -> types.CallToolResult:
        env = played.env
        if name == reader:
            played.begin()
            return _result([env.episode.prompt, _EACH_CALL_IS_A_REPLY], env.task_info()["attachments"])
        if env.episode.verdict:
            return _result([_OVER], [], is_error=True)
        text, _, terminated, truncated, info = played.call(name, arguments)
        texts = [text or "(no output)"]
        if terminated or truncated:
            texts.append(_OVER)
        return _result(texts, info.get("attachments", []))

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        return await asyncio.wrap_future(thread.submit(answer, params.name, params.arguments or {}))

    return Server(
        "assaygym",
        version=metadata.version("assaygym"),
        instructions=f"Call {reader} to read your task, then solve it with the other tools. You have one attempt.",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _run(server: Server, played: McpEpisode) -> None:
    def stop(number: int) -> None:
        played.leave()
        os._exit(128 + number)  # an ordinary exit would wait for the thread that reads standard input

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop, number)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _result(texts: list[str], attachments: Iterable[Mapping[str, str]], is_error: bool = False) -> types.CallToolResult:
    # A lone surrogate cannot be sent as UTF-8.
    parts = [types.TextContent(type="text", text=text.encode(errors="replace").decode()) for text in texts]
    return types.CallToolResult(content=[*parts, *map(_attached, attachments)], is_error=is_error)


def _attached(item: Mapping[str, str]) -> types.ImageContent | types.EmbeddedResource:
    if item["media_type"].startswith("image/"):
        return types.ImageContent(type="image", data=item["data"], mime_type=item["media_type"])
    uri = f"attachment:///{quote(item['name'])}"
    blob = types.BlobResourceContents(uri=uri, blob=item["data"], mime_type=item["media_type"])
    return types.EmbeddedResource(type="resource", resource=blob)
