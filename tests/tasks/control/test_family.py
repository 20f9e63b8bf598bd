"""The suite's shared rules, on a tank whose level is the sum of the commands."""

from functools import partial

import pytest

from assaygym.graders import Marks
from assaygym.graders.runner import Runner
from assaygym.sandbox import Limits
from assaygym.tasks.control._family import control_task
from assaygym.tasks.control._loop import Loop, Run
from assaygym.tasks.tools import ToolError


def tank(target, control):
    level = 0.0
    for step in range(3):
        (flow,) = control({"time": step, "levels": [level, target], "sample": 7.5 if step == 1 else None})
        level += min(max(flow, -100), 100)
    return Run(abs(level - target) + 1e-9)


def controller(*lines):
    return "class Controller:\n    def step(self, reading):\n" + "".join(f"        {line}\n" for line in lines)


HALVING = controller("return [(reading['levels'] @ [-1, 1]) / 2]")
LOOP = Loop(("flow",), [partial(tank, 8.0), partial(tank, 32.0)], lambda number: partial(tank, 80.0 * number))
TASK = control_task(
    "Fill the tank.",
    error="the last error",
    loop=LOOP,
    trials=2,
    marks=Marks(8, 2.1, 0.5),
    witness=HALVING,
    shortcuts=dict,
    plot=lambda figure, runs: None,
    unit="tank",
)


def grade(code, **limits):
    return TASK.start(Runner()).grade(code, Runner(Limits(**limits)))


def test_the_measure_is_the_geometric_mean_in_the_sandbox_and_on_the_host():
    verdict = grade(HALVING)
    assert verdict.success and verdict.score == pytest.approx(0.5)
    assert verdict.checks["measure"] == LOOP.measure_ours(HALVING) == pytest.approx((1 * 4) ** 0.5)


def test_a_controller_may_print_and_return_a_bare_number_for_one_command():
    assert grade(controller("print('x' * 9999)", "return (reading['levels'] @ [-1, 1]) / 2")).success


def test_nothing_is_carried_from_one_scenario_to_the_next():
    marks_its_place = "import os, sys\nassert not os.path.exists('seen') and not hasattr(sys, 'seen')\n"
    assert grade(f"{marks_its_place}sys.seen = open('seen', 'w')\n{HALVING}").success


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("x = 1", "defines no class Controller"),
        ("class Controller: pass", "no attribute 'step'"),
        (controller("return [1 / (1 - reading['time'])]"), "at step 2.\nTraceback"),
        (controller("return [float('nan')]"), "finite numbers, but it returned [nan]"),
        (controller("return [float('-inf')]"), "finite numbers"),
        (controller("raise SystemExit"), "SystemExit"),
        *(
            (controller(f"return {value}"), f"1 real numbers, but it returned {value}")
            for value in ("None", "[1, 2]", "[[1]]", "[1, [2]]", "['1']", "[1j]", "[]")
        ),
        (controller("import _collect", "_collect.collect = lambda *_: b'x'", "return [0]"), "did not return 1 numbers"),
    ],
)
def test_a_faulty_controller_gets_zero_and_the_reason(code, reason):
    verdict = grade(code)
    assert (verdict.outcome, verdict.score) == ("execution_error", 0)
    assert reason in verdict.feedback


def test_a_controller_that_hangs_is_stopped():
    verdict = grade(controller("while True: pass"), seconds=0.2)
    assert (verdict.outcome, verdict.score) == ("resource_limit", 0) and "time limit" in verdict.feedback


def test_a_log_holds_the_readings_and_the_commands_and_the_trial_is_charged():
    runner = Runner()
    result = TASK.start(runner).call("trial", {"code": HALVING})
    rows = ["time,levels_1,levels_2,sample,flow", "0,0,80,nan,40", "1,40,80,7.5,20", "2,60,80,nan,10"]
    assert result.files["trial_1.csv"].decode().splitlines() == rows
    assert runner.spent_seconds > 0


def test_a_trial_counts_once_the_plant_has_had_a_command():
    referee = TASK.start(Runner())
    for code in ("def (", controller("return None"), controller("return [float('nan')]")):
        with pytest.raises(ToolError, match="not counted"):
            referee.call("trial", {"code": code})
    late = referee.call("trial", {"code": controller("assert reading['time'] < 2, reading", "return [1]")})
    assert "Trial 1 of 2 failed after 2 steps" in late.text and len(late.files["trial_1.csv"].splitlines()) == 3
    assert b",160," in referee.call("trial", {"code": HALVING}).files["trial_2.csv"]
    with pytest.raises(ToolError, match="no trial run is left"):
        referee.call("trial", {"code": HALVING})
