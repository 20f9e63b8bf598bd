import json

import gymnasium as gym
import pytest

from assaygym import sandbox
from assaygym.tasks.biogas._grading.running import BUILDER

START = """
from pyadm1 import BiogasPlant, Feedstock
from pyadm1.configurator.plant_configurator import PlantConfigurator
from pyadm1.components.biological.separator import Separator
plant = BiogasPlant()
feedstock = Feedstock(["anything"])
b = PlantConfigurator(plant, feedstock)
"""


def run(code):
    report = "\nimport json; print(json.dumps({name: item.to_dict() for name, item in plant.components.items()}))"
    return sandbox.run(sandbox.Call(START + code + report, modules=BUILDER), sandbox.Limits(), "auto")


def test_the_defaults_are_those_of_pyadm1ode():
    code = "b.add_digester('d'); b.add_digester('e', 9, 10); b.add_chp('c'); b.add_bgaa('u'); b.add_heating('h')\n"
    built = json.loads(run(code + "plant.add_component(Separator('s', 'Decanter', n_to_solid=0))").stdout)
    expected = {
        "d": {"V_liq": 1050, "V_gas": 150, "T_ad": 315.15},
        "d_storage": {"storage_type": "membrane", "capacity_m3": 150},
        "e_storage": {"capacity_m3": 50},
        "c": {"P_el_nom": 500, "eta_el": 0.4, "eta_th": 0.45},
        "c_flare": {"destruction_efficiency": 0.98},
        "u": {"capacity_m3h": 500, "ch4_recovery": 0.98, "ch4_content_in": 0.55, "ch4_content_out": 0.97},
        "u_flare": {"component_type": "flare"},
        "h": {"target_temperature": 315.15, "heat_loss_coefficient": 0.5},
        "s": {"separator_type": "decanter", "separation_efficiency": 0.75, "ts_solid_target": 290, "n_to_solid": 0},
    }
    assert {name: {key: built[name][key] for key in values} for name, values in expected.items()} == expected


def test_direct_constructors_are_importable_where_pyadm1ode_has_them_and_add_nothing_else():
    code = """
import pyadm1.components.energy.gas_storage as storage
from pyadm1.components.biological import Digester
from pyadm1.components.energy import CHP, BiogasUpgrading, Boiler, Flare
from pyadm1.components.energy.heating import HeatingSystem
from pyadm1.components.mechanical import Mixer, Pump
from pyadm1.configurator import Connection
plant.add_component(Digester("d", feedstock))
for kind in (CHP, BiogasUpgrading, Boiler, Flare, storage.GasStorage, HeatingSystem, Mixer, Pump):
    plant.add_component(kind(kind.__name__))
plant.add_connection(Connection("d", "CHP", "gas"))
"""
    kinds = [item["component_type"] for item in json.loads(run(code).stdout).values()]
    assert kinds == ["digester", "chp", "upgrading", "boiler", "flare", "storage", "heating", "mixer", "mixer"]


@pytest.mark.parametrize(
    "code",
    [
        "Feedstock([])",
        "b.add_chp('c'); b.add_chp('c')",
        "b.add_chp('c'); b.connect('c', 'nowhere')",
        "b.add_chp('c'); b.auto_connect_digester_to_chp('c', 'c')",
        "b.add_digester('d', Q_substrates=[1, 0, 2])",
        "Separator('s', 'sieve')",
    ],
)
def test_what_pyadm1ode_refuses_is_refused(code):
    assert "ValueError" in run(code).output


def test_the_builder_is_not_importable_outside_the_sandbox():
    with pytest.raises(ImportError):
        import pyadm1  # noqa: F401


@pytest.mark.parametrize(
    ("last_line", "outcome"),
    [
        ("model = plant; plant = 3", "success"),
        ("print('{\"components\": []}')", "success"),
        ("import numpy; tank = plant.components['F1']; tank.V_gas = numpy.int64(tank.V_gas)", "success"),
        ("del plant", "bad_format"),
        ("plant = BiogasPlant()", "bad_format"),
        ("plant.components['F1'].to_dict = lambda: 7", "bad_format"),
        ("plant.components['F1'] = None", "execution_error"),
        ("1 / 0", "execution_error"),
        ("for n in range(99): builder.add_chp(str(n))", "resource_limit"),
        ("plant.components['F1'].V_liq = object()", "wrong_answer"),
    ],
)
def test_the_plant_is_what_the_program_leaves_behind(last_line, outcome):
    env = gym.make("biogas/specified-v0").unwrapped
    env.reset(seed=0)
    info = env.step(env.solution()[-1].replace("plant.initialize()", last_line))[4]
    assert info["outcome"] == outcome
    assert list(info["checks"]) == ["completeness", "measures", "no_inventions"]


def test_a_block_that_only_explores_the_builder_is_run_and_not_submitted():
    env = gym.make("biogas/underspecified-v0")
    env.reset(seed=0)
    observation, _, ended, _, _ = env.step(
        "```python\nfrom pyadm1 import BiogasPlant\nprint(BiogasPlant.__name__)\n```"
    )
    assert (observation.strip(), ended) == ("BiogasPlant", False)
