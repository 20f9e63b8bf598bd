"""Plays one episode through `assay mcp`, as an agent's host does. Each run gets the next task."""

import asyncio
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

import assaygym

ASSAY = str(Path(sys.executable).with_name("assay"))
ARGUMENTS = ["mcp", "stem/bonnor-ebert-v0", "--max-turns", "4", "--record", "agent.jsonl"]


async def play():
    async with Client(StdioServerParameters(command=ASSAY, args=ARGUMENTS)) as client:
        print([tool.name for tool in (await client.list_tools()).tools])
        # Your agent chooses the calls. This one reads the task, runs a program, and gives a wrong answer.
        for name, arguments in [("get_task", {}), ("python", {"code": "6 * 7"}), ("submit", {"answer": {"mass": 42}})]:
            result = await client.call_tool(name, arguments)
            print(result.content[0].text.splitlines()[0])


asyncio.run(play())
*_, episode = assaygym.read("agent.jsonl")
print("reward", episode["steps"][-1]["reward"])  # the agent is never told
