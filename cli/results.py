"""`assay export`, `export-tasks`, `check-manifest`, `report`, `compare` and `view`: what is made from episodes."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ..trajectories import compare as comparing
from ..trajectories import export as exporting
from ..trajectories import report as reporting
from ..trajectories import report_files, task_set
from ..trajectories.output import refuse_to_overwrite, replacing
from . import flags
from .console import note, progress_bar, say, say_json, say_table

app = typer.Typer()

Count = Annotated[int | None, Option("--episodes", "--count", min=1, help="How many tasks for each env.")]


@app.command()
def export(
    files: flags.TrajectoryFiles,
    format: Annotated[str, Option(help="sft, dpo, kto, reward or atif.")],
    out: Annotated[Path, Option(help="A JSON Lines file; for atif, a name without a suffix is a folder.")],
    max_pairs: Annotated[int | None, Option(min=1, help="The most pairs for one task.")] = None,
    strip_reasoning: Annotated[bool, Option("--strip-reasoning", help="Leave the model's reasoning out.")] = False,
    reasoning_key: Annotated[
        str, Option(help="The key under which your chat template reads reasoning, or inline for <think> tags.")
    ] = "reasoning_content",
    allow_held_out: Annotated[bool, Option("--allow-held-out", help="Take validation and test episodes.")] = False,
    split: Annotated[str | None, Option(help="Take this split's episodes alone, as after a run on a source.")] = None,
    pictures: Annotated[bool, Option("--pictures", help="Write rows and image files for vision trainers.")] = False,
    salt: flags.Salt = None,
    source: flags.Source = None,
    force: flags.Force = False,
    as_json: flags.Json = False,
) -> None:
    """Write episodes as training data."""
    choices: dict[str, Any] = {"strip_reasoning": strip_reasoning, "reasoning_key": reasoning_key}
    choices |= {"allow_held_out": allow_held_out, "split": split, "pictures": pictures, "force": force}
    result = exporting.export(files, format, out, max_pairs=max_pairs, salt=salt, source=source, **choices)
    if as_json:
        say_json(vars(result))
        return
    say(f"Wrote {result.rows} rows to {out}.")
    for reason, count in result.left_out.items():
        say(f"Left out as {reason}: {count}")
    for suite, share in result.length_baseline.items():
        say(f"Choosing the shorter side is right in {share:.0%} of the authored pairs of {suite}.")


@app.command()
@flags.with_env_options
def export_tasks(
    options: dict[str, Any],
    envs: flags.Envs,
    out: Annotated[Path, Option(help="The folder to write.")],
    count: Count = None,
    seed: flags.Seed = 0,
    format: Annotated[str, Option(help="jsonl or parquet.")] = "jsonl",
    private: Annotated[bool, Option("--private", help="Add references and target solids, for an evaluator.")] = False,
    force: flags.Force = False,
    as_json: flags.Json = False,
) -> None:
    """Write tasks, their data files and a SHA-256 manifest into a folder that `datasets` loads."""
    total = task_set.export_tasks(envs, out, count, seed=seed, format=format, private=private, force=force, **options)
    say_json({"tasks": total}) if as_json else say(f"Wrote {total} tasks to {out}.")


@app.command()
def check_manifest(
    folder: Annotated[Path, Argument(help="A folder from export-tasks.")], as_json: flags.Json = False
) -> None:
    """Check an exported folder of tasks against its manifest."""
    faults = task_set.check_manifest(folder)
    say_json({"faults": faults}) if as_json else say("\n".join(faults) or "Every file matches the manifest.")
    raise typer.Exit(1 if faults else 0)


@app.command()
def report(
    files: flags.TrajectoryFiles,
    by: Annotated[
        list[str] | None,
        Option(help="suite (default), family, families (held in or out), task, topic, level, model, unit or a label."),
    ] = None,
    exclude: Annotated[list[str] | None, Option(help="A task id, a name within a source, or a glob of ids.")] = None,
    proposals: Annotated[bool, Option("--proposals", help="Grade first proposals in full, beside the final.")] = False,
    csv: Annotated[Path | None, Option(help="Also write the table as CSV.")] = None,
    plot: Annotated[Path | None, Option(help="Also plot score against cost, as PNG.")] = None,
    band: Annotated[str, Option(metavar="LOW,HIGH", help="The rates of the tasks that --out lists.")] = "0.1,0.9",
    out: Annotated[Path | None, Option(help="With --by task: write the ids within --band, for --tasks.")] = None,
    salt: flags.Salt = None,
    source: flags.Source = None,
    force: flags.Force = False,
    as_json: flags.Json = False,
) -> None:
    """Score tables. Models, levels and settings are never pooled."""
    for path in filter(None, (csv, plot, out)):
        refuse_to_overwrite(path, force, inputs=files)
    names = [name.strip() for item in by or ["suite"] for name in item.split(",")]
    rows = reporting.report(files, names, exclude=exclude or (), proposals=proposals, salt=salt, source=source)
    if out:
        chosen = reporting.tasks_within(rows, *flags.band(band))
        with replacing(out) as draft:
            draft.write_text("".join(f"{task_id}\n" for task_id in chosen), encoding="utf-8")
        note(f"Wrote the ids of {len(chosen)} of {len(rows)} tasks to {out}.")
    if csv:
        report_files.write_csv(rows, csv)
    if plot:
        report_files.write_plot(rows, plot)
    if as_json:
        say_json([asdict(row) for row in rows])
        return
    cells = [_cells(row) for row in rows]
    headings = [name for name in cells[0] if any(row[name] for row in cells)]
    shared = [name for name in ("origin", "settings", "model") if len(rows) > 1 and len({r[name] for r in cells}) == 1]
    for name in shared:
        say(f"{name}: {cells[0][name]}")
    headings = [name for name in headings if name not in shared]
    say_table(headings, ([row[name] or None for name in headings] for row in cells))


@app.command()
def compare(
    a: Annotated[Path, Argument(help="The trajectory file of one run.")],
    b: Annotated[Path, Argument(help="That of another. Differences are B less A.")],
    plot: Annotated[Path | None, Option(help="Also plot score against level, as PNG.")] = None,
    force: flags.Force = False,
    as_json: flags.Json = False,
) -> None:
    """The paired difference between two runs on the tasks that they share, by suite and level."""
    if plot:
        refuse_to_overwrite(plot, force, inputs=[a, b])
    comparison = comparing.compare(a, b)
    if plot:
        comparing.write_comparison_plot(comparison, plot)
    if as_json:
        say_json(asdict(comparison))
        return
    say(f"A is {comparison.policy_a}, and B is {comparison.policy_b}.")
    cells = []
    for row in comparison.rows:
        interval = "{:+.3f} to {:+.3f}".format(*row.interval) if row.interval else None
        gain = [f"{row.difference:+.3f}", interval, row.better, row.worse]
        cells.append([row.suite or "all", row.level or "all", row.tasks, row.mean_a, row.mean_b, *gain])
    say_table(["suite", "level", "tasks", "A", "B", "B less A", "95% interval", "better", "worse"], cells)
    say(f"Left out: {comparison.only_a} tasks that only A has scored, and {comparison.only_b} that only B has.")


@app.command()
@flags.with_env_options
def view(
    options: dict[str, Any],
    out: Annotated[Path, Option(help="The HTML page to write.")],
    files: Annotated[list[Path] | None, Argument(metavar="[FILE]...", help="Trajectory files.")] = None,
    env: Annotated[list[str] | None, Option(help="Also show this env's tasks that have no episode yet.")] = None,
    count: Count = None,
    seed: flags.Seed = 0,
    pictures: Annotated[bool, Option(help="Rebuild each task to draw it, and to show its attachments.")] = True,
    feedback: Annotated[bool, Option(help="Grade failures again to say why. This can name reference values.")] = True,
    force: flags.Force = False,
    as_json: flags.Json = False,
) -> None:
    """Write episodes as one self-contained HTML page."""
    from ..trajectories.view import view as write_page

    options |= {"env": env or (), "count": count, "seed": seed, "pictures": pictures, "feedback": feedback}
    with progress_bar() as bar:
        task = bar.add_task("Building the page")
        total = write_page(
            files or [],
            out,
            force=force,
            on_progress=lambda finished, total: bar.update(task, completed=finished, total=total),
            **options,
        )
    say_json({"entries": total}) if as_json else say(f"Wrote {total} entries to {out}.")


def _cells(row: reporting.Scores) -> dict[str, str]:
    def share(part: int, whole: int) -> str:
        return f"{part}/{whole} {part / whole:.0%}" if whole else ""

    matched = row.matched
    on_matched = matched and (
        f"score {matched.mean_score or 0:.3f}" if row.has_marks else f"{matched.success_rate or 0:.0%}"
    )
    firsts = f"{row.first_proposals_correct} → {row.their_final_submissions_correct} of {row.proposals}"
    return {
        **{name: str(value) for name, value in row.group.items()},
        "of scheduled": share(row.correct, row.scheduled),
        "of scored": share(row.correct, row.scored),
        "95% interval": f"{row.interval[0]:.0%}–{row.interval[1]:.0%} ({row.resampled})" if row.interval else "",
        "score": "" if row.mean_score is None else f"{row.mean_score:.3f}",
        "its interval": "{:.3f}–{:.3f}".format(*row.score_interval) if row.score_interval else "",
        "spread in a task": "" if row.score_spread is None else f"{row.score_spread:.3f}",
        "pass@k": " ".join(f"@{k} {value:.0%}" for k, value in row.pass_at.items() if len(row.pass_at) > 1),
        "on matched tasks": f"{on_matched} of {matched.tasks}" if matched else "",
        "regraded": share(row.correct_when_regraded, row.regraded),
        "first → final": firsts if row.proposals else "",
        "failures": ", ".join(f"{count} {name}" for name, count in row.outcomes.items() if name != "success"),
        "tokens in/out": "" if row.input_tokens is None else f"{row.input_tokens}/{row.output_tokens}",
        "cost": "" if row.cost is None else f"{row.cost:.4f}",
        "settings": row.settings,
    }
