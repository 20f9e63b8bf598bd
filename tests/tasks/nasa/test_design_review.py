import json
import math
import re
from collections import Counter
from statistics import fmean

import gymnasium as gym
import pytest

from assaygym.tasks.draws import Draws
from assaygym.tasks.nasa import design_review
from assaygym.tasks.nasa._review.checking import NAMES
from assaygym.tasks.nasa._review.data import DATA
from assaygym.tasks.nasa._review.demonstration import answer_of
from assaygym.tasks.nasa._review.grading import grade_review
from assaygym.tasks.nasa._review.outline import CALCULATIONS, DESIGNS
from assaygym.tasks.nasa._review.quantities import evaluate
from assaygym.tasks.nasa.fluid_mechanics import oxygen_pump_suction_margin as suction
from assaygym.tasks.nasa.fluid_mechanics import valve_slam_surge as surge
from assaygym.tasks.nasa.machine_design import bolted_joint_extremes as joint

ENV = "nasa/design-review-v0"

# Each unit's size in SI units, and its powers of mass, length, time, temperature and current.
UNITS = {
    unit: (size, powers + (0,) * (5 - len(powers)))
    for powers, sizes in {
        (): {"": 1, "degrees": math.radians(1)},
        (1,): {"kg": 1},
        (0, 1): {"m": 1, "mm": 1e-3},
        (0, 2): {"m²": 1, "mm²": 1e-6},
        (0, 3): {"cm³": 1e-6},
        (0, 0, 1): {"s": 1, "ms": 1e-3, "h": 3600},
        (0, 0, -1): {"Hz": 1, "rpm": 1 / 60},
        (0, 0, 0, 1): {"K": 1, "°C": 1},
        (0, 0, 0, -1): {"ppm/K": 1e-6},
        (0, 0, 0, 0, 1): {"A": 1},
        (0, 1, -1): {"m/s": 1},
        (0, 2, -1): {"mm²/s": 1e-6},
        (0, 3, -1): {"L/s": 1e-3},
        (1, 1): {"g·mm": 1e-6},
        (1, 2): {"kg·m²": 1},
        (1, -3): {"kg/m³": 1},
        (1, 1, -2): {"N": 1, "kN": 1e3},
        (1, 0, -2): {"N/m": 1, "kN/m": 1e3, "kN/mm": 1e6},
        (1, 2, -2): {"N·m": 1},
        (1, -1, -2): {"kPa": 1e3, "MPa": 1e6, "GPa": 1e9},
        (1, -1, -1): {"mPa·s": 1e-3},
        (1, 2, -3): {"kW": 1e3},
        (1, 2, -3, -1): {"kW/K": 1e3},
        (1, 1, -3, -1): {"W/(m·K)": 1},
        (1, 0, -3, -1): {"W/(m²·K)": 1},
        (-1, 0, 3, 1): {"m²·K/kW": 1e-3},
        (0, 2, -2, -1): {"kJ/(kg·K)": 1e3},
        (1, 2, -3, 0, -1): {"V": 1},
        (1, 3, -3, 0, -2): {"nΩ·m": 1e-9},
    }.items()
    for unit, size in sizes.items()
}


def task_of(seed, level):
    return design_review.build(design_review.draw(Draws(seed), level), level, {})


def report_of(seed, level):
    return design_review.write_report(design_review.draw(Draws(seed), level), design_review.Difficulty.at(level))


def value_of(relation, values):
    return eval(relation.replace("^", "**"), NAMES | values)


def worked(symbols, design=0, **values):
    for symbol in symbols.split():
        values[symbol] = evaluate(DESIGNS[symbol][min(design, len(DESIGNS[symbol]) - 1)].rule, values)
    return values


def read_and_review(text):
    """Reviews a report from its text, knowing only the right relation for each basis."""
    conversions = {old: (float(size), new) for old, size, new in re.findall(r"[:;] 1 (\S+) = ([\d.]+) ([^;.]+)", text)}

    def si(amount):
        number, _, unit = amount.partition(" ")
        factor, unit = conversions.get(unit, (1, unit))
        return float(number) * factor * UNITS[unit][0]

    data = {symbol: si(amount) for symbol, amount in re.findall(r"^- (\w+) = (.*?): ", text, re.M)}
    cancelled = re.findall(r"\(approved\): cancels (CN-\d+)", text)
    for notice, status, symbol, amount in re.findall(r"^- (CN-\d+) \((.*?)\): .*\((\w+)\) becomes (.*)\.$", text, re.M):
        if status in ("approved, stand A", "approved, both stands") and notice not in cancelled:
            data[symbol] = si(amount)
    printed, corrected, errors = dict(data), dict(data), []
    pattern = r"### §(\d+) .*\nBasis: (.*)\nWorking: (.*)\n(?:Values: (.*)\n)?Result: (\w+) = (.*)"
    for number, basis, working, values, symbol, amount in re.findall(pattern, text):
        (rule,) = (design.rule for design in DESIGNS[symbol] if design.basis == basis)
        due, printed[symbol], corrected[symbol] = value_of(rule, printed), si(amount), value_of(rule, corrected)
        if values:  # the working that is shown gives the result that is shown, right or wrong
            shown = dict(re.sub(r" \(§\d+\)", "", item).split(" = ") for item in values.split(", "))
            result = value_of(working.partition(" = ")[2], {name: si(each) for name, each in shown.items()})
            assert result == pytest.approx(printed[symbol], rel=0.005)
        miss = abs(printed[symbol] / due - 1)
        assert not 0.001 < miss < 0.03
        if miss > 0.01:
            errors.append({"section": int(number), "result": due / UNITS[amount.partition(" ")[2]][0]})
    return {"errors": errors, "margin": min(value for name, value in corrected.items() if name[:3] == "RF_") - 1}


@pytest.mark.parametrize(
    ("level", "seeds"),
    [(1, 20), (4, 12), (10, 12), *(pytest.param(level, 100, marks=pytest.mark.slow) for level in range(1, 11))],
)
def test_the_text_alone_gives_the_answer_and_the_demonstration_prints_it(level, seeds):
    for seed in range(seeds):
        task = task_of(seed, level)
        for answer in (read_and_review(task.public.text), answer_of(task.private.solution().program)):
            assert task.private.grade(json.dumps(answer), None).success, seed


def test_every_relation_is_dimensionally_sound_and_every_guise_equals_its_relation():
    units = {name: each.unit for name, each in DATA.items()} | {each.symbol: each.unit for each in CALCULATIONS}
    powers = {name: UNITS[unit][1] for name, unit in units.items()}
    powers |= {"g": (0, 1, -2, 0, 0), "p_atm": (1, -1, -2, 0, 0), "sigma": (1, 0, -3, -4, 0)}

    def rescaled(name, value):  # the kelvin stays, since 273.15 is written as a number
        return value * math.prod(base**power for base, power in zip((2, 3, 5, 1, 7), powers[name], strict=True))

    seen = set()
    for seed in range(16):
        for symbol, section in report_of(seed, 10).sections.items():
            calculation, values = section.calculation, dict(section.working.values)
            result = value_of(calculation.rule, values)
            values |= {name: NAMES[name] for name in ("g", "p_atm", "sigma")}
            other = value_of(calculation.rule, {name: rescaled(name, value) for name, value in values.items()})
            assert other == pytest.approx(rescaled(symbol, result), rel=1e-9), symbol
            for guise in calculation.guises:
                assert value_of(guise, values) == pytest.approx(result, rel=1e-9), guise
            seen.add(calculation)
    assert seen == set(CALCULATIONS)


def test_the_surge_suction_and_flange_chains_agree_with_the_families_that_pose_them():
    theirs = surge.solve(surge.Case(200, 5, 150, 200, 800, 1.4, 2, 50, 1000, 40, 250))
    ours = worked(
        "V_m a t_r dp_w p_x s_h",
        Q=0.05,
        D_m=0.2,
        s_w=0.005,
        L_v=150,
        E_w=200e9,
        rho=800,
        E_o=1.4e9,
        t_v=0.04,
        p_o=1e6,
        dp_b=1,
    )
    assert [ours["t_r"] * 1e3, ours["p_x"] / 1e3, ours["s_h"] / 1e6] == pytest.approx(list(theirs.values())[:3])

    theirs = suction.solve(suction.Case(150, 101.3, 120, 1130, 8, 1.5, 130, 4, 30, 35, 8, 1.3, 1000))
    ours = worked("V_s dp_s H_a", Q=0.03, D_s=0.13, f_s=0, L_s=1, K_s=4, rho=1130, p_t=150e3, p_v=120e3, z_s=-1.5)
    assert ours["H_a"] == pytest.approx(theirs["least_npsh_m"])

    theirs = joint.solve(joint.Case(10, 50, 5, (0.15, 0.22), 30, 450, 1100, (12, 23), (-40, 60), 5, 1.2, 8))
    ours = worked(
        "F_i F_t F_g",
        M_b=50,
        u_b=0.05,
        K_hi=0.22,
        d_b=0.01,
        k_b=450e6,
        k_f=1100e6,
        L_g=0.03,
        al_b=12e-6,
        al_f=23e-6,
        dT_c=60,
    )
    assert ours["F_g"] / 1e3 == pytest.approx(theirs["gapping_load_kn"])


@pytest.mark.parametrize(
    ("symbols", "design", "values", "expected"),
    [
        ("f_m", 0, {"Re_m": 1e5, "e_r": 1e-4, "D_m": 0.1}, 0.0222),  # the Moody chart
        (
            "Re_m f_m dp_m",
            0,
            {"rho": 900, "V_m": 1, "D_m": 0.05, "mu": 0.1, "L_m": 10, "K_m": 0},
            12800,
        ),  # Hagen-Poiseuille
        (
            "dp_w",
            0,
            {"rho": 1000, "a": 1000, "V_m": 2, "t_r": 0.2, "t_v": 1},
            400e3,
        ),  # Michaud's 2ρLV/t, with L = 100 m
        ("s_h", 0, {"p_x": 3e6, "D_m": 0.02, "s_w": 0.01}, 5e6),  # Lamé's 5p/3, for radii of 1 to 2
        ("lam F_c", 0, {"K_t": 1, "L_t": 1, "d_t": 0.02, "E_t": 200e9, "S_t": 250e6}, 15503),  # π²EI/L²
        (
            "F_c",
            0,
            {"lam": 62.83, "d_t": 0.02, "E_t": 200e9, "S_t": 250e6},
            68722,
        ),  # 7/8 of yield at half the transition
        ("Z", 0, {"D_m": 0.0525, "s_w": 0.00391}, 9.19e-6),  # 2-inch schedule 40 pipe: 0.561 in³
        ("w", 0, {"D_m": 0.0525, "s_w": 0.00391, "rho_w": 7850, "rho": 1000}, 74.6),  # the same: 5.44 + 2.16 kg/m
        ("J q", 2, {"m_f": 100, "d_f": 2, "n_f": 10 / math.pi, "t_f": 10}, 1000),  # 50 kg·m² at 20 rad/s hold 10 kJ
        ("q", 1, {"e_h": 0.5, "A_h": 2, "T_h": 726.85, "T_w": -273.15}, 56700),  # a black square metre at 1000 K
        ("q", 0, {"P_g": 90e3, "eta_g": 0.9}, 10e3),  # 100 kW go in
        ("I", 0, {"P_s": 11e3, "U": 400, "pf": 0.85, "eta_m": 0.9}, 20.75),
        ("eps", 1, {"UA": 1, "C_o": 2, "C_w": 1}, 0.565),  # counterflow at NTU 1 and a ratio of 0.5
        (
            "F_b t_b",
            0,
            {"F_r": 500, "x_i": 0.1, "x_b": 0.1, "C_b": 1e4, "n_p": 50},
            2e7,
        ),  # a thousand million revolutions
        ("F_l F_p", 0, {"p_x": 1e6, "D_m": 0.1, "phi": math.pi / 4}, 7854),  # each strut is in line with one leg
        ("f_k", 0, {"N_k": 4, "k_k": 245166, "m_k": 100}, 15.76),  # a static deflection of 1 mm
    ],
)
def test_relations_give_known_values(symbols, design, values, expected):
    assert worked(symbols, design, **values)[symbols.split()[-1]] == pytest.approx(expected, rel=0.011)


def test_no_two_symbols_differ_only_in_case_but_heat_and_flow():
    assert [name for name, count in Counter(map(str.lower, [*DATA, *DESIGNS])).items() if count > 1] == ["q"]


def test_errors_are_of_every_kind_and_interact_from_level_four():
    reports = [report_of(seed, 5) for seed in range(20)]
    sections = [section for report in reports for section in report.sections.values()]
    kinds = {"", "wrong relation", "wrong regime", "wrong section", "unit not converted", "value not in force"}
    assert {section.working.error for section in sections} == kinds
    assert any(section.changes_regime and not section.working.error for section in sections)
    assert any(section.working.relation in section.calculation.guises for section in sections)
    assert any(report.has_cancellation for report in reports)


def test_approving_every_report_earns_only_the_share_of_sound_ones():
    scores = []
    for seed in range(200):
        task = task_of(seed, 1)
        printed = float(re.search(r"minus 1, is (\S+)\.", task.public.text)[1])
        scores.append(task.private.grade(json.dumps({"errors": [], "margin": printed}), None).score)
        assert scores[-1] == (not task.private.reference["errors"])
    assert 0 < fmean(scores) < 0.05


def test_each_named_mistake_occurs_and_fails():
    names = set()
    for seed in range(3):
        task = task_of(seed, 8)
        for name, attempt in task.private.mistakes().items():
            assert not task.private.grade(json.dumps(answer_of(attempt.program)), None).success
            names.add(name)
    assert len(names) == 8


REFERENCE = {"errors": [{"section": 2, "result": 100.0}, {"section": 5, "result": 0.02}], "margin": -0.25}


@pytest.mark.parametrize(
    ("errors", "margin", "score"),
    [
        ([(5.0, 0.0201), (2, 99.1)], -0.241, 1),
        ([(2, 100), (5, 0.02)], -0.238, 0.6),
        ([(2, 100), (5, 0.0203)], -0.25, 0.7),
        ([(2, 100)], 0.1, 0.3),
        ([(2, 1), (5, 1)], 0.1, 0),
        ([(2, 100), (5, 0.02), (6, 3)], -0.25, 0.5),
        ([(2, 50), (2, 100), (5, 0.02)], -0.25, 0.5),
        ([(2, 100), (5, 0.02), *((number, 1) for number in range(6, 3000))], -0.25, 0),
    ],
)
def test_the_score_counts_errors_found_false_alarms_and_the_margin(errors, margin, score):
    answer = {"errors": [{"section": section, "result": result} for section, result in errors], "margin": margin}
    verdict = grade_review(f"My review:\n```json\n{json.dumps(answer)}\n```", REFERENCE)
    assert (verdict.score, verdict.success) == (pytest.approx(score), score == 1)


def test_a_false_alarm_on_a_sound_report_earns_nothing():
    reply = '{"errors": [{"section": 1, "result": 2}], "margin": 0.2}'
    assert grade_review(reply, {"errors": [], "margin": 0.2}).score == 0


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "{}",
        '{"errors": [2, 5], "margin": -0.25}',
        '{"errors": null, "margin": -0.25}',
        '{"errors": [], "margin": NaN}',
        '{"errors": [], "margin": 1e999}',
        '{"errors": [{"section": [2], "result": 100}], "margin": -0.25}',
        '{"errors": [{"section": true, "result": 100}], "margin": -0.25}',
        json.dumps(REFERENCE) + '{"errors": [], "margin": 0.1}',
    ],
)
def test_a_malformed_or_hedged_answer_earns_nothing(reply):
    verdict = grade_review(reply, REFERENCE)
    assert (verdict.outcome, verdict.score) == ("bad_format", 0)


def test_the_solution_passes_through_the_environment_in_one_step():
    env = gym.make(ENV, level=4, max_turns=1)
    env.reset(seed=0)
    (action,) = env.unwrapped.solution()
    assert "lambda" in action and env.step(action)[1] == 1
