"""The CPU time of a reset, a tool call and a grading in the families that have marks, against their budgets."""

import statistics
import time
from collections import defaultdict

from assaygym.envs.registration import make
from assaygym.tasks import building, catalogue

from ._timing import print_table

SEEDS = 5
#: CPU seconds of this process for a reset and for a grading, by suite and level.
BUDGETS = {
    "design": {4: (1, 0.2), 10: (5, 1)},
    "lab": {4: (1, 1), 10: (5, 5)},
    "control": {4: (2, 2), 10: (5, 5)},
}


def _seconds(env_id: str, level: int) -> dict[str, list[float]]:
    env, times = make(env_id, level=level), defaultdict(list)
    env.reset(seed=SEEDS)  # imports the family's libraries
    for seed in range(SEEDS):
        building.CACHE.clear()
        started = time.process_time()
        env.reset(seed=seed)
        times["reset"].append(time.process_time() - started)
        *calls, submission = env.solution()
        for kind, action in [*(("call", call) for call in calls), ("grading", submission)]:
            started = time.process_time()
            env.step(action)
            times[kind].append((time.process_time() - started) / max(action.count("<tool_call>"), 1))
    return times


def main() -> None:
    rows = []
    for suite, budgets in BUDGETS.items():
        for env_id in catalogue.matching(f"{suite}/*"):
            for level, (reset_budget, grading_budget) in budgets.items():
                times = _seconds(env_id, level)
                reset, grading = max(times["reset"]), max(times["grading"])
                call = f"{statistics.median(times['call']):.3f}" if times["call"] else ""
                shares = f"{reset / reset_budget:.2f}, {grading / grading_budget:.2f}"
                rows.append([env_id, level, f"{reset:.2f}", call, f"{grading:.3f}", shares])
    header = ["family", "level", "slowest reset", "median tool call", "slowest grading", "shares of their budgets"]
    print_table(f"CPU seconds of the host, over {SEEDS} seeds", header, rows)
