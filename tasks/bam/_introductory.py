"""Introductory examples for supervised fine-tuning: a calculated summary, a question about it, and the answer.

They teach the form of a response, citing evidence and abstaining. No file is opened in them.
"""

import json
import os
from collections.abc import Callable, Iterator
from typing import Any

from ..supply import Supply
from ..task_id import TaskId
from ._response import answered, insufficient

Summary = dict[str, Any]
#: A question, and its answer from the summary. A list is the variables that the summary would have to cover.
Lesson = tuple[str, Callable[[Summary], Summary | list[str]]]

_PROMPT = """\
This summary was calculated from {file}, a recording of one pass of tandem gas metal arc welding. {scope}

{summary}

{question}

Use the summary alone, and round to four decimals. Respond with one JSON object: {{"status": "ok", "answer": {{...}}, \
"evidence_files": [the file that the summary comes from]}}. A value that rests on a null is null. If the summary \
cannot answer the question, respond {{"status": "insufficient_evidence", "answer": {{"missing_variables": [...]}}, \
"evidence_files": []}}, and name what it would have to cover, out of current_leading, current_trailing, \
voltage_leading, voltage_trailing, gas_flow_leading, gas_flow_trailing and tcp_coords."""


def _minus(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first - second


def _sides(summary: Summary, field: str) -> Summary:
    return {side: summary[side][field] for side in ("leading", "trailing")}


def _fields(*names: str) -> Callable[[Summary], Summary]:
    return lambda summary: {name: summary[name] for name in names}


_JOINT: tuple[Lesson, ...] = (
    (
        "What is each side's mean of the paired current-voltage products, in A·V? Give `leading` and `trailing`.",
        lambda summary: _sides(summary, "mean_product_av"),
    ),
    (
        "By how many A·V does each side's mean product exceed its product of means? Give `leading` and `trailing`.",
        lambda summary: _sides(summary, "difference_av"),
    ),
    (
        "What is the leading side's mean current less the trailing side's? Give `difference_a`.",
        lambda summary: {"difference_a": _minus(*_sides(summary, "mean_current_a").values())},
    ),
    (
        "How many rows of the window lack a complete pair on each side? Give `leading` and `trailing`.",
        lambda summary: {side: summary["window_rows"] - rows for side, rows in _sides(summary, "paired_rows").items()},
    ),
)
_GAS: tuple[Lesson, ...] = (
    (
        "How much gas was logged in all, and for how long was the arc on? Give `total_volume_l` and "
        "`active_duration_s`.",
        _fields("total_volume_l", "active_duration_s"),
    ),
    (
        "How much more gas was logged on the leading side than on the trailing side? Give `difference_l`.",
        lambda summary: {"difference_l": _minus(*_sides(summary, "volume_l").values())},
    ),
    (
        "For what share of the arc time does each side have a logged flow? Give `leading` and `trailing`.",
        lambda summary: _sides(summary, "coverage_fraction"),
    ),
    (
        "What was the mean current of the leading wire? Give `mean_current_a`.",
        lambda summary: ["current_leading"],
    ),
)
_PATH: tuple[Lesson, ...] = (
    (
        "How long is the included path, and how far apart are its ends? Give `polyline_length_mm` and "
        "`endpoint_displacement_mm`.",
        _fields("polyline_length_mm", "endpoint_displacement_mm"),
    ),
    (
        "What is the included length less the displacement? Give `difference_mm`.",
        lambda summary: {"difference_mm": _minus(summary["polyline_length_mm"], summary["endpoint_displacement_mm"])},
    ),
    (
        "Does the length cover every segment between the vertices? Give `complete` and `excluded_segments`.",
        lambda summary: {"complete": not summary["excluded_segments"], **_fields("excluded_segments")(summary)},
    ),
    (
        "What was the highest gas flow on the trailing side? Give `peak_flow_l_per_min`.",
        lambda summary: ["gas_flow_trailing"],
    ),
)
_CADENCE: tuple[Lesson, ...] = (
    (
        "How long is the largest interval, and at which row does it start? Give `largest_interval_ns` and "
        "`largest_interval_left_index`.",
        _fields("largest_interval_ns", "largest_interval_left_index"),
    ),
    (
        "How many values are missing in the four channels together? Give `missing_values`.",
        lambda summary: {"missing_values": sum(summary["missing_counts"].values())},
    ),
    (
        "Does every timestamp exceed the one before it? Give `strictly_increasing`.",
        lambda summary: {"strictly_increasing": not summary["nonpositive_intervals"]},
    ),
    (
        "How many ticks lie between the first row and the last? Give `span_ticks`.",
        lambda summary: {"span_ticks": summary["last_tick"] - summary["first_tick"]},
    ),
)

#: For each family that has examples: what its summary covers, and the questions.
_LESSONS: dict[str, tuple[str, tuple[Lesson, ...]]] = {
    "bam/joint-statistics-v0": ("It covers paired current and voltage in the middle half of the recording.", _JOINT),
    "bam/gas-volume-v0": ("It covers the gas flow that was logged while the arc was on.", _GAS),
    "bam/path-geometry-v0": ("It covers the torch's path while the arc was on, less its gaps in time.", _PATH),
    "bam/cadence-audit-v0": ("It covers the timestamps and the missing electrical values.", _CADENCE),
}


def introductory_examples(
    episodes: int | None = None,
    *,
    seed: int = 0,
    level: int = 1,
    source: str | os.PathLike[str] | None = None,
    salt: str | None = None,
) -> Iterator[dict[str, Any]]:
    """Four chat examples for each answerable task of the four single-pass families, from the train split alone.

    Give `episodes`, the number of generated tasks in each family from `seed` on, or a `source`, each of whose full
    workpieces gives 96 examples.
    """
    if (episodes is None) == (source is None):
        raise ValueError("give either a number of episodes, for generated recordings, or a source, which is used whole")
    if episodes is None:
        supplies = [Supply("bam/all-v0", split="train", level=level, source=source, salt=salt)]
        numbers = range(len(supplies[0]))
    else:
        supplies = [Supply(family, split="train", level=level, salt=salt) for family in _LESSONS]
        numbers = range(seed, seed + episodes)
    return (example for number in numbers for supply in supplies for example in _examples(supply, supply.pick(number)))


def _examples(supply: Supply, task_id: TaskId) -> Iterator[dict[str, Any]]:
    if task_id.family not in _LESSONS:
        return
    task = supply.build(task_id).task
    reference = task.private.reference
    if reference["status"] != "ok":
        return
    scope, lessons = _LESSONS[task_id.family]
    summary, (file,) = _rounded(reference["answer"]), reference["evidence_files"]
    for number, (question, answer_from) in enumerate(lessons, 1):
        prompt = _PROMPT.format(file=file, scope=scope, summary=json.dumps(summary), question=question)
        answer = _rounded(answer_from(summary))
        response = insufficient(answer) if isinstance(answer, list) else answered(answer, [file])
        yield {
            "question_id": f"{task_id}#{number}",
            "workpiece_id": task.unit,
            "split": "train",
            "messages": [{"role": "user", "content": prompt}, {"role": "assistant", "content": json.dumps(response)}],
        }


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _rounded(item) for name, item in value.items()}
    return round(value, 4) if isinstance(value, float) else value
