import io
import math

import numpy as np
from pytest import approx
from scipy.integrate import quad, solve_ivp

from assaygym.tasks.nasa.electromagnetics import (
    earth_field_null_coils,
    feedthrough_field_migration,
    radiated_emissions_scan,
    solenoid_valve_pull_in,
    uplink_waveguide_run,
)


def test_null_coils_match_the_biot_savart_integral():
    answer = earth_field_null_coils.solve(earth_field_null_coils.Case(2, 1.2, 50, 50, 30, 10, 45, 9, 0))
    # Eight sides, each 1 m from the axis and 0.6 m from the midplane; 800 m of wire make 8 Ω cold.
    ut_per_a = 0.1 * 50 * 8 * quad(lambda along: (along**2 + 1.36) ** -1.5, -1, 1)[0]
    assert list(answer.values()) == approx([ut_per_a, 25 / ut_per_a, 25 / ut_per_a * 8.786, True])


def test_waveguide_matches_the_handbook_figures_for_copper_wr90():
    answer = uplink_waveguide_run.solve(uplink_waveguide_run.Case(22.86, 10.16, 10, 10, 58, 1, 0))
    # At 10 GHz it loses 0.108 dB/m (0.0125 Np/m), and its guide wavelength is 39.7 mm against 29.98 mm in vacuum.
    assert list(answer.values()) == approx([33.356 * 39.7 / 29.98, 1.08, 220.5, 25], rel=0.005)


def test_emissions_scan_ignores_ambients_and_finds_the_notch_violation():
    scan = b"header\n200,90,90.5\n400,30,40\n700,0,45\n"
    answer = radiated_emissions_scan.analyse(io.BytesIO(scan), (10, 18, 20, 24), 2, 20, 50, (400, 450), 37)
    # The corrections cancel at 400 MHz, and leave √(100² − 1000) µV/m against a limit of 70.795.
    assert list(answer.values()) == approx([2, 400, 94.8683, 20 * math.log10(70.795 / 94.8683), False], rel=1e-4)


def test_solenoid_matches_a_hand_calculation_at_one_tesla():
    # At 1 T the gaps take 795.775 A and the iron, at half its permeability, 159.155 A: 0.95493 A in 1000 turns.
    bus_v = 0.95493 * 20 * 1.393
    case = solenoid_valve_pull_in.Case(1000, 20, 120, bus_v, 40 * math.pi, 0.5, 100, 1000, 2, 15, 2, 10 / math.pi, 0)
    # The load of 25 N needs 0.5 T, and so 397.887 + 53.052 A.
    assert list(solenoid_valve_pull_in.solve(case).values()) == approx([1, 100, 0.450939 * 27.86, True], rel=1e-5)


def test_feedthrough_matches_integrating_the_charge_on_the_interface(cases):
    case = cases(feedthrough_field_migration, 1)[0]
    core, interface, sheath = case.radii_mm
    inner, outer = 8.8541878e3 * np.array(case.permittivities)  # fF/m
    spans = [math.log(interface / core), math.log(sheath / interface)]

    def field_times_radius(charge, kilovolts):
        return np.linalg.solve([spans, [-inner, outer]], [kilovolts, charge])

    def inflow(time, charge):
        return np.subtract(*(field_times_radius(charge[0], case.voltage_kv) * case.conductivities_fs_per_m))

    charge = solve_ivp(inflow, (0, 60 * case.hold_min), [0], rtol=1e-9).y[0, -1]
    answer = feedthrough_field_migration.solve(case)
    assert answer["inner_start_kv_per_mm"] == approx(field_times_radius(0, case.voltage_kv)[0] / core)
    assert answer["outer_end_kv_per_mm"] == approx(field_times_radius(charge, case.voltage_kv)[1] / interface)
    assert answer["trapped_kv"] == approx(field_times_radius(charge, 0)[1] * spans[1])
