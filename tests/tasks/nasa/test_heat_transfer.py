import io
import math
from dataclasses import replace

import numpy as np
from pytest import approx
from scipy.integrate import quad, solve_ivp
from scipy.optimize import brentq

from assaygym.tasks.nasa.heat_transfer import (
    chilled_line_sweating,
    exhaust_thermocouple_error,
    interface_resistance_rig,
    oil_cooler_fouling_forecast,
    vapour_cooled_shield,
)


def test_thermocouple_matches_a_simulated_small_step(cases):
    case = cases(exhaust_thermocouple_error, 1)[0]
    answer = exhaust_thermocouple_error.solve(case)
    gas_c = case.reading_c + answer["correction_k"] + 0.1

    def warming(time, bead_c):
        radiated = case.emissivity * 5.670374e-8 * ((bead_c + 273.15) ** 4 - (case.wall_c + 273.15) ** 4)
        return (
            (answer["film_w_per_m2_k"] * (gas_c - bead_c) - radiated)
            * 6
            / (1000 * case.capacity_mj_per_m3_k * case.bead_mm)
        )

    times = answer["time_constant_s"] * np.array([1, 20])
    rise = solve_ivp(warming, (0, times[1]), [case.reading_c], t_eval=times, rtol=1e-11).y[0] - case.reading_c
    assert rise == approx(0.1 * answer["sensitivity"] * np.array([1 - 1 / math.e, 1]), rel=1e-3)
    # Re = 100 and Pr = 0.729 give Nu = 7.4.
    plain = replace(case, bead_mm=1, speed_m_per_s=15, viscosity_mm2_per_s=150, prandtl=0.729, conductivity=0.07)
    assert exhaust_thermocouple_error.solve(plain)["film_w_per_m2_k"] == approx(518)


def test_sweating_matches_a_stack_of_thin_shells(cases):
    def gain_and_surface(case, thickness_mm):
        radii_mm = case.pipe_mm / 2 + thickness_mm * (np.arange(2000) + 0.5) / 2000
        shells = np.sum(thickness_mm / 2000 / (2 * np.pi * radii_mm * case.conductivity))
        surface = 1000 / (np.pi * (case.pipe_mm + 2 * thickness_mm) * (case.convection + case.radiation))
        gain = (case.air_c - case.fluid_c) / (shells + surface)
        return gain, case.fluid_c + gain * shells

    for case in cases(chilled_line_sweating):
        answer = chilled_line_sweating.solve(case)
        assert gain_and_surface(case, case.thickness_mm) == approx(
            (answer["heat_gain_w_per_m"], case.air_c - answer["surface_below_air_k"])
        )
        assert gain_and_surface(case, answer["least_thickness_mm"])[1] == approx(case.dew_c)


def test_interface_rig_recovers_the_planted_pad():
    case = interface_resistance_rig.Case((5, 15, 25), 150, 50, 200, 0.04, 22, 1, 0)
    answer = interface_resistance_rig.analyse(io.BytesIO(interface_resistance_rig.write(case)), (5, 15, 25), 150)
    assert list(answer.values()) == approx([50, 48, 10, 10_000 / 49], rel=2e-3)


def test_cooler_matches_integrating_the_shell_and_both_tube_passes(cases):
    def oil_outlet_c(ua, oil_kg_per_s, oil_in_c, water_kg_per_s, water_in_c):
        def slopes(position, state):
            out, back = ua / 2 * (state[0] - state[1:])
            return [
                -(out + back) / (2.1 * oil_kg_per_s),
                out / (4.18 * water_kg_per_s),
                -back / (4.18 * water_kg_per_s),
            ]

        def far_end(water_out_c):
            return solve_ivp(slopes, (0, 1), [oil_in_c, water_in_c, water_out_c], rtol=1e-8).y[:, -1]

        return far_end(brentq(lambda celsius: np.subtract(*far_end(celsius)[1:]), water_in_c, oil_in_c))[0]

    for case in cases(oil_cooler_fouling_forecast):
        answer = oil_cooler_fouling_forecast.solve(case)
        ua = answer["measured_ua_kw_per_k"]
        assert oil_outlet_c(ua, case.oil_kg_per_s, case.oil_in_c, case.water_kg_per_s, case.water_in_c) == approx(
            case.oil_out_c
        )
        gained = case.oil_film_k_per_kw * (1 - (case.new_oil_kg_per_s / case.oil_kg_per_s) ** -0.6)
        outlet_c = oil_outlet_c(
            1 / (1 / ua - gained), case.new_oil_kg_per_s, case.new_oil_in_c, case.water_kg_per_s, case.new_water_in_c
        )
        assert outlet_c == approx(answer["new_oil_out_c"])


def test_shield_matches_a_radiosity_network_and_conserves_energy(cases):
    case = cases(vapour_cooled_shield, 1)[0]
    answer = vapour_cooled_shield.solve(case)

    def inward_w(inner_m, outer_m, struts_mm, *kelvin):
        views = np.array([[0, 1], [(inner_m / outer_m) ** 2, 1 - (inner_m / outer_m) ** 2]])
        leaving = np.linalg.solve(
            np.eye(2) - (1 - case.emissivity) * views, case.emissivity * 5.670374e-8 * np.array(kelvin) ** 4
        )
        conducted = struts_mm / 1000 * quad(lambda local: case.conductivity_slope * local, *kelvin)[0]
        return 4 * np.pi * inner_m**2 * (leaving[1] - leaving[0]) + conducted

    grams_per_s, shield_k = answer["boiloff_g_per_h"] / 3600, answer["shield_k"]
    assert inward_w(*case.radii_m[:2], case.inner_struts_mm, 4.2, shield_k) == approx(20.7 * grams_per_s)
    assert inward_w(*case.radii_m[1:], case.outer_struts_mm, shield_k, case.wall_k) == approx(
        answer["wall_to_shield_w"]
    )
    assert answer["wall_to_shield_w"] == approx(grams_per_s * (20.7 + 5.19 * case.exchanger * (shield_k - 4.2)))
