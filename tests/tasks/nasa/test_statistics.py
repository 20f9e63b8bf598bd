import io

from pytest import approx

from assaygym.tasks.nasa.statistics import correlated_replicates, detection_limit_log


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
