import cmath
import io
import math

import numpy as np
from pytest import approx
from scipy.integrate import solve_ivp

from assaygym.tasks.nasa.classical_mechanics import (
    isolator_stiffness_window,
    offset_sling_lift,
    sled_impact_record,
    torsion_table_inertia,
    two_plane_rotor_balance,
)


def test_sling_hangs_at_least_potential_energy_with_its_forces_in_balance(cases):
    for case in cases(offset_sling_lift):
        answer = offset_sling_lift.solve(case)
        lugs = np.array([1, -1]) * case.span_m / 2 - 1j * math.sqrt(case.leg_m**2 - case.span_m**2 / 4)
        centre = lugs.mean() + case.offset_m - 1j * case.depth_m
        turn = cmath.exp(-1j * math.radians(answer["tilt_deg"]))
        assert centre * turn == approx(-1j * abs(centre))
        pull_kn = -(lugs * turn / case.leg_m) @ [answer["near_leg_kn"], answer["far_leg_kn"]]
        assert pull_kn == approx(9.80665e-3j * case.mass_kg * case.dynamic_factor)


def test_torsion_table_recovers_a_known_inertia_and_its_sampled_scatter():
    periods = 2 * np.pi * np.sqrt(np.array([5, 5 + 6, 5 + 14 + 1]) / 100)
    answer = torsion_table_inertia.solve(torsion_table_inertia.Case(*periods, 6, 100, 100, 1, 0))
    assert (answer["stiffness_n_m_per_rad"], answer["inertia_kg_m2"]) == approx((100, 14))
    empty, standard, article = np.random.default_rng(0).normal(periods, 1e-3, (200_000, 3)).T ** 2
    assert answer["inertia_sigma_kg_m2"] == approx(np.std(6 * (article - empty) / (standard - empty)), rel=0.005)


def test_sled_record_of_a_steady_deceleration_matches_kinematics():
    rows = [f"{ms},{50 if ms < 0 else 65536 - 950}" for ms in range(-5, 151)]
    answer = sled_impact_record.analyse(io.BytesIO("\n".join(["header", *rows]).encode()), 9.80665, 100)
    # 10 g stops the sled in 0.1 s, over v²/2a.
    assert list(answer.values()) == approx([0.5, 10, -14.709975, 0.4903325])


def test_balance_weights_oppose_a_planted_unbalance():
    def polar(values):
        return tuple((abs(value), math.degrees(cmath.phase(value))) for value in values)

    rotor, runout = np.array([[5 + 1j, 1 - 2j], [-1j, 4 + 3j]]), np.array([6j, -8])
    unbalance = np.array([7j, -3 - 4j])
    runs = [polar(runout + rotor @ (unbalance + added)) for added in ([0, 0], [10, 0], [10, 12j])]
    answer = two_plane_rotor_balance.solve(two_plane_rotor_balance.Case(polar(runout), runs, polar([10, 12j]), 0))
    assert list(answer.values()) == approx([7, 270, 5, 53.130102])


def test_isolator_limits_just_meet_a_simulated_drop_and_the_road_response(cases):
    case = cases(isolator_stiffness_window, 1)[0]
    answer = isolator_stiffness_window.solve(case)
    soft, stiff = (
        math.sqrt(1000 * answer[key] * case.mounts / case.mass_kg) for key in ("least_n_per_mm", "most_n_per_mm")
    )
    drop = solve_ivp(
        lambda t, x: [x[1], 9.80665 - 2 * case.damping * soft * x[1] - soft**2 * x[0]],
        (0, 0.3),
        [0, math.sqrt(2 * 9.80665e-3 * case.drop_mm)],
        events=lambda t, x: x[1],
        rtol=1e-9,
        atol=1e-12,
    )
    assert 1000 * drop.y_events[0][0, 0] == approx(case.travel_mm)
    laplace = 2j * math.pi * case.road_hz
    mount = stiff**2 + 2 * case.damping * stiff * laplace
    assert abs(mount / (mount + laplace**2)) == approx(case.transmissibility)
