import json
from functools import cache

import gymnasium as gym
import numpy as np
import pytest
from pylinkage.actuators import Crank
from pylinkage.components import Ground
from pylinkage.dyads import RRRDyad
from pylinkage.simulation import Linkage
from scipy.optimize import differential_evolution
from scipy.signal import resample

import assaygym  # noqa: F401
from assaygym.envs.driver import play_expert
from assaygym.tasks.design._design_rules import Infeasible
from assaygym.tasks.design._linkage.simulator import STEPS, evaluate, full_turn, read

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TURN = np.exp(1j * np.radians(np.arange(360)))


def started(level, seed=0):
    env = gym.make("design/linkage-v0", level=level, render_mode="rgb_array").unwrapped
    env.reset(seed=seed)
    return env


@cache
def problem(level, seed=0):
    task = started(level, seed).task
    return task, json.loads(task.public.files.contents["requirement.json"])


def design(*joints):
    return {"joints": [{"x": complex(at).real, "y": complex(at).imag, "bars_to": ends} for at, ends in joints]}


def following(path, timed=True, **more):
    return {"max_joints": 6, "timed": timed, "path_mm": np.column_stack([path.real, path.imag]).tolist(), **more}


def by_pylinkage(answer, steps):
    """Its dyads take the solution nearest to the last one, so a change of branch would show as a difference."""
    starts = [complex(joint["x"], joint["y"]) for joint in answer["joints"]]
    parts, anchors = [], []
    for at, joint in zip(starts, answer["joints"], strict=True):
        ends = joint["bars_to"]
        lengths = [abs(at - starts[end]) for end in ends]
        if len(ends) == 2:
            parts.append(RRRDyad(*(anchors[end] for end in ends), *lengths, x=at.real, y=at.imag))
        elif ends:
            parts.append(Crank(parts[0], *lengths, 2 * np.pi / steps, initial_angle=np.angle(at - starts[0])))
        else:
            parts.append(Ground(at.real, at.imag))
        anchors.append(parts[-1].output if len(ends) == 1 else parts[-1])
    return np.roll((np.array(list(Linkage(parts).step(steps))) @ [1, 1j]).T, 1, axis=1)


def outside_error(answer, tracks, requirement):
    """The prompt's measure with timing and orientation, by another route: the best clamp leaves |mean of products|."""
    path = resample(np.array(requirement["path_mm"]) @ [1, 1j], tracks.shape[1])
    tool = resample(np.exp(1j * np.radians(requirement["tool_angle_deg"])), tracks.shape[1])
    bar = np.exp(1j * np.angle(tracks[-1] - tracks[answer["joints"][-1]["bars_to"][0]]))
    turning = np.mean(abs(tool) ** 2) + 1 - 2 * abs(np.mean(tool / bar))
    return np.sqrt(np.mean(abs(tracks[-1] - path) ** 2) + 50**2 * turning)


def four_bar(least_deg, at_deg):
    """Coupler and rocker are 50 mm long. The crank folds them to `least_deg` when it has turned `at_deg`."""
    pivot = (30 + 100 * np.sin(np.radians(least_deg / 2))) * np.exp(1j * np.radians(at_deg))
    span = pivot - 30
    knee = 30 + span * (0.5 + 1j * np.sqrt(50**2 / abs(span) ** 2 - 0.25))
    return design((0, []), (30, [0]), (pivot, []), (knee, [1, 2]))


@pytest.mark.parametrize("level", [6, 10])
def test_the_motion_and_the_error_agree_with_pylinkage(level):
    task, requirement = problem(level)
    witness = task.private.reference
    tracks = by_pylinkage(witness, 720)
    assert abs(full_turn(*read(witness, 20))[:, :: STEPS // 720] - tracks).max() < 1e-7
    assert evaluate(witness, requirement) == pytest.approx(outside_error(witness, tracks, requirement), rel=1e-5)


def test_the_error_of_a_bare_crank_is_what_geometry_gives():
    crank = design((0, []), (30, [0]))
    assert evaluate(crank, following(32 * TURN)) == pytest.approx(2)
    assert evaluate(crank, following(30 / TURN, timed=False)) == pytest.approx(30 * 2**0.5)
    assert evaluate(crank, following(30 * TURN, tool_angle_deg=list(range(77, 437)))) < 1e-9
    assert evaluate(crank, following(30 * TURN, tool_angle_deg=[0] * 360)) == pytest.approx(50 * 2**0.5)


def test_speed_counts_only_where_timing_is_prescribed():
    drag_link = design((10, []), (50, [0]), (0, []), (40j, [1, 2]))
    assert evaluate(drag_link, following(40j * TURN, timed=False)) < 1e-4
    assert evaluate(drag_link, following(40j * TURN)) > 5


def test_an_angle_that_is_too_tight_only_between_two_steps_is_refused():
    between = 100 + 180 / STEPS
    assert evaluate(four_bar(15.00001, between), following(TURN)) > 0
    with pytest.raises(Infeasible, match=r"joint 3 come within 15 degrees .* 100\.0[23]"):
        evaluate(four_bar(14.99999, between), following(TURN))


CRANK = (0, []), (30, [0])


@pytest.mark.parametrize(
    ("answer", "rule"),
    [
        (design(*CRANK, *[(50, [])] * 5), "2 to 6 items"),
        (design((0, [0]), (30, [0])), "joint 0 is the crank's fixed pivot"),
        (design((0, []), (30, [])), "joint 1 is the crank pin"),
        (design(*CRANK, (30j, [1])), "two different joints"),
        (design(*CRANK, (30j, [1, 1])), "two different joints"),
        (design(*CRANK, (30j, [1, 2])), "from 0 to 1"),
        (design(*CRANK, (30j, [1, -1])), "from 0 to 1"),
        (design(*CRANK, (30j, [])), "cannot be a fixed pivot"),
        (design((0, []), (4.9, [0])), "shorter than 5 mm"),
        (design((0, []), (301j, [0])), "y of joint 1 must be a number from -300 to 300"),
        (design(*CRANK, (60, []), (45 + 15j, [1, 2])), "cannot meet"),
        (design(*CRANK, (60, [0, 1])), "straight line"),
        (design(*CRANK, (0, []), (30j, [0, 2])), "straight line"),  # about two pivots in one place, it would spin
        (design(*CRANK, (30j, []), (40 + 40j, [1, 2])), "straight line"),  # a kite, which can change branch
        (design((0, []), (150, [0]), (-156, []), (160j, [1, 2])), "straight line"),
    ],
)
def test_a_broken_rule_is_named(answer, rule):
    with pytest.raises(Infeasible, match=rule):
        evaluate(answer, following(TURN))


def test_a_bar_that_whips_round_is_refused():
    """Each drag link in a chain multiplies the peak speed of the one before, while every angle stays open."""

    def chain(stages):
        joints = [(0, []), (30, [0])]
        for _ in range(stages):
            (pivot, _), (pin, _) = joints[-2:]
            pivot += (pin - pivot) * 0.6
            joints += [
                (pivot, []),
                (pivot + 30 * (pin - pivot) / abs(pin - pivot) * np.exp(1.37j), [len(joints) - 1, len(joints)]),
            ]
        return design(*joints)

    assert evaluate(chain(2), following(TURN, max_joints=12)) > 0
    with pytest.raises(Infeasible, match="more than 20 times as fast"):
        evaluate(chain(4), following(TURN, max_joints=12))


@pytest.mark.parametrize("value", ["NaN", "1e999", "1" + "0" * 400, "true", "null", '"1"', "[[]]", "{}"])
def test_a_hostile_value_scores_nothing(value):
    task, _ = problem(1)
    for key in ("x", "bars_to"):
        joints = [*task.private.reference["joints"]]
        joints[-1] = {**joints[-1], key: "here"}
        verdict = task.private.grade(json.dumps({"joints": joints}).replace('"here"', value), None)
        assert (verdict.score, verdict.success) == (0, False)


def test_a_tracer_that_stands_still_scores_nothing():
    task, _ = problem(1)
    verdict = task.private.grade(json.dumps(design(*CRANK, (40, []), (20j, [0, 2]))), None)
    assert (verdict.checks["feasible"], verdict.score) == (1, 0)


@pytest.mark.parametrize("level", [1, 6, 10])
def test_the_witness_reaches_par_at_six_figures_and_shortcuts_earn_nothing(level):
    task, requirement = problem(level)
    rounded = json.loads(json.dumps(task.private.reference), parse_float=lambda text: float(f"{float(text):.6g}"))
    assert evaluate(rounded, requirement) <= task.public.marks.par
    assert all(
        evaluate(cheap.answer, requirement) >= task.public.marks.baseline for cheap in task.private.mistakes().values()
    )


@pytest.mark.parametrize(("level", "seed"), [(1, 0), (4, 0), (4, 1), (6, 0), (10, 0), (10, 1), (10, 12)])
def test_the_path_is_a_loop_and_not_a_stroke(level, seed):
    """The hidden mechanism encloses 500 mm² or more, and the ripple may take a little of that away."""
    x, y = np.transpose(problem(level, seed)[1]["path_mm"])
    assert abs(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2 > 400


def test_a_shortcut_offers_a_mechanism_even_where_the_nearest_ones_break_a_rule():
    task, _ = problem(10, 12)
    bare = [name for name, cheap in task.private.mistakes().items() if len(cheap.answer["joints"]) == 2]
    assert bare == ["bare-crank"]


@pytest.mark.parametrize("seed", [0, 1])
def test_the_expert_reaches_par_and_the_picture_shows_its_design(seed):
    env = started(1, seed)
    before = env.render()
    assert play_expert(env).success
    assert before.std() > 0 and (env.render() != before).any()


@pytest.mark.slow
@pytest.mark.parametrize("start", ["witness", "one-local-search", "four-bar-only"])
def test_an_optimiser_finds_nothing_that_a_finer_outside_simulation_disputes(start):
    task, requirement = problem(6)
    first = task.private.reference if start == "witness" else task.private.mistakes()[start].answer
    starts, links = read(first, 20)

    def moved(coordinates):
        return design(*zip(np.ascontiguousarray(coordinates).view(complex), links, strict=True))

    def cost(coordinates):
        try:
            return evaluate(moved(coordinates), requirement)
        except Infeasible:
            return 1e6

    shape = 40, 2 * len(starts)
    population = starts.view(float) + np.random.default_rng(0).normal(size=shape) * np.linspace(0, 3, 40)[:, None]
    found = differential_evolution(
        cost, [(-300, 300)] * shape[1], init=population, maxiter=200, recombination=0.95, tol=0, polish=False, seed=0
    )
    assert found.fun < evaluate(first, requirement)

    winner = moved(found.x)
    tracks = by_pylinkage(winner, 10 * STEPS + 1)
    dyads = [(joint, ends) for joint, ends in enumerate(links) if len(ends) == 2]
    angles = np.degrees([abs(np.angle((tracks[a] - tracks[at]) / (tracks[b] - tracks[at]))) for at, (a, b) in dyads])
    tightest = min(angles.min(), 180 - angles.max())
    print(f"{start}: error {evaluate(first, requirement):.4f} to {found.fun:.4f} mm, tightest angle {tightest:.5f}")
    assert tightest >= 15 - 1e-6
    assert found.fun == pytest.approx(outside_error(winner, tracks, requirement), rel=1e-6)
