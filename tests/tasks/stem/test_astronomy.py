import math

from pytest import approx

from assaygym.tasks.calculation import tolerances_apart
from assaygym.tasks.stem.astronomy import bonnor_ebert


def test_bonnor_ebert_gives_the_published_critical_mass_and_contrast(cases):
    (case,) = cases(bonnor_ebert, 1)
    answer = bonnor_ebert.solve(case)
    pressure = case.pressure_over_k * 1e6 * 1.380649e-23
    sound_speed_sq = 1.380649e-23 * case.temperature_k / (case.particle_mass * 1.6735e-27)
    mass_kg = answer["mass_msun"] * 1.98841e30
    assert mass_kg * math.sqrt(pressure) * 6.6743e-11**1.5 / sound_speed_sq**2 == approx(1.182227, abs=1e-6)
    assert answer["central_density_cm3"] * case.temperature_k / case.pressure_over_k == approx(14.04203, abs=1e-5)


def test_bonnor_ebert_has_converged(cases):
    for case in cases(bonnor_ebert):
        finer = bonnor_ebert.solve(case, rtol=1e-13)
        assert tolerances_apart(bonnor_ebert.FIELDS, bonnor_ebert.solve(case), finer) < 0.1
