"""`assay run`: rollouts into a trajectory file."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from ..rollouts import runner
from ..rollouts.account import Summary
from ..rollouts.hosted import HostedModel
from . import flags
from .console import note, progress_bar, say, say_json

app = typer.Typer()

_MODEL = "Model options"
_MODEL_WORKERS = 8


@app.command()
@flags.with_env_options
def run(
    options: dict[str, Any],
    out: Annotated[Path, Option(help="The trajectory file. A run that stopped goes on from it.")],
    envs: Annotated[list[str] | None, typer.Argument(metavar="[ENV]...", help="Ids or globs, unless --tasks.")] = None,
    episodes: Annotated[int | None, Option(min=1, help="How many tasks for each env; all of a list's.")] = None,
    seed: flags.Seed = 0,
    samples: Annotated[int, Option(min=1, help="How many episodes for each task.")] = 1,
    policy: Annotated[str | None, Option(help="reference (default), expert, or mistakes: all of them.")] = None,
    workers: flags.Workers = None,
    ray: Annotated[bool, Option("--ray", help="Step the envs on the Ray cluster at RAY_ADDRESS.")] = False,
    retry_unscored: Annotated[bool, Option("--retry-unscored", help="Play unscored episodes again.")] = False,
    model: Annotated[str | None, Option(help="A model's name on the server.", rich_help_panel=_MODEL)] = None,
    base_url: Annotated[str | None, Option(help="An OpenAI-compatible endpoint.", rich_help_panel=_MODEL)] = None,
    key_variable: Annotated[str, Option(help="Where the key is.", rich_help_panel=_MODEL)] = "OPENAI_API_KEY",
    system_prompt: Annotated[str | None, Option("--system-prompt", "--system", rich_help_panel=_MODEL)] = None,
    temperature: Annotated[float | None, Option(rich_help_panel=_MODEL)] = None,
    top_p: Annotated[float | None, Option(rich_help_panel=_MODEL)] = None,
    max_tokens: Annotated[int | None, Option(min=1, rich_help_panel=_MODEL)] = None,
    sampling: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Any other request field.", rich_help_panel=_MODEL)
    ] = None,
    input_price: Annotated[float | None, Option(help="Of a million tokens.", rich_help_panel=_MODEL)] = None,
    output_price: Annotated[float | None, Option(help="Of a million tokens.", rich_help_panel=_MODEL)] = None,
    max_cost: Annotated[float | None, Option(min=0, help="The spending ceiling.", rich_help_panel=_MODEL)] = None,
    timeout: Annotated[float, Option(min=0, help="Seconds for one request.", rich_help_panel=_MODEL)] = 600,
    retries: Annotated[int, Option(min=0, help="For each request.", rich_help_panel=_MODEL)] = 4,
    force: flags.Force = False,
    as_json: flags.Json = False,
) -> None:
    """Play tasks with a policy, and record every episode. Exit 1 if the run stopped early or an episode is unscored."""
    named = {"temperature": temperature, "top_p": top_p, "max_tokens": max_tokens}
    settings = {name: value for name, value in named.items() if value is not None}
    settings |= {name: _json_or_text(value) for name, value in map(flags.key_and_value, sampling or [])}
    if (input_price is None) != (output_price is None):
        raise ValueError("give both --input-price and --output-price")
    prices = None if input_price is None or output_price is None else (input_price, output_price)
    if model and policy:
        raise ValueError("give --policy or --model, not both")
    if not model and (base_url or settings or prices):
        raise ValueError("model options need --model")
    client: dict[str, Any] = {"key_variable": key_variable, "timeout_seconds": timeout, "retries": retries}
    player = (
        HostedModel(model, base_url, sampling=settings, prices=prices, **client) if model else policy or "reference"
    )

    try:
        with progress_bar() as bar:
            task = bar.add_task("Playing")
            summary = runner.run(
                envs or None,
                player,
                out=out,
                episodes=episodes,
                seed=seed,
                samples=samples,
                workers=workers or (_MODEL_WORKERS if model else None),
                system_prompt=system_prompt,
                max_cost=max_cost,
                retry_unscored=retry_unscored,
                ray=ray,
                force=force,
                on_progress=lambda finished, total: bar.update(task, completed=finished, total=total),
                **options,
            )
    except KeyboardInterrupt:
        note(f"Interrupted. Finished episodes are in {out}; the same command, without --force, goes on from there.")
        raise
    say_json({**vars(summary), "mean_reward": summary.mean_reward}) if as_json else _print(summary, out)
    raise typer.Exit(1 if summary.stopped or summary.newly_unscored else 0)


def _json_or_text(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value


def _print(summary: Summary, out: Path) -> None:
    earlier = f", {summary.resumed} of them from before" * bool(summary.resumed)
    say(f"{summary.episodes} episodes in {out}{earlier}.")
    say(", ".join(f"{count} {outcome}" for outcome, count in summary.outcomes.most_common()))
    if summary.mean_reward is not None:
        say(f"Mean reward {summary.mean_reward:.3f} over {summary.scored} scored episodes.")
    if summary.input_tokens:
        cost = f", at a cost of {summary.cost:.4f}" * bool(summary.cost)
        say(f"{summary.input_tokens} tokens in and {summary.output_tokens} out{cost}.")
    if summary.last_error:
        note(f"The last error: {summary.last_error}")
    if summary.stopped:
        note(f"The run stopped early: {summary.stopped}.")
