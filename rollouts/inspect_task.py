"""Offers any env as an Inspect task: `inspect eval assaygym/assay -T env=bam/all-v0`. Only Inspect imports this."""

from typing import Any

from anyio import to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model, messages_from_openai, messages_to_openai
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo

from ..envs.driver import Reply, Usage, context_is_full, reply_from_server, request_of, take_turn
from ..envs.env import AssayEnv
from ..envs.selection import scheduled, select
from ..tasks.catalogue import MIX_ID
from .chat_api import for_chat_api


@task
def assay(env: str | list[str] | None = None, episodes: int | None = None, seed: int = 0, **options: Any) -> Task:
    """Makes a task with `episodes` samples for each env that matches. The options are those of `gym.make`.

    By default it takes ten generated tasks, or all the tasks of a list or a source.
    """
    envs = {made.env_id: made for made in select(env or (None if "tasks" in options else MIX_ID), **options)}
    samples = []
    for made in envs.values():
        for task_id in scheduled(made, episodes or (None if made.stream.size else 10), seed):
            prompt, _ = made.reset(options={"task": task_id})
            samples.append(Sample(prompt, id=task_id, metadata={"env_id": made.env_id, **made.task.tags}))
    return Task(dataset=samples, solver=_playing(envs), scorer=reward(), fail_on_error=False)


def _playing(envs: dict[str, AssayEnv]) -> Solver:
    @solver
    def play() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            env = envs[state.metadata["env_id"]].sibling()
            with env:
                await to_thread.run_sync(lambda: env.reset(options={"task": state.sample_id}))
                while env.episode.verdict is None:
                    reply = await _reply(state, *request_of(env))
                    _, earned, _, _, info = await to_thread.run_sync(take_turn, env, reply)
            verdict = {name: info[name] for name in ("success", "score", "checks", "outcome", "feedback")}
            state.store.set("verdict", {**verdict, "reward": earned})
            return state

        return solve

    return play()


async def _reply(state: TaskState, messages: list[dict[str, Any]], schemas: list[dict[str, Any]] | None) -> Reply:
    model = get_model()
    if hasattr(model.api, "strict_tools"):
        model.api.strict_tools = False  # a strict server refuses schemas with open or optional objects
    state.messages = await messages_from_openai(for_chat_api(messages))
    output = state.output = await model.generate(state.messages, [ToolInfo(**s["function"]) for s in schemas or []])
    if not output.choices:
        return Reply(abort="provider_error", error=output.error or "there was no reply")
    if output.stop_reason == "model_length":
        return context_is_full(messages, output.completion)
    state.messages.append(output.message)
    (said,) = await messages_to_openai([output.message])

    for call, parsed in zip(said.get("tool_calls") or [], output.message.tool_calls or [], strict=True):
        if parsed.parse_error:  # Inspect has put an empty object in place of the broken JSON
            call["function"]["arguments"] = "{"
    usage: Usage = {"output_tokens": output.usage.output_tokens} if output.usage and output.usage.total_tokens else {}
    return reply_from_server(said, output.stop_reason, usage)


@scorer(metrics=[mean(), stderr()])
def reward() -> Scorer:
    """Scores a sample with its episode's reward. An episode that Inspect's own limits ended earns nothing."""

    async def score(state: TaskState, target: Target) -> Score:
        verdict = dict(state.store.get("verdict", {"reward": 0.0, "feedback": "A limit ended the episode."}))
        value, feedback = verdict.pop("reward"), verdict.pop("feedback")
        if value is None:
            return Score.unscored(explanation=feedback, metadata=verdict)
        return Score(value=value, explanation=feedback, metadata=verdict)

    return score
