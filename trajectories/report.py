"""Makes score tables from trajectories. A row never pools models, levels, settings, or imported and generated tasks."""

import json
import sqlite3
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from statistics import fmean
from typing import Any

from ..sandbox import Limits
from ..tasks.hashing import digest_of
from ..tasks.held_out import family_split_of
from ..tasks.task_id import TaskId
from . import store
from .estimates import cluster_interval, pass_at
from .format import Trajectory, is_scored
from .proposals import first_proposal, graded_in_full, submitted_program
from .rebuild import Rebuilder
from .spool import spool

_ALWAYS = ("model", "level", "origin")
_USUAL = {"reward": "success", "max_turns": None, "tools": True, "protocol": "text", **asdict(Limits())}
_TABLE = """CREATE TABLE episodes (
    row, arena, task, family, unit, outcome, success, score, regraded, first, input_tokens, output_tokens, cost,
    has_marks, slot, merit AS (CASE WHEN has_marks THEN score ELSE success END)
)"""


@dataclass(frozen=True)
class Matched:
    """A model's figures on the tasks that every model has scored under the same options. Each task counts once."""

    tasks: int
    success_rate: float | None
    mean_score: float | None
    cost_per_episode: float | None


@dataclass(frozen=True)
class Scores:
    """One row of a report. `scheduled` counts every episode, and `scored` leaves out those that have no reward."""

    group: dict[str, Any]
    settings: str
    scheduled: int
    scored: int
    correct: int
    correct_of_scheduled: float
    correct_of_scored: float | None
    mean_score: float | None
    interval: tuple[float, float] | None
    resampled: str
    pass_at: dict[int, float]
    outcomes: dict[str, int]
    regraded: int
    correct_when_regraded: int
    proposals: int
    first_proposals_correct: int
    their_final_submissions_correct: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    matched: Matched | None
    has_marks: bool = False  # some of its tasks are scored between marks, so the score says more than the successes
    score_interval: tuple[float, float] | None = None
    score_spread: float | None = None  # the mean standard deviation among the samples of one task

    @property
    def rate(self) -> float | None:
        """The mean score where tasks have marks, and otherwise the share of scored episodes that succeeded."""
        return self.mean_score if self.has_marks else self.correct_of_scored


def tasks_within(rows: Sequence[Scores], low: float, high: float) -> list[str]:
    """Returns the ids of the tasks whose rate lies from `low` to `high`, from a report that is grouped by task.

    A task that is sometimes passed and sometimes failed still has something to teach.
    """
    if not 0 <= low <= high <= 1:
        raise ValueError(f"a band lies within 0 to 1, with its low end first, but this is {low:g} to {high:g}")
    if not all("task" in row.group for row in rows):
        raise ValueError("a band needs a report by task")
    counts = Counter(row.group["task"] for row in rows)
    if max(counts.values()) > 1:
        raise ValueError(f"{counts.most_common(1)[0][0]} was played by several models or settings; report on one run")
    return [row.group["task"] for row in rows if row.rate is not None and low <= row.rate <= high]


def report(
    paths: store.Paths,
    by: str | Sequence[str] = ("suite",),
    *,
    exclude: Sequence[str] = (),
    proposals: bool = False,
    salt: str | None = None,
    source: store.PathLike | None = None,
) -> list[Scores]:
    """Returns a row of scores for each group of episodes in these files.

    `by` takes suite, family, families (held in or held out), unit, task, or a label of the tasks, such as topic.
    `exclude` takes task ids, names within a source, and globs of families. `proposals` also grades the first program
    that each episode proposed. That rebuilds the task, so it may need the `salt` or `source`.
    """
    names = [name for name in ([by] if isinstance(by, str) else by) if name not in _ALWAYS]
    reader = _Reader(names, [exclude] if isinstance(exclude, str) else exclude, Rebuilder(salt, source), proposals)
    with spool(_TABLE) as database:
        database.executemany(f"INSERT INTO episodes VALUES ({', '.join('?' * 15)})", reader.records(paths))
        database.execute("CREATE INDEX by_row ON episodes (row, task)")
        database.execute("CREATE INDEX by_arena ON episodes (arena, task)")
        (doubled,) = database.execute("SELECT count(slot) - count(DISTINCT row || slot) FROM episodes").fetchone()
        if doubled:
            warnings.warn(f"{doubled} episodes repeat a sample of the same file, and are counted again", stacklevel=1)
        rivals = Counter(arena for _, arena in reader.rows.values())
        return [
            _scores(database, number, json.loads(group), settings, arena, rivals[arena])
            for (group, settings), (number, arena) in sorted(reader.rows.items())
        ]


class _Reader:
    """Turns episodes into database records, and numbers the report's rows.

    Rows that differ only in the model and its sampling share an arena, within which their figures are matched.
    """

    def __init__(self, by: list[str], exclude: Sequence[str], rebuilder: Rebuilder, proposals: bool) -> None:
        self.rows: dict[tuple[str, str], tuple[int, int]] = {}
        self._arenas: dict[str, int] = {}
        self._by, self._exclude, self._rebuilder, self._proposals = by, exclude, rebuilder, proposals

    def records(self, paths: store.Paths) -> Iterator[tuple[Any, ...]]:
        unused, labels = set(self._exclude), {"topic", "collection"}
        for place, episode in store.located(paths):
            task_id = TaskId.parse(episode["task_id"])
            names = (episode["task_id"], task_id.key)
            if hits := {item for item in self._exclude if item in names or fnmatchcase(task_id.family, item)}:
                unused -= hits
                continue
            facts = _facts(episode, task_id)
            labels.update(facts)
            yield (*self._record(episode, task_id, facts), "marks" in episode, _slot(place, episode))
        if unused:
            raise ValueError(f"no episode is of {min(unused)!r}, which was to be excluded")
        if not self.rows:
            raise ValueError("there is no episode to report on")
        if unknown := set(self._by) - labels:
            raise ValueError(f"episodes cannot be grouped by {min(unknown)!r}; they have {', '.join(sorted(labels))}")

    def _record(self, episode: Trajectory, task_id: TaskId, facts: dict[str, Any]) -> tuple[Any, ...]:
        group = {name: facts.get(name, "") for name in (*self._by, *_ALWAYS)}
        options, sampling = _options(episode, task_id), _sampling(episode)
        arena = self._arenas.setdefault(json.dumps([{**group, "model": ""}, options]), len(self._arenas))
        row, _ = self.rows.setdefault((json.dumps(group), " ".join(options + sampling)), (len(self.rows), arena))
        verdict, usage = episode["verdict"], episode["provenance"].get("usage", {})
        scores: tuple[Any, ...] = (None,) * 4
        if is_scored(episode):
            regraded = episode["regraded"]["success"] if "regraded" in episode else None
            scores = (verdict["success"], verdict["score"], regraded, self._first_proposal(episode))
        identity = (episode["digest"], task_id.family, ascii(episode["unit"]), verdict["outcome"])
        return (row, arena, *identity, *scores, *map(usage.get, ("input_tokens", "output_tokens", "cost")))

    def _first_proposal(self, episode: Trajectory) -> bool | None:
        """Tells whether the first program that the model tested or submitted passes the full grading."""
        if not self._proposals:
            return None
        if proposal := first_proposal(episode):
            verdict = graded_in_full(proposal, episode, self._rebuilder)
            return verdict["success"] if verdict else None
        submitted = episode["steps"][-1]["terminated"] and submitted_program(episode)
        return episode["verdict"]["success"] if submitted else None


def _slot(place: str, episode: Trajectory) -> str | None:
    """Identifies a scored episode's place in the schedule of its run, so that repeats can be noticed."""
    provenance = episode["provenance"]
    if "sample" not in provenance or not is_scored(episode):
        return None
    return ascii(
        [
            place.rpartition(":")[0],
            episode["env_id"],
            episode["task_id"],
            provenance["sample"],
            provenance.get("mistake"),
        ]
    )


def _facts(episode: Trajectory, task_id: TaskId) -> dict[str, Any]:
    return {
        **episode["tags"],
        "suite": task_id.family.partition("/")[0],
        "family": task_id.family,
        "families": family_split_of(task_id.family),
        "task": episode["task_id"],
        "unit": episode["unit"],
        "level": task_id.level,
        "model": episode["provenance"].get("policy", "unknown"),
    }


def settings_of(episode: Trajectory) -> list[str]:
    """Lists the options and sampling settings that set an episode apart from others, each as `name=value`."""
    return _options(episode, TaskId.parse(episode["task_id"])) + _sampling(episode)


def _options(episode: Trajectory, task_id: TaskId) -> list[str]:
    """Lists the split, and the options that are off their defaults."""
    options = {**episode["options"], **dict(task_id.options), "split": task_id.split, "level": None}
    options |= options.pop("limits", None) or {}
    options |= {name: episode.get(f"{name}_fingerprint") for name in ("salt", "source")}
    return [f"{name}={value}" for name, value in sorted(options.items()) if value != _USUAL.get(name)]


def _sampling(episode: Trajectory) -> list[str]:
    provenance = episode["provenance"]
    settings = sorted(provenance.get("sampling", {}).items())
    described = [f"{name}={json.dumps(value, sort_keys=True)}" for name, value in settings]
    system_prompt = provenance.get("system_prompt")
    return [*described, f"system_prompt={digest_of(system_prompt)[:8]}"] if system_prompt else described


def _scores(
    database: sqlite3.Connection, row: int, group: dict[str, Any], settings: str, arena: int, rivals: int
) -> Scores:
    def query(sql: str) -> list[Any]:
        return database.execute(sql, {"row": row, "arena": arena, "rivals": rivals}).fetchall()

    def histogram(column: str) -> list[tuple[int, int, int]]:
        each = f"SELECT count(*) AS n, sum(success) AS k FROM {scored_rows} GROUP BY {column}"
        return query(f"SELECT n, k, count(*) FROM ({each}) GROUP BY n, k")

    scored_rows = "episodes WHERE row = :row AND success IS NOT NULL"
    ((scheduled, scored, correct, mean_score, *more, input_tokens, output_tokens, cost),) = query(
        "SELECT count(*), count(success), total(success), avg(score), count(regraded), total(regraded), count(first),"
        " total(first), total(success AND first IS NOT NULL), sum(input_tokens), sum(output_tokens), sum(cost)"
        " FROM episodes WHERE row = :row"
    )
    # Tasks of one family are alike; so are tasks on one workpiece or plant, which may span families.
    several_families = query(f"SELECT count(DISTINCT family) > 1 FROM {scored_rows}")[0][0]
    spanning = query(f"SELECT 1 FROM {scored_rows} GROUP BY unit HAVING count(DISTINCT family) > 1 LIMIT 1")
    cluster = "family" if several_families and not spanning else "unit"
    clusters, tasks = histogram(cluster), histogram("task")
    fewest, task_count = min((n for n, _, _ in tasks), default=0), sum(alike for _, _, alike in tasks)
    ks = sorted({2**power for power in range(fewest.bit_length())} | {fewest} - {0})

    ((has_marks,),) = query("SELECT max(has_marks) FROM episodes WHERE row = :row")
    score_interval = score_spread = None
    if has_marks:
        # Totals are rounded, so that a large run has few kinds of cluster.
        each = f"SELECT count(*) AS n, round(total(score), 2) AS k FROM {scored_rows} GROUP BY {cluster}"
        score_interval = cluster_interval(query(f"SELECT n, k, count(*) FROM ({each}) GROUP BY n, k"))
    if has_marks or "task" in group:
        variance = "(avg(merit * merit) - avg(merit) * avg(merit)) * count(*) / (count(*) - 1)"
        variances = query(f"SELECT {variance} FROM {scored_rows} GROUP BY task HAVING count(*) > 1")
        score_spread = fmean(max(value, 0) ** 0.5 for (value,) in variances) if variances else None

    matched = None
    if rivals > 1:
        common = "SELECT task FROM episodes WHERE arena = :arena AND success IS NOT NULL GROUP BY task"
        each = "SELECT avg(success) AS s, avg(score) AS p, avg(cost) AS c"
        each += f" FROM {scored_rows} AND task IN ({common} HAVING count(DISTINCT row) = :rivals) GROUP BY task"
        matched = Matched(*query(f"SELECT count(*), avg(s), avg(p), avg(c) FROM ({each})")[0])

    regraded, correct_when_regraded, proposals, first_correct, final_correct = map(int, more)
    return Scores(
        group=group,
        settings=settings,
        scheduled=scheduled,
        scored=scored,
        correct=int(correct),
        correct_of_scheduled=correct / scheduled,
        correct_of_scored=correct / scored if scored else None,
        mean_score=mean_score,
        interval=cluster_interval(clusters),
        resampled=f"{sum(alike for _, _, alike in clusters)} by {cluster}",
        pass_at={k: sum(pass_at(k, n, wins) * alike for n, wins, alike in tasks) / task_count for k in ks},
        outcomes=dict(query("SELECT outcome, count(*) FROM episodes WHERE row = :row GROUP BY outcome")),
        regraded=regraded,
        correct_when_regraded=correct_when_regraded,
        proposals=proposals,
        first_proposals_correct=first_correct,
        their_final_submissions_correct=final_correct,
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cost=cost,
        matched=matched,
        has_marks=bool(has_marks),
        score_interval=score_interval,
        score_spread=score_spread,
    )
