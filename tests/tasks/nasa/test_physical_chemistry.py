import io
import math

import numpy as np
from pytest import approx
from scipy.integrate import solve_ivp

from assaygym.tasks.nasa.physical_chemistry import (
    calorimeter_runaway,
    solvent_recovery_flash,
    storage_kinetic_temperature,
    trapped_oxidiser_vapour,
    zirconia_purge_check,
)


def test_storage_loss_averages_rates_and_not_temperatures():
    # 52.95 kJ/mol doubles the rate from 25 to 35 °C (95 °F), so the mean rate is 1.5 × 0.1 an hour.
    log = io.BytesIO(b"hour,temperature,unit\n0,25,C\n1,95,F\n")
    answer = storage_kinetic_temperature.analyse(log, 52.949, loss_per_year=876, allowed_loss_percent=25)
    # 1/T lies log₂ 1.5 = 0.58496 of the way from 1/298.15 to 1/308.15, and exp(−0.3) = 0.74082.
    assert list(answer.values()) == approx([30, 30.770, 25.918, False], rel=1e-4)


def test_trapped_vapour_keeps_its_mass_and_is_in_equilibrium_when_warm():
    answer = trapped_oxidiser_vapour.solve(trapped_oxidiser_vapour.Case(2, 298.15, 100, 350, 150, 0))
    assert answer["closed_dissociation"] == approx(0.189, abs=5e-4)  # the textbook 19% at 25 °C and 1 bar
    moles, share = answer["trapped_g"] / 92.01, answer["warm_dissociation"]
    assert moles * 1.189 == approx(0.08068, rel=1e-3)  # 2 L of any gas at 24.79 L/mol
    dimer_bar, monomer_bar = (count * moles * 0.0831446 * 350 / 2 for count in (1 - share, 2 * share))
    assert monomer_bar**2 / dimer_bar == approx(0.148 * 30.517, rel=1e-3)  # exp(6879.6 × 4.9687e-4)
    assert answer["warm_kpa"] == approx(100 * (dimer_bar + monomer_bar))
    assert answer["relief_opens"]


def test_zirconia_cell_gives_49_6_mv_a_decade_at_1000_k():
    answer = zirconia_purge_check.solve(zirconia_purge_check.Case(726.85, 3 * 49.605 + 2, 2, 100, 209.5, 10, 0))
    assert list(answer.values()) == approx([20.95, 100, 4 * 49.605 + 2, False], rel=1e-4)


def test_flash_agrees_with_moving_moles_until_the_phases_are_in_equilibrium():
    answer = solvent_recovery_flash.solve(solvent_recovery_flash.Case((30, 35, 35), 100, 341.9, 85, 0))
    vapour_kpa = np.array([264.61, 101.325, 18.026])  # by hand, at hexane's boiling point
    masses = np.array([72.15, 86.18, 114.23])
    feed = np.array([30, 35, 35]) / masses
    gas = feed / 2
    for _ in range(2000):
        liquid = feed - gas
        gas = gas + 0.05 * (vapour_kpa / 85 * liquid / liquid.sum() - gas / gas.sum())
    shares = feed / feed.sum()
    expected = [shares @ vapour_kpa, 1 / sum(shares / vapour_kpa), gas.sum() / feed.sum(), liquid[0] / liquid.sum()]
    assert list(answer.values()) == approx([*expected, gas @ masses], rel=3e-4)


def test_calorimeter_recovers_the_kinetics_of_a_simulated_test():
    def rate_per_min(kelvin):
        return 3e-4 * math.exp(13_000 * (1 / 380 - 1 / kelvin))

    # The bulk would rise by 200 K; a bomb of the sample's heat capacity halves that.
    run = solve_ivp(lambda t, left: -left * rate_per_min(480 - 100 * left[0]), (0, 350), [1], rtol=1e-9, atol=1e-12)
    left = run.y[0, -1]
    later_k = 480 - 100 * left
    case = calorimeter_runaway.Case(4, 2, 16, 0.5, 380, 0.03, later_k, 100 * left * rate_per_min(later_k), 480, 350, 0)
    answer = calorimeter_runaway.solve(case)
    assert [answer["adiabatic_rise_k"], answer["activation_kj_per_mol"]] == approx([200, 108.088], rel=1e-5)
    for start_k, hours in ((350, answer["time_to_runaway_h"]), (answer["one_day_temperature_c"] + 273.15, 24)):
        # The estimate is the leading term of the true time, which is about 2RT/E = 6% longer.
        bulk = solve_ivp(lambda kelvin, t: [1 / (12_000 * rate_per_min(kelvin))], (start_k, 550), [0], rtol=1e-8)
        assert bulk.y[0, -1] == approx(1.06 * hours, rel=0.01)
