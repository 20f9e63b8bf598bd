"""`assay biogas`: folders of data points in the format of the PyADM1ODE benchmark."""

import csv
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer
from typer import Argument, Option

from ..tasks.biogas import export_dataset, score_candidates, validate_dataset
from ..trajectories.output import as_cell, refuse_to_overwrite, replacing
from .console import note, say, say_json, say_table
from .flags import Force, Json, Salt, Seed, key_and_value

app = typer.Typer(help="Write, check and score biogas data points in PyADM1ODE's format.")

_SCORES = ("completeness", "measures", "no_inventions", "overall", "score")
_SOURCE_HELP = "A dataset folder, its index.json, or one data point's file."


@app.command()
def export(
    out: Annotated[Path, Option(help="The folder to write.")],
    episodes: Annotated[int, Option(min=1, help="How many data points.")],
    env: Annotated[str, Argument(metavar="[ENV]", help="A biogas id.")] = "biogas/all-v0",
    seed: Seed = 0,
    split: Annotated[str | None, Option(help="train (default), validation or test.")] = None,
    level: Annotated[int, Option(help="1, 2 or 3.")] = 1,
    salt: Salt = None,
    own: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="language, style or modality.")] = None,
    force: Force = False,
) -> None:
    """Write generated tasks as data points, with their references, oracles and gold programs."""
    options = dict(map(key_and_value, own or []))
    if unknown := sorted(options.keys() - {"language", "style", "modality"}):
        raise ValueError(f"--set takes language, style and modality, not {unknown[0]!r}")
    ids = export_dataset(out, episodes, env, seed=seed, split=split, level=level, salt=salt, force=force, **options)
    note(f"Wrote {len(ids)} data points to {out}.")


@app.command()
def validate(source: Annotated[Path, Argument(help=_SOURCE_HELP)], as_json: Json = False) -> None:
    """Check data points. Each fault is given with its file and field, and any fault exits 1."""
    ids, problems = validate_dataset(source)
    if as_json:
        say_json({"valid": ids, "problems": problems})
    else:
        for line in (*problems, f"{len(ids)} valid, {len(problems)} at fault"):
            say(line)
    raise typer.Exit(1 if problems else 0)


@app.command()
def score(
    candidates: Annotated[Path, Argument(help="A folder of <id>.py programs or <id>.json plants, or one such file.")],
    source: Annotated[Path, Option(help=_SOURCE_HELP)],
    out: Annotated[Path | None, Option(help="Also write the table, with the reasons, as CSV.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Score candidates against data points. A data point without a candidate scores 0."""
    if out:
        refuse_to_overwrite(out, force, [candidates, source])
    rows = score_candidates(candidates, source)
    if out:
        with replacing(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([list(rows[0]), *(map(as_cell, row.values()) for row in rows)])
    if as_json:
        say_json(rows)
        return
    lines = [[row["id"], row["outcome"], *(row[name] for name in _SCORES)] for row in rows]
    solved = sum(row["outcome"] == "success" for row in rows)
    mean = ["mean", f"{solved} of {len(rows)} solved", *(fmean(row[name] for row in rows) for name in _SCORES)]
    say_table(["data point", "outcome", *_SCORES], [*lines, mean])
    if len(rows) == 1:
        say(rows[0]["feedback"])
