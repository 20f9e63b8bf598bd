"""The budget, the noise and the grading that all lab tasks share, on a scale that weighs a 2 g mass."""

import json
from dataclasses import replace

import numpy as np
import pytest

from assaygym.graders import Marks
from assaygym.tasks.family import Setup
from assaygym.tasks.lab._family import Column, Instrument, Study, lab_family, lab_task, measuring, refuse
from assaygym.tasks.tools import ToolError


def weigh(experiment, noise):
    count = experiment["repeats"]
    return [Column("number", range(count), 0), Column("mass_g", 2 + 0.1 * noise.bell_array(count), 3)]


def price(experiment):
    if experiment["repeats"] == 4:
        refuse("repeats", "four are not offered")
    return experiment["repeats"]


SCALE = Instrument("Weighs.", {"type": "object"}, 5, "a mass", weigh, price, ("repeats",))
TASK = lab_task(
    "Predict the mass of one and of two.",
    measure="the RMS error",
    instrument=SCALE,
    truth=np.array([[2.0, 4.0]]),
    marks=Marks(1, 0.1, 0.01),
    witness=Study([{"repeats": 5}], [[2.01, 4.02]]),
    shortcuts=dict,
    plot=lambda figure, predictions: None,
)


def test_a_call_gives_a_rounded_file_and_the_budget_left():
    result = TASK.start(None).call("measure", {"repeats": 3})
    assert result.text == "measurement-1.csv has 3 rows of number, mass_g. Budget left: 2."
    header, *lines = result.files["measurement-1.csv"].decode().splitlines()
    assert header == "number,mass_g" and [len(line) for line in lines] == [len("0,2.000")] * 3
    assert np.array_equal(np.loadtxt(lines, delimiter=","), SCALE.data([{"repeats": 3}])[0])


def test_a_refused_call_costs_nothing_and_leaves_the_noise_as_it_was():
    referee = TASK.start(None)
    with pytest.raises(ToolError, match="argument repeats, four"):
        referee.call("measure", {"repeats": 4})
    with pytest.raises(ToolError, match=r"costs 6, and the budget left is 5.*repeats"):
        referee.call("measure", {"repeats": 6})
    assert referee.call("measure", {"repeats": 5}) == TASK.start(None).call("measure", {"repeats": 5})
    with pytest.raises(ToolError, match="budget left is 0"):
        referee.call("measure", {"repeats": 1})


def test_noise_differs_between_calls_and_between_systems():
    first, second = SCALE.data([{"repeats": 2}] * 2)
    assert not np.array_equal(first, second)
    assert not np.array_equal(first, replace(SCALE, system="another").data([{"repeats": 2}])[0])


def test_predictions_are_scored_between_the_marks():
    verdict = TASK.start(None).grade('{"predictions": [[2.1, 3.9]]}', None)
    assert verdict.score == pytest.approx(0.5)
    solution = TASK.private.solution()
    assert solution.calls == (("measure", {"repeats": 5}),)
    assert TASK.start(None).grade(json.dumps(solution.answer), None).success


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rows",
    [
        *(
            f"[[2, {cell}]]"
            for cell in ["NaN", "1e999", "-1.7e308", "9" * 300, "9" * 5000, "true", '"4"', "null", "[4]"]
        ),
        *["[]", "[2, 4]", "[[2]]", "[[2], [4]]", "[[2, 4], [2, 4]]", "{}", '[[2, 4]], "more": 1', "["],
    ],
    ids=lambda rows: rows[:20],
)
def test_a_malformed_or_absurd_answer_scores_nothing(rows):
    assert TASK.start(None).grade(f'{{"predictions": {rows}}}', None).score == 0


def test_options_that_leave_no_way_to_solve_are_refused():
    unsolvable = lab_family(None, None, None, most_calls=lambda level: 9).unsolvable
    assert unsolvable(Setup(1, {}, 4, True, False)) is None
    assert "max_turns" in unsolvable(Setup(1, {}, 3, True, False))
    assert "tools=True" in unsolvable(Setup(1, {}, 30, False, False))


def test_an_experts_plan_is_spread_over_turns():
    assert [len(turn.calls) for turn in measuring("I weigh.", [{"repeats": 1}] * 9)] == [8, 1]
