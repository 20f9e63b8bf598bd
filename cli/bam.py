"""`assay bam`: the evaluation flow and the introductory examples of the welding suite."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..envs.selection import task_ids
from ..tasks.bam import introductory_examples, score_predictions
from ..trajectories.output import refuse_to_overwrite
from .console import note, say_json, say_table, with_progress
from .flags import Force, Json, Salt, Seed, Source

app = typer.Typer(help="Score predictions on welding tasks, and write introductory examples.")

_MEASURES = ("tasks", "task_success", "field_accuracy", "status_accuracy", "evidence_accuracy", "invalid_or_missing")

Level = Annotated[int, Option(help="The level of generated tasks.")]


@app.command()
def score(
    predictions: Annotated[Path, Argument(help="JSON Lines of {task_id, response, execution_status}.")],
    source: Source = None,
    split: Annotated[str | None, Option(help="The split that the rows must be of.")] = None,
    salt: Salt = None,
    episodes: Annotated[int | None, Option(min=1, help="Expect this many tasks; one with no row fails.")] = None,
    env: Annotated[str | None, Option(help="The id or glob of the expected tasks; bam/all-v0 by default.")] = None,
    seed: Seed = 0,
    level: Level = 1,
    size: Annotated[str, Option(help="The size of the expected tasks: compact or full.")] = "compact",
    out: Annotated[Path | None, Option(help="Also write the scores, with each task's result, as JSON.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Score a predictions file: against a source's whole split, the tasks of --episodes, or else its own rows."""
    if out:
        refuse_to_overwrite(out, force)
    expected = None
    if episodes or env:
        options = {"split": split, "level": level, "source": source, "salt": salt, "size": size}
        expected = task_ids(env or "bam/all-v0", episodes, seed=seed, **options)
    scores = score_predictions(predictions, expected, source=source, split=split, salt=salt)
    if out:
        out.write_text(json.dumps(scores, indent=2) + "\n", encoding="utf-8")
    if as_json:
        say_json(scores)
        return
    groups = [("all", scores), *scores["by_evidence"].items(), *scores["by_family"].items()]
    if source:  # each generated task has a workpiece of its own
        groups += scores["by_workpiece"].items()
    headings = ["group", *(measure.replace("_", " ") for measure in _MEASURES)]
    say_table(headings, ([name, *(group[measure] for measure in _MEASURES)] for name, group in groups))


@app.command()
def sft(
    out: Annotated[Path, Option(help="The JSON Lines file to write.")],
    source: Source = None,
    episodes: Annotated[int | None, Option(min=1, help="Generated tasks in each of the four families.")] = None,
    seed: Seed = 0,
    level: Level = 1,
    salt: Salt = None,
    force: Force = False,
) -> None:
    """Write introductory examples from the train split: a calculated summary, a question and the answer."""
    refuse_to_overwrite(out, force)
    examples = introductory_examples(episodes, seed=seed, level=level, source=source, salt=salt)
    written = 0
    with out.open("w", encoding="utf-8") as file:
        for example in with_progress(examples, "Examples"):
            file.write(json.dumps(example) + "\n")
            written += 1
    note(f"Wrote {written} examples to {out}.")
