import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_bvp, solve_ivp

from assaygym.tasks.calculation import tolerances_apart
from assaygym.tasks.stem.biology import (
    eyring_channel,
    hairpin_work_fluctuations,
    soil_aggregate_nitrogen,
    theorell_chance,
    underdominant_wave,
)


@pytest.mark.parametrize(
    ("family", "refinement"),
    [
        (hairpin_work_fluctuations, {"rtol": 1e-10}),
        (eyring_channel, {"step_mv": 0.001}),
        (underdominant_wave, {"rtol": 1e-10}),
        (soil_aggregate_nitrogen, {"degree": 80}),
    ],
)
def test_solver_has_converged(cases, family, refinement):
    for case in cases(family):
        assert tolerances_apart(family.FIELDS, family.solve(case), family.solve(case, **refinement)) < 0.1


def test_theorell_chance_gives_the_exact_rates_and_stops_at_haldanes_equilibrium(cases):
    case = replace(cases(theorell_chance, 1)[0], forward=(10, 5, 4), reverse=(2, 1, 3))
    rates = [theorell_chance.turnover_per_s(case, free) for free in [(1, 2, 0, 0), (1, 2, 1, 1), (1, 3, 10, 10)]]
    assert rates == approx([100 / 47, 394 / 239, 0])


def test_theorell_chance_agrees_with_mass_action_for_a_trace_of_enzyme(cases):
    case = replace(cases(theorell_chance, 1)[0], enzyme_nm=0.1)
    answer = theorell_chance.solve(case)
    nad, alcohol, aldehyde, nadh = case.initial_um

    def kinetics(_, state):
        extent, with_nad, with_nadh, carried = state
        empty, free = 1 - with_nad - with_nadh, nadh + extent - carried
        binding = case.forward[0] * (nad - extent) * empty - case.reverse[0] * with_nad
        transfer = case.forward[1] * (alcohol - extent) * with_nad - case.reverse[1] * (aldehyde + extent) * with_nadh
        release = case.forward[2] * with_nadh - case.reverse[2] * free * empty
        loading = free * (case.carrier_um - carried) - case.dissociation_um * carried
        return [1e-4 * transfer, binding - transfer, transfer - release, loading]

    times = np.array([1, 100]) * answer["time_s"]
    path = solve_ivp(kinetics, (0, times[1]), [0, 0, 0, 0], "LSODA", t_eval=times, rtol=1e-8, atol=1e-10)
    assert path.y[0] == approx([0.9 * answer["extent_um"], answer["extent_um"]], rel=1e-5)
    assert nadh + path.y[0, 1] - path.y[3, 1] == approx(answer["final_free_nadh_um"], rel=1e-5)


def test_hairpin_gel_has_the_closed_form_donnan_potential(cases):
    (case,) = cases(hairpin_work_fluctuations, 1)
    case = replace(case, fixed_charge_mm=100, sodium_mm=100, magnesium_mm=0, temperature_c=25)
    assert hairpin_work_fluctuations.solve(case)["potential_mv"] == approx(-12.36357, abs=1e-5)


def test_a_slow_ramp_dissipates_half_the_variance_of_its_work(cases):
    case = replace(cases(hairpin_work_fluctuations, 1)[0], loading_pn_per_s=1e-3)
    answer = hairpin_work_fluctuations.solve(case, rtol=1e-10)
    assert answer["mean_work_kt"] - answer["free_energy_kt"] == approx(answer["work_deviation_kt"] ** 2 / 2, rel=0.01)


def test_eyring_channel_has_eyrings_rate_and_reverses_at_the_nernst_potential(cases):
    assert eyring_channel.eyring_per_s(10, 298.15) == approx(2.820442e8, abs=100)
    for case in cases(eyring_channel):
        case = replace(case, temperature_c=37, inside_kcl_mm=140, outside_kcl_mm=5)
        assert eyring_channel.solve(case, davies_a=0)["reversal_mv"] == approx(-89.05869, abs=1e-5)


def test_a_nearly_empty_channel_conducts_like_three_barriers_in_series():
    case = eyring_channel.Case(25, (20, 18, 22), 0, (0, 0), 3, 1e-3, 1e-4, 0, 50, 10)
    drive, thermal_kj = 50 / 25.69258, 2.478957
    barriers = sum(math.exp(peak / thermal_kj + drive * left / 6) for peak, left in [(20, 5), (18, 3), (22, 1)])
    expected_pa = 1.602177e-7 * 6.212438e12 * (1e-6 * math.exp(drive) - 1e-7) / barriers
    assert eyring_channel.solve(case, davies_a=0)["current_pa"] == approx(expected_pa, rel=1e-4)


def test_uncoupled_wave_is_the_logistic_front_of_the_bistable_equation():
    answer = underdominant_wave.solve(underdominant_wave.Case(40, 30, math.sqrt(2), 0, 0, 1))
    assert answer["speed_km_per_generation"] == approx(0.2828427, abs=1e-7)
    lengths = [answer[name] for name in ("width_km", "span_km", "leading_length_km", "trailing_length_km")]
    assert lengths == approx(math.sqrt(2) * np.array([4, math.log(81), 1, 1]))


def test_coupled_wave_agrees_with_marching_the_equations_in_time():
    step_km, step = 0.1, 0.02
    places = np.arange(-50, 90, step_km)
    frequency, flux, filled_km = 1 / (1 + np.exp(places / 3)), np.zeros(len(places) - 1), []
    for _ in range(7500):
        weight = np.exp(2 * 3 * (0.12 * frequency**2 - 0.12 * frequency * (1 - frequency)))
        flux -= step / 2 * (flux + np.diff(frequency) / step_km)
        flow = np.diff(flux * (weight[1:] + weight[:-1]) / 2, prepend=0, append=0) / (step_km * weight)
        frequency += step * (frequency * (1 - frequency) * (0.24 * frequency - 0.06) - flow)
        filled_km.append(frequency.sum() * step_km)
    answer = underdominant_wave.solve(underdominant_wave.Case(12, 6, math.sqrt(2), 2, 3, 1))
    assert answer["speed_km_per_generation"] == approx((filled_km[-1] - filled_km[-2]) / step, rel=3e-3)
    assert answer["width_km"] == approx(
        np.interp(-0.5, -frequency, -step_km / np.gradient(frequency + 1e-12 * places)), rel=3e-3
    )


def test_first_order_nitrification_has_the_effectiveness_of_a_sphere():
    # With oxygen saturating and ammonium far below its half-saturation, the Thiele modulus is 2.
    capacity = 4 * 1.96e-9 * 3600 / 1e-6 * 1e4
    case = soil_aggregate_nitrogen.Case(1, 0, math.inf, (1e9, 1e-4, 50), (0, capacity, 10), (1, 1e4, 20), 5, 7)
    assert soil_aggregate_nitrogen.solve(case)["effectiveness"] == approx(0.8059721, abs=1e-7)


def test_soil_aggregate_agrees_with_a_general_boundary_value_solver():
    bulk, halves = np.array([200, 100, 60]), np.array([[20], [50], [30]])
    diffusivity = np.array([2.1e-9, 1.96e-9, 1.9e-9]) * (0.6 / 1.4) ** 2

    def slopes(_, state):
        oxygen, ammonium, nitrate = state[:3] / (halves + abs(state[:3]))
        nitrified, denitrified = 30 * oxygen * ammonium, 40 * nitrate * 8 / (8 + abs(state[0]))
        uptake = np.array([300 * oxygen + 2 * nitrified, nitrified, denitrified - nitrified])
        return np.vstack([state[3:], uptake / 3600 * 3e-3**2 / diffusivity[:, None]])

    def ends(centre, surface):
        return [*centre[3:], *(diffusivity * surface[3:] / 3e-3 - 2e-6 * (bulk - surface[:3]))]

    spherical = np.diag([0, 0, 0, -2, -2, -2])
    profiles = solve_bvp(slopes, ends, np.linspace(0, 1, 50), np.zeros((6, 50)), S=spherical, tol=1e-5).y
    oxygen, ammonium, nitrate = 4 * math.pi * 3e-3 * diffusivity * profiles[3:, -1] * 3600 * 1e6
    case = soil_aggregate_nitrogen.Case(3, 0.4, 2, (200, 100, 60), (300, 30, 40), (20, 50, 30), 8, 7)
    answer = soil_aggregate_nitrogen.solve(case)
    rates = [answer[f"{name}_nmol_per_h"] for name in ("oxygen", "nitrification", "denitrification")]
    assert rates == approx([oxygen, ammonium, ammonium + nitrate], rel=1e-4)
    assert answer["central_nitrate_um"] == approx(profiles[2, 0], rel=1e-4)
