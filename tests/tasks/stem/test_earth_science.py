import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad, solve_bvp, solve_ivp

from assaygym.tasks.calculation import tolerances_apart
from assaygym.tasks.stem.earth_science import (
    firn_hydrofracture,
    hydrothermal_iron,
    polar_cloud_chlorine,
    porous_convection,
    rate_state_slider,
)


@pytest.mark.parametrize(
    ("family", "finer"),
    [
        (rate_state_slider, {"rtol": 1e-10}),
        (porous_convection, {"intervals": 30}),
        (firn_hydrofracture, {"intervals": 80}),
        (hydrothermal_iron, {"intervals": 90}),
        (polar_cloud_chlorine, {"intervals": 56}),
    ],
)
def test_the_solver_has_converged(cases, family, finer):
    for case in cases(family):
        assert tolerances_apart(family.FIELDS, family.solve(case), family.solve(case, **finer)) < 0.1


def test_a_slider_at_the_hopf_point_rings_with_the_known_period():
    case = rate_state_slider.Case(0.010, 0.015, 50, 100, 1 / 1.001, 1.001, 1.0, 0.6, 30)
    answer = rate_state_slider.solve(case)
    assert answer["critical_stiffness_mpa_per_mm"] == approx(2.5)
    assert answer["hopf_period_s"] == approx(888.5766, abs=1e-4)
    first, second = rate_state_slider.excursion(case, rtol=1e-10).t_events[0]
    assert (second - first) * 100 == approx(888.5766, rel=1e-5)


def test_the_slider_moves_as_the_dimensional_equations_say(cases):
    (case,) = cases(rate_state_slider, 1)
    a, b, length, old = case.direct_effect, case.evolution_effect, case.slip_distance_um, case.old_speed_um_per_s

    def speed(friction, state):
        return old * np.exp((friction - b * np.log(old * state / length)) / a)

    def rates(_, point):
        slip = speed(*point)
        return [case.stiffness_ratio * (b - a) / length * (old * case.speed_ratio - slip), 1 - slip * point[1] / length]

    answer = rate_state_slider.solve(case)
    times = np.linspace(0, answer["rebound_time_s"], 20000)
    path = solve_ivp(rates, times[[0, -1]], [0, length / old], "LSODA", times, rtol=1e-10, atol=1e-13).y
    assert answer["peak_stress_rise_mpa"] == approx(path[0].max() * case.normal_stress_mpa, rel=1e-5)
    assert answer["peak_speed_um_per_s"] == approx(speed(*path).max(), rel=1e-5)
    assert answer["rebound_speed_um_per_s"] == approx(speed(*path)[-1], rel=1e-5)


@pytest.mark.parametrize(
    ("permeability", "conductivity", "open_top", "rayleigh", "wavenumber"),
    [(1, 1, False, 39.478418, math.pi), (1, 1, True, 27.097628, 2.32621), (0.5, 2, False, 88.826440, math.pi)],
)
def test_a_uniform_porous_layer_convects_at_the_classical_rayleigh_number(
    permeability, conductivity, open_top, rayleigh, wavenumber
):
    case = porous_convection.Case(1000, 50, permeability, 3, conductivity, 1, 6e-4, 0.3, open_top, 0.1, 2650)
    answer = porous_convection.solve(case)
    assert answer["critical_rayleigh"] == approx(rayleigh, abs=1e-6)
    assert 2000 * math.pi / answer["wavelength_m"] == approx(wavenumber, abs=2e-5)


def test_a_uniform_firn_aquifer_is_dupuits_ellipse_on_a_shelf_with_the_known_stress(cases):
    (drawn,) = cases(firn_hydrofracture, 1)
    case = replace(drawn, winter_cold_k=0, conductivity_scale_m=1e4, shelf_thickness_m=300, buttressing=0)
    answer = firn_hydrofracture.solve(replace(case, crevasse_depth_m=50))
    mound = case.melt_m_per_yr * case.length_m**2 / (case.conductivity_m_per_day * 365.25)
    assert answer["divide_thickness_m"] == approx(math.sqrt(case.outlet_thickness_m**2 + mound), rel=3e-4)
    assert answer["discharge_m2_per_yr"] == approx(case.melt_m_per_yr * case.length_m)
    assert answer["resistive_stress_kpa"] == approx(145.700, abs=1e-3)


def test_the_critical_water_column_brings_the_crevasse_to_its_toughness(cases):
    for case in cases(firn_hydrofracture):
        answer, depth = firn_hydrofracture.solve(case), case.crevasse_depth_m

        def weighted(z, answer=answer, depth=depth):
            water = 1000 * max(0, z - depth + answer["critical_column_m"])
            stress_kpa = answer["resistive_stress_kpa"] + 9.81e-3 * (water - 917 * z)
            return stress_kpa * (1.3 - 0.3 * (z / depth) ** 1.25) / math.sqrt(depth + z)

        integral, _ = quad(weighted, 0, depth, weight="alg", wvar=(0, -0.5), limit=200)
        assert 2 * math.sqrt(depth / math.pi) * integral == approx(case.toughness_kpa_sqrt_m, rel=1e-4)


def test_one_ligand_leaves_the_known_free_iron(cases):
    (drawn,) = cases(hydrothermal_iron, 1)
    case = replace(drawn, vent_iron_nm=0.6, vent_siderophore_nm=1, siderophore_log_k=11, background_ligand_nm=0)
    assert hydrothermal_iron.solve(case)["vent_free_iron_nm"] == approx(0.01414607, abs=1e-8)


def test_iron_with_no_ligand_decays_as_the_linear_equation_says():
    case = hydrothermal_iron.Case(1000, 4, 1500, 5, 0.3, 0, 20, 12, 0, 10, 2500, 5)
    fast, slow = sorted(np.roots([1500, -4e-3, -0.3 / (365.25 * 86400)]) * 1e6, reverse=True)
    far = 5 * (fast - slow) / (fast * math.exp(-slow) - slow * math.exp(-fast))
    answer = hydrothermal_iron.solve(case)
    assert answer["far_iron_nm"] == approx(far, rel=1e-7)
    gradient = fast * slow * far * (math.exp(-slow) - math.exp(-fast)) / (fast - slow) / 1e6
    assert answer["exported_share"] == approx(4e-3 * far / (4e-3 * 5 - 1500 * gradient), rel=1e-7)


def test_nat_forms_at_the_known_temperature(cases):
    (drawn,) = cases(polar_cloud_chlorine, 1)
    case = replace(drawn, pressure_hpa=50, water_ppmv=5, nitric_acid_ppbv=10)
    assert polar_cloud_chlorine.solve(case)["nat_temperature_k"] == approx(195.742, abs=1e-3)


def test_the_cloud_agrees_with_all_its_equations_solved_at_once():
    case = polar_cloud_chlorine.Case(2, 50, 193, 190, 0.6, 5, 10, 3, 0.864, 6, 0.2, 1, 1.8, 0.5, 3)
    air = 5000 / (8.314463 * 193)

    def slopes(height_km, state):
        acid, acid_slope, condensed, nitrate, nitrate_slope = state
        kelvin = 190 + 3 * (height_km - 1) ** 2
        uptake = (acid - polar_cloud_chlorine.saturation_ppbv(case, kelvin, 1.333224)) / (3 * 86400)
        area = 3 * air * condensed * 1e-9 * 0.11706 / (1620 * 6e-6)
        speed = np.sqrt(8 * 8.314463 * kelvin / (math.pi * 0.09746))
        loss = 0.2 * (nitrate + 0.8) / (nitrate + 1.3) * speed * area / 4 * nitrate
        return np.array([acid_slope, uptake / 0.6e-6, -uptake / 1e-5, nitrate_slope, loss / 0.6e-6])

    def edges(base, top):
        return np.array([base[0] - 10, top[0] - 10, top[2], base[3] - 1, top[3] - 1])

    profile = solve_bvp(slopes, edges, np.linspace(0, 2, 30), np.ones((5, 30)), tol=1e-6).sol
    answer = polar_cloud_chlorine.solve(case)
    assert answer["core_chlorine_nitrate_ppbv"] == approx(profile(1)[3], rel=1e-5)
    assert answer["denitrification_umol_per_m2_day"] == approx(profile(0)[2] * 1e-3 * air * 864, rel=1e-5)
