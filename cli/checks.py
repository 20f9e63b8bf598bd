"""`assay replay`, `audit` and `demo`: commands that check, and exit 1 on a difference."""

import tempfile
from collections import Counter
from contextlib import nullcontext
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from ..rollouts.audit import audit_plan, auditing
from ..rollouts.demo import demonstrate
from ..sandbox import Tier
from ..trajectories.output import json_lines_to, refuse_to_overwrite
from ..trajectories.rebuild import Rebuilder
from ..trajectories.replay import MEANING, Mode, replaying
from . import flags
from .console import note, say, say_json, say_table, with_progress

app = typer.Typer()

_FAULTS_SHOWN = 3


@app.command()
def demo(
    out: Annotated[Path | None, typer.Option(help="Keep the recorded episodes in this file.")] = None,
    force: flags.Force = False,
    as_json: flags.Json = False,
) -> None:
    """Play a right and a wrong episode in each suite, record them, and replay them."""
    if out:
        refuse_to_overwrite(out, force)
        out.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        rows = demonstrate(out or Path(folder, "demo.jsonl"), note)
    if as_json:
        say_json([asdict(row) for row in rows])
    else:
        say_table(["env", "played", "turns", "outcome", "reward", "replay"], map(astuple, rows))
    raise typer.Exit(0 if all(row.as_expected for row in rows) else 1)


@app.command()
def replay(
    files: flags.TrajectoryFiles,
    verdicts: Annotated[bool, typer.Option("--verdicts", help="Compare rewards and endings only.")] = False,
    regrade: Annotated[bool, typer.Option("--regrade", help="Skip the python tool; run the other calls.")] = False,
    out: Annotated[Path | None, typer.Option(help="With --regrade: write the episodes with both verdicts.")] = None,
    salt: flags.Salt = None,
    source: flags.Source = None,
    sandbox: flags.Sandbox = None,
    workers: flags.Workers = None,
    force: flags.Force = False,
    as_json: flags.Json = False,
) -> None:
    """Run every recorded action again, and show the first difference in each episode."""
    if out and not regrade:
        raise ValueError("--out goes with --regrade")
    if out:
        refuse_to_overwrite(out, force)
    mode: Mode = "regrade" if regrade else "verdicts" if verdicts else "full"
    results = replaying(files, mode, Rebuilder(salt, source, cast(Tier, sandbox or "auto")), workers)
    counts, differences, nearly = Counter[str](), [], 0
    with json_lines_to(out) if out else nullcontext(lambda row: None) as write:
        for result in with_progress(results, "Replaying"):
            write(result.episode)
            counts[result.status] += 1
            nearly += result.last_digits_differ
            if not result.matches and as_json:
                differences.append({key: getattr(result, key) for key in ("place", "task_id", "status", "difference")})
            elif not result.matches:
                say(f"{result.place} {result.task_id}: {MEANING[result.status]}: {result.difference}")
        if not counts:
            raise ValueError("there is no episode to replay")
    if as_json:
        say_json(
            {
                "episodes": counts.total(),
                **{str(status): counts[status] for status in MEANING},
                "last_digits_differ": nearly,
                "differences": differences,
            }
        )
    else:
        say(f"{counts['match']} of {counts.total()} episodes match.")
        if nearly:
            say(f"In {nearly} of those, printed floats differ in their last digits.")
    raise typer.Exit(0 if counts["match"] == counts.total() else 1)


@app.command()
@flags.with_env_options
def audit(
    options: dict[str, Any],
    envs: Annotated[list[str] | None, typer.Argument(metavar="[ENV]...", help="Ids or globs; all by default.")] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many tasks for each env and level.")] = 5,
    seed: flags.Seed = 0,
    workers: flags.Workers = None,
    as_json: flags.Json = False,
) -> None:
    """Check that solutions pass, mistakes and cheats fail, and generation is deterministic, at every level."""
    plan = audit_plan(envs or "*", **options)
    rows = list(with_progress(auditing(plan, seeds, seed, workers), "Auditing", len(plan)))
    if as_json:
        say_json([{**asdict(row), "clean": row.clean} for row in rows])
    else:
        headings = ["env", "level", "solutions accepted", "mistakes rejected", "cheats rejected", "deterministic"]
        tallies = [(r.solutions_accepted, r.mistakes_rejected, r.cheats_rejected, r.deterministic) for r in rows]
        cells = [(r.env_id, r.level, *counts, r.constant_score) for r, counts in zip(rows, tallies, strict=True)]
        say_table([*headings, "best constant"], cells)
        for row in rows:
            for fault in row.faults[:_FAULTS_SHOWN]:
                say(f"FAULT {fault}")
        say(f"{sum(row.clean for row in rows)} of {len(rows)} rows are clean.")
    raise typer.Exit(0 if all(row.clean for row in rows) else 1)
