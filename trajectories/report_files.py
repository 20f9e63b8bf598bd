"""Writes a report as a CSV table, and as a plot of score against cost."""

import csv
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..envs.printing import printable
from .output import as_cell, replacing
from .report import Scores


def write_csv(rows: Sequence[Scores], path: Path) -> None:
    flat = [_flat(row) for row in rows]
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in flat for name in row)))
        writer.writeheader()
        writer.writerows({name: as_cell(value) for name, value in row.items()} for row in flat)


def write_plot(rows: Sequence[Scores], path: Path) -> None:
    """Plots score against cost. If several models played, only the tasks that all of them scored are counted."""
    from ..tasks.figures import picture, png

    points = [(label, *point) for row in rows for label in [_label(row)] if None not in (point := _point(row))]
    if not points:
        raise ValueError("no episode has a cost to plot; give `assay run` the model's prices")
    if path.suffix.lower() != ".png":
        raise ValueError(f"the plot is a PNG, so {path} must end in .png")

    def draw(figure: Any) -> None:
        figure.set_layout_engine("constrained")
        axes = figure.subplots()
        handles = [
            axes.scatter(cost, success_rate, s=70, marker="osD^vP"[index // 10 % 6])
            for index, (_, cost, success_rate) in enumerate(points)
        ]
        axes.set(xlabel="Cost per episode", ylabel="Correct of scored, or the score between marks", ylim=(-0.03, 1.03))
        axes.set_xlim(left=0)
        axes.grid(alpha=0.3)
        figure.legend(handles, [label for label, *_ in points], loc="outside lower left", fontsize=8, frameon=False)

    with replacing(path) as draft:
        draft.write_bytes(png(picture(draw, 960, 520 + 18 * len(points))))


def _point(row: Scores) -> tuple[float | None, float | None]:
    if row.matched:
        return row.matched.cost_per_episode, row.matched.mean_score if row.has_marks else row.matched.success_rate
    cost = None if row.cost is None else row.cost / row.scheduled
    return cost, row.rate


def _label(row: Scores) -> str:
    group = " ".join(f"{name}={value}" for name, value in row.group.items() if name != "model")
    tasks = f" ({row.matched.tasks} matched tasks)" if row.matched else ""
    return printable(f"{row.group['model']}: {group} {row.settings}{tasks}")[:160]


def _flat(row: Scores) -> dict[str, Any]:
    values = asdict(row)
    low, high = values.pop("interval") or (None, None)
    values["score_low"], values["score_high"] = values.pop("score_interval") or (None, None)
    nested = {"pass_at_": values.pop("pass_at"), "": values.pop("outcomes"), "matched_": values.pop("matched") or {}}
    flat = {**values.pop("group"), **values, "interval_low": low, "interval_high": high}
    return flat | {f"{prefix}{name}": value for prefix, inner in nested.items() for name, value in inner.items()}
