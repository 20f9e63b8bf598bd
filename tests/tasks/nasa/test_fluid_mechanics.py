import io
import math

import numpy as np
from pytest import approx

from assaygym.tasks.nasa.fluid_mechanics import (
    deluge_branch_flows,
    duct_pitot_traverse,
    nitrogen_vent_choking,
    oxygen_pump_suction_margin,
    valve_slam_surge,
)


def test_suction_margin_matches_a_budget_in_pascals():
    case = oxygen_pump_suction_margin.Case(100, 100, 120, 1000, 9, 2, 100, 4, 10 * math.pi, 5 * math.pi, 1.5, 1.5, 0)
    # At 4 m/s the line loses 32 kPa. 80 + 19.613 − 32 kPa are left, and 9 m or 88.260 kPa are needed.
    expected = [32 / 9.80665, 67.6133 / 9.80665, 100 + 88.25985 - 67.6133, False]
    assert list(oxygen_pump_suction_margin.solve(case).values()) == approx(expected)


def test_surge_stores_the_columns_kinetic_energy_in_liquid_and_wall(cases):
    for case in cases(valve_slam_surge):
        answer = valve_slam_surge.solve(case)
        surge_pa, area_m2 = 1000 * (answer["peak_gauge_kpa"] - case.line_gauge_kpa), math.pi * case.bore_mm**2 / 4e6
        hoop_pa = 1e6 * answer["hoop_stress_mpa"] * (1 - case.line_gauge_kpa / answer["peak_gauge_kpa"])
        wall_m2 = math.pi * case.bore_mm * case.wall_mm / 1e6
        stored_j_per_m = surge_pa**2 / (2e9 * case.bulk_gpa) * area_m2 + hoop_pa**2 / (2e9 * case.pipe_gpa) * wall_m2
        momentum_per_m = case.density * case.flow_l_per_s / 1000
        assert stored_j_per_m == approx(momentum_per_m**2 / (2 * case.density * area_m2))
        assert surge_pa * area_m2 * answer["round_trip_ms"] / 2000 == approx(momentum_per_m * case.length_m)
        assert case.closing_ms < answer["round_trip_ms"]


def test_traverse_of_a_gusty_parabolic_profile_gives_half_the_centre_speed():
    samples = [(mm, 20 * (1 - (mm / 200) ** 2) * gust) for mm in range(200) for gust in (0.8, 1.2)]
    rows = ["header", "0,9999,1", *(f"{mm},{speed**2 / 2},0" for mm, speed in samples)]
    answer = duct_pitot_traverse.analyse(io.BytesIO("\n".join(rows).encode()), 200, -3.885, 90, 26.85)  # 1 kg/m³
    assert list(answer.values()) == approx([20, 10, 0.4 * math.pi], rel=1e-4)


def test_deluge_flows_close_the_energy_balance_of_each_branch(cases):
    for case in cases(deluge_branch_flows):
        answer = deluge_branch_flows.solve(case)
        flows = np.array([answer["deflector_l_per_s"], answer["tower_l_per_s"]]) / 1000
        length, bore_mm, minor, height = np.array(case.branches).T
        speed = flows / (np.pi * bore_mm**2 / 4e6)
        # Swamee and Jain's factor is within about 2% of Haaland's.
        friction = 0.25 / np.log10(case.roughness_mm / bore_mm / 3.7 + 5.74 / (1000 * speed * bore_mm) ** 0.9) ** 2
        heads = height + (1000 * friction * length / bore_mm + minor) * speed**2 / 19.6133
        assert heads == approx(answer["pump_head_m"], rel=0.006)
        assert answer["pump_head_m"] == approx(case.shutoff_m - case.droop * flows.sum() ** 2)
        assert answer["shaft_kw"] * case.efficiency == approx(9.80665 * flows @ heads, rel=0.006)


def test_vent_matches_the_fanno_and_isentropic_tables():
    # fL*/D is 5.2993 at Mach 0.3 and 1.0691 at 0.5; p/p* is 3.6191 and 2.1381; p/p0 is 0.93947 at Mach 0.3.
    choked = nitrogen_vent_choking.solve(nitrogen_vent_choking.Case(400, 100, 300, 20, 5.2993, 0.02, 0))
    exit_pa, area_m2 = 5e5 * 0.93947 / 3.6191, math.pi * 1e-4
    flow = 0.68473 * 5e5 * area_m2 / 2.0351 / math.sqrt(296.8 * 300)  # A/A* is 2.0351
    assert list(choked.values()) == approx([True, 0.3, flow, (2.4 * exit_pa - 1e5) * area_m2], rel=1e-4)
    gauge_kpa = 100 * 3.6191 / 2.1381 / 0.93947 - 100
    open_ended = nitrogen_vent_choking.solve(nitrogen_vent_choking.Case(gauge_kpa, 100, 300, 20, 4.2302, 0.02, 0))
    assert not open_ended["choked"]
    assert (open_ended["inlet_mach"], open_ended["reaction_n"]) == approx((0.3, 1.4e5 * 0.25 * area_m2), rel=1e-4)
