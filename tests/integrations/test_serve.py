"""`assay serve` under OpenEnv's own client. Every server here listens on 127.0.0.1."""

import base64
import json
import os
import runpy
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from ipaddress import ip_address
from pathlib import Path
from queue import Queue

import httpx
import pytest
from openenv.core import GenericEnvClient
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

import assaygym
from assaygym.envs.registration import make
from assaygym.envs.replies import fenced, tagged_call
from assaygym.rollouts.serve import listen, server_of

STEM, SCALES = "stem/bonnor-ebert-v0", "bench/scales-v0"


@pytest.fixture
def record(tmp_path):
    return tmp_path / "served.jsonl"


@pytest.fixture
def serve(record):
    """serve(env, **settings) starts a server in a thread, and returns its URL."""
    with ExitStack() as stack:

        def start(env, token=None, max_episodes=8, idle_seconds=60):
            settings = {"token": token, "max_episodes": max_episodes, "idle_seconds": idle_seconds}
            server, urls = server_of(env, record=record, policy="tester", **settings), Queue()
            thread = threading.Thread(target=listen, args=(server, ip_address("127.0.0.1"), 0, urls.put))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return urls.get(timeout=30)

        yield start


def client(url, **settings):
    return GenericEnvClient(url, **settings).sync()


def socket_at(url, path="/ws", **settings):
    return connect(url.replace("http", "ws") + path, proxy=None, **settings)


def http(method, url, **settings):
    return httpx.request(method, url, trust_env=False, verify=False, **settings)


def slots_in_use(url):
    return http("GET", f"{url}/capacity").json()["active_sessions"]


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def outcomes(record):
    return [episode["verdict"]["outcome"] for episode in assaygym.read(record)]


def descendants(parent):
    found = set()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rpartition(")")[2].split()[1]) == parent:
                found |= {child := int(stat.parent.name)} | descendants(child)
        except OSError:
            continue
    return found


@contextmanager
def process(*command, **settings):
    with subprocess.Popen(command, text=True, **settings) as child:
        try:
            yield child
        finally:
            child.kill()


def test_an_outside_suites_episode_is_played_recorded_and_replayed(outside_suite, serve, record):
    local = make(SCALES)
    prompt, info = local.reset(seed=5, options={"level": 2})
    grams = local.task.private.reference["grams"]
    with client(serve(make(SCALES))) as env:
        first = env.reset(seed=5, level=2, episode_id="row-1")
        weighed = env.step({"reply": tagged_call("weigh", {"pan": "right"})})
        read = env.step({"reply": fenced("print(open('log.txt').read())")})
        last = env.step({"reply": json.dumps({"grams": grams})})
        with pytest.raises(RuntimeError, match="call reset"):
            env.step({"reply": "Again."})
    assert (first.observation["text"], first.observation["tools"]) == (prompt, local.tool_schemas())
    assert base64.b64decode(weighed.observation["attachments"][0]["data"]).startswith(b"\x89PNG")
    assert (read.observation["text"], read.reward, read.done) == (f"{grams} g, weighing 1\n", 0.0, False)
    assert (last.reward, last.done, last.observation["outcome"]) == (1.0, True, "success")
    [episode] = assaygym.read(record)
    assert (episode["task_id"], episode["provenance"]["episode_id"]) == (info["task_id"], "row-1")
    assert all(result.matches for result in assaygym.replay(record))


def test_native_calls_work_and_nothing_sent_holds_feedback_or_the_task_id(outside_suite, serve):
    call = {"id": "a", "function": {"name": "submit", "arguments": '{"answer": {"grams": 1}}'}}
    with client(serve(make(SCALES, protocol="native"))) as env:
        sent = [env.reset(task=f"{SCALES}:train:7:987654321"), env.step({"reply": "\ud800", "tool_calls": [call]})]
        state = env.state()
    assert sent[-1].observation["outcome"] == "wrong_answer"
    assert state["messages"][-1] == {"role": "tool", "tool_call_id": "a", "content": "Submitted."}
    assert state["tools"] == sent[0].observation["tools"]
    assert not any(secret in repr([sent, state]) for secret in ("987654321", SCALES, "Nothing was weighed"))


def test_a_prompts_picture_is_sent(serve):
    local = make("biogas/all-v0", modality="image")
    with client(serve(local.sibling())) as env:
        assert env.reset(seed=0).observation["attachments"] == local.reset(seed=0)[1]["attachments"] != []


def test_a_cut_off_reply_earns_zero_and_a_fault_of_ours_none(outside_suite, serve, record, monkeypatch):
    url = serve(make(SCALES))
    monkeypatch.setattr("bench_tasks.scales.Scales.grade", lambda *arguments: 1 / 0)
    with client(url) as env:
        for cut_off, reward, outcome in [(True, 0.0, "token_limit"), (False, None, "infrastructure_error")]:
            env.reset()
            last = env.step({"reply": '{"grams": 1}', "cut_off": cut_off})
            assert (last.reward, last.observation["truncated"], last.observation["outcome"]) == (reward, True, outcome)
    assert outcomes(record) == ["token_limit", "infrastructure_error"]


def test_a_client_sets_nothing_but_its_task_and_a_refusal_loses_nothing(serve, record):
    settings = [
        {"source": "data"},
        {"limits": {"seconds": 99}},
        {"salt": "x"},
        {"sandbox": "landlock"},
        {"record": "x"},
    ]
    bad = [{"seed": -1}, {"seed": "1"}, {"seed": True}, {"level": 99}, {"task": "data/a.step"}, {"episode_id": 1}]
    local = make(STEM)
    local.reset(seed=1)
    with client(serve(make(STEM))) as env:
        env.reset(seed=1)
        for options in settings + bad:
            with pytest.raises(RuntimeError, match=next(iter(options))):
                env.reset(**options)
        with pytest.raises(RuntimeError, match="VALIDATION_ERROR"):
            env.step({"reply": "", "limits": {}})
        assert env.step({"reply": local.solution()[-1]}).reward == 1.0
        assert env.reset().observation["text"] == local.reset()[0]
        assert outcomes(record) == ["success"]


def test_every_route_and_the_websocket_need_the_token(serve):
    url, right = serve(make(STEM), token="s3cret"), {"Authorization": "Bearer s3cret"}
    paths = http("GET", f"{url}/openapi.json", headers=right).json()["paths"]
    assert {"/health", "/schema", "/mcp", "/capacity"} <= paths.keys()
    for headers in ({}, {"Authorization": "Bearer s3cre"}):
        for path, methods in {**paths, "/openapi.json": ["get"]}.items():
            assert {http(method, url + path, headers=headers).status_code for method in methods} == {401}
        with pytest.raises(ConnectionError, match="401"):
            client(url, headers=headers).connect()
    with client(url, headers=right) as env:
        assert env.reset().observation["text"]


def test_web_pages_and_routes_that_evade_the_cap_are_refused(serve):
    url = serve(make(STEM))
    assert {http("POST", url + path, json={}).status_code for path in ("/reset", "/step", "/mcp")} == {405}
    for status, settings in [("403", {"origin": url}), ("405", {"path": "/mcp"})]:
        with pytest.raises(InvalidStatus, match=status), socket_at(url, **settings):
            pass


def test_a_full_server_says_so_until_a_slot_is_free(serve):
    url = serve(make(STEM), max_episodes=1)
    with client(url) as first, client(url) as second:
        first.reset()
        with pytest.raises(RuntimeError, match="CAPACITY_REACHED"):
            second.reset()
    eventually(lambda: slots_in_use(url) == 0)
    with client(url) as third:
        assert third.reset().observation["text"]


def test_a_silent_episode_expires_but_a_slow_step_does_not(outside_suite, serve, record):
    url = serve(make(SCALES), idle_seconds=1)
    with socket_at(url) as socket:
        socket.send(json.dumps({"type": "reset", "data": {}}))
        socket.send(json.dumps({"type": "step", "data": {"reply": fenced("import time\ntime.sleep(1.2)\nprint(7)")}}))
        _, stepped, expired = (json.loads(message)["data"] for message in socket)
    assert stepped["observation"]["text"] == "7\n"
    assert "expired after 1 seconds" in expired["message"]
    assert (slots_in_use(url), outcomes(record)) == (0, ["provider_error"])


def test_a_long_reply_is_the_models_failure_and_a_huge_request_is_not_read(serve):
    url = serve(make(STEM, max_turns=1, limits={"action_bytes": 1000}))
    with client(url) as env:
        env.reset()
        assert env.step({"reply": "\0" * 1001}).observation["outcome"] == "resource_limit"
        with pytest.raises(ConnectionClosedError, match="1009"):
            env.step({"reply": "x" * 11_000})
    eventually(lambda: slots_in_use(url) == 0)


DOOMED_CLIENT = """
import json, sys
from websockets.sync.client import connect
with connect(sys.argv[1], proxy=None) as socket:
    for kind, data in [("reset", {}), ("step", {"reply": sys.argv[2]})]:
        socket.send(json.dumps({"type": kind, "data": data}))
        socket.recv()
    socket.send(json.dumps({"type": "step", "data": {"reply": sys.argv[3]}}))
    print("playing", flush=True)
    input()
"""


@pytest.mark.parametrize("last_cell", ["x", "import time\ntime.sleep(1)"], ids=["idle", "mid-step"])
def test_killing_a_client_leaks_no_notebook_and_no_slot(outside_suite, serve, record, last_cell, capfd):
    url = serve(make(SCALES, persistent=True))
    with client(url) as env:  # starts the processes that all episodes share
        env.reset()
        env.step({"reply": fenced("1")})
        with_one_notebook = len(descendants(os.getpid()))
        env.step({"reply": '{"grams": 1}'})
    eventually(lambda: len(descendants(os.getpid())) < with_one_notebook)
    arguments = (url.replace("http", "ws") + "/ws", fenced("x = 1"), fenced(last_cell))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with process(sys.executable, "-c", DOOMED_CLIENT, *arguments, **pipes) as doomed:
        assert doomed.stdout.readline() == "playing\n"
        assert len(descendants(os.getpid()) - {doomed.pid}) == with_one_notebook
        assert slots_in_use(url) == 1
    eventually(lambda: slots_in_use(url) == 0 and outcomes(record) == ["wrong_answer", "provider_error"])
    eventually(lambda: len(descendants(os.getpid())) < with_one_notebook)
    assert "Traceback" not in capfd.readouterr().err


def test_the_example_runs_on_the_command_and_killing_it_loses_no_finished_episode(root, record, monkeypatch, capsys):
    monkeypatch.setenv("ASSAY_TOKEN", "s3cret")
    command = [Path(sys.executable).with_name("assay"), "serve", STEM, "--max-turns", "4", "--port", "0"]
    with process(*command, "--record", record, stderr=subprocess.PIPE) as server:
        url = server.stderr.readline().split()[-1]
        assert url.startswith("http://127.0.0.1:")
        assert http("GET", f"{url}/health", timeout=30).status_code == 401
        monkeypatch.setattr(sys, "argv", ["example", url])
        runpy.run_path(root / "examples" / "openenv_client.py")
        with client(url, headers={"Authorization": "Bearer s3cret"}) as env:
            env.reset()
            assert env.step({"reply": '{"answer": 1}'}).done
            server.kill()
    assert capsys.readouterr().out == "[0.0, 0.0, 0.0, 0.0]\n"
    assert [len(episode["steps"]) for episode in assaygym.read(record)] == [2, 2, 2, 2, 1]
