import math
import statistics
from dataclasses import dataclass

import pytest

from assaygym import Attempt, Draws
from assaygym.graders import Number
from assaygym.tasks.calculation import Spare, calculation_task, solver_inputs
from assaygym.tasks.draws import Redraw
from assaygym.tasks.nasa.statistics import detection_limit_log
from assaygym.tasks.programs import assemble
from assaygym.tasks.stem._family import Inverse, stem_family
from assaygym.tasks.task_id import TaskId


def test_draws_reach_both_ends_of_their_range_and_are_short():
    rng = Draws("test")
    assert {rng.decimal(0.1, 0.3, digits=1) for _ in range(60)} == {0.1, 0.2, 0.3}
    assert {rng.integer(5, 16, step=5) for _ in range(60)} == {5, 10, 15}
    decades = [math.floor(math.log10(rng.scientific(1e-3, 1e3, figures=2))) for _ in range(600)]
    assert statistics.fmean(decades) == pytest.approx(-0.5, abs=0.25)
    noise = rng.bell_array(40_000)
    assert (noise.mean(), noise.var()) == pytest.approx((0, 1), abs=0.02)


def test_a_task_id_survives_any_name():
    task_id = TaskId("cad/real-part-v0", "all", 1, "a:b=c/ü 1%.step/3", (("inventory", True),))
    assert TaskId.parse(str(task_id)) == task_id


def test_a_swapped_step_takes_the_right_ones_name_and_nothing_gives_it_away():
    wrong = detection_limit_log.drops_non_detects
    program = assemble(detection_limit_log.analyse, swap={wrong.instead_of: wrong.work})
    namespace = {}
    exec(program, namespace)
    assert namespace["residues"]([{"residue_ng": "ND"}, {"residue_ng": "3"}], 1) == [3.0]
    assert not [word for word in ("drops", "mistake", "assaygym", "->") if word in program]


def test_a_draw_on_which_a_mistake_comes_close_is_drawn_again():
    def task(wrong):
        return calculation_task("?", {"x": Number()}, Attempt({"x": 1.0}), {"m": Attempt({"x": wrong})}, bare=False)

    assert task(1.004).private.reference == {"x": 1.0}
    with pytest.raises(Redraw, match="would pass"):
        task(1.002)


@dataclass(frozen=True)
class Case:
    x: float
    colour: Spare[str] = "red"


def test_spare_data_does_not_decide_the_split():
    assert solver_inputs(Case(1.0)) == solver_inputs(Case(1.0, "blue")) != solver_inputs(Case(2.0))


@pytest.mark.parametrize(
    ("observe", "pose", "refusal"),
    [
        (lambda x: (x - 2) ** 2, lambda case, seen: seen, (Redraw, "not unique")),
        (lambda x: 1000 + x, lambda case, seen: seen, (Redraw, "ill-conditioned")),
        (lambda x: 2 * x, lambda case, seen: f"x = {case.x}", (ValueError, "gives x away")),
    ],
)
def test_an_unfair_inverse_problem_is_refused(observe, pose, refusal):
    family = stem_family(
        "TEST1",
        draw=detection_limit_log.draw,
        solve=lambda case: {"y": observe(case.x)},
        pose=None,
        fields={"y": Number()},
        mistakes=[],
        inverse=Inverse("x", Number(), (1, 4), "y", pose),
    )
    with pytest.raises(refusal[0], match=refusal[1]):
        family.build(Case(3.0), 3, {})
