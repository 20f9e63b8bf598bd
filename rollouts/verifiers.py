"""Connects `verifiers`: a taskset, the env that plays it, and a harness. A top-level module must export them."""

import asyncio
import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import httpx
import verifiers.v1 as vf
from verifiers.v1.dialects.chat import message_to_wire
from verifiers.v1.runtimes import ProgramResult, SubprocessConfig

from ..envs.async_env import AsyncEnv
from ..envs.driver import Reply, Usage, context_is_full, reply_from_server, request_of
from ..envs.env import AssayEnv
from ..trajectories.rebuild import Rebuilder
from .chat_api import for_chat_api
from .hosted import CONTEXT_FULL
from .rows import handle_of, started
from .turns import answer_to_last_reply, unscored_reason

__all__ = ["AssayEpisodes", "AssayHarness", "AssayTaskset"]


class AssayTasksetConfig(vf.TasksetConfig):
    env: str | list[str] | None = None
    """An id, a glob or a list of them."""
    count: int | None = None
    """Tasks of each env; by default, all of a list's or a source's."""
    seed: int = 0
    pictures: bool = False
    """Whether the model can see pictures."""
    options: dict[str, Any] = {}  # noqa: RUF012
    """The options of `gym.make`."""


class AssayData(vf.TaskData):
    task: str
    """What rebuilds the task. It holds no answer."""
    tool_schemas: list[dict[str, Any]] | None = None


class AssayTask(vf.Task[AssayData, vf.State, vf.TaskConfig]):
    pass


class AssayTaskset(vf.Taskset[AssayTask, AssayTasksetConfig]):
    def load(self) -> Iterator[AssayTask]:
        config = self.config
        for made in started(config.env, config.count, config.seed, dict(config.options), config.pictures):
            messages, tools = request_of(made)
            data = AssayData(name=str(made.episode.built.id), prompt=messages, task=handle_of(made), tool_schemas=tools)
            yield AssayTask(data, config.task)


class AssayHarness(vf.Harness[vf.HarnessConfig]):
    """Sends one request for each turn.

    The `null` harness would start a process for each, and answer tool calls itself.
    """

    APPENDS_SYSTEM_PROMPT = SUPPORTS_RESUME = True
    EXECUTES_CODE = NEEDS_CONTAINER = False

    @cached_property
    def _tls(self) -> Any:
        """Returns a shared TLS context, so that each new client does not read every certificate again."""
        return httpx.create_ssl_context()

    async def launch(
        self, ctx: Any, trace: Any, runtime: Any, endpoint: str, secret: str, mcp_urls: Any, data: AssayData
    ) -> ProgramResult:
        system, prompt = self.resolve_prompt(data)
        messages = [{"role": "system", "content": system}] if system else []
        request = {"model": ctx.model, "messages": for_chat_api([*messages, *map(message_to_wire, prompt)])}
        if data.tool_schemas:
            request["tools"] = data.tool_schemas
        async with httpx.AsyncClient(timeout=None, verify=self._tls, trust_env=False) as client:
            headers = {"Authorization": f"Bearer {secret}"}
            response = await client.post(f"{endpoint}/chat/completions", json=request, headers=headers)
        # The reply, or the refusal, is now in the trace. The env decides whose failure a full context is.
        failed = response.is_error and not CONTEXT_FULL.search(response.text)
        return ProgramResult(int(failed), "", response.text if failed else "")


class AssayEpisodesConfig(vf.EnvConfig):
    # The default runtime is a hosted sandbox. Ours runs the model's code, so this one runs nothing.
    agent: vf.AgentConfig = vf.AgentConfig(runtime=SubprocessConfig())


class AssayEpisodes(vf.Env[AssayEpisodesConfig]):
    @cached_property
    def _rebuilder(self) -> Rebuilder:
        options = self.taskset.config.options
        return Rebuilder(options.get("salt"), options.get("source"), options.get("sandbox", "auto"))

    async def run(self, task: AssayTask, agents: vf.Agents) -> None:
        """Plays an episode. An unscored one raises, so that `verifiers` marks it as failed and gives it no reward."""
        made = await asyncio.to_thread(self._rebuilder.reset_to, json.loads(task.data.task))
        async with AsyncEnv(made) as env, agents.agent.interaction(task) as interaction:
            trace, answer = interaction.trace, None
            while True:
                _, reward, _, _, info = await env.step(_reply(made, await interaction.turn(answer), trace))
                if made.episode.verdict:
                    break
                answer = answer_to_last_reply(made, pictures=self.taskset.config.pictures)
            trace.info["outcome"] = info["outcome"]
            if reward is None:
                raise RuntimeError(unscored_reason(made))
            trace.record_reward("assay", reward)
            trace.record_metric("success", float(info["success"]))
            trace.record_metric("score", info["score"])


def _reply(env: AssayEnv, segment: Any, trace: vf.Trace) -> Reply:
    call = trace.calls[-1] if trace.calls else None
    if not segment.terminated and call:
        usage: Usage = {"output_tokens": call.usage.completion_tokens} if call.usage else {}
        # `verifiers` drops the reason for a filtered or interrupted reply.
        return reply_from_server(message_to_wire(segment.messages[-1]), call.finish_reason or "unknown", usage)
    if trace.stop_condition == "max_turns":
        return Reply(abort="turn_limit")
    refusal = call.error.message if call and call.error else ""
    if CONTEXT_FULL.search(refusal) or str(trace.stop_condition).endswith("_tokens"):
        return context_is_full(env.messages(), refusal or trace.stop_condition)
    return Reply(abort="provider_error", error=refusal or f"verifiers ended the exchange: {trace.stop_condition}")
