import io
import itertools
import math

import h5py
import numpy as np
from pytest import approx
from scipy.optimize import curve_fit

from assaygym.tasks.nasa.scientific_mathematics import (
    balance_crosstalk,
    flow_reconciliation,
    grid_convergence,
    oscillator_drift_fit,
    quaternion_alignment,
)


def test_oscillator_fit_resolves_millihertz_at_ten_megahertz():
    file = io.BytesIO()
    with h5py.File(file, "w") as record:
        # The line 10 + 2 × day, with the residuals 1, −1, −1 and 1, which are orthogonal to it.
        record["unix_time_s"] = 1_700_000_000 + 86400 * np.array([0, 1, 5, 6])
        record["frequency_hz"] = 1e7 + np.array([11, 11, 19, 23]) / 1000
    assert list(oscillator_drift_fit.analyse(file, forecast_days=4).values()) == approx([16, 2, 2, 30], rel=1e-5)


def test_quaternion_error_is_in_the_commanded_axes_whatever_its_sign():
    # A quarter turn about z, then 4° about the table's own x, multiplied out by hand, negated and not normalised.
    cosine, sine = math.cos(math.radians(2)), math.sin(math.radians(2))
    answer = quaternion_alignment.solve(quaternion_alignment.Case((1, 0, 0, 1), (-sine, -sine, -cosine, -cosine), 3, 0))
    assert answer.pop("error_vector_deg") == approx([4, 0, 0], abs=1e-9)
    assert list(answer.values()) == approx([4, 4, False])


def test_quaternion_roll_leaves_the_boresight_alone():
    answer = quaternion_alignment.solve(quaternion_alignment.Case((1, 0, 0, 0), (0, 0, 1, 1), 3, 0))
    assert [answer["total_error_deg"], answer["boresight_error_deg"]] == approx([90, 0], abs=1e-5)


def test_balance_error_is_that_of_the_worst_corner():
    # C = [[3, 0], [4, 5]] has the singular values √45 and √5, and reads (300, 500) for the loads (100, 20).
    answer = balance_crosstalk.solve(balance_crosstalk.Case((3, 4), (0, 5), (300, 500), (6, 10), 3, 0))
    corners = [abs((second - 4 * first / 3) / 5 - 20) for first, second in itertools.product((294, 306), (490, 510))]
    assert list(answer.values()) == approx([100, 20, 3, max(corners), False])


def test_grid_convergence_recovers_a_manufactured_error():
    # 1000 − 8h² on cells of size 1, 1.5 and 3. A quarter of the error takes eight times the cells.
    answer = grid_convergence.solve(grid_convergence.Case((2700, 800, 100), (992, 982, 928), 250 / 992, 0))
    assert list(answer.values()) == approx([2, -8, 1000 / 992, 21.6])


def test_reconciliation_matches_a_fit_of_the_three_free_flows():
    readings, sigmas = (205, 60, 138, 92, 49), (4, 1, 3, 2, 1.5)
    covariance = np.diag(np.square(sigmas))
    covariance[0, 2] = covariance[2, 0] = 6

    def meters(_, supply, first, second):
        return np.array([supply, supply - first - second, first + second, first, second])

    best, spread = curve_fit(meters, range(5), readings, p0=[200, 90, 50], sigma=covariance, absolute_sigma=True)
    residual = readings - meters(None, *best)
    answer = flow_reconciliation.solve(flow_reconciliation.Case(readings, sigmas, 0.5, 0))
    assert answer["reconciled_flows"] == approx(meters(None, *best))
    assert answer["supply_sigma"] == approx(spread[0, 0] ** 0.5, rel=1e-5)
    assert answer["chi_square"] == approx(residual @ np.linalg.solve(covariance, residual))
