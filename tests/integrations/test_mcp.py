"""`assay mcp` under the SDK's own client."""

import asyncio
import base64
import os
import runpy
import signal
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

import assaygym
from assaygym.envs.registration import make

SCALES = "bench/scales-v0"


@pytest.fixture
def record(tmp_path):
    return tmp_path / "agent.jsonl"


@pytest.fixture
def agent(outside_suite, tmp_path):
    """agent(*arguments) starts `assay mcp` with them, and connects. The server's process id goes to the file `pid`."""

    @asynccontextmanager
    async def connected(*arguments, mode="auto"):
        command = [Path(sys.executable).with_name("assay"), "mcp", *arguments]
        server = StdioServerParameters(
            command="sh",
            args=["-c", 'echo $$ > pid; exec "$@"', "sh", *map(str, command)],
            env={"PYTHONPATH": str(outside_suite.parent), "OPENBLAS_NUM_THREADS": "1"},
            cwd=tmp_path,
        )
        async with Client(server, mode=mode) as client:
            yield client

    return connected


def test_an_agent_plays_an_outside_suite_and_sees_no_secret(agent, record):
    local = make(SCALES, protocol="native")
    prompt, info = local.reset(seed=987654321)
    grams = local.task.private.reference["grams"]
    calls = [
        ("get_task", {}),
        ("weigh", {"pan": "middle"}),
        ("weigh", {"pan": "right"}),
        ("python", {"code": "print(open('log.txt').read())"}),
        ("submit", {"answer": {"grams": grams}}),
        ("submit", {"answer": {"grams": 1}}),
    ]

    async def play():
        async with agent(SCALES, "--seed", 987654321, "--record", record, "--policy", "tester") as client:
            return client.instructions, await client.list_tools(), [await client.call_tool(*call) for call in calls]

    _, listed, (task, refused, weighed, read, submitted, again) = seen = asyncio.run(play())
    schemas = {schema["function"]["name"]: schema["function"]["parameters"] for schema in local.tool_schemas()}
    assert {tool.name: tool.input_schema for tool in listed.tools[1:]} == schemas
    assert task.content[0].text == prompt
    assert "not run" in refused.content[0].text
    assert base64.b64decode(weighed.content[1].data).startswith(b"\x89PNG")
    assert read.content[0].text == f"{grams} g, weighing 1\n"
    assert [part.text for part in submitted.content] == ["Submitted.", "The episode is over."]
    assert again.is_error
    assert not any(secret in repr(seen) for secret in ("987654321", SCALES, "success", "reward", "feedback"))
    [episode] = assaygym.read(record)
    assert (episode["task_id"], episode["provenance"]["policy"]) == (info["task_id"], "tester")
    assert [step["reward"] for step in episode["steps"]] == [0, 0, 0, 1]
    assert all(result.matches for result in assaygym.replay(record))


def test_no_way_of_leaving_gives_a_second_attempt(agent, record, tmp_path):
    async def weigh_and_leave(ending):
        async with agent(SCALES, "--record", record) as client:
            reading = (await client.call_tool("weigh", {"pan": "left"})).content[0].text
            if ending:
                os.kill(int((tmp_path / "pid").read_text()), ending)
                await asyncio.sleep(0.2)
            return reading

    readings, recorded = [], []
    for ending in (signal.SIGKILL, signal.SIGTERM, None):
        readings.append(asyncio.run(weigh_and_leave(ending)))
        recorded.append(len(list(assaygym.read(record))))
    episodes = list(assaygym.read(record))
    assert (len(set(readings)), recorded) == (3, [0, 2, 3])
    assert [episode["task_id"] for episode in episodes] == [f"{SCALES}:train:1:{seed}" for seed in range(3)]
    assert [episode["steps"][0]["observation"] for episode in episodes] == readings
    assert all(episode["provenance"]["abandoned"] and episode["steps"][-1]["reward"] == 0 for episode in episodes)
    assert all(result.matches for result in assaygym.replay(record))


def test_a_host_of_the_older_protocol_gets_the_prompts_pdf_and_reading_it_uses_up_the_task(agent, record):
    async def read():
        async with agent("biogas/all-v0", "--set", "modality=pdf", "--record", record, mode="legacy") as client:
            return await client.call_tool("get_task")

    pdf = asyncio.run(read()).content[-1].resource
    assert (pdf.mime_type, base64.b64decode(pdf.blob)[:4]) == ("application/pdf", b"%PDF")
    assert [episode["verdict"]["outcome"] for episode in assaygym.read(record)] == ["turn_limit"]


def test_the_example_runs(root, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(root / "examples" / "mcp_agent.py")
    lines = capsys.readouterr().out.splitlines()
    assert (lines[0], lines[2:]) == ("['get_task', 'python', 'submit']", ["42", "Submitted.", "reward 0.0"])
