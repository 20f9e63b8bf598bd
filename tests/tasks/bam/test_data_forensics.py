"""The files hold the faults that the reference names, the files prove them, and only they earn the reward."""

import contextlib
import io
import json
from itertools import combinations

import gymnasium as gym
import h5py
import numpy as np
import pytest

from assaygym import Draws
from assaygym.tasks.bam._forensics.findings import grade
from assaygym.tasks.bam._forensics.incidents import Event, Fault
from assaygym.tasks.bam._forensics.rig import INSTRUMENTS, WRONG_UNITS, draw_rig
from assaygym.tasks.bam.data_forensics import TOTALS, Ask, Case, build

ENV = "bam/data-forensics-v0"
REFERENCE = {
    "faults": [
        {"kind": "clock", "logger": "robot", "offset_s": 0.0, "drift_percent": -0.4},
        {"kind": "swapped", "channels": ["voltage", "divider"]},
        {"kind": "gain_step", "channel": "shunt", "start_s": 40.0, "factor": 1.02},
        {"kind": "wrong_unit", "channel": "gas_flow", "unit": "ft3/h"},
    ],
    "results": {"charge_c": 1000.0},
}


def full_task(faults=(), events=(), asks=()):
    """A tandem rig with every instrument, on one logger: the rig, its task and its channels."""
    rig = draw_rig(Draws("full"), wires=2, loggers=1, quantities=3, spares=20, lagging=0)
    task = build(Case("WID1", 7, rig, faults, events, asks), 1, {})
    with h5py.File(io.BytesIO(task.public.files.contents["WID1_process.nc"])) as file:
        return rig, task, {name: file[name][()].astype(float) for name in file}


def printed(task, attempt, folder):
    for name, content in task.public.files.contents.items():
        (folder / name).write_bytes(content)
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as output:
        exec(attempt.program, {})
    return output.getvalue()


def tasks(level, seeds):
    env = gym.make(ENV, level=level).unwrapped
    for seed in seeds:
        env.reset(seed=seed)
        yield env.task


def test_sound_channels_obey_the_physics_that_the_prompt_states_through_real_events():
    rig, task, read = full_task(events=(Event("current_leading", 30, 1.2), Event("voltage_leading", 50, echo_of_s=40)))
    k = {channel.name.removesuffix("_leading"): channel.constants for channel in rig.channels}
    amps, volts, gas, feed = (read[f"{name}_leading"] for name in ("current", "voltage", "gas_flow", "wire_feed"))
    a, b, stick_out = k["wire_feed"]
    arcs_kw = (amps * volts + read["current_trailing"] * read["voltage_trailing"]) / 1000
    fed_mm_per_s = (feed + read["wire_feed_trailing"]) * 1000 / 60
    expected = {
        "shunt": k["shunt"][0] * 1e-3 * amps * 1000,
        "divider": k["divider"][0] * volts,
        "terminal_voltage": volts + k["terminal_voltage"][0] * 1e-3 * amps,
        "mains_power": k["mains_power"][0] + amps * volts / 1000 / k["mains_power"][1],
        "arc_resistance": volts / amps * 1000,
        "wire_feed": a * amps + b * (stick_out + read["torch_lift"]) * amps**2,
        "roll_speed": feed / (k["roll_speed"][0] / 1000),
        "return_current": amps + read["current_trailing"],
        "water_rise": k["water_rise"][0] * arcs_kw,
        "orifice_drop": k["orifice_drop"][0] * (gas / 20) ** 2,
        "turbine": gas / 60 * k["turbine"][0],
        "gas_supply": gas + read["gas_flow_trailing"] + k["gas_supply"][0],
        "tachometer": k["tachometer"][0] * read["travel_speed"],
        "bead_area": k["bead_area"][0] * fed_mm_per_s / read["travel_speed"],
        "laser_range": k["laser_range"][0] + read["torch_lift"],
    }
    assert expected.keys() == {name for name, instrument in INSTRUMENTS.items() if instrument.law}
    for name, values in expected.items():
        ratio = read.get(name, read.get(f"{name}_leading")) / values
        assert abs(ratio.mean() - 1) < 0.001 and ratio.std() < 0.01, name
    assert all(f"{constant:g}" in task.public.text for constants in k.values() for constant in constants)


def test_the_results_are_the_sums_of_sound_channels():
    asks = tuple(Ask(total, "trailing" if total == "charge_c" else "", 10, 70) for total in TOTALS)
    _, task, read = full_task(asks=asks)
    mean = {name: values[(read["time"] >= 10_000) & (read["time"] < 70_000)] for name, values in read.items()}
    watts = mean["current_leading"] * mean["voltage_leading"] + mean["current_trailing"] * mean["voltage_trailing"]
    expected = {
        "arc_energy_kj": watts.mean() * 60 / 1000,
        "charge_c": mean["current_trailing"].mean() * 60,
        "shielding_gas_l": (mean["gas_flow_leading"] + mean["gas_flow_trailing"]).mean(),
        "wire_length_m": (mean["wire_feed_leading"] + mean["wire_feed_trailing"]).mean(),
        "seam_length_mm": mean["travel_speed"].mean() * 60,
    }
    assert task.private.reference["results"] == pytest.approx(expected, rel=5e-4)


def test_a_fault_changes_its_own_channel_at_its_own_time_and_nothing_else():
    faults = (Fault("gain_step", ("tachometer",), 40, factor=1.05), Fault("repeated", ("water_rise",), 60, 63.5))
    sound, spoilt = full_task()[2], full_task(faults)[2]
    times_s = sound["time"] / 1000
    assert {name for name in sound if (sound[name] != spoilt[name]).any()} == {"tachometer", "water_rise"}
    gain = np.interp(times_s, [39.8, 40.2], [1, 1.05])
    assert spoilt["tachometer"] == pytest.approx(sound["tachometer"] * gain, rel=1e-6)
    assert times_s[sound["water_rise"] != spoilt["water_rise"]][[0, -1]] == pytest.approx([60, 63.5], abs=0.05)


def test_the_wrong_units_have_their_defined_sizes():
    inch_m, pound_n = 0.0254, 4.4482216152605
    assert WRONG_UNITS["L/min"]["ft3/h"] == pytest.approx(60e-3 / (12 * inch_m) ** 3, rel=1e-4)
    assert WRONG_UNITS["kW"]["hp"] == pytest.approx(1000 / (550 * 12 * inch_m * pound_n), rel=1e-4)
    assert WRONG_UNITS["kPa"] == pytest.approx({"psi": 1000 * inch_m**2 / pound_n, "inH2O": 1000 / 249.089}, rel=1e-4)
    assert WRONG_UNITS["mm/s"] == pytest.approx({"in/min": 60e-3 / inch_m, "cm/min": 6}, rel=1e-4)
    per_m = {"ft/min": 1 / 0.3048, "in/min": 1 / inch_m, "mm/s": 1000 / 60}
    assert WRONG_UNITS["m/min"] == pytest.approx(per_m, rel=1e-4)


@pytest.mark.parametrize("seed", range(30))
def test_no_two_channels_can_be_mistaken_for_each_other(seed):
    """Errors in two channels never cancel in every relation at several states, so one fault has one explanation."""
    rig = draw_rig(Draws(seed), wires=1 + seed % 2, loggers=1, quantities=seed % 4, spares=0, lagging=0)
    names, rows = [channel.name for channel in rig.channels], []
    for state in np.random.default_rng(seed).uniform(1, 2, (3, len(names))):
        values = dict(zip(names, state, strict=True))
        for target, terms in rig.relations().items():
            parts = [np.prod([values[name] ** power for name, power in powers.items()]) for _, powers in terms]
            slopes = np.array([[powers.get(name, 0) for name in names] for _, powers in terms]).T @ parts
            rows.append(slopes / sum(parts) - np.array([name == target for name in names]))
    assert all(np.linalg.matrix_rank(np.column_stack(pair)) == 2 for pair in combinations(np.transpose(rows), 2))


@pytest.mark.parametrize(
    ("level", "count"),
    [(1, 12), (4, 3), (10, 1), *(pytest.param(level, 50, marks=pytest.mark.slow) for level in range(1, 11))],
)
def test_the_solution_proves_the_faults_from_the_files(level, count, tmp_path):
    for task in tasks(level, range(count)):
        verdict = grade(printed(task, task.private.solution(), tmp_path), task.private.reference)
        assert verdict.success, verdict.feedback


@pytest.mark.parametrize(("level", "seed"), [(7, 23), (10, 91)], ids=["of-a-clock", "of-a-step-near-a-gap"])
def test_the_solution_outlasts_a_poor_first_guess(level, seed, tmp_path):
    (task,) = tasks(level, [seed])
    assert grade(printed(task, task.private.solution(), tmp_path), task.private.reference).success


def test_every_named_mistake_fails(tmp_path):
    names = set()
    for task in tasks(3, range(6)):
        for name, attempt in task.private.mistakes().items():
            if name not in names:
                assert grade(printed(task, attempt, tmp_path), task.private.reference).outcome == "wrong_answer"
                names.add(name)
    assert len(names) >= 4


@pytest.mark.parametrize("level", [1, 4, 10])
def test_seeds_differ_in_their_rig_and_stay_small(level):
    drawn = list(tasks(level, range(20)))
    assert len({task.public.text.replace(task.unit, "") for task in drawn}) == 20
    assert max(sum(map(len, task.public.files.contents.values())) for task in drawn) < 2e6


def test_a_fault_leaves_no_trace_in_the_prompt():
    sound, spoilt = full_task()[1], full_task((Fault("inverted", ("tachometer",), factor=-1),))[1]
    assert sound.public.text == spoilt.public.text


def answer(changes=(), extra=(), charge_c=1000):
    faults = [fault | dict(changes).get(index, {}) for index, fault in enumerate(REFERENCE["faults"])]
    return json.dumps({"faults": [*extra, *reversed(faults)], "results": {"charge_c": charge_c}})


def test_any_order_and_any_value_within_the_tolerances_passes():
    changes = {
        0: {"offset_s": -0.049, "drift_percent": -0.449},
        1: {"channels": ["divider", "voltage"]},
        2: {"start_s": 41, "factor": 1.0151},
    }
    assert grade(f"Here it is:\n```json\n{answer(changes, charge_c=1002.9)}\n```", REFERENCE).success


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        (answer(charge_c=1003.1), 0.7),
        (answer({0: {"offset_s": 0.06}}), 3.5 / 4),
        (answer({0: {"drift_percent": 0.4}}), 3.5 / 4),
        (answer({2: {"start_s": 41.1}}), 3.5 / 4),
        (answer({2: {"factor": 1.026}}), 3.5 / 4),
        (answer({3: {"unit": "psi"}}), 3.5 / 4),
        (answer({2: {"channel": "current"}}), 3 / 5),
        (answer({1: {"channels": ["voltage", "voltage"]}}), 3 / 5),
        (answer(extra=[{"kind": "inverted", "channel": "current"}]), 4 / 5),
        (answer(extra=[REFERENCE["faults"][2] | {"factor": 0.98}]), 4 / 5),
        (answer(extra=[REFERENCE["faults"][2]] * 996), 4 / 1000),
        (answer({2: {"note": ""}}), 0.5),
        ('{"faults": [], "results": {"charge_c": 1000}}', 0),
    ],
    ids=lambda value: "reply" if isinstance(value, str) else None,
)
def test_a_wrong_answer_earns_what_the_prompt_says(reply, score):
    verdict = grade(reply, REFERENCE)
    assert not verdict.success and verdict.score == pytest.approx(score)


@pytest.mark.parametrize(
    "junk",
    [None, True, 1e308, 10**400, "clock", [], [[]], [1, "a"], {}, {"kind": []}],
    ids=lambda junk: type(junk).__name__,
)
def test_a_hostile_answer_fails_and_raises_nothing(junk):
    replies = [json.dumps({"faults": junk, "results": junk}), answer(extra=[junk]), answer(charge_c=junk)]
    replies += [answer({index: {key: junk}}) for index, key in [(0, "offset_s"), (1, "channels"), (2, "kind")]]
    assert not any(grade(reply, REFERENCE).success for reply in replies)
