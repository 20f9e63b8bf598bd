"""Serves episodes over OpenEnv's protocol, for trainers whose machines cannot run the sandbox.

This is `assay serve`.
"""

import copy
import resource
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from openenv.core.env_server import Action, Environment, HTTPEnvServer, Observation, State
from openenv.core.env_server.types import EnvironmentMetadata
from pydantic import Field

from ..envs.driver import Reply, request_of, take_turn
from ..envs.env import AssayEnv
from ..graders import Outcome
from ..graders.verdict import UNSCORED
from ..trajectories import store
from ..trajectories.record import trajectory_of
from .chat_api import for_chat_api
from .serve_guard import Guard

#: JSON may spell one byte as six, as in \u0000.
_MOST_ESCAPED_BYTES = 6
_ENVELOPE_BYTES = 4096
_LONGEST_NAME = 1024


class AssayAction(Action):
    """One reply of the model. Some clients let the model fill in every field, so none can make the episode unscored."""

    reply: str = Field(description="The model's reply, verbatim.")
    tool_calls: list[Any] | None = Field(default=None, description="The reply's native calls, in OpenAI's form.")
    cut_off: bool = Field(default=False, description="The reply ran out of tokens: the episode ends with 0.0.")


class AssayObservation(Observation):
    """What a step returns. Some clients show all of it to the model, so it holds no feedback, seed or task id."""

    text: str = Field(description="The prompt, or what the last reply's calls returned.")
    attachments: list[dict[str, str]] = Field(description="Pictures and PDFs: name, media_type and base64 data.")
    tools: list[dict[str, Any]] | None = Field(default=None, description="At reset, the tools in OpenAI's form.")
    truncated: bool = False
    outcome: Outcome | None = None


class AssayState(State):
    """The conversation so far, ready to be sent to a chat server."""

    messages: list[dict[str, Any]] = Field(default_factory=list)
    tools: list[dict[str, Any]] | None = None


class Session(Environment):
    """Plays one connection's episodes, one after another. Each is recorded before its reward is sent."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, template: AssayEnv, record: Path | None, policy: str) -> None:
        super().__init__()
        self._template, self._record, self._policy = template, record, policy
        self._env: AssayEnv | None = None
        self._episode_id: str | None = None

    def reset(
        self, seed: Any = None, episode_id: Any = None, task: Any = None, level: Any = None, **others: Any
    ) -> AssayObservation:
        """Starts an episode. If the reset is refused, the episode that was under way goes on."""
        if others:
            raise ValueError(f"reset takes seed, task, level and episode_id; {min(others)!r:.40} is not a client's")
        if seed is not None and not (type(seed) is int and 0 <= seed < 1 << 64):
            raise ValueError(f"seed must be a whole number from 0 to 2**64 - 1, not {seed!r:.40}")
        for name, value in [("task", task), ("episode_id", episode_id)]:
            if value is not None and not (isinstance(value, str) and len(value) <= _LONGEST_NAME):
                raise ValueError(f"{name} must be a string of at most {_LONGEST_NAME} characters")
        env = self._template.sibling()
        if self._env:
            env.np_random = copy.deepcopy(self._env.np_random)
        prompt, info = env.reset(seed=seed, options={"task": task, "level": level})
        self.close()
        self._env, self._episode_id = env, episode_id
        return AssayObservation(text=_sendable(prompt), attachments=info["attachments"], tools=env.tool_schemas())

    def step(self, action: AssayAction, timeout_s: float | None = None, **others: Any) -> AssayObservation:
        if self._env is None or self._env.episode.verdict:
            raise ValueError("no episode is under way: it has ended or expired, or none has begun; call reset")
        message = {"role": "assistant", "content": action.reply, "tool_calls": action.tool_calls}
        reply = Reply(message if action.tool_calls else action.reply, abort="token_limit" if action.cut_off else None)
        return self._play(self._env, reply)

    def close(self) -> None:
        """Ends the session. An episode that is still open is unscored, because the client left and not the model."""
        if self._env and not self._env.episode.verdict:
            self._play(self._env, Reply(abort="provider_error", error="the client left, or the episode expired"))

    @property
    def state(self) -> AssayState:
        if self._env is None:
            return AssayState()
        messages, tools = request_of(self._env)
        turns = len(self._env.episode.steps)
        return AssayState(episode_id=self._episode_id, step_count=turns, messages=for_chat_api(messages), tools=tools)

    def get_metadata(self) -> EnvironmentMetadata:
        return EnvironmentMetadata(name=self._template.env_id, description="An assaygym environment.")

    def _play(self, env: AssayEnv, reply: Reply) -> AssayObservation:
        text, reward, terminated, truncated, info = take_turn(env, reply)
        if self._record and (verdict := env.episode.verdict):
            error = verdict.feedback if verdict.outcome in UNSCORED else None
            provenance = {"policy": self._policy, "episode_id": self._episode_id, "error": error}
            store.append(self._record, trajectory_of(env, provenance))
        return AssayObservation(
            text=_sendable(text),
            attachments=info.get("attachments", []),
            reward=reward,
            done=terminated or truncated,
            truncated=truncated,
            outcome=info.get("outcome"),
        )


def server_of(
    env: AssayEnv, *, token: str | None, record: Path | None, policy: str, max_episodes: int, idle_seconds: float
) -> uvicorn.Server:
    """Makes a server whose episodes all have the options of `env`."""
    sessions = HTTPEnvServer(
        partial(Session, env, record and store.prepare(record), policy),
        AssayAction,
        AssayObservation,
        max_concurrent_envs=max_episodes,
        env_name="assaygym",
        state_cls=AssayState,
    )
    app = FastAPI(title="assaygym", version="1.0.0", docs_url=None, redoc_url=None)
    sessions.register_routes(app, mode="production")  # without /reset and /step, which keep no episode
    app.get("/capacity")(sessions.get_capacity_status)
    config = uvicorn.Config(
        Guard(app, token, idle_seconds),
        lifespan="off",
        log_level="warning",
        ws_max_size=_MOST_ESCAPED_BYTES * env.limits.action_bytes + _ENVELOPE_BYTES,
        ws_per_message_deflate=False,
    )
    return uvicorn.Server(config)


def listen(server: uvicorn.Server, address: IPv4Address | IPv6Address, port: int, tell: Callable[[str], None]) -> None:
    """Serves until it is stopped. `tell` is given the URL once clients can connect."""
    # An episode holds a socket, and its notebook another; the usual soft limit is 1,024 open files.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS refuses its own hard limit
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    family, host = (socket.AF_INET6, f"[{address}]") if address.version == 6 else (socket.AF_INET, str(address))
    with socket.create_server((str(address), port), family=family, backlog=server.config.backlog) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        tell(f"http://{host}:{listener.getsockname()[1]}")
        server.run([listener])


def _sendable(text: str) -> str:
    """Replaces lone surrogates, which cannot be sent as UTF-8."""
    return text.encode(errors="replace").decode()
