import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from assaygym.tasks.calculation import tolerances_apart
from assaygym.tasks.stem.medicine import (
    glomerular_feedback,
    non_inferiority_crossover,
    retinoblastoma_mosaicism,
    spgr_t1_mapping,
    womersley_windkessel,
)


@pytest.mark.parametrize(
    ("family", "refinement"),
    [
        (womersley_windkessel, {"samples": 65536}),
        (glomerular_feedback, {"rtol": 1e-11}),
        (retinoblastoma_mosaicism, {"points": 400}),
        (non_inferiority_crossover, {"points": 100}),
    ],
)
def test_solver_has_converged(cases, family, refinement):
    for case in cases(family):
        assert tolerances_apart(family.FIELDS, family.solve(case), family.solve(case, **refinement)) < 0.1


def test_womersley_flow_and_windkessel_have_the_known_amplitudes_and_lags(cases):
    flow = womersley_windkessel.flow_over_poiseuille(np.array([1, 5, 10]))
    assert abs(flow) == approx([0.9855671, 0.2417951, 0.0694681], abs=1e-7)
    assert -np.angle(flow, deg=True) == approx([9.45266, 71.35285, 81.30663], abs=1e-5)
    case = replace(cases(womersley_windkessel, 1)[0], proximal=0.05, distal=1, compliance_ml_per_mmhg=1.5)
    assert womersley_windkessel.windkessel(case, 2 * math.pi) == approx(0.0611326 - 0.1049221j, abs=1e-7)


def test_womersley_windkessel_agrees_with_marching_the_velocity_profile():
    case = womersley_windkessel.Case(3, 20, 4, 60, 95, (15, 8, 3), (80, 160, 240), 1.2, 9, 0.1, 5, 40)
    edges = np.linspace(0, 3e-3, 61)
    areas, width = math.pi * np.diff(edges**2), edges[1]

    def slopes(time, state):
        speed, stored = state[:-1], state[-1]
        inlet = 95 + np.dot((15, 8, 3), np.cos(2 * math.pi * time * np.arange(1, 4) - np.radians((80, 160, 240))))
        flow = areas @ speed * 1e6
        drag = 2 * math.pi * edges * 4e-3 * np.diff([speed[0], *speed, -speed[-1]]) / width
        push = (inlet - stored - 1.2 * flow) * 133.322 / 0.2
        return [*((push + np.diff(drag) / areas) / 1060), (flow - (stored - 5) / 9) / 0.1]

    last_beat = np.linspace(4, 5, 500)
    path = solve_ivp(slopes, (0, 5), [0.3] * 60 + [80], "LSODA", t_eval=last_beat, rtol=1e-6).y
    flow = areas @ path[:-1] * 1e6
    answer = womersley_windkessel.solve(case)
    assert answer["peak_flow_ml_per_s"] == approx(flow.max(), rel=2e-3)
    assert answer["outlet_pulse_mmhg"] == approx(np.ptp(path[-1] + 1.2 * flow), rel=2e-3)
    assert answer["peak_shear_pa"] == approx(4e-3 * 2 * path[-2].max() / width, rel=2e-3)


def test_a_tight_glomerulus_filters_the_known_amount(cases):
    (case,) = cases(glomerular_feedback, 1)
    case = replace(case, filtration_coefficient=4.8, protein_g_per_dl=5.7, bowman_mmhg=10, reflection=1)
    assert glomerular_feedback.capillary(case, 150, 45) == approx((43.04816, 0), abs=1e-5)


def test_glomerular_steady_state_obeys_both_arterioles(cases):
    (case,) = cases(glomerular_feedback, 1)
    answer = glomerular_feedback.solve(case)
    inflow, filtration = answer["plasma_flow_nl_per_min"], answer["filtration_nl_per_min"]
    signal = (filtration * case.distal_percent / 100 - case.midpoint_nl_per_min) / case.width_nl_per_min
    afferent = case.afferent_least + case.afferent_range * (1 + math.tanh(signal / 2)) / 2
    assert answer["capillary_mmhg"] == approx(case.arterial_mmhg - afferent * inflow)
    assert answer["capillary_mmhg"] == approx(case.peritubular_mmhg + case.efferent * (inflow - filtration))


def test_retinoblastoma_has_knudsons_shares_and_the_binomial_call_rate(cases):
    assert retinoblastoma_mosaicism.unilateral(3) == approx(0.3466862, abs=1e-7)
    assert retinoblastoma_mosaicism.eye_affected(3) ** 2 == approx(0.6035267, abs=1e-7)
    case = replace(cases(retinoblastoma_mosaicism, 1)[0], depth=100, selection_per_year=0, capture=1, error_percent=0)
    read_chance = retinoblastoma_mosaicism.variant_read_chance(case, 0.1)
    assert retinoblastoma_mosaicism.repeat_is_called(case, read_chance) == approx(0.8817370, abs=1e-7)


def test_retinoblastoma_posterior_agrees_with_simulated_children():
    case = retinoblastoma_mosaicism.Case(3, 50_000, 500_000, 20, 24, 0.5, 0.7, 0.5, 200, 3, 30)
    rng, count = np.random.default_rng(0), 1_000_000
    fraction = (rng.random(count) < 0.5) * 0.002 ** rng.random(count)
    eye_mean, seen = (0.05 + 3 * fraction) / 2, 1 - math.exp(-24 / 20)
    one_eye = (rng.poisson(eye_mean * seen) > 0) != (rng.poisson(eye_mean * seen) > 0)
    fraction, eye_mean = fraction[one_eye], eye_mean[one_eye]
    variant = 0.7 * fraction / math.e
    true_reads = rng.binomial(200, variant / (variant + fraction / math.e + 2 * (1 - fraction)))
    alike = true_reads + rng.binomial(200 - true_reads, 0.005) == 3
    answer = retinoblastoma_mosaicism.solve(case)
    assert answer["mosaic_probability"] == approx(np.mean(fraction[alike] > 0), abs=0.01)
    assert answer["mean_fraction"] == approx(fraction[alike & (fraction > 0)].mean(), rel=0.03)
    assert answer["fellow_eye_risk"] == approx(np.mean(1 - np.exp(-eye_mean[alike] * (1 - seen))), rel=0.03)


def test_spgr_without_agent_has_the_known_ernst_angle_and_signal(cases):
    tissue = {"agent_mm": 0, "field_t": 1.5, "native_t1_ms": 1000, "native_t2_ms": 50, "linewidth_ppm": 0}
    sequence = {"repetition_ms": 10, "echo_ms": 5, "angles_deg": (4, 15, 30), "transmit_percent": 100}
    answer = spgr_t1_mapping.solve(replace(cases(spgr_t1_mapping, 1)[0], **tissue, **sequence))
    assert answer["best_angle_deg"] == approx(8.089349, abs=1e-6)
    assert answer["middle_signal"] == approx(0.05334108, abs=1e-8)
    assert [answer["fitted_t1_ms"], answer["fitted_m0"]] == approx([1000, math.exp(-0.1)])


def test_spgr_agrees_with_following_the_magnetisation_pulse_by_pulse():
    case = spgr_t1_mapping.Case(0.4, 0.6, 5, 3, 1200, 0.35, 5, 30, 1.5, 80, 20, 0.1, 10, 4, (4, 15, 30), 85, 2)
    bound = brentq(lambda trial: 5 * (0.4 - trial) * (0.6 - trial) - trial, 0, 0.4)
    rate = 1 / (1.2 * 2**0.35) + 5 * (0.4 - bound) + (5 + 30 / (1 + (2.675222e8 * 3 * 1.5e-9) ** 2)) * bound
    nominal, longitudinal = np.radians([4, 15, 30]), np.ones(3)
    for _ in range(1000):
        longitudinal = 1 - (1 - longitudinal * np.cos(0.85 * nominal)) * math.exp(-0.01 * rate)
    signals = longitudinal * np.sin(0.85 * nominal) * math.exp(-0.004 * (12.5 + 8 + 2.675222e8 * 3 * 0.1e-6 / 2))
    covariance = np.cov(signals / np.tan(nominal), signals / np.sin(nominal))
    answer = spgr_t1_mapping.solve(case)
    assert answer["middle_signal"] == approx(signals[1], rel=1e-5)
    assert answer["fitted_t1_ms"] == approx(10 / math.log(covariance[0, 0] / covariance[0, 1]), rel=1e-5)


def test_a_trial_without_drift_or_crossover_needs_schoenfelds_events():
    answer = non_inferiority_crossover.solve(non_inferiority_crossover.Case(1.69, 0, 0, 5, 50, 20, 24, 12, 0, 90, 40))
    assert answer["corrected_margin"] == approx(1.3)
    assert answer["events"] == approx(610.586, abs=1e-3)
    assert answer["naive_type_one_error"] == approx(0.025)


def test_corrected_margin_is_the_cox_estimate_of_a_huge_simulated_trial():
    answer = non_inferiority_crossover.solve(non_inferiority_crossover.Case(4, 0, 0, 5, 50, 20, 24, 12, 0.9, 90, 40))
    rng, count, mean_months = np.random.default_rng(0), 400_000, 20 / math.log(2)
    on_drug = np.arange(count) % 2 == 1
    death, switch = rng.exponential(mean_months / (1 + on_drug)), rng.exponential(12 / 0.9, count)
    death = np.where(on_drug & (switch < death), switch + rng.exponential(mean_months, count), death)
    censoring = rng.uniform(12, 36, count)
    latest_first = np.argsort(-np.minimum(death, censoring))
    died, on_drug = (death < censoring)[latest_first], on_drug[latest_first]
    treated, controls = np.cumsum(on_drug)[died], np.cumsum(~on_drug)[died]
    cox = brentq(lambda ratio: np.sum(on_drug[died] - ratio * treated / (ratio * treated + controls)), 1, 2)
    assert answer["corrected_margin"] == approx(cox, rel=0.01)
    assert answer["events"] / answer["patients"] == approx(died[~on_drug].mean(), rel=0.01)
