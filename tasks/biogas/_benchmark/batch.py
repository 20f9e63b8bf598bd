"""Whole folders in the benchmark's format: writing one, checking one, and scoring candidates against one."""

import os
import warnings
from pathlib import Path
from typing import Any, cast

from ....graders import Verdict
from ....graders.plant.scores import CHECKS, no_plant
from ....graders.runner import Runner
from ....sandbox import Limits, Tier
from ...supply import Supply
from .._datapoint import DataPoint
from .._grading.running import grade_program, grade_serialised
from .._task import PlantTask
from .export import write_points

Location = str | os.PathLike[str]

_SUFFIXES = (".py", ".json")


def export_dataset(
    folder: Location,
    count: int,
    env: str = "biogas/all-v0",
    *,
    seed: int = 0,
    split: str | None = None,
    level: int = 1,
    salt: str | None = None,
    force: bool = False,
    **options: str,
) -> list[str]:
    """Writes the tasks of `count` seeds as data points, and gives their ids. The options are those of `gym.make`."""
    folder = Path(folder)
    if not env.startswith("biogas/"):
        raise ValueError(f"only biogas tasks are data points, and {env} is not one")
    if count < 1 or seed < 0:
        raise ValueError("give a count from 1 up and a seed from 0 up")
    supply = Supply(env, split=split, level=level, salt=salt, options=options)
    if not force and folder.exists() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty; choose another folder, or use --force to write into it")
    tasks = (supply.build(supply.pick(number)).task for number in range(seed, seed + count))
    return write_points((cast(PlantTask, task).point for task in tasks), level, folder)


def validate_dataset(source: Location) -> tuple[list[str], list[str]]:
    """The ids of the sound data points, and for each of the others a message that names its file and field."""
    from .folder import check_source  # pydantic is slow to import, and generated tasks do without it

    points, problems = check_source(Path(source))
    return [point.id for point in points], problems


def score_candidates(
    candidates: Location, source: Location, *, limits: Limits | None = None, sandbox: Tier = "auto"
) -> list[dict[str, Any]]:
    """A row for each data point of the source.

    `candidates` is a folder of programs, `<id>.py`, or of plants in their serialised form, `<id>.json`. A data point
    that has neither is "missing", and scores 0. For a source of one data point, it may be one file of any name.
    """
    from .folder import read_source

    points = read_source(Path(source))
    files = _candidate_files(Path(candidates), [point.id for point in points])
    rows = []
    for point in points:
        row: dict[str, Any] = {
            "id": point.id,
            "regime": point.regime,
            "language": point.language,
            "modality": point.modality,
        }
        verdict = no_plant("bad_format", "There is no candidate.")
        if point.id in files:
            verdict = _grade_file(files[point.id], point, Runner(limits or Limits(), sandbox))
        row |= {"outcome": verdict.outcome if point.id in files else "missing", **verdict.checks}
        overall = sum(verdict.checks.values()) / len(CHECKS)
        rows.append(row | {"overall": overall, "score": verdict.score, "feedback": verdict.feedback})
    return rows


def _candidate_files(candidates: Path, ids: list[str]) -> dict[str, Path]:
    if candidates.is_file() and len(ids) == 1:
        return {ids[0]: candidates}
    by_spelling = {name.casefold(): name for name in ids}
    files: dict[str, Path] = {}
    strays = []
    for path in [candidates] if candidates.is_file() else sorted(candidates.iterdir()):
        if path.suffix.lower() not in _SUFFIXES or not path.is_file():
            continue
        name = path.stem if path.stem in ids else by_spelling.get(path.stem.casefold())
        if name is None:
            strays.append(path.name)
        elif files.setdefault(name, path) != path:
            raise ValueError(f"{files[name]} and {path} are both candidates for {name}; remove one")
    if not files:
        raise ValueError(f"{candidates} holds no candidate; name each after its data point, as {ids[0]}.py")
    if strays:
        warnings.warn(f"these are not scored, as no data point has their name: {', '.join(strays)}", stacklevel=3)
    return files


def _grade_file(path: Path, point: DataPoint, runner: Runner) -> Verdict:
    if path.stat().st_size > runner.limits.action_bytes:
        return no_plant("resource_limit", f"{path.name} is over {runner.limits.action_bytes} bytes.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        return no_plant("bad_format", f"{path.name} is not UTF-8; save it as UTF-8.")
    if path.suffix.lower() == ".json":
        return grade_serialised(point, text)
    return grade_program(point, text, runner)
