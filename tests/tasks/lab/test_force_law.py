"""The flights against closed forms and another integrator, the launcher's rules, the marks and the expert."""

import json
import math

import gymnasium as gym
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import ellipj

import assaygym  # noqa: F401
from assaygym.envs.driver import play_expert
from assaygym.envs.replies import tagged_call
from assaygym.tasks.lab._forces.expert import tracks_of
from assaygym.tasks.lab._forces.search import search
from assaygym.tasks.lab._forces.simulator import SETTINGS, Term, coordinates, fly
from assaygym.tasks.lab.force_law import NOISE_M, judged_launches

T = 0.1 * np.arange(1, 21)


def started(level=1, seed=0, **options):
    env = gym.make("lab/force-law-v0", level=level, **options).unwrapped
    env.reset(seed=seed)
    return env


def by_the_prompt(law, launch):
    """The prompt's formulas, written out anew and integrated by an adaptive method of order eight."""
    forms = {"sin": math.sin, "cos": math.cos, "tanh": math.tanh, "bell": lambda u: 1 / (1 + u**2)}

    def slope(t, state):
        x, y, vx, vy = state
        r, v = math.hypot(x, y), math.hypot(vx, vy)
        values = {"x": x, "y": y, "r": r, "v": v, "t": t, "charge": launch[4], "spin": launch[5]}
        a, b = math.hypot(1, r), math.hypot(1, v)
        directions = {"east": (1, 0), "north": (0, 1), "radial": (x / a, y / a), "swirl": (-y / a, x / a)}
        directions |= {"along": (vx / b, vy / b), "across": (-vy / b, vx / b)}
        total = np.zeros(2)
        for term in law:
            factors = zip(term.factors, term.constants[1:], strict=True)
            size = term.constants[0] * math.prod(forms[form](k * values[name]) for (form, name), k in factors)
            total += size * np.array(directions[term.direction])
        return [vx, vy, *total]

    return solve_ivp(slope, (0, 2), launch[:4], "DOP853", (1, 2), rtol=1e-10, atol=1e-10).y[:2].T.ravel()


@pytest.mark.parametrize(
    ("term", "launch", "closed_form"),
    [
        (Term("north", (("tanh", "charge"),), (2, 1)), [1, 0, 1, 0, 0.5, 0], 1 + T + 1j * np.tanh(0.5) * T**2),
        (Term("east", (("cos", "t"),), (2, 3)), [0, 0, 0, 0, 0, 0], 2 / 9 * (1 - np.cos(3 * T))),
        (Term("east", (("sin", "x"),), (-1, 1)), [0, 0, 1, 0, 0, 0], 2 * np.arcsin(ellipj(T, 0.25)[0] / 2)),
        (Term("across", (("bell", "v"),), (8**0.5, 1)), [1, 0, 0, 1, 0, 0], np.exp(1j * T)),
    ],
    ids=["parabola", "driven", "pendulum", "gyration"],
)
def test_flights_match_closed_forms(term, launch, closed_form):
    assert fly([term], np.array([launch], float))[0] == pytest.approx(closed_form, abs=1e-7)


@pytest.mark.parametrize("level", [1, 4, 10])
def test_the_truth_agrees_with_another_integrator_and_is_not_chaotic(level):
    referee = started(level).task.start(None)
    case = referee.instrument.system
    launches = judged_launches(case)[:8]
    other = np.array([by_the_prompt(case.law, launch) for launch in launches])
    assert np.abs(other - referee.truth[:8]).mean() < referee.marks.limit / 20
    assert np.abs(fly(case.law, launches + 1e-9 * np.eye(6)[0]) - fly(case.law, launches)).max() < 21e-9
    assert (np.abs(launches).max(axis=1) > 1).all()


def test_neutral_probes_have_the_stated_noise_and_fit_well_but_predict_badly():
    env = started(4)
    instrument, shortcut = env.task.start(None).instrument, env.task.private.mistakes()["neutral-probes"]
    plan = [arguments for _, arguments in shortcut.calls]
    tracks = tracks_of(plan, instrument.data(plan), NOISE_M)
    noise = coordinates(tracks.positions - fly(instrument.system.law, tracks.launches))
    assert noise.std() == pytest.approx(NOISE_M, rel=0.1)
    assert np.mean(search(tracks, 6, 2, moves=24).residuals ** 2) < 1.5
    assert env.step(json.dumps(shortcut.answer))[1] < 0.3


@pytest.mark.parametrize(
    "change", [{"x": 1.01}, {"vy": -2}, {"charge": True}, {"spin": float("nan")}, {"vx": "fast"}, {"mass": 1}]
)
def test_a_bad_call_names_its_argument_and_costs_nothing(change):
    env, good = started(), dict.fromkeys(SETTINGS, 1)
    refusal = env.step(tagged_call("measure", good | change))[0]
    assert "not run" in refusal and next(iter(change)) in refusal
    result = env.step(tagged_call("measure", good))[0]
    assert result == "measurement-1.csv has 20 rows of time_s, x_m, y_m. Budget left: 8."


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [0, -1.7e308, 1.7e308, float("nan"), None])
def test_a_constant_or_hostile_answer_scores_nothing(value):
    assert started().step(json.dumps({"predictions": [[value] * 4] * 24}))[1] == 0


@pytest.mark.parametrize(("seed", "options"), [(0, {}), (1, {"persistent": False, "max_turns": 4})])
def test_the_expert_reaches_par_at_level_one(seed, options):
    assert play_expert(started(1, seed, **options)).success


def test_the_picture_shows_the_predictions():
    env = started(render_mode="rgb_array")
    before = env.render()
    env.step(env.solution()[-1])
    assert before.shape == (640, 960, 3) and not np.array_equal(before, env.render())
