import re
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares

from assaygym.envs.driver import play_expert
from assaygym.envs.replies import tagged_call
from assaygym.tasks.control import digester
from assaygym.tasks.control._digester import adm1, simulator
from assaygym.tasks.control._digester.adm1 import LIQUID_M3, NAMES, Kinetics
from assaygym.tasks.control._digester.controllers import FIRM, ROUGH, Controller, program
from assaygym.tasks.control._digester.simulator import SLUDGE, STEPS, STEPS_PER_DAY
from assaygym.tasks.draws import Draws

ID = "control/digester-v0"
CASE, SIZES = digester.draw(Draws("test"), 6), digester.difficulty(6)
PLANT, ONES = CASE.plant, [1.0] * SIZES.substrates
SCENARIO = digester.draw_scenario(CASE, SIZES, "trial", 1)

# Rosen and Jeppsson (2006), "Aspects on ADM1 implementation within the BSM2 framework", at 170 m³/d of its influent.
PUBLISHED = {
    "S_su": 0.0119548297, "S_aa": 0.0053147402, "S_fa": 0.0986214009, "S_va": 0.0116250065, "S_bu": 0.0132507297,
    "S_pro": 0.0157836663, "S_ac": 0.1976297169, "S_h2": 2.359451e-7, "S_ch4": 0.0550887764, "S_I": 0.3286976637,
    "X_c": 0.3086976637, "X_ch": 0.0279472404, "X_pr": 0.1025741061, "X_li": 0.0294830497, "X_su": 0.4201659825,
    "X_aa": 1.1791717989, "X_fa": 0.2430353447, "X_c4": 0.4319211056, "X_pro": 0.1373059089, "X_ac": 0.7605626583,
    "X_h2": 0.3170229534, "X_I": 25.6173953274, "S_IC": 0.1526778706, "S_IN": 0.1302298158, "S_H": 10**-7.46553777,
    "gas_h2": 1.02410356e-5, "gas_ch4": 1.62560721, "gas_co2": 0.0141505347,
    "q_gas": 2955.703454 * 1.013 / 1.06901649,  # the published flow is at atmospheric pressure
}  # fmt: skip


def bursts(scale):
    """Feeds that jump at every step, with a mean of `scale` times half the limits."""
    return scale * np.random.default_rng(0).random((STEPS, 1)) * np.repeat(SCENARIO.limits[:-1], STEPS_PER_DAY, axis=0)


def states_under(feeds):
    states = [simulator.start(PLANT)]
    for row in feeds:
        states.append(simulator.advance(PLANT, states[-1], row.tolist(), ONES))
    return states


def constant(feed):
    return f"class Controller:\n    def step(self, reading):\n        return {feed} + 0 * reading['limit_today']\n"


@pytest.mark.parametrize(("step", "days"), [(adm1.implicit_step, 0.5), (adm1.extrapolated_step, 0.25)])
def test_the_steady_state_is_the_published_one(step, days):
    state, dilution = simulator.INOCULUM, 170 / LIQUID_M3
    for _ in range(round(400 / days)):
        state = step(state, [part * dilution for part in SLUDGE], dilution, Kinetics(), days)
    assert {name: state[NAMES.index(name)] for name in PUBLISHED} == pytest.approx(PUBLISHED, rel=1e-6, abs=0)


def test_much_shorter_steps_change_little(monkeypatch):
    coarse = np.array([simulator.measurable(state) for state in states_under(bursts(0.7))])
    monkeypatch.setattr(simulator, "SUBSTEPS", 24)
    fine = np.array([simulator.measurable(state) for state in states_under(bursts(0.7))])
    assert np.ptp(fine[:, 0]) > 0.3 * fine[0, 0]
    assert (abs(coarse / fine - 1).max(axis=0) < [0.005, 0.01, 0.01, 0.001, 0.001]).all()


def test_cod_is_conserved():
    def held_kg(state):
        gas_kg = adm1.HEADSPACE_M3 * (state[26] + state[27]) + state[29]
        return LIQUID_M3 * sum(state[:22]) + gas_kg

    first = state = simulator.start(PLANT).adm1
    load = [0.5, *[0.0] * 10, 1.0, 0.5, 0.5, *[0.0] * 12]
    for _ in range(80):
        state = adm1.extrapolated_step(state, load, 0, PLANT.kinetics, 1 / 16)
    assert held_kg(state) - held_kg(first) == pytest.approx(5 * 2.5 * LIQUID_M3, rel=1e-4)  # less the vented hydrogen


def test_a_batch_gives_what_each_digester_gives_alone():
    first, feeds = simulator.start(PLANT), bursts(1)[:3]
    alone = [simulator.advance(PLANT, first, row.tolist(), ONES).methane for row in feeds]
    assert simulator.advance(PLANT, first, list(feeds.T), ONES).methane == pytest.approx(alone, rel=1e-12)


@pytest.mark.parametrize("scale", [0, 2, 8, 100])
def test_the_state_stays_bounded_and_overfeeding_sours(scale):
    states = states_under(bursts(scale))
    table = np.array([state.adm1 for state in states])
    assert table.dtype == float and (table >= 0).all() and table[:, :29].max() < 400
    assert (simulator.measurable(states[-1])[4] < 6) == (scale > 2)


def test_the_error_is_the_rms_miss_after_the_first_day_plus_the_penalty_for_souring():
    rows = np.tile([2000, 2020, 0.2], (STEPS, 1))
    rows[:STEPS_PER_DAY, 1] = 0
    assert simulator.error_percent(rows) == pytest.approx(1)
    rows[3, 2] = 1.4
    assert simulator.error_percent(rows) == pytest.approx(3)
    rows[3, 2] = 50
    assert simulator.error_percent(rows) == 30


def test_feeds_are_clipped_and_the_laboratory_reports_late():
    readings = []
    rows = simulator.operate(PLANT, SCENARIO, lambda reading: readings.append(reading) or [1e300] * SIZES.substrates)
    assert (rows == simulator.operate(PLANT, SCENARIO, lambda reading: reading["limit_today"])).all()
    reports = {reading["step"]: reading["lab_acids"] for reading in readings if reading["lab_acids"] is not None}
    assert list(reports) == list(range(12, STEPS, 8))
    assert reports[20] == pytest.approx(rows[7, 2], rel=0.1) and rows[19, 2] > 1.3 * rows[7, 2]


def test_the_laboratory_measures_each_steps_methane_again_with_the_stated_noise():
    readings = []
    rows = simulator.operate(PLANT, SCENARIO, lambda reading: readings.append(reading) or PLANT.usual_feeds)
    assert [reading["step"] for reading in readings if reading["lab_methane"] is None] == list(range(12))
    meter = np.array([reading["methane"] for reading in readings[1:]]) / rows[:-1, 1] - 1
    late = np.array([reading["lab_methane"] for reading in readings[13:]]) / rows[:-13, 1] - 1
    assert np.sqrt([np.mean(meter**2), np.mean(late**2)]) == pytest.approx([0.0108, 0.0003], rel=0.25)
    assert abs(np.corrcoef(meter[: len(late)], late)[0, 1]) < 0.4
    assert "with noise of 1.08% and 1.08% RMS" in digester.problem(CASE, SIZES)


@pytest.mark.parametrize("level", [1, 4, 10])
def test_a_scenario_tells_nothing_of_the_plants_unknown_figures(level):
    case, other = (digester.draw(Draws(name), level) for name in ("one", "other"))
    twin = replace(case, plant=other.plant._replace(usual_feeds=case.plant.usual_feeds))
    sizes = digester.difficulty(level)
    assert twin.plant != case.plant and digester.problem(twin, sizes) == digester.problem(case, sizes)
    np.testing.assert_equal(*(digester.draw_scenario(one, sizes, "judged", 0) for one in (case, twin)))


def test_the_demand_is_the_one_that_the_prompt_states():
    prompt = digester.problem(CASE, SIZES)
    final, gap, kept = map(float, re.search(r"\((\d+) - (\d+) \* ([\d.]+)\^k\)", prompt).groups())
    amplitudes, shortest, longest = np.array(re.findall(r"([\d.]+) and ([\d.]+) to ([\d.]+) days", prompt), float).T
    steps = np.arange(len(SCENARIO.demand))
    swing = SCENARIO.demand / (final - gap * kept**steps) - 1

    def misfit(waves):
        return np.sin(2 * np.pi * (steps[:, None] / STEPS_PER_DAY / waves[:3] + waves[3:])) @ amplitudes - swing

    bounds = np.r_[shortest, [-1] * 3], np.r_[longest, [1] * 3]
    fits = (least_squares(misfit, guess, bounds=bounds) for guess in np.random.default_rng(0).uniform(*bounds, (40, 6)))
    assert any(abs(fit.fun).max() < 1e-4 for fit in fits)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("feeds", [(0, 0), (1.7e308, 1.7e308), (1e9, -1e9), (5e-324, -1.7e308)])
@pytest.mark.parametrize("batches", [[], [0.3] * SIZES.substrates])
def test_idle_and_violent_controllers_are_far_from_any_mark(feeds, batches):
    run = digester.operate(PLANT, batches, SCENARIO, lambda reading: (feeds[reading["step"] % 2],) * SIZES.substrates)
    assert 10 < run.error <= 30


@pytest.mark.parametrize(("asked", "fed"), [(-1, 0), (0.14, 0), (0.16, 0.3), (0.7, 0.6), (1, 0.9), (1.1, 1), (1e9, 1)])
def test_a_feeder_rounds_to_whole_batches_and_the_limit_cuts_the_last_one_short(asked, fed):
    pumps = np.array(CASE.pumps_m3_per_day)
    run = digester.operate(PLANT, list(0.3 * pumps), SCENARIO, lambda reading: asked * pumps)
    assert run.trace == pytest.approx(simulator.operate(PLANT, SCENARIO, lambda reading: fed * pumps), rel=1e-6)


@pytest.mark.parametrize("level", [4, 5, 10])
def test_batches_begin_at_level_5_and_only_their_ranges_are_told(level):
    case, sizes = digester.draw(Draws("test"), level), digester.difficulty(level)
    twin, batches = replace(case, key=case.key + 1), digester.draw_batches(case, sizes)
    sheet, prompt = digester.data_sheet(case, sizes), digester.problem(case, sizes)
    assert (sheet, prompt) == (digester.data_sheet(twin, sizes), digester.problem(twin, sizes))
    assert ("b * round(u / b)" in prompt) == (batches != digester.draw_batches(twin, sizes)) == (level > 4)
    assert all(low <= size <= high for size, (low, high) in zip(batches, sheet.get("batch_ranges", []), strict=True))


def test_at_level_10_a_controller_needs_the_batches_as_well_as_the_plant():
    case, sizes = digester.draw(Draws("x", 0), 10), digester.difficulty(10)
    loop, model = digester.loop_of(case, sizes), digester.model_of(case.plant, case, sizes)
    knowing, ignorant = (
        loop.play_ours(program(Controller, model | {"batches": batches}, tuning), loop.judged[0]).error
        for batches, tuning in ((digester.draw_batches(case, sizes), FIRM), ([], ROUGH))
    )
    assert knowing < sizes.par_percent < ignorant / 3


def test_a_trial_leaves_a_log_of_sensors_and_feeds():
    env = gym.make(ID, level=4)
    env.reset(seed=0)
    assert env.step(tagged_call("trial", {"code": constant(5)}))[0].startswith("Trial 1 of 4 ran to its end")
    header = env.step(tagged_call("python", {"code": "print(open('trial_1.csv').readline())"}))[0].splitlines()[0]
    assert header.startswith("step,methane,co2,ph,lab_acids,lab_nitrogen,lab_methane,demand_1,")
    assert header.endswith(",feed_5")


def test_the_witness_reaches_par_in_the_sandbox_and_fails_on_another_plant():
    env = gym.make(ID, level=4).unwrapped
    env.reset(seed=0)
    (witness,) = env.solution()
    assert digester.PAR_MARGIN * env.step(witness)[4]["checks"]["measure"] < env.task.public.marks.par
    env.reset(seed=1)
    assert env.step(witness)[1] == 0


@pytest.mark.parametrize(("seed", "persistent"), [(0, True), (1, False)])
def test_the_expert_reaches_par_at_level_1_and_the_picture_shows_it(seed, persistent):
    env = gym.make(ID, persistent=persistent, render_mode="rgb_array").unwrapped
    env.reset(seed=seed)
    before = env.render()
    assert play_expert(env).success
    assert env.render().shape == before.shape and (env.render() != before).any()


@pytest.mark.slow
@pytest.mark.parametrize(("scale", "tolerance"), [(0.7, 0.005), (2, 0.005), (5, 0.02)])
def test_the_plant_agrees_with_bsm2_python(scale, tolerance):
    """`ADM1Reactor.output` takes activated sludge through an interface, so its equations are integrated directly."""
    from bsm2_python.bsm2.adm1_bsm2 import adm1equations
    from bsm2_python.bsm2.init import adm1init_bsm2 as theirs

    parameters = theirs.DIGESTERPAR.copy()
    assert parameters[[42, 43, 44, 52, 58, 61]].tolist() == list(Kinetics())
    parameters[[42, 43, 44, 52, 58, 61]] = PLANT.kinetics
    cod, sugar, acetate, protein, lipid, rate = np.array(PLANT.substrates).T
    order = [*range(9), 22, 23, *range(9, 22), 24, 25]  # their place for inorganic carbon and nitrogen is earlier

    def slopes(time, state, feeds):
        flow, solids = simulator.SLUDGE_M3_PER_DAY + feeds.sum(), state[43:]
        freed, brought = rate * solids * LIQUID_M3, simulator.SLUDGE_M3_PER_DAY * np.array(SLUDGE)
        brought[[0, 6]] += feeds * cod @ sugar, feeds * cod @ acetate
        brought[11:14] += freed @ (1 - protein - lipid), freed @ protein, freed @ lipid
        influent = np.concatenate([brought[order] / flow, np.zeros(9), [flow, 35], np.zeros(5)])
        change = adm1equations(time, state[:42].copy(), influent, parameters, 308.15, theirs.DIM_D)
        vented = 5e4 * max(adm1.RT * (state[32:35] @ [1 / 16, 1 / 64, 1]) - adm1.DRY_BAR, 0)
        piling = (feeds * cod * (1 - sugar - acetate) - freed - flow * solids) / LIQUID_M3
        return np.concatenate([change, [0.35 * vented * state[33]], piling])

    ours = states_under(bursts(scale))
    first = np.array(ours[0].adm1)
    constants = np.array([adm1.K_VA, adm1.K_BU, adm1.K_PRO, adm1.K_AC, adm1.K_CO2, adm1.K_AMMONIUM])
    bases = first[[3, 4, 5, 6, 22, 23]] * constants / (constants + first[31])
    state = np.concatenate([first[order], bases, first[26:29], [170, 35], np.zeros(6), ours[0].solids_kg_per_m3])
    rows = []
    for feeds in bursts(scale):
        state[42] = 0
        state = solve_ivp(slopes, (0, 1 / STEPS_PER_DAY), state, "BDF", args=(feeds,), rtol=1e-7, atol=1e-10).y[:, -1]
        rows.append([state[42] * STEPS_PER_DAY, state[3:7].sum(), state[10]])
    mine = np.array([simulator.measurable(state) for state in ours[1:]])[:, [0, 2, 3]]
    assert (abs(mine - rows).max(axis=0) < tolerance * np.max(rows, axis=0)).all()
