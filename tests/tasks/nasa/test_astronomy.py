import io
import math

import h5py
import numpy as np
from pytest import approx
from scipy.integrate import solve_ivp

from assaygym.tasks.nasa.astronomy import (
    asteroid_exposure_plan,
    infrared_ramp_rates,
    photometry_release_rerun,
    planetary_radar_predicts,
    transit_ephemeris_window,
)


def test_exposure_plan_matches_a_hand_calculation():
    case = asteroid_exposure_plan.Case(60, 8, 3, 1, 50, 20, 3, 2, 5, 8, 30, 1)
    # The sky rate is hypot(4, 3) = 5"/min, so 12 s. Signal 600, variance 600 + 20·(72 + 25) = 2540: 6.35 frames.
    assert list(asteroid_exposure_plan.solve(case).values()) == approx([12, 11.9051, 7, 140], rel=1e-5)


def test_transit_window_matches_sampled_ephemerides():
    case = transit_ephemeris_window.Case(2458000.0, 10.0, 6, 3, -0.6, 2, 60002.0, 0)
    answer = transit_ephemeris_window.solve(case)
    # The run starts at JD 2460002.5, 7.5 days before transit 201.
    assert (answer["transit_number"], answer["wait_h"]) == approx((201, 180))
    errors_min = np.random.default_rng(0).multivariate_normal([0, 0], [[36, -0.18], [-0.18, 0.0025]], 100_000)
    sigma_min = (errors_min @ [1, 201]).std()
    assert (answer["timing_sigma_min"], answer["window_h"]) == approx((sigma_min, 2 + sigma_min / 10), rel=0.01)


def test_release_uses_revisions_published_by_its_date_and_no_later_ones():
    table = [
        ("2031-01-01", "2031-02-01", 1),
        ("2031-01-01", "2031-08-01", 2),
        ("2031-05-01", "2031-06-01", 3),
        ("2031-05-01", "2032-06-01", 4),
    ]
    frames = b"date,exposure_s,airmass,net_counts\n2031-04-30,10,2,100\n2031-05-01,20,2,200\n"
    answer = photometry_release_rerun.analyse(io.BytesIO(frames), table, "2032-01-01", extinction=1.25)
    # 2.5 mag is a factor of ten, so the fluxes are 200 and 300.
    assert answer["frames_per_calibration"] == [0, 1, 1, 0]
    assert (answer["mean_flux_mjy"], answer["flux_scatter_mjy"]) == approx((250, 70.71068))


def test_ramp_rates_skip_jumps_saturation_and_flagged_pixels():
    file = io.BytesIO()
    with h5py.File(file, "w") as store:
        store["raw"] = np.array([[1100, 2100, 3100, 9000, 9000], [200, 300, 2400, 2500, 2600], [1] * 5], dtype="u2")
        store["bias"], store["quality"] = [100, 100, 0], [0, 2, 4]
    answer = infrared_ramp_rates.analyse(file, 9000, nonlinearity_ppm=1, gain=2, read_interval_s=2)
    # The first pixel steps by 1003 and 1005; the second by 100.03, a jump, 100.47 and 100.49.
    assert list(answer.values()) == approx([2, 1, (1004 + 100.33) / 2, 1004])


def test_radar_predicts_match_an_integrated_orbit(cases):
    for case in cases(planetary_radar_predicts):
        rate, perihelion = 2 * math.pi / 365.25, case.axis_au * (1 - case.eccentricity)
        start = [perihelion, 0, 0, rate * math.sqrt(2 / perihelion - 1 / case.axis_au)]
        days = case.since_perihelion_d + np.array([-0.01, 0, 0.01])
        orbit = solve_ivp(
            lambda t, s, gm: [*s[2:], *(-gm * s[:2] / np.hypot(*s[:2]) ** 3)],
            (0, 99),
            start,
            t_eval=days,
            args=(rate**2,),
            rtol=1e-10,
            atol=1e-12,
        )
        asteroid = orbit.y[0] + 1j * orbit.y[1]
        earth = np.exp(1j * (math.radians(case.earth_longitude_deg) + rate * (days - days[1])))
        delay_s = 2 * 499.004784 * abs(asteroid - earth)
        stretch = (delay_s[2] - delay_s[0]) / (0.02 * 86400)
        expected = [abs(asteroid[1]), delay_s[1], stretch * 149896.229, -stretch * case.carrier_mhz * 1000]
        assert list(planetary_radar_predicts.solve(case).values()) == approx(expected, rel=1e-5)
