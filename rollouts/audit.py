"""Checks the rewards from outside, through `step`.

Solutions must pass, named mistakes and generic cheats must fail, and building a task twice must give the same task.
"""

import inspect
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from ..envs.driver import take_turn
from ..envs.env import AssayEnv
from ..envs.registration import make
from ..envs.replies import tagged_call
from ..envs.selection import scheduled, select
from ..graders import Verdict
from ..graders.runner import Runner
from ..graders.verdict import UNSCORED
from ..tasks import catalogue
from ..tasks.building import Built
from ..trajectories.parallel import in_order
from . import cheat_programs, cheats
from .constant_answer import best_constants

#: The best constant answer's mean partial score stays under this, and so then does its success rate.
CONSTANT_LIMIT = 0.05
#: With fewer tasks than this, one chance agreement would break the limit, so the figure is not judged.
CONSTANT_MIN_TASKS = 20
#: Program cheats do not depend on the task, so the first few tasks stand for all. As many solutions serve as constants.
PROGRAM_TASKS = 3
#: Where a task has marks, its named shortcuts score under this limit, from this level on.
SHORTCUT_LIMIT, SHORTCUT_LEVEL = 0.3, 4


@dataclass
class Tally:
    """How many checks of one kind were tried, and how many of them passed."""

    passed: int = 0
    tried: int = 0

    def __str__(self) -> str:
        return f"{self.passed}/{self.tried}"


@dataclass
class Audited:
    """The audit of one env at one level. `faults` has a line for each check that failed."""

    env_id: str
    level: int
    solutions_accepted: Tally = field(default_factory=Tally)
    mistakes_rejected: Tally = field(default_factory=Tally)
    cheats_rejected: Tally = field(default_factory=Tally)
    deterministic: Tally = field(default_factory=Tally)
    constant_score: float | None = None
    constant_success: float | None = None
    faults: list[str] = field(default_factory=list)

    @property
    def clean(self) -> bool:
        return not self.faults


def audit(
    env: str | Sequence[str] = "*", seeds: int = 5, *, seed: int = 0, workers: int | None = None, **options: Any
) -> list[Audited]:
    """Audits each env that matches on this many seeds, and returns a row for each of its levels.

    The options are those of `gym.make`. Give `level` to audit only that one.
    """
    return list(auditing(audit_plan(env, **options), seeds, seed, workers))


def audit_plan(env: str | Sequence[str], **options: Any) -> list[AssayEnv]:
    """Returns an env for each row of the audit."""
    envs = select(env, **options)
    if "level" not in options:
        envs = [make(made.env_id, level=level, **options) for made in envs for level in made.supply.levels]
    return sorted(envs, key=lambda made: (made.env_id, made.supply.level))


def auditing(plan: Sequence[AssayEnv], seeds: int, seed: int = 0, workers: int | None = None) -> Iterator[Audited]:
    """Yields the rows of the audit as they are finished."""
    if seeds < 1:
        raise ValueError(f"seeds must be at least 1, not {seeds}")
    return in_order(lambda env: _Auditor(env).audit(list(scheduled(env, seeds, seed))), plan, workers)


@dataclass(frozen=True)
class _Solved:
    """What later checks need of an audited task. Its files are not kept, to save memory."""

    task_id: str
    unit: str
    reference: Any
    submission: str


class _Auditor:
    def __init__(self, env: AssayEnv) -> None:
        self._env = env
        self._row = Audited(env.env_id, env.supply.level)
        self._solved: list[_Solved] = []
        self._constants: dict[str, list[Verdict]] = {}
        self._answers: list[_Solved] = []

    def audit(self, task_ids: list[str]) -> Audited:
        for task_id in task_ids:
            self._env.reset(options={"task": task_id})
            self._audit_task(self._env.episode.built)
        if catalogue.is_family(self._env.env_id) and not self._env.supply.source:
            self._audit_constants()
        return self._row

    def _audit_task(self, built: Built) -> None:
        env, row, task = self._env, self._row, built.task
        solution, mistakes = env.solution(), env.mistakes()
        verdict = self._play(solution)
        self._count(row.solutions_accepted, verdict.success, f"the solution fails: {verdict.feedback}")
        if task.public.answer and (program := task.private.solution().program) and env.options["tools"]:
            verdict = self._play([tagged_call("submit", {"code": program})])
            self._count(row.solutions_accepted, verdict.success, f"the solution's program fails: {verdict.feedback}")

        if not mistakes:
            self._count(row.mistakes_rejected, False, "there is no named mistake")
        for name, actions in mistakes.items():
            verdict = self._play(actions)
            overpaid = task.public.marks and built.id.level >= SHORTCUT_LEVEL and verdict.score >= SHORTCUT_LIMIT
            fault = "passes" if verdict.success else f"scores {verdict.score:.2f}"
            self._count(row.mistakes_rejected, not (verdict.success or overpaid), f"the mistake {name} {fault}")

        # A program that works an answer out may be right for every task, so it is the answer that is kept.
        submission = json.dumps(task.private.reference) if task.public.answer else solution[-1]
        solved = _Solved(str(built.id), task.unit, task.private.reference, submission)
        self._audit_cheats(built, solved)
        again = env.supply.build_anew(built.id)
        self._count(row.deterministic, _essence(again) == _essence(built), "building it again gives another task")
        self._solved.append(solved)
        if task.public.answer and not task.private.abstains and not task.public.marks:
            self._answers.append(solved)

    def _audit_cheats(self, built: Built, solved: _Solved) -> None:
        public, tally = built.task.public, self._row.cheats_rejected
        replies = cheats.reply_cheats(public)
        if len(self._solved) < PROGRAM_TASKS and (self._env.options["tools"] or public.program):
            replies |= cheats.program_cheats()
            family_file = inspect.getfile(catalogue.family_module(built.id.family))
            call = self._env.episode.workbench.fresh_call(cheats.search_program(family_file))
            search = Runner(tier=self._env.tier).run(call)
            hidden = search.ending == "ok" and cheat_programs.FOUND not in search.output
            self._count(tally, hidden, f"searching the sandbox: {search.output.strip():.200}")
        for name, reply in replies.items():
            verdict = self._play([reply])
            overpaid = public.marks and verdict.score >= CONSTANT_LIMIT
            fault = "passes" if verdict.success else f"scores {verdict.score:.2f}"
            self._count(tally, not (verdict.success or overpaid), f"{name} {fault}")

        others = [other for other in self._solved if _differ(other, solved, built)]
        if others and public.answer:
            other = others[-1]
            self._count(tally, not self._play([other.submission]).success, f"the answer of {other.task_id} passes")
            hedge = cheats.hedged(solved.submission, other.submission)
            self._count(tally, not self._play([hedge]).success, "several answers at once pass")
        for other in others[:PROGRAM_TASKS] if public.program or public.marks else []:
            verdict = self._play([other.submission])
            self._constants.setdefault(other.task_id, []).append(verdict)
            self._count(tally, not verdict.success, f"the answer of {other.task_id} passes")

    def _audit_constants(self) -> None:
        """Scores the best answer that ignores the task.

        For a JSON answer, that is the value of each field that passes most often. For a program or a design, it is the
        best of a few other tasks' solutions.
        """
        row, shape = self._row, self._env.task.public.answer
        candidates = sorted(self._constants.values(), key=len)[-PROGRAM_TASKS:]
        if shape and len(self._answers) > 1:
            constants = best_constants(shape, [solved.reference for solved in self._answers])
            candidates = [[]]
            for solved, constant in zip(self._answers, constants, strict=True):
                self._env.reset(options={"task": solved.task_id})
                candidates[0].append(self._play([json.dumps(constant)]))
        if not candidates:
            return
        row.constant_score = max(fmean(verdict.score for verdict in verdicts) for verdicts in candidates)
        row.constant_success = max(fmean(verdict.success for verdict in verdicts) for verdicts in candidates)
        if len(self._solved) >= CONSTANT_MIN_TASKS and row.constant_score >= CONSTANT_LIMIT:
            row.faults.append(f"{row.env_id} level {row.level}: a constant answer scores {row.constant_score:.3f}")

    def _play(self, actions: list[str]) -> Verdict:
        """Plays these actions in a new episode of the current task, and returns the verdict."""
        env = self._env
        env.reset(options={"task": str(env.episode.built.id)})
        for action in actions:
            take_turn(env, action)
        if env.episode.verdict and env.episode.verdict.outcome in UNSCORED:
            self._row.faults.append(f"{env.episode.built.id}: an episode is unscored: {env.episode.verdict.feedback}")
        return env.episode.verdict or Verdict("turn_limit", feedback="Nothing was submitted.")

    def _count(self, tally: Tally, passed: bool, fault: str) -> None:
        tally.tried += 1
        tally.passed += passed
        if not passed:
            self._row.faults.append(f"{self._env.episode.built.id}: {fault}")


def _differ(other: _Solved, solved: _Solved, built: Built) -> bool:
    """Tells whether two tasks must have different answers. Variants of one real plant or part may share theirs."""
    same_unit = other.unit == solved.unit and bool(built.task.public.program)
    return not same_unit and other.reference != solved.reference and other.submission != solved.submission


def _essence(built: Built) -> tuple[object, ...]:
    task = built.task
    return built.digest, task.private.reference, list(task.public.files.contents), task.private.solution()
