import cmath
import math
from dataclasses import replace

import numpy as np
from pytest import approx
from scipy.integrate import dblquad, solve_ivp
from scipy.optimize import newton
from scipy.special import pro_cv

from assaygym.tasks.calculation import tolerances_apart
from assaygym.tasks.stem.astronomy import (
    bonnor_ebert,
    eccentric_insolation,
    peebles_recombination,
    strange_quark_star,
    superradiant_cloud,
)


def test_bonnor_ebert_gives_the_published_critical_mass_and_contrast(cases):
    (case,) = cases(bonnor_ebert, 1)
    answer = bonnor_ebert.solve(case)
    pressure = case.pressure_over_k * 1e6 * 1.380649e-23
    sound_speed_sq = 1.380649e-23 * case.temperature_k / (case.particle_mass * 1.6735e-27)
    mass_kg = answer["mass_msun"] * 1.98841e30
    assert mass_kg * math.sqrt(pressure) * 6.6743e-11**1.5 / sound_speed_sq**2 == approx(1.182227, abs=1e-6)
    assert answer["central_density_cm3"] * case.temperature_k / case.pressure_over_k == approx(14.04203, abs=1e-5)


def test_bonnor_ebert_flux_is_the_sum_over_sight_lines_through_a_hydrostatic_sphere(cases):
    """This works in cgs units, with Planck's law by wavelength and CODATA's radiation constants."""
    for case in cases(bonnor_ebert):
        particle_g = case.particle_mass * 1.6735e-24
        sound_speed_sq = 1.380649e-16 * case.temperature_k / particle_g
        edge_density = case.pressure_over_k / case.temperature_k * particle_g

        def balance(radius, state, sound_speed_sq=sound_speed_sq):
            log_density, mass = state
            return [-6.6743e-8 * mass / radius**2 / sound_speed_sq, 4 * math.pi * radius**2 * math.exp(log_density)]

        def edge(radius, state, edge_density=edge_density):
            return state[0] - math.log(edge_density)

        centre = [math.log(14.04203 * edge_density), 0]  # the published contrast of the critical sphere
        sphere = solve_ivp(balance, (1e10, 1e20), centre, events=edge, dense_output=True, rtol=1e-9, atol=[1e-9, 1e20])
        radius = sphere.t_events[0][0]
        nodes, weights = np.polynomial.legendre.leggauss(60)
        offsets = radius * (nodes + 1) / 2
        half_chords = np.sqrt(radius**2 - offsets**2)
        distances = np.hypot(offsets[:, None], half_chords[:, None] * nodes)
        columns = np.exp(sphere.sol(distances.ravel())[0]).reshape(distances.shape) @ weights * half_chords
        depths = columns / case.gas_to_dust * case.opacity_cm2_per_g
        solid_angles = math.pi * offsets * radius * weights / (case.distance_pc * 3.085678e18) ** 2
        wavelength = case.wavelength_um * 1e-4
        per_wavelength = 1.191042972e-5 / wavelength**5 / (math.exp(1.438776877 / wavelength / case.temperature_k) - 1)
        flux_jy = depths @ solid_angles * per_wavelength * wavelength**2 / 2.99792458e10 / 1e-23
        answer = bonnor_ebert.solve(case)
        assert [answer["flux_jy"], answer["radius_au"]] == approx([flux_jy, radius / 1.495979e13], rel=2e-5)


def test_bonnor_ebert_has_converged(cases):
    for case in cases(bonnor_ebert):
        finer = bonnor_ebert.solve(case, rtol=1e-13)
        assert tolerances_apart(bonnor_ebert.FIELDS, bonnor_ebert.solve(case), finer) < 0.1


def planck_cosmology(fudge):
    return peebles_recombination.Case(0.02237, 0.12, 0.245, fudge, 1, 0, 0, 0, 0, 0.965)


def test_recombination_without_annihilation_gives_the_three_level_history():
    answer = peebles_recombination.solve(planck_cosmology(1))
    assert peebles_recombination.saha_fraction(planck_cosmology(1), 1369.0) == approx(0.5, abs=1e-3)
    assert answer["ionised_fraction_1100"] == approx(0.1457, abs=1e-4)
    assert answer["ionised_fraction_800"] == approx(0.003737, abs=1e-6)


def test_recombination_agrees_with_camb():
    answer = peebles_recombination.solve(planck_cosmology(1.14))
    assert answer["ionised_fraction_1100"] == approx(0.1450, rel=0.02)
    assert answer["ionised_fraction_800"] == approx(0.003561, rel=0.02)
    assert answer["last_scattering_z"] == approx(1089.9, rel=1e-3)
    assert answer["damping_per_mpc"] == approx(0.1409, rel=0.01)


def test_dirac_annihilation_deposits_two_rest_energies_for_each_pair_that_meets():
    case = replace(planck_cosmology(1), mass_gev=2, s_wave=3, p_wave=5, dispersion_km_per_s=0.5, deposited_share=0.4)
    particles_per_cm3 = 0.12 * 1.053672e-5 * 1000**3 / 2 / 2  # the critical density is 1.053672e-5 h² GeV/cm³
    gev_per_cm3_s = 0.4 * particles_per_cm3**2 * (3e-26 + 5e-22 * 6 * 0.005**2) * 4
    assert peebles_recombination.deposited_w_per_m3(case, 999) / gev_per_cm3_s == approx(1.602177e-4, rel=1e-4)


def test_recombination_has_converged(cases):
    for case in cases(peebles_recombination):
        usual, finer = peebles_recombination.solve(case), peebles_recombination.solve(case, rtol=1e-11)
        assert tolerances_apart(peebles_recombination.FIELDS, usual, finer) < 0.1


def test_superradiant_mode_has_the_known_fastest_growth():
    omega = superradiant_cloud.bound_state(0.42, 0.99)
    assert omega.real == approx(0.40881, abs=1e-5)
    assert omega.imag == approx(1.504e-7, abs=1e-10)


def test_a_hole_at_the_saturation_spin_loses_nothing():
    assert superradiant_cloud.saturated_hole(0.2, 0.6896552) == approx((1, 0.6896552), abs=1e-7)


def test_cloud_self_gravity_is_the_multipole_integral_of_the_2p_density():
    def pairs(inner, outer):
        densities = (inner * outer) ** 4 * math.exp(-inner - outer) / 24**2
        return 2 * densities * (1 / outer + inner**2 / outer**3 / 25)

    assert dblquad(pairs, 0, 60, 0, lambda outer: outer)[0] == approx(superradiant_cloud.MEAN_INVERSE_SEPARATION)


def mode_by_shooting(mu, spin):
    """Mω of the 2p mode, from the radial Klein–Gordon equation itself and SciPy's spheroidal eigenvalue."""
    outer, inner = 1 + math.sqrt(1 - spin**2), 1 - math.sqrt(1 - spin**2)

    def mismatch(omega):
        decay = cmath.sqrt(mu**2 - omega**2)
        angular = pro_cv(1, 1, spin * decay.real)

        def slopes(log_height, state):
            height = math.exp(log_height)
            radius, delta = outer + height, height * (height + outer - inner)
            potential = (spin * omega) ** 2 - 2 * spin * omega + (mu * radius) ** 2 + angular
            flux_slope = (potential - ((radius**2 + spin**2) * omega - spin) ** 2 / delta) * state[0]
            return [height * state[1] / delta, height * flux_slope]

        def at_the_peak(height, flux):
            span = (math.log(height), math.log(4 / mu**2))
            return solve_ivp(slopes, span, [1 + 0j, flux], "DOP853", rtol=1e-11, atol=1e-14).y[:, -1]

        far = 60 / mu**2
        ingoing, decaying = at_the_peak(1e-9, -1j * (2 * outer * omega - spin)), at_the_peak(far, -decay * far**2)
        return ingoing[1] / ingoing[0] - decaying[1] / decaying[0]

    hydrogenic = mu * (1 - mu**2 / 8 - 17 / 128 * mu**4)
    return newton(mismatch, complex(hydrogenic), x1=hydrogenic * (1 - 1e-5), tol=1e-14)


def test_superradiant_cloud_agrees_with_shooting_and_a_spin_down_in_si_units(cases):
    g, c, hbar, sun_kg = 6.6743e-11, 299792458, 1.054571817e-34, 1.3271244e20 / 6.6743e-11
    for case in cases(superradiant_cloud):
        boson_kg, first_kg = case.boson_pev * 1.602176634e-31 / c**2, case.mass_msun * sun_kg
        omega = mode_by_shooting(g * first_kg * boson_kg / (hbar * c), case.spin) * c**3 / (g * first_kg)

        def hole(bosons, omega=omega, first_kg=first_kg, first_spin=case.spin):
            mass_kg = first_kg - bosons * hbar * omega.real / c**2
            return mass_kg, (first_spin * first_kg**2 - bosons * hbar * c / g) / mass_kg**2

        low, high = 0, case.spin * g * first_kg**2 / (hbar * c)
        for _ in range(60):
            mass_kg, spin = hole(bosons := (low + high) / 2)
            horizon_rad_per_s = spin * c**3 / (2 * g * mass_kg * (1 + math.sqrt(1 - spin**2)))
            low, high = (bosons, high) if horizon_rad_per_s > omega.real else (low, bosons)

        coupling, cloud_kg = g * mass_kg * boson_kg / (hbar * c), first_kg - mass_kg
        bohr_m = hbar / (boson_kg * c * coupling)
        # The mean of 1/r₁₂ is (2/π)∫|form factor|² dk, averaged over directions.
        inverse_separation = 2 / math.pi * dblquad(form_factor_squared, 0, 1, 0, math.inf)[0] / bohr_m
        shift_hz = -g * cloud_kg * boson_kg * inverse_separation / hbar / math.pi
        frequency_hz = mode_by_shooting(coupling, spin).real * c**3 / (g * mass_kg) / math.pi + shift_hz
        power_w = (484 + 9 * math.pi**2) / 23040 * (cloud_kg / mass_kg) ** 2 * coupling**14 * c**5 / g
        flux = power_w / (4 * math.pi * (case.distance_kpc * 3.085678e19) ** 2)
        strain = math.sqrt(16 * math.pi * g * flux / c**3) / (2 * math.pi * frequency_hz)  # Isaacson's flux
        expected = {"growth_time_s": 1 / (2 * omega.imag), "boson_number": bosons, "shift_hz": shift_hz}
        expected |= {"frequency_hz": frequency_hz, "strain": strain}
        assert tolerances_apart(superradiant_cloud.FIELDS, superradiant_cloud.solve(case), expected) < 0.1


def form_factor_squared(wavenumber, cosine):
    """The density of |2,1,1⟩ is (x² + y²)·exp(−r)/(64π), and exp(−r) has the transform 8π/(1 + k²)²."""
    return (1 / (1 + wavenumber**2) ** 3 - 3 * wavenumber**2 * (1 - cosine**2) / (1 + wavenumber**2) ** 4) ** 2


def test_superradiant_cloud_has_converged(cases):
    for case in [*cases(superradiant_cloud), superradiant_cloud.Case(9, 0.99, 2.3, 1, 1)]:
        usual, finer = superradiant_cloud.solve(case), superradiant_cloud.solve(case, terms=30000)
        assert tolerances_apart(superradiant_cloud.FIELDS, usual, finer) < 0.1


def test_strange_star_has_the_known_maximum_mass_and_radius(cases):
    case = replace(cases(strange_quark_star, 1)[0], bag_mev_per_fm3=60, central_mev_per_fm3=19.25 * 60)
    answer = strange_quark_star.solve(case)
    assert [answer["mass_msun"], answer["maximum_mass_msun"]] == approx([1.9637, 1.9637], abs=1e-4)
    assert answer["radius_km"] == approx(10.710, abs=1e-3)


def test_strange_star_without_a_plasma_cutoff_is_a_redshifted_black_body(cases):
    case = replace(cases(strange_quark_star, 1)[0], plasma_mev=0)
    answer = strange_quark_star.solve(case)
    redshift = 1 / math.sqrt(1 - 2.95325 * answer["mass_msun"] / answer["radius_km"])
    angle = answer["radius_km"] * redshift / (answer["distance_kpc"] * 3.085678e16)
    expected = 5.670374e-8 * (case.surface_mev * 1.160452e10 / redshift) ** 4 * angle**2
    assert answer["flux_w_per_m2"] == approx(expected, rel=1e-5)


def test_strange_star_has_converged(cases):
    for case in cases(strange_quark_star):
        usual, finer = strange_quark_star.solve(case), strange_quark_star.solve(case, rtol=1e-12)
        assert tolerances_apart(strange_quark_star.FIELDS, usual, finer) < 0.1


def test_eccentric_orbit_gives_the_elliptic_integral_averages(cases):
    answer = eccentric_insolation.solve(replace(cases(eccentric_insolation, 1)[0], eccentricity=0.5))
    assert answer["flux_averaged_k"] / answer["circular_k"] == approx(1.0366146, abs=1e-7)
    assert answer["time_averaged_k"] / answer["circular_k"] == approx(0.9833427, abs=1e-7)


def test_eccentric_peak_agrees_with_integrating_newtons_law_for_many_orbits():
    case = eccentric_insolation.Case(1, 1, 1, 0.6, 0.3, 0.8, 15, 1)
    year_s = 365.256898 * 86400

    def heating(_, state):
        absorbed = 0.7 * 1361.166 / 4 / (state[0] ** 2 + state[1] ** 2)
        return (absorbed - 0.8 * 5.670374e-8 * state[4] ** 4) * year_s / 15e6

    def motion(years, state):
        return [*state[2:4], *(-4 * math.pi**2 * state[:2] / np.hypot(*state[:2]) ** 3), heating(years, state)]

    heating.direction = -1
    path = solve_ivp(motion, (0, 4.5), [0.4, 0, 0, 4 * math.pi, 280], "DOP853", events=heating, rtol=1e-10, atol=1e-10)
    answer = eccentric_insolation.solve(case)
    assert answer["peak_k"] == approx(path.y_events[0][-1][4], rel=1e-5)
    assert answer["lag_days"] == approx((path.t_events[0][-1] - 4) * year_s / 86400, rel=1e-4)
    assert answer["periastron_w_per_m2"] == approx(1361.166 / 0.16, rel=1e-5)


def test_eccentric_insolation_has_converged(cases):
    for case in cases(eccentric_insolation):
        usual, finer = eccentric_insolation.solve(case), eccentric_insolation.solve(case, rtol=1e-11)
        assert tolerances_apart(eccentric_insolation.FIELDS, usual, finer) < 0.1
