"""The kinetics against closed forms and another integrator, the reactor's rules, the marks and the expert."""

import json

import gymnasium as gym
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares, linprog

import assaygym  # noqa: F401
from assaygym.envs.driver import play_expert
from assaygym.envs.replies import tagged_call
from assaygym.tasks.lab._kinetics import search
from assaygym.tasks.lab._kinetics.expert import runs_of
from assaygym.tasks.lab._kinetics.simulator import (
    JUDGED_TIMES,
    NONE,
    SAMPLE_TIMES,
    concentrations,
    stoichiometry,
    with_hidden,
)
from assaygym.tasks.lab.reaction_network import Difficulty

ENV = "lab/reaction-network-v0"
T = np.array(SAMPLE_TIMES)


def started(level=1, seed=0, **options):
    env = gym.make(ENV, level=level, **options).unwrapped
    env.reset(seed=seed)
    return env


def witness_runs(env, size):
    instrument = env.task.start(None).instrument
    plan = [arguments for _, arguments in env.task.private.solution().calls]
    return instrument.system, runs_of(plan, instrument.data(plan), size.names, size.hidden)


def by_radau(case, charge, times):
    def slope(time, state):
        change = np.zeros(len(state))
        for reaction, rate in zip(case.reactions, case.rates, strict=True):
            flux = rate * np.prod([state[one] for one in reaction[:2] if one != NONE])
            for one, sign in zip(reaction, (-1, -1, 1, 1), strict=True):
                if one != NONE:
                    change[one] += sign * flux
        return change

    return solve_ivp(slope, (0, times[-1]), charge, "Radau", times, rtol=1e-8, atol=1e-10).y.T


@pytest.mark.parametrize(
    ("reactions", "rates", "charge", "species", "closed_form"),
    [
        ([(0, NONE, 1, NONE), (1, NONE, 2, NONE)], [1.5, 0.5], [1, 0, 0], 1, 1.5 * (np.exp(-T / 2) - np.exp(-1.5 * T))),
        ([(0, 0, 1, NONE)], [1.5], [2, 0], 0, 2 / (1 + 6 * T)),
        ([(0, 1, 2, NONE)], [0.7], [1, 2, 0], 0, 1 / (2 * np.exp(0.7 * T) - 1)),
        ([(0, NONE, 1, 1)], [0.3], [1, 0], 1, 2 - 2 * np.exp(-0.3 * T)),
    ],
    ids=["consecutive", "dimerisation", "second order", "dissociation"],
)
def test_the_kinetics_match_closed_forms(reactions, rates, charge, species, closed_form):
    course = concentrations(reactions, np.array(rates), np.array([charge]), SAMPLE_TIMES)[0, :, species]
    assert course == pytest.approx(closed_form, abs=1e-7)


@pytest.mark.parametrize("level", [1, 4, 10])
def test_the_truth_agrees_with_an_implicit_integrator_far_below_the_limit(level):
    referee, size = started(level).task.start(None), Difficulty.of(level)
    case = referee.instrument.system
    other = np.vstack([by_radau(case, charge, JUDGED_TIMES) for charge in with_hidden(case.mixtures[:2], size.hidden)])
    assert np.abs(other[:, : size.visible] - referee.truth[:4]).max() < referee.marks.limit / 20


def test_readings_have_the_stated_noise():
    size = Difficulty.of(10)
    case, runs = witness_runs(started(10), size)
    residuals = search.evaluate(runs, list(case.reactions), np.array(case.rates)).residuals
    assert np.sqrt(np.mean(residuals**2)) == pytest.approx(size.noise_mmol_per_l, rel=0.1)


@pytest.mark.parametrize("level", range(1, 11))
def test_a_network_is_what_the_prompt_says(level):
    reactions, size = started(level).task.start(None).instrument.system.reactions, Difficulty.of(level)
    species = size.visible + size.hidden
    change = stoichiometry(reactions, species)[:, :-1]
    assert len(set(reactions)) == size.reactions and search.well_formed(np.array(reactions)).all()
    assert linprog(np.ones(species), A_eq=change, b_eq=0 * change[:, 0], bounds=(1, 4), integrality=1).success
    hidden = change[:, size.visible :]
    assert change.any(axis=0).all() and (hidden > 0).any(axis=0).all() and (hidden < 0).any(axis=0).all()


def test_the_witness_is_what_a_full_fit_of_the_true_structure_gives():
    env, size = started(4), Difficulty.of(4)
    case, runs = witness_runs(env, size)

    def misfit(logs):
        return search.evaluate(runs, list(case.reactions), np.exp(logs)).residuals

    rates = np.exp(least_squares(misfit, np.full(size.reactions, -0.7)).x)
    fitted = concentrations(case.reactions, rates, with_hidden(case.mixtures, size.hidden), JUDGED_TIMES)
    witness = np.array(env.task.private.reference["predictions"])
    gap = np.abs(fitted[..., : size.visible].reshape(witness.shape) - witness).mean()
    assert gap < 0.2 * np.abs(witness - env.task.start(None).truth).mean()


def test_adjoint_sensitivities_match_finite_differences():
    case, runs = witness_runs(started(4), Difficulty.of(4))
    model = search.evaluate(runs, list(case.reactions), np.array(case.rates))
    nudged = [search.evaluate(runs, model.reactions, model.rates * (1 + 1e-6 * row)) for row in np.eye(len(case.rates))]
    differences = np.transpose([(model.residuals - each.residuals) / 1e-6 for each in nudged])
    assert np.linalg.norm(search.jacobian(runs, model) - differences) < 0.02 * np.linalg.norm(differences)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"charge": {"A": 1.01}}, "charge.A"),
        ({"charge": {"A": -0.1}}, "charge.A"),
        ({"charge": {"A": True}}, "charge.A"),
        ({"charge": {"A": float("nan")}}, "charge"),
        ({"charge": dict.fromkeys("ABCD", 1)}, "charge"),
        ({"charge": {"G": 1}}, "charge"),
        ({"read": ["G"]}, "read"),
        ({"read": []}, "read"),
        ({"read": ["A", "A"]}, "read"),
        ({"read": list("ABCDE")}, "read"),
        ({"times": [20]}, "times"),
    ],
)
def test_a_bad_call_names_its_argument_and_costs_nothing(change, named):
    env, good = started(4), {"charge": {"A": 1}, "read": ["B", "A"]}
    refusal = env.step(tagged_call("measure", good | change))[0]
    assert "not run" in refusal and named in refusal
    result = env.step(tagged_call("measure", good))[0]
    assert result == "measurement-1.csv has 8 rows of time_min, B, A. Budget left: 50."


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [0, 1, -1.7e308, 1.7e308, float("nan"), None])
def test_a_constant_or_hostile_answer_scores_nothing(value):
    assert started().step(json.dumps({"predictions": [[value] * 4] * 12}))[1] == 0


@pytest.mark.parametrize("options", [{"tools": False}, {"max_turns": 3, "level": 10}])
def test_options_that_leave_no_way_to_solve_are_refused(options):
    with pytest.raises(ValueError, match="cannot be solved"):
        gym.make(ENV, **options)


@pytest.mark.parametrize(("seed", "options"), [(0, {}), (1, {"persistent": False, "max_turns": 3})])
def test_the_expert_reaches_par_at_level_one(seed, options):
    assert play_expert(started(1, seed, **options)).success


def test_the_picture_shows_the_predictions():
    env = started(4, render_mode="rgb_array")
    before = env.render()
    env.step(env.solution()[-1])
    assert before.shape == (640, 960, 3) and not np.array_equal(before, env.render())
