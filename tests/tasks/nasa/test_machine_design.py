import io
import itertools
import math
from collections import Counter

import numpy as np
from pytest import approx

from assaygym.tasks.nasa.machine_design import (
    bearing_duty_reliability,
    bolted_joint_extremes,
    hoist_motor_duty,
    proof_test_crack_life,
    transporter_rainflow_damage,
)


def test_bolted_joint_matches_compatibility_at_every_corner(cases):
    def forces(case, torque_sign, nut_factor, celsius, load_kn):
        preload = case.torque_n_m * (1 + torque_sign * case.torque_percent / 100) / nut_factor / case.bolt_mm
        compliance = 1 / np.array([case.bolt_kn_per_mm, case.flange_kn_per_mm])
        growth_mm = 1e-6 * np.array(case.expansions_ppm) * case.grip_mm * (celsius - 20)
        return np.linalg.solve(
            [compliance, [1, -1]], [preload * compliance.sum() + growth_mm[1] - growth_mm[0], load_kn]
        )

    for case in cases(bolted_joint_extremes):
        answer = bolted_joint_extremes.solve(case)
        corners = list(itertools.product([-1, 1], case.nut_factors, case.service_c))
        assert min(forces(case, *corner, 0)[0] for corner in corners) == approx(answer["least_preload_kn"])
        assert max(forces(case, *corner, case.load_kn)[0] for corner in corners) == approx(answer["peak_bolt_kn"])
        assert min(forces(case, *corner, answer["gapping_load_kn"])[1] for corner in corners) == approx(0, abs=1e-9)


def test_bearing_life_matches_miners_sum_and_sampled_sets():
    case = bearing_duty_reliability.Case(80, ((25, 100, 80), (75, 1000, 10)), 4, 300, 5, 0)
    answer = bearing_duty_reliability.solve(case)
    # An hour holds 1500 revolutions with a life of a million, and 45000 with a life of 1024 million.
    life_h = 1e6 / (1500 + 45000 / 1024)
    assert answer["rating_life_h"] == approx(life_h)
    lives = np.random.default_rng(0).weibull(1.5, (200_000, 4))
    lives *= life_h / np.quantile(lives, 0.1)
    assert answer["set_failure_percent"] == approx(100 * np.mean(lives.min(axis=1) < 300), rel=0.02)


def test_hoist_matches_a_hand_calculation():
    answer = hoist_motor_duty.solve(hoist_motor_duty.Case(400, 200, 50, 0.8, 100, 4, 1, 3, 5, 8, 0))
    # 1 m/s is 500 rad/s. Cruising takes 9.80665 N·m, and a ramp ±1 N·m for the load and ±5 for the rotor.
    rms = math.sqrt((15.80665**2 + 3 * 9.80665**2 + 3.80665**2) / 10)
    assert list(answer.values()) == approx([4774.648, 15.80665, rms, True])


def test_rainflow_reproduces_the_example_of_astm_e1049():
    history = b"stress_mpa\n-2\n0\n1\n1\n-3\n5\n-1\n3\n-4\n4\n-2\n"
    answer = transporter_rainflow_damage.analyse(io.BytesIO(history), 10, strength_mpa=1, slope=2, gate_mpa=5.5)
    # The standard's table, as range, mean and count.
    table = [(3, -0.5, 0.5), (4, -1, 0.5), (4, 1, 1), (8, 1, 0.5), (9, 0.5, 0.5), (8, 0, 0.5), (6, 1, 0.5)]
    damage = sum(count * (5 * span / (10 - max(mean, 0))) ** 2 for span, mean, count in table) / 1e6
    assert list(answer.values()) == approx([2, 4.5 / 0.95, damage])


def test_crack_life_matches_growing_the_crack_cycle_by_cycle(cases):
    case = cases(proof_test_crack_life, 1)[0]
    answer = proof_test_crack_life.solve(case)

    def per_mpa(crack_mm):
        return math.sqrt(math.pi * crack_mm / 1000 / math.cos(math.pi * crack_mm / case.width_mm))

    crack_mm, cycles = answer["screened_mm"], 0
    assert case.proof_factor * case.peak_mpa * per_mpa(crack_mm) == approx(case.toughness)
    while case.peak_mpa * per_mpa(crack_mm) < case.toughness:
        crack_mm += (
            1e-6 * case.paris_nm * ((case.peak_mpa - case.trough_mpa) * per_mpa(crack_mm)) ** case.paris_exponent
        )
        cycles += 1
    assert cycles == approx(answer["life_cycles"], abs=2)
    assert crack_mm == approx(answer["critical_mm"], rel=1e-3)


def test_rainflow_counts_equal_the_standards_three_point_procedure_despite_ties():
    points = transporter_rainflow_damage.reversals(np.random.default_rng(0).integers(0, 12, 600))
    expected, stack = Counter(), []
    for point in points:
        stack.append(point)
        while len(stack) >= 3 and abs(stack[-1] - stack[-2]) >= abs(stack[-2] - stack[-3]):
            holds_start = len(stack) == 3
            expected[frozenset(stack[-3:-1])] += 0.5 if holds_start else 1
            del stack[-3 : -2 if holds_start else -1]
    for pair in itertools.pairwise(stack):
        expected[frozenset(pair)] += 0.5
    counted = Counter()
    for *pair, count in transporter_rainflow_damage.rainflow(points):
        counted[frozenset(pair)] += count
    assert counted == expected
