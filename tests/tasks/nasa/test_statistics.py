import io

import numpy as np
from pytest import approx
from scipy.stats import CensoredData, weibull_min

from assaygym.tasks.nasa.statistics import (
    censored_valve_life,
    correlated_replicates,
    detection_limit_log,
    interlaboratory_consensus,
    weld_defect_mix,
)


def test_correlated_replicates_reproduces_the_sources_worked_example():
    case = correlated_replicates.Case(count=20, sigma_n=2, correlation=0.1, mean_n=0, interval_s=0)
    expected = [0.58, 0.7615773, 6.8965517, 0.4472136]
    assert list(correlated_replicates.solve(case).values()) == approx(expected, abs=1e-7)


def test_detection_limit_log_keeps_the_latest_run_and_halves_the_limit():
    log = b"plate,run,residue_ng\nP1,2,8.00\nP2,1,ND\nP1,1,90.00\nP3,1,5.00\n"
    answer = detection_limit_log.analyse(io.BytesIO(log), detection_limit_ng=4, allowed_mean_ng=4.9)
    # The residues are 8, 2 and 5: mean 5, standard deviation 3.
    expected = {"non_detect_count": 1, "mean_residue_ng": 5, "standard_error_ng": 3**0.5, "room_passes": False}
    assert answer == approx(expected)


def test_weld_comparison_reverses_the_pooled_verdict():
    # Pooled, A rejects 130 of 1100 and B 195 of 1100; B is no worse on any kind of joint.
    process_a, process_b = ((90, 900), (10, 100), (30, 100)), ((5, 100), (10, 100), (180, 900))
    answer = weld_defect_mix.solve(weld_defect_mix.Case(process_a, process_b, (50, 30, 20), 0))
    variance = (25 + 81 + 84 + 118.75 + 81 + 64 / 9) * 1e-6
    assert list(answer.values()) == approx([0.14, 0.095, variance**0.5, "B"])


def test_valve_life_matches_a_general_censored_fit():
    failures, withdrawn = (12, 19, 23, 31, 38), (15, 27)
    answer = censored_valve_life.solve(censored_valve_life.Case(failures, withdrawn, 4, 40, 8, 0.01, 0))
    shape, _, scale = weibull_min.fit(CensoredData(failures, right=[*withdrawn, 40, 40, 40, 40]), floc=0)
    fitted = weibull_min(shape, scale=scale)
    assert list(answer.values()) == approx([shape, scale, fitted.ppf(0.1), fitted.cdf(8), False], rel=1e-3)


def test_consensus_of_equally_precise_laboratories_is_the_plain_mean():
    # All have u = 3, and the values' variance of 25 leaves 16 between laboratories.
    case = interlaboratory_consensus.Case(((95, 6, 2), (100, 3, 1), (105, 9, 3)), 0)
    assert list(interlaboratory_consensus.solve(case).values()) == approx([50 / 9, 4, 100, 5 / np.sqrt(3)])


def test_consensus_of_two_laboratories_has_a_closed_form():
    # 10² = 1 + 49 + 2τ², so the variances become 26 and 74.
    answer = interlaboratory_consensus.solve(interlaboratory_consensus.Case(((100, 2, 2), (110, 7, 1)), 0))
    assert list(answer.values()) == approx([2, 5, 102.6, np.sqrt(26 * 74 / 100)])
