import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad

from assaygym.tasks.calculation import tolerances_apart
from assaygym.tasks.stem.engineering import (
    breakthrough_modulator,
    double_layer_loop,
    hartmann_cooling,
    strip_footing_sensor,
    water_filling_oscillator,
)


@pytest.mark.parametrize(
    ("family", "finer"),
    [
        (hartmann_cooling, {"intervals": 200}),
        (strip_footing_sensor, {"intervals": 80, "samples_per_fwhm": 64}),
        (water_filling_oscillator, {"states": 80}),
        (double_layer_loop, {"intervals": 48}),
        (breakthrough_modulator, {"samples_per_fwhm": 400}),
    ],
)
def test_the_solver_has_converged(cases, family, finer):
    for case in cases(family):
        assert tolerances_apart(family.FIELDS, family.solve(case), family.solve(case, **finer)) < 0.1


#: A half-gap of 10 mm, 1 m/s, 1 cP and 0.1 MS/m, so that the Hartmann number is 100 per tesla.
CHANNEL = hartmann_cooling.Case(20, 100, 0.1, 0.1, 1, 20, 1, 0, 5, 4, 100, 5, 2.45, 6400)


def test_hartmann_flow_between_insulators_has_the_known_friction_and_ohmic_heat():
    answer = hartmann_cooling.solve(CHANNEL)
    assert answer["pressure_gradient_kpa_per_m"] * 1e3 * 0.01**2 / 1e-3 == approx(11.111111, abs=1e-6)
    assert answer["ohmic_heat_w_per_m2"] / 0.02 * 0.01**2 / 1e-3 == approx(4.938272, abs=1e-6)


def test_conducting_walls_add_the_known_drag():
    answer = hartmann_cooling.solve(replace(CHANNEL, wall_ms_per_m=0.25))
    assert answer["pressure_gradient_kpa_per_m"] * 100 == approx(11.111111 + 10**2 * 0.25 / 1.25, abs=1e-6)


def test_a_weak_field_leaves_the_nusselt_number_of_parallel_plates():
    answer = hartmann_cooling.solve(replace(CHANNEL, field_t=1e-4))
    assert 1e6 * (1 - 1 / math.e) * 0.04 / (20 * answer["wall_excess_k"]) == approx(140 / 17, rel=1e-4)
    drop, _ = quad(lambda depth: 1e6 * (1 - math.exp(-depth / 5e-3)) / 4, 0, 5e-3)
    assert answer["transducer_excess_k"] - answer["wall_excess_k"] == approx(drop)


@pytest.mark.parametrize(("offset", "depth", "share"), [(0, 1, 0.8183099), (0, 2, 0.5498151), (1, 1, 0.4797403)])
def test_a_uniform_strip_load_gives_the_tabulated_stresses(offset, depth, share):
    answer = strip_footing_sensor.solve(strip_footing_sensor.Case(200, 2, 0, offset, depth, 20, 3, 4, 6, 100, 50, 0.3))
    assert answer["vertical_stress_kpa"] / 100 == approx(share, abs=1e-7)
    subtended = math.atan2(offset + 1, depth) - math.atan2(offset - 1, depth)
    assert answer["major_stress_kpa"] / 100 == approx((subtended + math.sin(subtended)) / math.pi)


def test_a_long_pulse_on_the_line_is_advanced_as_causality_demands():
    answer = strip_footing_sensor.solve(strip_footing_sensor.Case(200, 2, 0, 0, 1, 0, 0, 4, 3, 50000, 50, 0.3))
    assert answer["transmission"] == approx(math.exp(-3), rel=1e-4)
    assert answer["delay_ps"] == approx(-3 / (2 * math.pi * 4e-3), rel=1e-4)


@pytest.mark.parametrize(("quartic", "energy"), [(0.1, 0.55914633), (1, 0.80377065)])
def test_water_filling_and_the_quartic_oscillator_give_the_known_values(quartic, energy):
    case = water_filling_oscillator.Case((4, 2, 1, 0.25), 0, 1.75 / 7.25, quartic / 3, 1, 8, 1)
    answer = water_filling_oscillator.solve(case)
    assert (answer["water_level_mv2"], answer["rate_bits"]) == approx((0.5, 3))
    assert answer["ground_energy_uev"] / 4.135668 == approx(energy, abs=1e-8)


def test_the_loop_has_the_textbook_margins():
    critical_gain, phase_margin = double_layer_loop.margins(1 / 2, (1, 1 / 2), 0)
    assert 2 * critical_gain == approx(6)
    assert phase_margin == approx(53.41079, abs=1e-5)


def test_a_delayed_loop_at_its_critical_gain_has_a_pole_on_the_imaginary_axis():
    critical_gain, _ = double_layer_loop.margins(1, (1, 1 / 2), 0.3)
    s = 1j * np.linspace(0.5, 1.5, 100001)
    assert abs(1 + critical_gain * np.exp(-0.3 * s) / (s * (1 + s) * (1 + s / 2))).min() < 1e-4


def test_a_double_layer_of_point_ions_is_gouy_and_chapmans():
    answer = double_layer_loop.solve(double_layer_loop.Case(100, 298.15, 78.4, 1e-3, 1e10, 100, 1, 10, 3, 100, 40, 1))
    thermal_v, linear = 0.025692579, 78.4 * 8.854188e-12 / 0.961370e-9
    half = 0.1 / (2 * thermal_v)
    assert answer["capacitance_uf_per_cm2"] / 100 == approx(linear * math.cosh(half), rel=2e-6)
    assert answer["free_energy_mj_per_m2"] / 1e3 == approx(-4 * linear * thermal_v**2 * (math.cosh(half) - 1), rel=2e-6)


def test_charge_and_capacitance_are_derivatives_of_the_free_energy(cases):
    (case,) = cases(double_layer_loop, 1)
    below, at, above = (double_layer_loop.solve(replace(case, bias_mv=case.bias_mv + step)) for step in (-0.1, 0, 0.1))
    change = {name: (above[name] - below[name]) / 0.2 for name in at}
    assert -100 * change["free_energy_mj_per_m2"] == approx(at["charge_uc_per_cm2"], rel=1e-5)
    assert 1000 * change["charge_uc_per_cm2"] == approx(at["capacitance_uf_per_cm2"], rel=1e-5)


#: One minute of contact and ten transfer units.
BED = breakthrough_modulator.Case(60, 1, 0.5, 20, 1, 10.5, 5, 10, 10, 10, 20, 30, 50, 100)


@pytest.mark.parametrize(("time", "share"), [(5, 0.1197938), (10, 0.5448902), (15, 0.8657798)])
def test_the_bed_and_modulator_give_the_known_breakthrough_and_half_wave_voltage(time, share):
    answer = breakthrough_modulator.solve(replace(BED, sample_time_min=time + 0.5))
    assert answer["outlet_share"] == approx(share, abs=1e-7)
    assert math.pi * 5 * answer["outlet_share"] / answer["modulation_depth_rad"] == approx(5.134991, abs=1e-6)


def test_a_slow_deep_modulation_compresses_the_pulse_as_a_linear_chirp_does():
    answer = breakthrough_modulator.solve(replace(BED, drive_ghz=0.1, full_scale_v=5e4))
    chirp = answer["modulation_depth_rad"] * (2 * math.pi * 1e-4) ** 2
    width = 20 / (2 * math.sqrt(math.log(2)))
    ratio = math.hypot(1 - chirp * 30, 30 / width**2)
    assert answer["rms_width_ps"] == approx(ratio * width / math.sqrt(2), rel=1e-4)
    assert answer["peak_power"] == approx(1 / ratio, rel=1e-4)
