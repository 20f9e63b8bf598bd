import io

import numpy as np
from pytest import approx
from scipy.optimize import brentq

from assaygym.tasks.nasa.engineering_thermodynamics import (
    fairing_purge_dew_point,
    helium_bottle_fast_fill,
    helium_dewar_boiloff,
    intercooled_compressor_split,
    pressure_decay_leak,
)


def test_pressure_decay_matches_a_count_of_moles():
    case = pressure_decay_leak.Case(100, 10, (200, 195), (100, 99), (26.85, 24.85), 5, 0)
    moles = 100 / 8.314462 * (300 / 300 - 294 / 298)
    expected = [4.026846, moles * 28.0134, moles * 22414 / 600, False]
    assert list(pressure_decay_leak.solve(case).values()) == approx(expected, rel=1e-4)


def test_purge_dew_point_matches_the_steam_tables():
    # Water's vapour pressure is 4.247 kPa at 30 °C, 1.228 kPa at 10 °C and 1.706 kPa at 15 °C.
    purge_slpm = 100 * (0.8 * 4.247 - 1.706) / (1.706 - 1.228 / 5)
    answer = fairing_purge_dew_point.solve(fairing_purge_dew_point.Case(30, 80, 100, purge_slpm, 405.3, 10, 10, 0))
    assert list(answer.values()) == approx([2424, 15, 100 * (3.3976 - 1.228) / (1.228 * 0.8), False], rel=0.004)


def test_dewar_boiloff_skips_refills_and_conserves_mass():
    log = b"header\n0,200\n30,-999\n60,199.9\n300,210\n420,209.8\n"
    answer = helium_dewar_boiloff.analyse(io.BytesIO(log), capacity_l=100)
    # 100 L go from 12470 g of liquid to 1680 g of vapour, venting 100 g an hour.
    assert list(answer.values()) == approx([1, 100, 12470 * 20.7 / (107.9 * 3600), 107.9])


def test_fast_fill_of_an_empty_ideal_bottle_reaches_gamma_times_the_supply_temperature():
    case = helium_bottle_fast_fill.Case(100, 1e-6, 26.85, 40, 26.85, 0, 20, 500, 0)
    assert helium_bottle_fast_fill.solve(case, covolume=0)["settled_mpa"] == approx(20 * 3 / 5, rel=1e-4)


def test_fast_fill_matches_a_march_in_small_parcels(cases):
    for case in cases(helium_bottle_fast_fill, 4):
        kelvin, volume = case.ambient_c + 273.15, case.volume_l / 1000
        start = mass = brentq(
            lambda kg, v=volume, t=kelvin, p=case.start_mpa: p * 1e6 * (v - 0.0029 * kg) - kg * 2077 * t, 0, 9
        )
        enthalpy, parcel = 5193 * (case.supply_c + 273.15) + 2900 * case.supply_mpa, volume / 500
        while kelvin < case.stop_c + 273.15 and mass * 2077 * kelvin < case.stop_mpa * 1e6 * (volume - 0.0029 * mass):
            mass += parcel
            kelvin += parcel * (enthalpy - 3116 * kelvin) / (3116 * mass + 1000 * case.liner_kj_per_k)
        answer = helium_bottle_fast_fill.solve(case)
        assert answer["added_kg"] == approx(mass - start, rel=3e-4)
        assert answer["heat_released_kj"] == approx(
            (3.116 * mass + case.liner_kj_per_k) * (kelvin - 273.15 - case.ambient_c), rel=3e-4
        )


def test_compressor_split_matches_a_search_of_a_fine_grid(cases):
    for case in cases(intercooled_compressor_split, 6):
        middle = np.arange(150, 800, 0.01)
        ideal_first = (case.inlet_c + 273.15) * (middle / case.inlet_kpa) ** (2 / 7) - 273.15
        ideal_second = (case.cooled_c + 273.15) * (case.delivery_kpa / (middle - case.cooler_drop_kpa)) ** (
            2 / 7
        ) - 273.15
        delivery_c = case.cooled_c + (ideal_second - case.cooled_c) / case.efficiencies[1]
        work = (ideal_first - case.inlet_c) / case.efficiencies[0] + delivery_c - case.cooled_c
        best = np.where(delivery_c <= case.limit_c, work, np.inf).argmin()
        answer = intercooled_compressor_split.solve(case)
        assert answer["first_stage_outlet_kpa"] == approx(middle[best], abs=0.02)
        assert answer["limit_binds"] == (best != work.argmin())
        carried_kw = 1.005 * case.flow_kg_per_s * (delivery_c[best] - case.inlet_c)
        assert answer["power_kw"] - answer["cooler_duty_kw"] == approx(carried_kw, rel=1e-4)
