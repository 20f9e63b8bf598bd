"""`assay run`: rollouts into a trajectory file."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..rollouts import runner
from . import flags
from .console import refuse_to_overwrite, say_json, say_table

app = typer.Typer()


@app.command()
@flags.with_env_options
def run(
    options: dict[str, Any],
    envs: flags.Envs,
    out: Annotated[Path, typer.Option(help="The trajectory file.")],
    episodes: Annotated[int | None, typer.Option(min=1, help="How many tasks for each env.")] = None,
    policy: Annotated[str, typer.Option(help="reference, or mistakes (every mistake of each task).")] = "reference",
    seed: flags.Seed = 0,
    workers: flags.Workers = None,
    force: flags.Force = False,
    as_json: flags.Json = False,
) -> None:
    """Play tasks with a policy, and record every episode."""
    refuse_to_overwrite(out, force)
    out.unlink(missing_ok=True)
    outcomes = runner.run(envs, policy, out=out, episodes=episodes, seed=seed, workers=workers, **options)
    if as_json:
        say_json(outcomes)
    else:
        say_table(["outcome", "episodes"], outcomes.items())
