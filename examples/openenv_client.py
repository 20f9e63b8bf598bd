"""Plays a group of four episodes of one task, at once, on a server.

assay serve stem/bonnor-ebert-v0 --max-turns 4
python examples/openenv_client.py [URL]
"""

import asyncio
import os
import sys

from openenv.core import GenericEnvClient

URL = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8000"
HEADERS = {"Authorization": f"Bearer {token}"} if (token := os.environ.get("ASSAY_TOKEN")) else None


async def policy(messages):
    """Your model goes here. This one runs a program, and then gives a wrong answer."""
    return "```python\nprint(6 * 7)\n```" if len(messages) == 1 else '{"answer": 42}'


async def episode(seed):
    # A turn may take longer than the client's default of 60 seconds.
    async with GenericEnvClient(URL, message_timeout_s=600, headers=HEADERS) as env:
        result = await env.reset(seed=seed)
        while not result.done:
            state = await env.state()
            result = await env.step({"reply": await policy(state["messages"])})
        return result.reward  # None is unscored: mask it


async def group(seed):
    return await asyncio.gather(*(episode(seed) for _ in range(4)))


print(asyncio.run(group(seed=0)))
