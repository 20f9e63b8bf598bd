import io
import math

import numpy as np
from pytest import approx
from scipy.integrate import solve_ivp

from assaygym.tasks.nasa.transport_phenomena import (
    catalyst_pellet_scale_up,
    membrane_polarisation,
    pouch_oxygen_ingress,
    stefan_tube_evaporation,
    tracer_residence_time,
)


def test_pouch_layers_resist_in_series():
    case = pouch_oxygen_ingress.Case(500, 15, 1, 100, 20, 80, 25, 200, 357.25, 900, 0)
    # Resistances 15 + 5 pass 20 kPa / 20 = 1 cm³/(m²·day), so 0.05 cm³ a day against 71.45 mg = 50 cm³.
    assert list(pouch_oxygen_ingress.solve(case).values()) == approx([0.05, 5, 0.07145, 1000, True])


def test_stefan_flux_empties_the_vapour_at_the_mouth_and_lowers_the_level():
    answer = stefan_tube_evaporation.solve(stefan_tube_evaporation.Case(300, 60, 30, 0.1, 800, 60, 40, 24, 0))
    flux, conductance = answer["initial_flux"], 60_000 / (8.31446 * 300) * 1e-5
    profile = solve_ivp(lambda z, y: -flux * (1 - y) / conductance, (0, 0.04), [0.5], rtol=1e-9, atol=1e-12)
    depth_m = solve_ivp(lambda t, z: flux * 0.04 / z * 0.06 / 800, (0, 86400), [0.04], rtol=1e-9, atol=1e-12).y[0, -1]
    assert profile.y[0, -1] == approx(0, abs=1e-7)
    assert answer["level_fall_mm"] == approx(1000 * depth_m - 40)
    assert answer["final_flux"] == approx(flux * 0.04 / depth_m)
    assert answer["bulk_flow_factor"] == approx(flux / (conductance * 0.5 / 0.04))


def test_tracer_moments_are_those_of_two_stirred_tanks():
    times = [-2, -1, *np.arange(0, 200, 0.25), *range(200, 1500)]
    rows = "".join(f"{time},{3 + max(time, 0) * math.exp(-time / 50)}\n" for time in times)
    answer = tracer_residence_time.analyse(io.BytesIO(f"time_s,tracer_mg_per_l\n{rows}".encode()), flow_ml_per_s=2)
    # Two tanks of 50 s have the mean 2 × 50 and the variance 2 × 50², and this pulse has the area 50².
    assert list(answer.values()) == approx([5, 100, 5000, 200], rel=1e-4)


def test_membrane_operating_point_satisfies_the_film_and_both_transport_laws():
    answer = membrane_polarisation.solve(membrane_polarisation.Case(150, 300, 25, 3, 0.5, 80, 1, 0))
    flux, wall, permeate = answer["water_flux"], answer["wall_mmol_per_l"], answer["permeate_mmol_per_l"]
    film = solve_ivp(lambda x, c: flux * (c - permeate) / 80, (0, 1), [150], rtol=1e-10)
    assert film.y[0, -1] == approx(wall)
    assert flux * permeate == approx(0.5 * (wall - permeate))
    assert flux / 3 == approx(25 - 0.04988676 * (wall - permeate)) == answer["net_driving_bar"]
    assert not answer["permeate_passes"]


def test_catalyst_scale_up_matches_tabulated_effectiveness_factors():
    # A sphere has η = 0.67164 at φ = 3 and 0.29630 at φ = 9, so k = 45 shows as 30.2237 on the bench.
    answer = catalyst_pellet_scale_up.solve(catalyst_pellet_scale_up.Case(2, 30.2237, 5, 6, 40, 0.4, 6, 0.99, 0))
    # The resistances are 0.075 s and 0.025 s, and 99% takes 4.60517 transfer units.
    assert list(answer.values()) == approx([45, 0.2963, 10, 4.60517], rel=1e-4)
