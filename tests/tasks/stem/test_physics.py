import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad, solve_bvp, solve_ivp
from scipy.optimize import brentq, fsolve

from assaygym.tasks.calculation import tolerances_apart
from assaygym.tasks.stem._pulses import through_waveguide
from assaygym.tasks.stem.physics import (
    fluorescence_calorimeter,
    gortler_waveguide,
    kerr_gyroscope,
    landau_damping_probe,
    landau_polariton,
)
from assaygym.tasks.stem.physics._probe import Probe


@pytest.mark.parametrize(
    ("family", "finer"),
    [
        (landau_polariton, {"samples_per_fwhm": 96}),
        (fluorescence_calorimeter, {"intervals": 56}),
        (landau_damping_probe, {"intervals": 56}),
        (gortler_waveguide, {"intervals": 60, "samples_per_fwhm": 128}),
        (kerr_gyroscope, {"intervals": 96, "samples_per_fwhm": 128}),
    ],
)
def test_the_solver_has_converged(cases, family, finer):
    for case in cases(family):
        assert tolerances_apart(family.FIELDS, family.solve(case), family.solve(case, **finer)) < 0.1


def test_a_narrow_band_pulse_spreads_in_a_waveguide_as_second_order_theory_says():
    answer = through_waveguide(100, 10, 6, 1e5)
    width, dispersion = 100 / (2 * math.sqrt(math.log(2))), 1e5 / 0.299792458 * 6**2 / 8**3 / (2 * math.pi)
    ratio = math.hypot(1, dispersion / width**2)
    assert answer["delay_ns"] == approx(1e5 / 0.299792458 / 0.8)
    assert (answer["rms_width_ns"], answer["peak_power"]) == approx((ratio * width / math.sqrt(2), 1 / ratio), rel=1e-5)


@pytest.mark.parametrize(("conduction_exponent", "cooling_exponent"), [(0, 4), (1, 5)])
def test_a_probe_obeys_the_first_integral_of_its_heat_equation(conduction_exponent, cooling_exponent):
    rise, base_heat = Probe(1, 2, 3, conduction_exponent, 0.5, cooling_exponent).heated(20, 32)

    def flow(kelvin):
        lost, _ = quad(
            lambda t: 3 * t**conduction_exponent * 0.5 * (t**cooling_exponent - 2**cooling_exponent), 2, kelvin
        )
        return math.sqrt(base_heat**2 + 2 * lost)

    assert flow(2 + rise) == approx(20)
    assert quad(lambda kelvin: 3 * kelvin**conduction_exponent / flow(kelvin), 2, 2 + rise)[0] == approx(1)


def test_quantum_oscillations_have_the_lifshitz_kosevich_thermal_factor(cases):
    (drawn,) = cases(landau_polariton, 1)
    case = replace(drawn, mass=0.1, temperature_k=5, field_t=10, quantum_lifetime_ps=1e12)
    assert landau_polariton.solve(case)["oscillation_amplitude"] / 4 == approx(0.9154049, abs=1e-7)


def test_the_polariton_packet_moves_and_spreads_with_its_group_velocities():
    case = landau_polariton.Case(0.07, 10.47577, 1.2, 2, 0.5, 12.9, 250, 30, 25, 0.7, 150, 100)
    density, mass = 1e-3 * 1e20 * 2 / (2 * math.pi) ** 2, 0.07 * 9.109384e-31  # an orbit of 0.001 per Å²
    cyclotron, plasma_sq = 1.602177e-19 * 1.2 / mass, density * 1.602177e-19**2 / (8.854188e-12 * 12.9 * mass * 30e-6)

    def frequency(per_mm):
        photon_sq = (2 * math.pi * 250e9) ** 2 + (299792458e3 * per_mm) ** 2 / 12.9
        return brentq(lambda w: w**2 * (1 - plasma_sq / (w**2 - cyclotron**2)) - photon_sq, 0, cyclotron * 0.999999)

    spread = 0.7 / math.sqrt(8 * math.log(2))
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    travelled = np.array(
        [(frequency(k + 1e-3) - frequency(k - 1e-3)) / 2e-3 * 150e-12 for k in 25 + nodes / (2 * spread)]
    )
    centroid = np.average(travelled, weights=weights)
    answer = landau_polariton.solve(case)
    assert answer["polariton_ghz"] == approx(frequency(25) / 2e9 / math.pi, rel=1e-5)
    assert answer["centroid_mm"] == approx(centroid, rel=1e-5)
    assert answer["rms_width_mm"] ** 2 == approx(
        spread**2 + np.average((travelled - centroid) ** 2, weights=weights), rel=1e-4
    )


def test_resonance_fluorescence_has_its_known_photon_statistics():
    case = fluorescence_calorimeter.Case(20, 50 / (2 * math.pi), 0, 0, 780, 1, 20, 10**10, 400, 0.02, 80, 1, 2, 50)
    answer = fluorescence_calorimeter.solve(case)
    assert answer["emission_rate_per_us"] == approx(50 / 3)
    assert (answer["correlation"], answer["mandel_q"]) == approx((0.4308312, -2 / 3), abs=1e-7)


def test_a_finite_window_and_dephasing_follow_the_correlation_and_the_saturation_curve(cases):
    (case,) = cases(fluorescence_calorimeter, 1)
    answer = fluorescence_calorimeter.solve(case)
    decay = 1e3 / case.lifetime_ns
    width = decay / 2 + case.dephasing_per_us
    saturation = (
        (2 * math.pi * case.rabi_mhz) ** 2 * width / decay / (width**2 + (2 * math.pi * case.detuning_mhz) ** 2)
    )
    assert answer["emission_rate_per_us"] == approx(decay / 2 * saturation / (1 + saturation))

    def weighted(lag_ns):
        _, correlation, _ = fluorescence_calorimeter.photon_statistics(replace(case, lag_ns=lag_ns), False)
        return (1 - lag_ns / case.window_ns) * (correlation - 1) * 1e-3

    integral, _ = quad(weighted, 0, case.window_ns)
    assert answer["mandel_q"] == approx(2 * case.efficiency * answer["emission_rate_per_us"] * integral)


@pytest.mark.parametrize(
    ("wavenumber", "root"),
    [
        (0.3, 1.1598464806 - 0.0126203684j),
        (0.4, 1.2850569697 - 0.0661279587j),
        (0.5, 1.4156618886 - 0.1533594669j),
        (1, 2.0459048657 - 0.8513304587j),
    ],
)
def test_langmuir_waves_have_the_benchmark_frequency_and_damping(cases, wavenumber, root):
    assert landau_damping_probe.langmuir_root(wavenumber) == approx(root, abs=2e-10)
    (drawn,) = cases(landau_damping_probe, 1)
    debye_mm, plasma_per_us = 0.1486788, 5641.460  # at 4 eV and 1e10 per cm³
    case = replace(drawn, temperature_ev=4, density_per_cm3=1e10, wavelength_mm=2 * math.pi * debye_mm / wavenumber)
    answer = landau_damping_probe.solve(case)
    assert complex(2 * math.pi * answer["frequency_mhz"], -answer["damping_per_us"]) == approx(root * plasma_per_us)


def test_the_langmuir_root_stays_on_one_branch():
    roots = [landau_damping_probe.langmuir_root(wavenumber) for wavenumber in np.linspace(0.22, 0.7, 200)]
    assert abs(np.diff(roots)).max() < 0.01


#: δ is 1 mm and G is 400·√(0.001 m/R).
LAYER = gortler_waveguide.Case(6, 15, 40, 2.5, 4 * math.pi, 50, 100, 6, 9.5, 1, 10, 1.2)


@pytest.mark.parametrize(("wavenumber", "neutral"), [(0.5, 1.411008), (1, 3.039235)])
def test_parallel_gortler_modes_are_neutral_at_the_known_numbers(wavenumber, neutral):
    answer = gortler_waveguide.solve(replace(LAYER, wavelength_mm=2 * math.pi / wavenumber))
    assert answer["neutral_gortler"] == approx(neutral, abs=2e-6)


def test_the_gortler_growth_rate_solves_the_primitive_equations():
    beta, gortler_sq = 0.5, 64

    def slopes(_, state, unknown):
        stream, speed, shear, u, du, v, w, dw, pressure = state
        (sigma,) = unknown
        loss = beta**2 + sigma * speed
        dpressure = -sigma * du - beta * dw - loss * v - 2 * gortler_sq * speed * u
        blasius = [speed, shear, -stream * shear / 2]
        return np.array(
            [*blasius, du, loss * u + shear * v, -sigma * u - beta * w, dw, loss * w - beta * pressure, dpressure]
        )

    def edges(wall, far, _):
        return np.array([*wall[[0, 1, 3, 5, 6]], wall[4] - 1, far[1] - 1, *far[[3, 5, 6]]])

    y = np.linspace(0, 30, 200)
    bump, zero = y * np.exp(-y / 2), np.zeros_like(y)
    guess = np.array([y, np.tanh(y / 3), np.exp(-y / 3) / 3, bump, zero, -5 * bump, zero, zero, zero])
    (sigma,) = solve_bvp(slopes, edges, y, guess, [3], tol=1e-5, max_nodes=5000).p
    assert gortler_waveguide.solve(LAYER)["growth_per_m"] * 0.4 == approx(sigma, rel=1e-5)


def test_a_circular_schwarzschild_orbit_has_the_exact_geodetic_precession(cases):
    (drawn,) = cases(kerr_gyroscope, 1)
    answer = kerr_gyroscope.solve(replace(drawn, spin=0, periapsis=10, apoapsis=10))
    orbits = 1 + answer["periapsis_advance_deg"] / 360
    assert math.radians(answer["precession_deg"]) / orbits == approx(1.026295, abs=1e-6)


@pytest.mark.parametrize("sense", [1, -1])
def test_the_gyroscope_turns_as_direct_parallel_transport_in_the_kerr_metric_says(sense):
    spin = 0.8 * sense

    def metric(r):
        return np.array(
            [
                [2 / r - 1, 0, -2 * spin / r],
                [0, r**2 / (r**2 - 2 * r + spin**2), 0],
                [-2 * spin / r, 0, r**2 + spin**2 * (1 + 2 / r)],
            ]
        )

    def rates(_, state):
        position, velocity, axis = state.reshape(3, 3)
        gradient = np.zeros((3, 3, 3))
        gradient[1] = metric(position[1] + 1e-20j).imag / 1e-20
        lowered = (gradient.transpose(1, 0, 2) + gradient.transpose(1, 2, 0) - gradient) / 2
        drift = -np.linalg.solve(metric(position[1]), lowered @ velocity)
        return np.concatenate([velocity, drift @ velocity, drift @ axis])

    def periapsis(time, state):
        return state[4] if time else 1

    periapsis.direction, periapsis.terminal = 1, True
    covector = fsolve(
        lambda p: [p @ np.linalg.inv(metric(r))[::2, ::2] @ p + 1 for r in (12, 30)], [-0.97, 4.5], xtol=1e-12
    )
    velocity = np.linalg.solve(metric(12), [covector[0], 0, covector[1]])
    radial = metric(12)[1, 1] ** -0.5
    start = [0, 12, 0, *velocity, 0, radial, 0]
    end = solve_ivp(rates, (0, 2000), start, "DOP853", events=periapsis, rtol=1e-10, atol=1e-12).y[:, -1]
    answer = kerr_gyroscope.solve(kerr_gyroscope.Case(1e6, 0.8, sense > 0, 12, 30, 8, 5.5, 9.5, 1, 10, 80))
    assert answer["period_s"] == approx(end[0] * 4.925491)
    assert answer["periapsis_advance_deg"] == approx(math.degrees(end[2]) - 360)
    turn = 2 * math.pi - math.atan2(math.copysign(math.sqrt(1 - (end[7] / radial) ** 2), end[8]), end[7] / radial)
    assert answer["precession_deg"] == approx(math.degrees(end[2] - turn))
