"""A data point whose oracle contradicts its reference."""

import json

import gymnasium as gym
import pytest

from assaygym.tasks.biogas import validate_dataset

TANKS = {"F1": 900, "N1": 1200, "G1": 3000}
PIPES = [("F1", "N1", "liquid"), ("N1", "G1", "liquid"), ("N1", "S1", "liquid"), ("F1_storage", "B1", "gas")]
OUTLETS = [*((tank, f"{tank}_storage", "gas") for tank in TANKS), ("B1", "B1_flare", "gas")]
KINDS = {**{f"{tank}_storage": "GasStorage" for tank in TANKS}, "B1": "CHP", "B1_flare": "Flare", "S1": "Separator"}
START = f"""
from pyadm1 import BiogasPlant, Feedstock
from pyadm1.components.biological.separator import Separator
from pyadm1.configurator.plant_configurator import PlantConfigurator
plant = BiogasPlant("plant")
builder = PlantConfigurator(plant)
builder.add_chp("B1")
plant.add_component(Separator("S1"))
for name, volume in {TANKS}.items():
    builder.add_digester(name, volume)
"""


def saved(folder, oracle):
    components = [{"id": name, "type": "Digester", "params": {"V_liq": {"value": m3}}} for name, m3 in TANKS.items()]
    reference = {
        "components": components + [{"id": name, "type": kind} for name, kind in KINDS.items()],
        "connections": [dict(zip(("from", "to", "type"), pipe, strict=True)) for pipe in PIPES + OUTLETS],
    }
    given = {"modality": "text", "language": "en", "content": "A plant."}
    point = {"id": "P_text", "input": given, "regime": "underspecified", "reference": reference, "oracle": oracle}
    (folder / "point.json").write_text(json.dumps(point))
    return folder


def contradictory_env(folder, key, told):
    valid, (problem,) = validate_dataset(saved(folder, {key: told}))
    assert valid == [] and f"point.json: oracle.{key}: " in problem
    with pytest.warns(UserWarning, match="contradicts the reference in P_text"):
        return gym.make("biogas/underspecified-v0", source=folder).unwrapped


def building(pipes):
    return [f"```python{START}for pipe in {pipes}:\n    builder.connect(*pipe)\n```"]


@pytest.mark.parametrize(
    ("key", "told", "added", "dropped"),
    [
        ("digestate_cascade", "F1->N1, N1->G1, G1->F1", ("G1", "F1", "liquid"), None),
        ("digestate_cascade", "F1 → N1 → G1 → F1.", ("G1", "F1", "liquid"), None),
        ("digestate_cascade", "F1->G1, N1->G1", ("F1", "G1", "liquid"), PIPES[0]),
        ("sep.source", "G1", ("G1", "S1", "liquid"), PIPES[2]),
        ("S1.outlet", "G1", ("S1", "G1", "liquid"), None),
        ("gas_routing", "F1->B1 and N1->B1", ("N1_storage", "B1", "gas"), None),
    ],
)
def test_the_oracles_pipes_and_the_references_both_succeed_and_no_others(tmp_path, play, key, told, added, dropped):
    env = contradictory_env(tmp_path, key, told)
    assert play(env, building([added, *(pipe for pipe in PIPES if pipe != dropped)]), seed=0)["success"]
    assert play(env, building(PIPES), seed=0)["success"] and play(env, env.solution(), seed=0)["success"]
    assert not play(env, building([*PIPES, ("G1", "N1", "liquid")]), seed=0)["success"]


@pytest.mark.parametrize(
    ("key", "told", "answer"),
    [
        ("F1.V_liq", 950, "900 m³"),
        ("chp.exists", False, "yes"),
        ("bgaa.exists", True, "no"),
        ("digestate_cascade", "F1->N1", "F1->N1, N1->G1"),
        ("digestate_cascade", "F1->N1, N1->G1, G1->G2", "F1->N1, N1->G1"),
    ],
)
def test_in_any_other_contradiction_the_oracle_tells_the_reference(tmp_path, key, told, answer):
    env = contradictory_env(tmp_path, key, told)
    env.reset(seed=0)
    assert f"- {key}: {answer}\n" in env.step(json.dumps({"open_questions": [key]}))[0]


def test_an_oracle_that_agrees_in_other_words_is_no_fault(tmp_path):
    oracle = {"digestate_cascade": "F1->N1->G1, N1->S1", "sep.source": "the post-digester", "F1.V_liq": "900 m³"}
    assert validate_dataset(saved(tmp_path, oracle | {"gas_routing": "F1->F1_storage->B1"})) == (["P_text"], [])
