"""Worst-case response times on a test-stand controller with release jitter and a shared lock."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from ....graders import Boolean, Integer, ListOf
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family


class Job(NamedTuple):
    period_us: int
    cost_us: int
    jitter_us: int
    lock_us: int


@dataclass(frozen=True)
class Case:
    tasks: tuple[Job, ...]
    deadline_us: int
    clock_mhz: Spare[int]


def draw(rng: Draws) -> Case:
    tasks = []
    for shortest_us in (1000, 2500, 6000, 20_000):
        period_us = rng.integer(shortest_us, 2 * shortest_us, step=100)
        cost_us = round(period_us * rng.decimal(0.1, 0.21, digits=3))
        jitter_us = round(period_us * rng.decimal(0.05, 0.25))
        tasks.append(Job(period_us, cost_us, jitter_us, rng.integer(30, min(cost_us, 400))))
    deadline_us = 100 * round(tasks[-1].period_us * rng.decimal(0.4, 0.66) / 100)
    case = Case(tasks=tuple(rng.shuffled(tasks)), deadline_us=deadline_us, clock_mhz=rng.integer(100, 400, step=50))
    answer = solve(case)
    require(answer["largest_cost_us"] > tasks[-1].lock_us, "the logger has no time to run")
    require_margin(answer["logger_response_us"], deadline_us)
    return case


def interference_us(window_us: int, higher: list[Job]) -> int:
    return sum(math.ceil((window_us + task.jitter_us) / task.period_us) * task.cost_us for task in higher)


def response_us(task: Job, higher: list[Job], blocking_us: int) -> int:
    window_us = 1
    while (needed_us := task.cost_us + blocking_us + interference_us(window_us, higher)) > window_us:
        window_us = needed_us
    require(task.jitter_us + window_us < task.period_us, "a job can overrun into the next")
    return task.jitter_us + window_us


def analysis(case: Case, blocking: Callable[[list[int]], int]) -> Answer:
    *higher, logger = tasks = sorted(case.tasks)
    responses = [
        response_us(task, tasks[:rank], blocking([lower.lock_us for lower in tasks[rank + 1 :]]))
        for rank, task in enumerate(higher)
    ]
    logger_us = response_us(logger, higher, 0)
    # The spare time peaks at the deadline, or just as a higher task is about to be released.
    last_us = case.deadline_us - logger.jitter_us
    windows = [end for task in higher for end in range(task.period_us - task.jitter_us, last_us, task.period_us)]
    return {
        "control_responses_us": responses,
        "logger_response_us": logger_us,
        "largest_cost_us": max(window - interference_us(window, higher) for window in [*windows, last_us]),
        "logger_meets_deadline": logger_us <= case.deadline_us,
    }


def solve(case: Case) -> Answer:
    """Iterate the fixed-priority response-time equation, with blocking and interference, to its fixed point for each
    task. The logger's largest cost is its greatest slack at any scheduling point.
    """
    return analysis(case, max)


@mistake("Leaves out release jitter, which delays a task and bunches those above it.")
def ignores_jitter(case: Case) -> Answer:
    return solve(replace(case, tasks=tuple(task._replace(jitter_us=0) for task in case.tasks)))


@mistake("Adds every lower task's critical section, though a priority ceiling allows only one.")
def sums_blocking(case: Case) -> Answer:
    return analysis(case, sum)


def pose(case: Case, level: int) -> str:
    table = "\n".join(
        f"- period {task.period_us}, execution time {task.cost_us}, release jitter {task.jitter_us}, lock held for "
        f"{task.lock_us}"
        for task in case.tasks
    )
    problem = (
        "A test-stand controller runs four periodic tasks on one core, pre-emptively, with rate-monotonic priorities, "
        "any phasing and no overheads. Times are in µs:\n\n"
        f"{table}\n\nA job arrives once a period and is released up to its jitter later. Within its execution time it "
        "takes one common lock once, under the immediate priority-ceiling protocol. The task with the longest period "
        f"is the logger, due {case.deadline_us} µs after it arrives; the others are control tasks. Use the standard "
        "response-time analysis with jitter and blocking, measuring responses from arrival. Blocking lasts a whole "
        "critical section, and a release at the very instant when a job finishes does not delay it."
    )
    if level == 1:
        return (
            f"{problem}\n\nA shorter period has the higher priority. A task's response is J + w, where w is the least "
            "solution of w = C + B + Σ⌈(w + Jⱼ)/Tⱼ⌉·Cⱼ over the higher tasks, and B is the longest critical section "
            "of any lower task."
        )
    return f"{problem} The core runs at {case.clock_mhz} MHz."


FIELDS = {
    "control_responses_us": ListOf(
        "the control tasks' worst-case responses, highest priority first, in µs", item=Integer()
    ),
    "logger_response_us": Integer("the logger's worst-case response, in µs"),
    "largest_cost_us": Integer("the largest execution time with which the logger would meet its deadline, in µs"),
    "logger_meets_deadline": Boolean("whether it meets its deadline as it is"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[ignores_jitter, sums_blocking]
)
