import csv

import pytest

import assaygym
from assaygym.trajectories import report_files
from assaygym.trajectories.estimates import cluster_interval

WRONG = '{"mass_msun": 1}'


def test_scheduled_and_scored_are_kept_apart_and_pass_at_k_is_unbiased(play):
    usage = {"usage": {"input_tokens": 10, "output_tokens": 2, "cost": 0.5}}
    for action in ("RIGHT", WRONG, WRONG, WRONG):
        play(action, provenance=usage)
    (row,) = assaygym.report(play(abort="provider_error"))
    assert (row.correct_of_scheduled, row.correct_of_scored) == (1 / 5, 1 / 4)
    assert row.outcomes == {"success": 1, "bad_format": 3, "provider_error": 1}
    # Three of the six pairs among four samples hold the one success.
    assert row.pass_at == {1: 0.25, 2: 0.5, 4: 1.0}
    assert (row.input_tokens, row.output_tokens, row.cost, row.interval) == (40, 8, 2.0, None)


def test_other_options_levels_or_sampling_are_never_pooled(play):
    play("RIGHT")
    play("RIGHT", seed=1)
    play("RIGHT", level=2)
    play("RIGHT", tools=False)
    play("RIGHT", salt="x")
    rows = assaygym.report(play("RIGHT", provenance={"sampling": {"temperature": 1}}), by=[])
    assert sorted(row.scheduled for row in rows) == [1, 1, 1, 1, 2]


def test_models_are_compared_on_the_tasks_that_both_have_scored(play):
    play(WRONG, seed=0)
    play("RIGHT", seed=1)
    play("RIGHT", seed=2)
    play("RIGHT", seed=0, provenance={"policy": "n"})
    rows = assaygym.report(play(seed=1, abort="provider_error", provenance={"policy": "n"}))
    assert [(row.group["model"], row.matched.tasks, row.matched.success_rate) for row in rows] == [
        ("m", 1, 0),
        ("n", 1, 1),
    ]


def test_intervals_resample_whole_families(play):
    for seed in range(10):
        play("RIGHT", seed=seed)
        path = play(WRONG, seed=seed, env="nasa/correlated-replicates-v0")
    (row,) = assaygym.report(path, by=[])
    assert (row.interval, row.resampled) == ((0.0, 1.0), "2 by family")


def test_the_interval_of_many_small_clusters_is_the_binomial_one():
    assert cluster_interval([(1, 1, 200), (1, 0, 200)]) == pytest.approx((0.5 - 0.049, 0.5 + 0.049), abs=0.006)


def test_named_tasks_are_excluded_and_a_misspelt_name_is_an_error(play):
    play(WRONG, seed=1)
    path = play("RIGHT")
    (row,) = assaygym.report(path, "topic", exclude=["stem/bonnor-ebert-v0:train:1:1"])
    assert (row.group["topic"], row.correct_of_scheduled) == ("astronomy", 1)
    with pytest.raises(ValueError, match="excluded"):
        assaygym.report(path, exclude=["stem/bonnor"])
    with pytest.raises(ValueError, match="grouped by 'colour'"):
        assaygym.report(path, "colour")


def test_a_models_name_stays_text_in_the_csv_and_the_plot(play, tmp_path):
    rows = assaygym.report(play("RIGHT", provenance={"policy": "=1+$\\x$", "usage": {"cost": 0.1}}))
    report_files.write_csv(rows, tmp_path / "scores.csv")
    report_files.write_plot(rows, tmp_path / "scores.png")
    (line,) = csv.DictReader((tmp_path / "scores.csv").open())
    assert (line["model"], line["pass_at_1"]) == ("'=1+$\\x$", "1.0")
    assert (tmp_path / "scores.png").read_bytes().startswith(b"\x89PNG")
