import io

import h5py
import numpy as np
from pytest import approx
from scipy.optimize import linprog, minimize
from scipy.stats import laplace

from assaygym.tasks.nasa.machine_learning_security import (
    alarm_threshold,
    alert_base_rate,
    detector_robustness,
    leaky_holdout,
    privacy_budget,
)
from assaygym.tasks.nasa.machine_learning_security.detector_robustness import Channel


def test_alert_precision_follows_from_natural_frequencies():
    # Of 100,000 connections, 100 are attacks and 90 are caught; 1% of the other 99,900 is 999.
    answer = alert_base_rate.solve(alert_base_rate.Case(900, 100, 20, 1980, 100_000, 1000, 0.25, 1000, 0))
    assert list(answer.values()) == approx([1089, 90 / 1089, 10, 270 / 99_900, False])


def test_holdout_drops_a_training_pump_under_either_spelling():
    clips = [
        "TP-0007,train,0,0",
        "tp-7,test,1,1",
        "TP-0008,test,1,0",
        "tp-8,test,1,1",
        *["tp-9,test,0,0"] * 3,
        "tp-9,test,0,1",
    ]
    log = "\n".join(["pump,split,faulty,predicted", *clips]).encode()
    assert list(leaky_holdout.analyse(io.BytesIO(log)).values()) == approx([1, (2 / 3 + 3 / 4) / 2, 0.625, 0.5])


def test_privacy_cost_is_the_worst_log_likelihood_ratio():
    def loss(shift, scale):
        return laplace.logpdf(0, scale=scale) - laplace.logpdf(shift, scale=scale)

    answer = privacy_budget.solve(privacy_budget.Case(5, 3, 50, -20, 10, 250, 6, 10, 1.3, 25, 0))
    # The worst person adds five records of −20, all counted, and falls in one band.
    assert answer["sum_epsilon"] == approx(loss(-100, 250))
    assert answer["spent_epsilon"] == approx(3 * loss(5, 50) + loss(-100, 250) + loss(1, 10))
    assert answer["spent_epsilon"] + loss(5, answer["final_scale"]) == approx(1.3)
    assert answer["error_bound"] == approx(laplace.ppf(0.975, scale=answer["final_scale"]))
    assert not answer["accurate_enough"]


def test_robustness_radii_match_general_optimisers():
    channels = (
        Channel(2, 100, 4, 108, 2),
        Channel(-1, 50, 2, 46, 6),
        Channel(3, 10, 1, 11, 9),
        Channel(0.5, 0, 5, 0, 10),
    )
    answer = detector_robustness.solve(detector_robustness.Case(channels, 3, -5, 2, 0))
    weights, bounds = np.array([2, -1, 0.5]), [(-0.5, 0.5), (-3, 3), (-2, 2)]
    silenced = {"type": "eq", "fun": lambda move: 4 + weights @ move}
    shortest = minimize(lambda move: move @ move, np.zeros(3), bounds=bounds, constraints=silenced, tol=1e-12)
    box = np.column_stack([np.vstack([np.eye(3), -np.eye(3)]), -np.ones(6)])
    flattest = linprog([0, 0, 0, 1], box, np.zeros(6), [[*weights, 0]], [-4], bounds=[*bounds, (0, None)])
    assert list(answer.values()) == approx([4, flattest.fun, shortest.fun**0.5, True])


def test_alarm_threshold_stops_at_the_review_capacity():
    file = io.BytesIO()
    with h5py.File(file, "w") as record:
        record["score"], record["malicious"] = [900, 700, 700, 500, 400, 100], [1, 1, 0, 0, 1, 0]
    # The thresholds 900, 700 and 400 raise 1, 12 and 23 alerts, and cost 201, 112 and 23.
    answer = alarm_threshold.analyse(file, days=2, kept_one_in=10, miss_cost=100, review_cost=1, reviews_per_day=6)
    assert list(answer.values()) == approx([700, 2 / 3, 6, 56, 11.5])
