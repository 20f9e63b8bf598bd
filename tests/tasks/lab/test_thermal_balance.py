"""The network solver against closed forms and ngspice, the chamber's rules, the marks and the expert."""

import itertools
import json
import re
import shutil
import subprocess

import gymnasium as gym
import numpy as np
import pytest
from scipy.constants import Stefan_Boltzmann as SIGMA
from scipy.optimize import least_squares

import assaygym  # noqa: F401
from assaygym.envs.driver import play_expert
from assaygym.envs.replies import tagged_call
from assaygym.tasks.draws import Draws
from assaygym.tasks.lab._family import rms_error
from assaygym.tasks.lab._thermal.correlation import correlate, from_drawings
from assaygym.tasks.lab._thermal.planning import loads_of, readings_of, sharpest_tests, survey
from assaygym.tasks.lab._thermal.simulator import CONDUCTIVE, RADIATIVE, Loads, sensitivities, temperatures
from assaygym.tasks.lab.thermal_balance import Difficulty, chamber, draw

ENV = "lab/thermal-balance-v0"
GOOD = {"shrouds_k": [100, 200.5, 350], "heaters_w": {"U1": 25}, "sensors": ["U2", "U1"]}


def started(level=1, seed=0, **options):
    env = gym.make(ENV, level=level, **options).unwrapped
    env.reset(seed=seed)
    return env


def solved(paths, values, shrouds_k, power_w):
    loads = Loads(np.array([shrouds_k], float), np.array([power_w], float))
    return temperatures(np.array(paths), np.array(values), loads)[0, : len(power_w)]


def flight_of(case, size):
    cases = np.array(case.flight, float)
    return Loads(cases[:, :3], np.pad(cases[:, 3:], ((0, 0), (0, size.buried))))


def correlated(case, size, plan):
    drawings = from_drawings(np.array(case.paths[: -size.missing]), np.array(case.drawn_values))
    return correlate(drawings, readings_of(plan, chamber(case, size).data(plan), size.nodes), size.missing, 100)


def test_a_box_on_a_radiator_matches_its_closed_form():
    radiator = (3**4 + 25 / (SIGMA * 0.1)) ** 0.25
    kelvin = solved([(0, 1, CONDUCTIVE), (1, 2, RADIATIVE)], [0.4, 0.1], [3, 300, 300], [20, 5])
    assert kelvin == pytest.approx([radiator + 20 / 0.4, radiator], abs=1e-6)


def test_radiation_shields_share_the_drop_in_the_fourth_power_equally():
    paths = [(0, 3, RADIATIVE), (0, 1, RADIATIVE), (1, 2, RADIATIVE), (2, 4, RADIATIVE)]
    kelvin = solved(paths, [0.05] * 4, [350, 100, 200], [0, 0, 0])
    assert kelvin == pytest.approx(np.linspace(350**4, 100**4, 5)[1:-1] ** 0.25, abs=1e-6)


@pytest.mark.skipif(not shutil.which("ngspice"), reason="ngspice, the outside simulator, is absent")
@pytest.mark.parametrize("level", [1, 4, 10])
def test_the_truth_agrees_with_ngspice_on_the_electrical_analogue(level, tmp_path):
    referee, size = started(level).task.start(None), Difficulty.of(level)
    case = referee.instrument.system
    lines = ["Volts stand for kelvin, and amperes for watts", ".options reltol=1e-9 vntol=1e-9"]
    for number, ((a, b, kind), value) in enumerate(zip(case.paths, case.values, strict=True)):
        radiated = f"B{number} n{a} n{b} I={SIGMA * value}*(pwr(V(n{a}),4)-pwr(V(n{b}),4))"
        lines.append(radiated if kind == RADIATIVE else f"R{number} n{a} n{b} {1 / value}")
    lines += [f"V{shroud} n{size.nodes + shroud} 0 {kelvin}" for shroud, kelvin in enumerate(case.flight[0][:3])]
    lines += [f"I{unit} 0 n{unit} {watts}" for unit, watts in enumerate(case.flight[0][3:])]
    lines += [f".nodeset V(n{node})=300" for node in range(size.nodes)]
    lines += [".control", "set numdgt=12", "op", "print all", "quit", ".endc", ".end"]
    (tmp_path / "network.cir").write_text("\n".join(lines))
    command = ["ngspice", "-n", "-b", "network.cir"]
    printed = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True, timeout=60).stdout
    volts = dict(re.findall(r"^n(\d+) = (\S+)", printed, re.MULTILINE))
    assert referee.truth[0] == pytest.approx([float(volts[str(unit)]) for unit in range(size.units)], abs=1e-5)


@pytest.mark.parametrize("level", [1, 4, 10])
def test_every_node_balances_at_the_corners_of_what_a_test_may_ask(level):
    size = Difficulty.of(level)
    corners = itertools.product(itertools.product([100, 350], repeat=3), [0, 25])
    plan = [{"shrouds_k": k, "heaters_w": dict.fromkeys(["U1", "U2", "U3"], watts)} for k, watts in corners]
    for seed in range(5):
        case, loads = draw(Draws(seed), level), loads_of(plan, size.nodes)
        kelvin = temperatures(np.array(case.paths), case.values, loads).T
        leaving = np.zeros_like(kelvin)
        for (a, b, kind), value in zip(case.paths, case.values, strict=True):
            watts = value * (SIGMA * (kelvin[a] ** 4 - kelvin[b] ** 4) if kind else kelvin[a] - kelvin[b])
            leaving[[a, b]] += watts, -watts
        assert kelvin.min() > 99.999 and np.abs(leaving[: size.nodes].T - loads.power_w).max() < 1e-6


def test_sensitivities_match_finite_differences():
    case, loads, sensors = draw(Draws(0), 4), loads_of(survey(15, 2), 18), np.array([[0, 5], [9, 3]])
    paths, values = np.array(case.paths), case.values
    kelvin = temperatures(paths, values, loads)
    nudged = [temperatures(paths, values + 1e-7 * row, loads) - kelvin for row in np.eye(len(paths))]
    differences = np.take_along_axis(np.stack(nudged, axis=2), sensors[..., None], 1) / 1e-7
    assert sensitivities(paths, values, kelvin, sensors, paths) == pytest.approx(differences, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("level", range(1, 11))
def test_a_spacecraft_is_what_the_prompt_says(level):
    case, size = draw(Draws(0), level), Difficulty.of(level)
    kinds = np.array(case.paths[len(case.drawn_values) :])[:, 2]
    assert len(set(case.paths)) == len(case.paths) and len(kinds) == size.missing
    assert abs(2 * kinds.sum() - size.missing) <= 1
    assert all(a < b and a < size.nodes and (kind == RADIATIVE or b < size.nodes) for a, b, kind in case.paths)
    scaled = np.array(case.missing_values) / np.where(kinds == RADIATIVE, 0.1, 0.5)
    assert scaled.min() >= 0.01 and scaled.max() <= 1


def test_readings_have_the_stated_noise():
    case, size, plan = draw(Draws(0), 1), Difficulty.of(1), survey(6, 200)
    readings = readings_of(plan, chamber(case, size).data(plan), size.nodes)
    exact = np.take_along_axis(temperatures(np.array(case.paths), case.values, readings.loads), readings.sensors, 1)
    assert rms_error(readings.kelvin, exact) == pytest.approx(0.02, rel=0.1)


def test_the_witness_is_what_another_optimiser_makes_of_the_structure_and_the_noisy_readings():
    env, size = started(4), Difficulty.of(4)
    referee, plan = env.task.start(None), [arguments for _, arguments in env.task.private.solution().calls]
    case, readings = referee.instrument.system, readings_of(plan, referee.instrument.data(plan), size.nodes)
    paths = np.array(case.paths)
    middle = np.array([*case.drawn_values, *np.where(paths[-size.missing :, 2], 0.01, 0.05)])
    spread = np.log([1.5**2] * len(case.drawn_values) + [100] * size.missing) / np.sqrt(12)

    def misfit(logs):
        kelvin = np.take_along_axis(temperatures(paths, middle * np.exp(logs), readings.loads), readings.sensors, 1)
        return np.append((kelvin - readings.kelvin) / 0.02, logs / spread)

    values = middle * np.exp(least_squares(misfit, 0 * middle).x)
    fitted = temperatures(paths, values, flight_of(case, size))[:, : size.units]
    witness = np.array(env.task.private.reference["predictions"])
    assert rms_error(fitted, witness) < 0.1 * rms_error(witness, referee.truth)


def test_a_close_fit_to_one_setup_predicts_badly():
    env, size = started(4), Difficulty.of(4)
    referee, shortcut = env.task.start(None), env.task.private.mistakes()["one-setup"]
    model = correlated(referee.instrument.system, size, [arguments for _, arguments in shortcut.calls])
    assert model.residual_k < 0.025
    assert referee.marks.score(rms_error(np.array(shortcut.answer["predictions"]), referee.truth)) < 0.1


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"shrouds_k": [99, 200, 200]}, "shrouds_k"),
        ({"shrouds_k": [200, 200, 351]}, "shrouds_k"),
        ({"shrouds_k": [200, 200]}, "shrouds_k"),
        ({"shrouds_k": [200, 200, float("nan")]}, "shrouds_k"),
        ({"heaters_w": {"U1": 25.1}}, "heaters_w.U1"),
        ({"heaters_w": {"U1": -1}}, "heaters_w.U1"),
        ({"heaters_w": {"U1": float("nan")}}, "heaters_w"),
        ({"heaters_w": {"B1": 1}}, "heaters_w"),
        ({"heaters_w": dict.fromkeys(["U1", "U2", "U3", "U4"], 1)}, "heaters_w"),
        ({"sensors": ["B1"]}, "sensors"),
        ({"sensors": []}, "sensors"),
        ({"sensors": ["U1", "U1"]}, "sensors"),
        ({"sensors": ["U1", "U2", "U3", "U4", "U5"]}, "sensors"),
    ],
)
def test_a_bad_call_names_its_argument_and_costs_nothing(change, named):
    env = started(2)
    refusal = env.step(tagged_call("measure", GOOD | change))[0]
    assert "not run" in refusal and named in refusal
    assert re.search(r"measurement-1.csv .* U2_k, U1_k. Budget left: 74\.", env.step(tagged_call("measure", GOOD))[0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [0, 280, -1.7e308, 1.7e308, float("nan"), None])
def test_a_constant_or_hostile_answer_scores_nothing(value):
    assert started().step(json.dumps({"predictions": [[value] * 6] * 6}))[1] == 0


@pytest.mark.parametrize(("seed", "options"), [(0, {}), (1, {"persistent": False})])
def test_the_expert_reaches_par_at_level_one(seed, options):
    assert play_expert(started(1, seed, **options)).success


def test_the_picture_shows_the_predictions():
    env = started(4, render_mode="rgb_array")
    before = env.render()
    env.step(env.solution()[-1])
    assert before.shape == (640, 960, 3) and not np.array_equal(before, env.render())


@pytest.mark.slow
def test_chosen_tests_beat_a_survey_of_the_same_cost():
    size, ratios = Difficulty.of(6), []
    for seed in range(5):
        case = draw(Draws(seed), 6)
        flight, chosen = flight_of(case, size), survey(size.units, size.tests - 18)
        for _ in range(2):
            chosen += sharpest_tests(correlated(case, size, chosen), flight, size.units, 9)
        truth = temperatures(np.array(case.paths), case.values, flight)[:, : size.units]
        models = [correlated(case, size, plan) for plan in (survey(size.units, size.tests), chosen)]
        even, sharp = (rms_error(temperatures(m.paths, m.values, flight)[:, : size.units], truth) for m in models)
        ratios.append(even / sharp)
    assert np.median(ratios) > 1.5
