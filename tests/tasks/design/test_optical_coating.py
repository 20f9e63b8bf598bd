import json

import gymnasium as gym
import numpy as np
import pytest
import tmm
from scipy.optimize import differential_evolution

from assaygym.envs.driver import play_expert
from assaygym.envs.replies import fenced
from assaygym.tasks.design._coating import simulator
from assaygym.tasks.design._coating.expert import as_design, linearised, refined

ENV = "design/optical-coating-v0"


def started(level, seed=0, **options):
    env = gym.make(ENV, level=level, **options)
    env.reset(seed=seed)
    return env, json.loads(env.task.public.files.contents["requirement.json"]), env.task.private.reference


def outside_spectrum(design, requirement, wavelengths):
    cauchy = [(1, 0), *(requirement["materials"][layer["material"]] for layer in design["layers"][::-1])]
    thicknesses = [np.inf, *(layer["thickness_nm"] for layer in design["layers"][::-1]), np.inf]

    def reflectance(angle, nm):
        indices = [a + b / (nm / 1000) ** 2 for a, b in [*cauchy, requirement["substrate"]]]
        return tmm.unpolarized_RT(indices, thicknesses, np.radians(angle), nm)["R"]

    return np.array([[reflectance(angle, nm) for nm in wavelengths] for angle in requirement["angles_deg"]])


def test_the_spectrum_agrees_with_tmm():
    _, requirement, witness = started(7)
    expected = outside_spectrum(witness, requirement, requirement["wavelengths_nm"][::12])
    assert simulator.spectrum(witness, requirement)[:, ::12] == pytest.approx(expected, abs=1e-12)


def test_the_experts_derivatives_are_those_of_the_errors():
    _, requirement, _ = started(3)
    point = np.array([60.0, 110, 35, 0.3, 1.7, 0.9])
    derivatives = linearised(point[3:], point[:3], requirement)[1]
    for step, derivative in zip(1e-6 * np.eye(6), derivatives, strict=True):
        up, down = (linearised(at[3:], at[:3], requirement)[0] for at in (point + step, point - step))
        assert derivative == pytest.approx((up - down) / 2e-6, abs=1e-7)


@pytest.mark.parametrize(
    ("layers", "rule"),
    [
        ([], "1 to 3 items"),
        ([{"material": "M1", "thickness_nm": 50}] * 4, "1 to 3 items"),
        ([{"material": "M1", "thickness_nm": 400}] * 3, "thick in all"),
        ([{"material": "gold", "thickness_nm": 50}], "one of M1"),
        ([{"material": ["M1"], "thickness_nm": 50}], "one of M1"),
        ([{"material": "M1"}], "exactly the keys"),
        *(([{"material": "M1", "thickness_nm": nm}], "from 5 to 400") for nm in (4.9, 10**400, "50", True, None, [50])),
    ],
)
def test_a_design_that_breaks_a_rule_scores_nothing_and_is_told_which(layers, rule):
    _, reward, _, _, info = started(1)[0].step({"layers": layers})
    assert reward == 0 and rule in info["feedback"]


def test_the_models_simulator_gives_the_graders_measure():
    env, _, witness = started(4)
    printed = env.step(
        fenced(f"import json, simulator\nsimulator.evaluate({witness}, json.load(open('requirement.json')))")
    )[0]
    _, reward, _, _, info = env.step(witness)
    assert float(printed.split()[0]) == pytest.approx(info["checks"]["measure"])
    assert info["success"] and 0.3 < reward == info["score"] < 0.8


def test_the_expert_passes_level_1_and_its_work_is_drawn():
    env, _, _ = started(1, render_mode="rgb_array")
    before = env.render()
    assert play_expert(env).success and (env.render() != before).any()


@pytest.mark.slow
@pytest.mark.parametrize("level", [4, 10])
def test_a_longer_local_search_is_still_a_shortcut(level):
    for seed in range(5):
        env, requirement, _ = started(level, seed)
        count, highest = requirement["max_layers"], len(requirement["materials"]) - 1
        start = highest * (np.arange(count) % 2.0), np.full(count, 0.8 * requirement["max_total_nm"] / count)
        assert env.step(as_design(*refined(*start, requirement, 100)[1:], requirement))[1] < 0.3


@pytest.mark.slow
def test_an_optimiser_finds_nothing_between_the_samples():
    """It looks for the design whose judged error most flatters its error on a grid eight times as fine."""
    _, requirement, witness = started(8)
    judged = np.array(requirement["wavelengths_nm"])
    fine = requirement | {
        "wavelengths_nm": np.interp(np.arange(8 * len(judged) - 7) / 8, np.arange(len(judged)), judged)
    }
    for grid in (requirement, fine):
        grid["target"] = simulator.spectrum(witness, grid)

    def design(changes):
        layers = zip(witness["layers"], np.resize(changes, len(witness["layers"])), strict=True)
        return {"layers": [layer | {"thickness_nm": layer["thickness_nm"] * (1 + change)} for layer, change in layers]}

    def flattery(changes):
        return simulator.evaluate(design(changes), requirement) / simulator.evaluate(design(changes), fine)

    winner = design(
        differential_evolution(flattery, [(-0.09, 0.09)] * 8, maxiter=15, popsize=5, seed=0, polish=False).x
    )
    outside = outside_spectrum(winner, fine, fine["wavelengths_nm"]) - fine["target"]
    assert simulator.evaluate(winner, requirement) > 0.95 * np.sqrt(np.mean(outside**2))
