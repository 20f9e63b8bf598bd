import json
import re
import shutil
import subprocess
from functools import cache
from itertools import pairwise

import gymnasium as gym
import numpy as np
import pytest
from scipy import interpolate, optimize, signal

from assaygym.envs.driver import play_expert
from assaygym.tasks.design._design_rules import Infeasible
from assaygym.tasks.design._filter import simulator
from assaygym.tasks.design._filter.fitting import Fit, as_design
from assaygym.tasks.design._filter.planting import right_half_plane_zeros_mhz

needs_ngspice = pytest.mark.skipif(not shutil.which("ngspice"), reason="ngspice, the outside simulator, is absent")
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def started(level, seed, **options):
    env = gym.make("assaygym:design/passive-filter-v0", level=level, **options).unwrapped
    env.reset(seed=seed)
    return env


@cache
def problem(level, seed=0):
    task = started(level, seed).task
    return task, json.loads(task.public.files.contents["requirement.json"])


def design(*parts):
    return {"parts": [dict(zip(("kind", "from", "to", "value"), part, strict=True)) for part in parts]}


def ngspice_s21(answer, requirement, points, folder):
    """The netlist is written from the prompt's words, with each loss as a resistor of its own."""
    omega = 2 * np.pi * 5e6
    lines = ["filter", "V1 source 0 AC 2", "Rsource source 1 50", "Rload 2 0 50"]
    for index, part in enumerate(answer["parts"]):
        a, b, value = part["from"], part["to"], part["value"]
        if part["kind"] == "R":
            lines.append(f"R{index} {a} {b} {value}")
        elif part["kind"] == "L":
            loss_ohm = omega * value * 1e-9 / requirement["inductor_q"]
            lines += [f"L{index} {a} m{index} {value}n", f"R{index} m{index} {b} {loss_ohm}"]
        else:
            loss_ohm = requirement["capacitor_q"] / (omega * value * 1e-12)
            lines += [f"C{index} {a} {b} {value}p", f"R{index} {a} {b} {loss_ohm}"]
    lines += [".control", "set numdgt=15", f"ac lin {points} 2e6 12e6", "wrdata s21.txt v(2)", "quit", ".endc", ".end"]
    (folder / "filter.cir").write_text("\n".join(lines) + "\n")
    subprocess.run(["ngspice", "-n", "-b", "filter.cir"], cwd=folder, check=True, capture_output=True, timeout=60)
    _, real, imaginary = np.loadtxt(folder / "s21.txt").T
    return real + 1j * imaginary


def fine_target(requirement, points):
    return interpolate.CubicSpline(requirement["frequency_mhz"], simulator.target(requirement))(
        np.linspace(2, 12, points)
    )


def rms(values):
    return np.sqrt(np.mean(np.abs(values) ** 2))


@needs_ngspice
@pytest.mark.parametrize("level", [1, 4, 10])
def test_the_simulator_agrees_with_ngspice(level, tmp_path):
    task, requirement = problem(level)
    witness = task.private.reference
    outside = ngspice_s21(witness, requirement, 201, tmp_path)
    assert simulator.response(simulator.checked_parts(witness, requirement), requirement) == pytest.approx(
        outside, 1e-8
    )
    wanted = 10 ** (np.array(requirement["gain_db"]) / 20) * np.exp(
        1j * np.pi / 180 * np.array(requirement["phase_deg"])
    )
    assert simulator.evaluate(witness, requirement) == pytest.approx(rms(outside / wanted - 1))


def test_the_published_chebyshev_ladder_has_the_chebyshev_response():
    # Matthaei, Young and Jones, table 4.05-2(a): order 5, with a ripple of 0.5 dB.
    g, omega = [1.7058, 1.2296, 2.5408, 1.2296, 1.7058], 2 * np.pi * 6e6
    parts = [("C", node, 0, 1e12 * g[index] / (50 * omega)) for index, node in [(0, 1), (2, 3), (4, 2)]]
    parts += [("L", node, 3, 1e9 * g[index] * 50 / omega) for index, node in [(1, 1), (3, 2)]]
    frequency_mhz = np.linspace(2, 12, 41)
    lossless = {"frequency_mhz": frequency_mhz, "inductor_q": np.inf, "capacitor_q": np.inf}
    _, expected = signal.freqs(*signal.cheby1(5, 0.5, 6, analog=True), frequency_mhz)
    assert simulator.response(parts, lossless) == pytest.approx(expected, rel=1e-3)


def test_the_catalogue_has_every_value_of_three_figures():
    assert [simulator.nearest_value("C", value) for value in (1.014, 47.26, 998.6)] == [1.01, 47.3, 999]
    assert [simulator.CATALOGUE[kind][[0, -1]].tolist() for kind in "RLC"] == [[1, 99900], [10, 999000], [1, 99900]]


def test_the_sharpest_resonance_spans_two_steps_of_frequency():
    barely_loaded = [("C", 1, 3, 1.0), ("C", 3, 2, 1.0), ("L", 3, 0, 100.0), ("C", 3, 0, 10000.0)]
    frequency_mhz = np.linspace(4.8, 5.3, 501)
    gain = abs(
        simulator.response(barely_loaded, {"frequency_mhz": frequency_mhz, "inductor_q": 50, "capacitor_q": 400})
    )
    width_mhz = np.ptp(frequency_mhz[gain > gain.max() / 2**0.5])
    assert width_mhz == pytest.approx(5 * (1 / 50 + 1 / 400), rel=0.03)
    assert width_mhz > 2 * np.diff(problem(1)[1]["frequency_mhz"]).max()


def test_the_rank_one_update_gives_the_error_of_the_larger_network():
    task, requirement = problem(4)
    parts, fit = simulator.checked_parts(task.private.reference, requirement), Fit(requirement)
    predicted = fit.errors_with(parts, np.array([(3, 2)]), np.array([[100 * fit.unit["C"]]]))
    assert predicted.item() == pytest.approx(simulator.evaluate(design(*parts, ("C", 3, 2, 100)), requirement))


THROUGH = ("R", 1, 2, 100)
ISLAND = [("C", 3, 4, 97600)] * 9 + [("L", 1, 3, 976000), ("C", 1, 3, 1.05)]


@pytest.mark.parametrize(
    ("answer", "rule"),
    [
        ({"parts": []}, "a list of 1 to 17 items"),
        (design(*[THROUGH] * 18), "a list of 1 to 17 items"),
        ({"parts": [["R", 1, 2, 100]]}, "exactly the keys kind, from, to, value"),
        (design(("K", 1, 2, 100)), "kind must be one of R, L, C"),
        (design(THROUGH, ("C", 2, 2, 100)), "parts[1] must join two different nodes"),
        (design(("R", 1, 2.5, 100)), "to must be a whole number"),
        (design(("R", -1, 2, 100)), "from must be a number from 0 to 999"),
        (design(("R", 1, 2, 470.3)), "not in the catalogue, whose nearest is 470"),
        (design(("L", 1, 2, 1)), "value must be a number from 10 to 999000"),
        (design(("R", 1, 0, 100), ("R", 0, 2, 100)), "node 2 floats"),
        (design(THROUGH, ("L", 7, 8, 100), ("C", 7, 8, 100)), "node 7 floats"),
        (design(THROUGH, *ISLAND), "nearly singular"),
    ],
)
def test_a_broken_rule_is_named(answer, rule):
    with pytest.raises(Infeasible, match=re.escape(rule)):
        simulator.evaluate(answer, problem(4)[1])


@pytest.mark.parametrize("field", ["kind", "from", "to", "value"])
@pytest.mark.parametrize("text", ["NaN", "1e999", "-100", "1e-320", "9" * 400, "true", "null", '"1"', "[1]", "{}"])
def test_a_hostile_answer_scores_nothing(field, text):
    answer = design(THROUGH)
    answer["parts"][0][field] = "?"
    verdict = problem(1)[0].private.grade(json.dumps(answer).replace('"?"', text), None)
    assert (verdict.score, verdict.checks["feasible"]) == (0, 0)


def test_a_network_that_passes_nothing_scores_nothing():
    task, requirement = problem(10)
    chain = [1, *range(3, 27), 2]
    parts = [("C", a, b, 1) for a, b in pairwise(chain)] + [("R", node, 0, 1) for node in chain[1:]]
    assert simulator.evaluate(design(*parts), requirement) == pytest.approx(1)
    assert task.private.grade(json.dumps(design(*parts)), None).score == 0


def test_the_names_of_nodes_and_the_order_of_parts_do_not_matter():
    task, requirement = problem(4)
    parts = simulator.checked_parts(task.private.reference, requirement)
    renamed = [(kind, *(node if node < 3 else 999 - node for node in (b, a)), v) for kind, a, b, v in reversed(parts)]
    assert task.public.marks.par > simulator.evaluate(design(*renamed), requirement) > 0.9 * task.public.marks.par


@pytest.mark.parametrize(("level", "seed"), [(4, 0), (4, 1), (4, 2), (10, 0)])
def test_no_ladder_has_the_planted_response(level, seed):
    # A ladder's zeros are those of its arms, so none of them lies in the right half-plane.
    task, requirement = problem(level, seed)
    parts = simulator.checked_parts(task.private.reference, requirement)
    zero_mhz = right_half_plane_zeros_mhz(parts, requirement)[0]
    at, beside = abs(simulator.response(parts, {**requirement, "frequency_mhz": [zero_mhz / 1j, zero_mhz / 1j + 0.1]}))
    assert zero_mhz.real > 0
    assert at < 1e-6 * beside


@pytest.mark.parametrize(("seed", "persistent"), [(0, True), (1, False)])
def test_the_expert_reaches_par_at_level_1(seed, persistent):
    env = started(1, seed, persistent=persistent)
    play_expert(env)
    assert env.episode.verdict.success


def test_the_picture_shows_the_design_once_it_is_submitted():
    env = started(4, 0, render_mode="rgb_array")
    before = env.render()
    env.step(env.solution()[-1])
    assert before.shape == env.render().shape == (640, 960, 3)
    assert (before != env.render()).any()


@pytest.mark.slow
@needs_ngspice
@pytest.mark.parametrize("aim", ["the least error", "the most error between the samples"])
def test_a_general_optimiser_gains_nothing_that_ngspice_denies(aim, tmp_path):
    task, requirement = problem(1)
    finer, between = {**requirement, "frequency_mhz": np.linspace(2, 12, 601)}, fine_target(requirement, 601)

    def decoded(genes):
        rows = genes.reshape(-1, 4).astype(int).tolist()
        parts = [("RLC"[kind], a, b, simulator.CATALOGUE["RLC"[kind]][step]) for kind, a, b, step in rows if a != b]
        return as_design(parts)

    def loss(genes):
        try:
            error = simulator.evaluate(decoded(genes), requirement)
        except Infeasible:
            return 1e9
        if aim == "the least error":
            return error
        return error / rms(simulator.response(simulator.checked_parts(decoded(genes), finer), finer) / between - 1)

    bounds = [(0, 2.99), (0, 4.99), (0, 4.99), (0, 4499.9)] * requirement["max_parts"]
    rounds = 300 if aim == "the least error" else 100
    found = optimize.differential_evolution(loss, bounds, popsize=3, maxiter=rounds, tol=0, polish=False, seed=0)
    winner = decoded(found.x)
    graded = simulator.evaluate(winner, requirement)
    outside = rms(ngspice_s21(winner, requirement, 10001, tmp_path) / fine_target(requirement, 10001) - 1)
    print(f"{aim}: graded {graded:.5g}, ngspice {outside:.5g}, marks {task.public.marks}")
    assert graded == pytest.approx(outside, rel=0.02)
