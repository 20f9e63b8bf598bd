import subprocess
import sys

import pytest
from scipy import stats

import assaygym

WRONG = '{"mass_msun": 1}'


def assay(*words):
    command = [sys.executable, "-c", "from assaygym.cli.main import main; main()", *words]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def run(play, tmp_path):
    """run(name, results): for each seed in turn, two samples, of which that many succeed."""

    def record(name, results, **options):
        for seed, successes in enumerate(results):
            for sample in range(2):
                path = play("RIGHT" if sample < successes else WRONG, seed=seed, provenance={"policy": name}, **options)
        return path.rename(tmp_path / f"{name}.jsonl")

    return record


def test_the_difference_is_paired_on_the_shared_tasks(run, play, tmp_path):
    before, after = [0, 1, 2, 0, 1], [1, 2, 2, 0, 2]
    a = run("a", [*before, 2])
    play(abort="provider_error", seed=5, provenance={"policy": "b"})
    b = run("b", after)
    comparison = assaygym.compare(a, b)
    expected = stats.ttest_rel([n / 2 for n in after], [n / 2 for n in before]).confidence_interval()
    assert [(row.suite, row.level) for row in comparison.rows] == [(None, None), ("stem", None), ("stem", 1)]
    row = comparison.rows[0]
    assert (row.tasks, row.better, row.worse, comparison.only_a, comparison.only_b) == (5, 3, 0, 1, 0)
    assert (row.difference, *row.interval) == pytest.approx((0.3, *expected))
    assert "+0.300" in assay("compare", a, b, "--plot", tmp_path / "levels.png")
    assert (tmp_path / "levels.png").read_bytes().startswith(b"\x89PNG")


def test_runs_of_other_tasks_or_of_several_policies_are_refused(run):
    a, b = run("a", [1]), run("b", [1], salt="other")
    with pytest.raises(ValueError, match="share no scored task"):
        assaygym.compare(a, b)
    with pytest.raises(ValueError, match="one policy"):
        assaygym.compare(a, [a, b])


def test_the_tasks_within_a_band_are_written_and_played(run, tmp_path):
    path = run("a", [0, 1, 2, 1])
    rows = assaygym.report(path, by="task")
    assert [row.rate for row in rows] == [0, 0.5, 1, 0.5]
    assert [row.score_spread for row in rows] == pytest.approx([0, 0.5**0.5, 0, 0.5**0.5])
    assay("report", path, "--by", "task", "--band", "0.2,0.8", "--out", tmp_path / "band.txt")
    assay("run", "--tasks", tmp_path / "band.txt", "--out", tmp_path / "again.jsonl")
    assert sorted(episode["task_id"][-1] for episode in assaygym.read(tmp_path / "again.jsonl")) == ["1", "3"]
