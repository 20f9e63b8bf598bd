"""`assay show`, `play` and `grade`: one task, by hand."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from ..envs.env import AssayEnv, Info, verdict_info
from ..envs.registration import make
from ..envs.replies import fenced
from ..trajectories import store
from ..trajectories.output import refuse_to_overwrite
from ..trajectories.record import RecordTrajectory, trajectory_of
from ..trajectories.task_folder import write_public
from . import flags
from .console import note, say, say_json

app = typer.Typer()

END_OF_REPLY = "."

TaskName = Annotated[str | None, typer.Option(help="A task id, or a name within the source, in place of --seed.")]
Record = Annotated[Path | None, typer.Option(help="Append the episode to this trajectory file.")]
Policy = Annotated[str, typer.Option(help="Who is playing, for the record.")]


@app.command()
@flags.with_env_options
def show(
    options: dict[str, Any],
    env: flags.Env,
    seed: flags.Seed = 0,
    task: TaskName = None,
    out: Annotated[Path | None, typer.Option(help="Write the prompt and its files here, for a blind solver.")] = None,
    force: flags.Force = False,
    as_json: flags.Json = False,
) -> None:
    """Print a task's prompt, or write its public half into a folder."""
    made, info = _start(env, seed, task, options)
    if out:
        refuse_to_overwrite(out, force)
        write_public(made, out)
        note(f"Wrote {out / 'prompt.md'}")
    if as_json:
        say_json({"prompt": made.episode.prompt, **info})
    elif not out:
        say(made.episode.prompt)


@app.command()
@flags.with_env_options
def play(
    options: dict[str, Any],
    env: flags.Env,
    seed: flags.Seed = 0,
    task: TaskName = None,
    record: Record = None,
    policy: Policy = "manual",
    as_json: flags.Json = False,
) -> None:
    """Play one episode from standard input. A line that holds only a full stop ends each reply."""
    made, _ = _start(env, seed, task, options)
    if record:
        RecordTrajectory(made, record, policy=policy)
    tell = note if as_json else say
    tell(made.episode.prompt)
    while made.episode.verdict is None:
        sys.stdout.flush()
        note(f"\n--- Reply {len(made.episode.steps) + 1}; end it with a line that holds only {END_OF_REPLY!r} ---")
        tell(made.step(_read_reply())[0])
    _finish(made, as_json)


@app.command()
@flags.with_env_options
def grade(
    options: dict[str, Any],
    env: flags.Env,
    file: Annotated[Path, typer.Argument(help="The reply; a .py file is taken as a submitted program.")],
    seed: flags.Seed = 0,
    task: TaskName = None,
    record: Record = None,
    policy: Policy = "manual",
    as_json: flags.Json = False,
) -> None:
    """Grade one saved reply as the episode's only turn."""
    try:
        reply = sys.stdin.read() if str(file) == "-" else file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{file} is not UTF-8 text; save it as UTF-8") from None
    reply = fenced(reply) if file.suffix.lower() == ".py" else reply
    made, _ = _start(env, seed, task, options)
    observation = made.step(reply)[0]
    if made.episode.verdict is None and made.task.public.answer and "max_turns" not in options:
        # In a one-step episode, a program that prints the answer is a submission.
        made, _ = _start(env, seed, task, {**options, "max_turns": 1})
        made.step(reply)
    if made.episode.verdict is None:
        made.abort("bad_format", reason=f"The reply holds no submission. {observation:.500}")
    if record:
        store.append(store.prepare(record), trajectory_of(made, {"policy": policy}))
    _finish(made, as_json)


def _start(env: str, seed: int, task: str | None, options: dict[str, Any]) -> tuple[AssayEnv, Info]:
    made = make(env, **options)
    return made, made.reset(seed=seed, options={"task": task})[1]


def _read_reply() -> str:
    lines: list[str] = []
    while (line := sys.stdin.readline()) and line.strip() != END_OF_REPLY:
        lines.append(line)
    if not line and not lines:
        raise ValueError("the input ended before the episode did")
    return "".join(lines).rstrip("\r\n")


def _finish(env: AssayEnv, as_json: bool) -> None:
    verdict, reward = env.episode.verdict, env.episode.steps[-1].reward
    assert verdict
    if as_json:
        facts = {"task_id": str(env.episode.built.id), "reward": reward, "feedback": verdict.feedback}
        say_json(facts | verdict_info(verdict))
    else:
        say(f"{verdict.outcome}: reward {reward}, score {verdict.score:.3f}\n{verdict.feedback}")
    raise typer.Exit(0 if verdict.success else 1)
