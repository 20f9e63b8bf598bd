"""The dynamics against closed forms and QuTiP, the gauges, the spectrometer's rules, the marks and the expert."""

import json
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

import assaygym  # noqa: F401
from assaygym.envs.driver import play_expert
from assaygym.envs.replies import tagged_call
from assaygym.tasks.lab._spins.expert import HORIZONS_MS
from assaygym.tasks.lab._spins.fitting import fit, misfit, readings_of, terms_of
from assaygym.tasks.lab._spins.simulator import JUDGED_MS, populations, predictions_of
from assaygym.tasks.lab.spin_hamiltonian import Case, Difficulty, knowing_the_graph, spectrometer

T = np.linspace(0, 14, 23)


def started(level=1, seed=0, **options):
    env = gym.make("lab/spin-hamiltonian-v0", level=level, **options).unwrapped
    env.reset(seed=seed)
    return env


def studied(env, attempt=None):
    instrument = env.task.start(None).instrument
    case, plan = instrument.system, [arguments for _, arguments in (attempt or env.task.private.solution()).calls]
    return case, plan, readings_of(plan, instrument.data(plan), len(case.detunings_khz))


@pytest.mark.parametrize(("state", "gap_khz"), [((0,), 0.5), ((0, 2), 0.5 - 0.35)])
def test_a_detuned_pair_follows_rabis_formula_and_a_neighbour_shifts_it_by_k(state, gap_khz):
    model = Case((0.4, -0.1, 0.2, 0), ((0, 1, 0.3, 0.25), (1, 2, 0, 0.35)), ()).model
    rabi_khz = np.hypot(0.6, gap_khz)
    transferred = (0.6 / rabi_khz * np.sin(np.pi * rabi_khz * T)) ** 2
    assert populations(model, [state], T)[0, :, 1] == pytest.approx(transferred, abs=1e-12)


def test_three_flips_on_a_chain_without_ising_terms_move_as_free_fermions():
    model = Case((0,) * 7, tuple((i, i + 1, 0.3, 0) for i in range(6)), ()).model
    waves = np.pi * np.arange(1, 8) / 8
    modes = np.sin(np.outer(np.arange(1, 8), waves)) / 2
    propagator = np.einsum("ik,tk,jk->tij", modes, np.exp(-2j * np.pi * np.outer(T, 0.6 * np.cos(waves))), modes)
    expected = (np.abs(propagator[:, :4, [0, 1, 3]]) ** 2).sum(axis=2)
    assert populations(model, [(0, 1, 3)], T)[0] == pytest.approx(expected, abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("level", [1, 4, 6])
def test_the_truth_agrees_with_qutip_in_the_whole_hilbert_space(level):
    qutip = pytest.importorskip("qutip")
    referee = started(level).task.start(None)
    case, spins = referee.instrument.system, Difficulty.of(level).spins
    lower = [qutip.expand_operator(qutip.destroy(2), [2] * spins, spin).to("csr") for spin in range(spins)]
    up = [each.dag() * each for each in lower]
    hamiltonian = sum(detuning * each for detuning, each in zip(case.detunings_khz, up, strict=True))
    for i, j, flip_flop, ising in case.couplings:
        hamiltonian += flip_flop * (lower[i].dag() * lower[j] + lower[j].dag() * lower[i]) + ising * up[i] * up[j]
    rows, options = [], {"atol": 1e-12, "rtol": 1e-10, "nsteps": 10**6}
    for state in case.states:
        start = qutip.basis([2] * spins, [int(spin in state) for spin in range(spins)])
        result = qutip.sesolve(2 * np.pi * hamiltonian, start, [0, *JUDGED_MS], e_ops=up[:4], options=options)
        rows.append(np.transpose(result.expect)[1:])
    assert np.abs(np.vstack(rows) - referee.truth).max() < 1e-6


def test_what_no_experiment_can_tell_is_not_judged():
    referee = started(4).task.start(None)
    case, label, sign = referee.instrument.system, [0, 1, 2, 3, 6, 5, 4], [1, -1, 1, 1, -1, 1, -1]
    couplings = [(*sorted((label[i], label[j])), sign[i] * sign[j] * hop, k) for i, j, hop, k in case.couplings]
    twin = replace(case, detunings_khz=[case.detunings_khz[spin] + 0.7 for spin in label], couplings=couplings)
    assert predictions_of(-twin.model, case.states) == pytest.approx(referee.truth, abs=1e-10)


def test_counts_are_binomial_with_the_stated_readout_error_and_never_change():
    instrument = spectrometer(Case((0.1,) * 4, ((0, 1, 0.25, 0.1),), ()), 1000)
    counts = np.vstack(instrument.data([{"flip": ["A"], "times_ms": [0.5] * 40, "read": ["B", "C"]}] * 5))[:, 1:]
    assert counts.mean(axis=0) == pytest.approx([5000, 200], abs=11)
    assert counts.std(axis=0) == pytest.approx([50, 14], rel=0.15)
    assert counts.sum(axis=0).tolist() == [1000303, 40145]


def test_slopes_match_finite_differences():
    case, _, data = studied(started(4))
    free, nudges = np.flatnonzero(case.model), 1e-7 * np.eye(len(case.model))
    terms = terms_of(7, free, 2)
    residuals, slopes = misfit(case.model, data[1], terms)
    differences = [(misfit(case.model + nudges[one], data[1], terms)[0] - residuals) / 1e-7 for one in free]
    assert np.abs(slopes - np.transpose(differences)).max() < 1e-4 * np.abs(slopes).max()


@pytest.mark.parametrize("level", [1, 4])
def test_the_witness_is_what_a_fit_of_the_true_graph_gives_from_random_starts(level):
    env, rng = started(level), np.random.default_rng(0)
    case, _, data = studied(env)
    starts = [(case.model != 0) * rng.normal(0, 0.3, len(case.model)) for _ in range(12)]
    best = min((fit(start, np.flatnonzero(start), data, HORIZONS_MS) for start in starts), key=lambda each: each.cost)
    witness = np.array(env.task.private.reference["predictions"])
    assert predictions_of(best.model, case.states) == pytest.approx(witness, abs=1e-4)


@pytest.mark.parametrize("name", ["single-flips-only", "early-times-only"])
def test_badly_chosen_experiments_are_fitted_to_the_noise_and_predict_badly(name):
    env = started(4)
    attempt, instrument = env.task.private.mistakes()[name], env.task.start(None).instrument
    case, plan, _ = studied(env, attempt)
    assert sum(map(instrument.cost, plan)) == instrument.budget
    assert knowing_the_graph(case, instrument, plan).cost < 1.3 * instrument.budget
    assert env.step(json.dumps(attempt.answer))[1] < 0.3


@pytest.mark.parametrize(
    "change",
    [
        *({"flip": flip} for flip in ([], ["E"], ["A", "A"], ["A", "B", "C"], "A")),
        *({"times_ms": times} for times in ([], [8.01], [-1], [True], [float("nan")], [10**400], [1] * 41)),
        *({"read": read} for read in ([], ["E"], ["A", "A"])),
        {"shots": 5},
    ],
)
def test_a_bad_call_names_its_argument_and_costs_nothing(change):
    env, good = started(), {"flip": ["C", "A"], "times_ms": [8, 0, 1.5], "read": ["B", "A"]}
    refusal = env.step(tagged_call("measure", good | change))[0]
    assert "not run" in refusal and next(iter(change)) in refusal
    result = env.step(tagged_call("measure", good))[0]
    assert result == "measurement-1.csv has 3 rows of time_ms, B, A. Budget left: 154."


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [0, 0.5, 1, -1.7e308, 1.7e308, float("nan"), None])
def test_a_constant_or_hostile_answer_scores_next_to_nothing(value):
    assert started(4).step(json.dumps({"predictions": [[value] * 4] * 40}))[1] < 0.01


@pytest.mark.parametrize(("seed", "options"), [(0, {}), (1, {"persistent": False, "max_turns": 4})])
def test_the_expert_reaches_par_at_level_one(seed, options):
    assert play_expert(started(1, seed, **options)).success


def test_the_picture_shows_the_predictions():
    env = started(4, render_mode="rgb_array")
    before = env.render()
    env.step(env.solution()[-1])
    assert before.shape == (640, 960, 3) and not np.array_equal(before, env.render())
