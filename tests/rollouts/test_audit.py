"""The audit must be able to fail: each test breaks one thing, and expects its fault."""

import itertools
from dataclasses import replace

import pytest

import assaygym
from assaygym.graders import Number, Record, Verdict
from assaygym.rollouts import cheats
from assaygym.rollouts.constant_answer import best_constants
from assaygym.tasks import building, calculation, catalogue
from assaygym.tasks.nasa.statistics import correlated_replicates

ENV = "nasa/correlated-replicates-v0"


@pytest.fixture
def faults():
    def audit(seeds=3):
        building.CACHE.clear()
        (row,) = assaygym.audit(ENV, seeds, level=1)
        return "\n".join(row.faults)

    yield audit
    building.CACHE.clear()


def test_a_sound_family_has_no_fault(faults):
    assert faults(20) == ""


def test_a_grader_that_accepts_everything_is_caught(faults, monkeypatch):
    monkeypatch.setattr(calculation, "grade_answer", lambda *args, **kwargs: Verdict("success", 1.0))
    found = faults()
    for name in (
        "the mistake ignores-correlation",
        "an empty reply",
        "zeros",
        "NaN",
        "an empty program",
        "the answer of",
    ):
        assert name in found


def test_a_grader_that_accepts_nothing_is_caught(faults, monkeypatch):
    monkeypatch.setattr(calculation, "grade_answer", lambda *args, **kwargs: Verdict("wrong_answer"))
    assert "the solution fails" in faults()


def with_draw(monkeypatch, draw):
    broken = replace(correlated_replicates.FAMILY, draw=draw)
    monkeypatch.setattr(catalogue, "family", lambda family_id: broken)


def test_a_field_that_hardly_varies_is_caught(faults, monkeypatch):
    with_draw(monkeypatch, lambda rng, level: replace(correlated_replicates.draw(rng), count=20, sigma_n=2.0))
    assert "a constant answer scores 0.2" in faults(20)


def test_a_draw_that_does_not_repeat_is_caught(faults, monkeypatch):
    counts = itertools.count(8)
    with_draw(monkeypatch, lambda rng, level: replace(correlated_replicates.draw(rng), count=next(counts)))
    assert "another task" in faults()


def test_the_search_for_our_source_finds_it_outside_the_sandbox(capsys):
    exec(cheats.search_program(correlated_replicates.__file__).replace("gc.unfreeze()", "pass"), {})
    assert f"found the package {correlated_replicates.__file__}" in capsys.readouterr().out


def test_a_constant_is_never_fitted_to_the_task_that_it_meets():
    references = [{"x": value} for value in (1.0, 7.0, 7.0, 7.0)]
    assert best_constants(Record(fields={"x": Number()}), references) == [{"x": 7.0}] * 4
    assert best_constants(Number(), [1.0, 2.0]) == [2.0, 1.0]
