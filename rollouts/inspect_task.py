"""Any env as an Inspect task: `inspect eval assaygym/assay -T env=bam/all-v0`. Only Inspect imports this."""

from typing import Any

from anyio import to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model, messages_from_openai, messages_to_openai
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo

from ..envs.env import AssayEnv, verdict_info
from ..envs.selection import scheduled, select
from ..graders import Outcome
from ..sandbox import SandboxError
from .hosted import for_chat_api

#: The stop reasons that end an episode with its reply unread.
_ENDINGS: dict[str, Outcome] = {
    "max_tokens": "token_limit",
    "model_length": "token_limit",
    "content_filter": "provider_error",
}


@task
def assay(env: str | list[str] = "assay/mix-v0", episodes: int | None = None, seed: int = 0, **options: Any) -> Task:
    """`episodes` tasks of each env that matches: by default ten, or all of a source's. Options are `gym.make`'s."""
    envs = {made.env_id: made for made in select(env, **options)}
    samples = []
    for made in envs.values():
        for task_id in scheduled(made, episodes or (None if made.supply.source else 10), seed):
            prompt, _ = made.reset(options={"task": task_id})
            samples.append(Sample(prompt, id=task_id, metadata={"env_id": made.env_id, **made.task.tags}))
    return Task(dataset=samples, solver=_playing(envs), scorer=reward())


def _playing(envs: dict[str, AssayEnv]) -> Solver:
    @solver
    def play() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            env = envs[state.metadata["env_id"]].sibling()
            await to_thread.run_sync(lambda: env.reset(options={"task": state.sample_id}))
            schemas = env.tool_schemas() if env.episode.rules.protocol == "native" else []
            tools = [ToolInfo(**schema["function"]) for schema in schemas]
            while env.episode.verdict is None:
                state.messages = await messages_from_openai(for_chat_api(env.messages()))
                state.output = await get_model().generate(state.messages, tools)
                (reply,) = await messages_to_openai([state.output.message])
                state.messages.append(state.output.message)
                await to_thread.run_sync(_step, env, reply, _ENDINGS.get(state.output.stop_reason))
            verdict = {**verdict_info(env.episode.verdict), "feedback": env.episode.verdict.feedback}
            state.store.set("verdict", {**verdict, "reward": env.episode.steps[-1].reward})
            return state

        return solve

    return play()


def _step(env: AssayEnv, reply: object, ending: Outcome | None) -> None:
    try:
        env.abort(ending, reply) if ending else env.step(reply)
    except SandboxError:
        return  # the episode has ended, unscored


@scorer(metrics=[mean(), stderr()])
def reward() -> Scorer:
    """The episode's reward. One that Inspect's own limits ended has no verdict, and earns nothing."""

    async def score(state: TaskState, target: Target) -> Score:
        verdict = dict(state.store.get("verdict", {"reward": 0.0, "feedback": "A limit ended the episode."}))
        value, feedback = verdict.pop("reward"), verdict.pop("feedback")
        if value is None:
            return Score.unscored(explanation=feedback, metadata=verdict)
        return Score(value=value, explanation=feedback, metadata=verdict)

    return score
