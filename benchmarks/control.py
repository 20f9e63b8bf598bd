"""The host's side of a trial run at level 4, and what the sandbox adds to a controller's step."""

import time
from functools import partial

import gymnasium as gym

import assaygym  # noqa: F401  (registers the ids)
from assaygym.graders.runner import Runner
from assaygym.tasks import catalogue
from assaygym.tasks.control._loop import Control, Loop, Run

from ._timing import median_seconds, print_table

LEVEL, EXCHANGES = 4, 2000
IDLE = "class Controller:\n    def step(self, reading):\n        return [0.0] * 6"


def trial_row(env_id: str) -> list[object]:
    env = gym.make(env_id, level=LEVEL)
    env.reset(seed=0)
    task = env.get_wrapper_attr("task")
    witness = task.private.solution().program
    work = {"trial": lambda: task.start(Runner()).call("trial", {"code": witness})}
    return [env_id, f"{median_seconds(work, clock=time.process_time)['trial']:.3f}"]


def still_plant(control: Control) -> Run:
    for step in range(EXCHANGES):
        control({"time": float(step), "attitude": [0.1] * 3, "target": [0.2] * 3, "momentum": [0.3] * 6})
    return Run(1.0)


def main() -> None:
    print_table(
        "Median CPU seconds of the host", ["Family", "A trial run"], map(trial_row, catalogue.matching("control/*"))
    )
    loop = Loop(tuple("abcdef"), [still_plant], lambda number: still_plant)
    runner = Runner()
    contenders = {
        "On the host": partial(loop.play_ours, IDLE, still_plant),
        "In the sandbox": lambda: loop.play(IDLE, still_plant, runner),
    }
    seconds = median_seconds(contenders, clock=lambda: time.process_time() + runner.spent_seconds)
    print_table(
        "A step of an idle controller",
        ["Where", "Median CPU ms, both sides", "Ratio"],
        (
            [name, f"{1e3 * each / EXCHANGES:.3f}", f"{each / seconds['On the host']:.1f}"]
            for name, each in seconds.items()
        ),
    )
