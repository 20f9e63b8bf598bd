"""Scores predictions that were made outside the environment, with the measures of BAM Scientific Tool Use."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from ...graders.runner import Runner
from ..supply import Supply
from ..task import Task
from ..task_id import TaskId

Row = dict[str, Any]

_RESPONSE_KEYS = {"status", "answer", "evidence_files"}
_ROW = '{"task_id": "...", "response": {...}, "execution_status": "answered"}'


@dataclass(frozen=True)
class _Result:
    task_id: str
    family: str
    workpiece: str
    evidence: str
    execution_status: str
    success: bool
    field_accuracy: float
    status_correct: bool
    evidence_correct: bool
    invalid_or_missing: bool


def score_predictions(
    path: str | os.PathLike[str],
    task_ids: Iterable[str] | None = None,
    *,
    source: str | os.PathLike[str] | None = None,
    split: str | None = None,
    salt: str | None = None,
) -> dict[str, Any]:
    """Scores a JSON Lines file of `{task_id, response, execution_status}` rows. No code is run.

    The tasks to score are `task_ids`; or else a source's whole split, by default the one that the rows name; or else
    the rows' own. A task with no row, or whose status is not "answered", fails.
    """
    supply = Supply("bam/all-v0", split=split, source=source, salt=salt)
    rows = _read_rows(path, supply)
    if task_ids is not None:
        expected = list(dict.fromkeys(map(supply.find, task_ids)))
    elif source:
        named = {task_id.split for task_id, _ in rows.values()}
        if split is None and len(named) == 1:
            supply = Supply("bam/all-v0", split=named.pop(), source=source)
        expected = [supply.pick(number) for number in range(len(supply))]
    else:
        expected = [task_id for task_id, _ in rows.values() if split in (None, task_id.split)]
    if strangers := sorted(rows.keys() - set(map(_identity, expected))):
        raise ValueError(
            f"{len(strangers)} of the rows in {path} are for tasks other than those to score, such as {strangers[0]}; "
            "give the options that the predictions were made with"
        )

    answers = {identity: row for identity, (_, row) in rows.items()}
    results = [_result(task_id, supply.build(task_id).task, answers.get(_identity(task_id))) for task_id in expected]
    return {
        **_summary(results),
        "execution_statuses": dict(Counter(result.execution_status for result in results)),
        **{f"by_{label}": _grouped(results, label) for label in ("evidence", "family", "workpiece")},
        "results": [asdict(result) for result in results],
    }


def _identity(task_id: TaskId) -> str:
    """A source's task is the same task under whichever split it was listed."""
    return task_id.key if isinstance(task_id.key, str) else str(task_id)


def _read_rows(path: str | os.PathLike[str], supply: Supply) -> dict[str, tuple[TaskId, Row]]:
    rows: dict[str, tuple[TaskId, Row]] = {}
    with open(path, encoding="utf-8-sig") as file:
        try:
            lines = [(number, line) for number, line in enumerate(file, 1) if line.strip()]
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    for number, line in lines:
        try:
            row = _row(line)
            task_id = supply.find(row["task_id"].strip())
            if _identity(task_id) in rows:
                raise ValueError(f"{task_id} has a prediction already; score each repeat as a file of its own")
        except ValueError as fault:
            raise ValueError(f"{path}, line {number}: {fault}") from None
        rows[_identity(task_id)] = task_id, row
    if not rows:
        raise ValueError(f"{path} holds no predictions; each line must be like {_ROW}")
    return rows


def _row(line: str) -> Row:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        raise ValueError(f"this is not JSON; each line must be one whole object like {_ROW}") from None
    if not isinstance(row, dict) or not all(isinstance(row.get(key), str) for key in ("task_id", "execution_status")):
        raise ValueError(f"a row needs the strings task_id and execution_status, as in {_ROW}")
    row["execution_status"] = row["execution_status"].strip().lower()
    if row["execution_status"] == "answered" and "response" not in row:
        raise ValueError(f"an answered row needs a response, as in {_ROW}")
    return row


def _result(task_id: TaskId, task: Task, row: Row | None) -> _Result:
    status = row["execution_status"] if row else "missing"
    response = row.get("response") if row and status == "answered" else None
    response = response if isinstance(response, dict) else {}
    verdict = task.private.grade(json.dumps(response), Runner())
    fields = [passed for path, passed in verdict.checks.items() if path.startswith("answer.")]
    return _Result(
        task_id=str(task_id),
        family=task_id.family,
        workpiece=task.unit,
        evidence=task.tags["evidence"],
        execution_status=status,
        success=verdict.success,
        field_accuracy=fmean(fields or [0]),
        status_correct=bool(verdict.checks.get("status")),
        evidence_correct=bool(verdict.checks.get("evidence_files")),
        invalid_or_missing=response.keys() != _RESPONSE_KEYS,
    )


def _summary(results: Sequence[_Result]) -> dict[str, float]:
    return {
        "tasks": len(results),
        "task_success": fmean(result.success for result in results),
        "field_accuracy": fmean(result.field_accuracy for result in results),
        "status_accuracy": fmean(result.status_correct for result in results),
        "evidence_accuracy": fmean(result.evidence_correct for result in results),
        "invalid_or_missing": fmean(result.invalid_or_missing for result in results),
    }


def _grouped(results: Sequence[_Result], label: str) -> dict[str, dict[str, float]]:
    groups = defaultdict(list)
    for result in results:
        groups[getattr(result, label)].append(result)
    return {name: _summary(group) for name, group in sorted(groups.items())}
