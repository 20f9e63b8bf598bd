from pathlib import Path

import pytest

import assaygym

WORK = "```python\nimport random\nprint(random.random())\n1 / 0\n```"


def statuses(path, **options):
    return [result.status for result in assaygym.replay(path, **options)]


@pytest.mark.parametrize("mode", ["full", "verdicts", "regrade"])
def test_successes_failures_and_aborted_episodes_all_match(play, mode):
    play(WORK, "RIGHT", max_turns=3)
    play('{"mass_msun": 1}', reward="partial")
    play(WORK, WORK, max_turns=2)
    play(WORK, max_turns=3, abort="token_limit")
    assert statuses(play(abort="provider_error"), mode=mode) == ["match"] * 5


@pytest.mark.parametrize(
    ("change", "full", "verdicts", "regrade"),
    [
        (lambda e: e["steps"][0].update(observation="0.5\n"), "output_differs", "match", "match"),
        (lambda e: e["steps"][0]["replies"][0].update(content="0.5\n"), "output_differs", "match", "match"),
        (lambda e: e.update(prompt="Another"), "output_differs", "match", "match"),
        (lambda e: e["steps"][0].update(reward=0.5), "verdict_differs", "verdict_differs", "match"),
        (lambda e: e["steps"][1].update(reward=0.0), *["verdict_differs"] * 3),
        (lambda e: e["steps"][1].update(action="{}"), *["verdict_differs"] * 3),
        (lambda e: e["verdict"]["checks"].update(flux_jy=0.0), *["verdict_differs"] * 3),
        (lambda e: e["steps"].pop(), *["verdict_differs"] * 3),
        (lambda e: e.update(digest="0" * 64), *["task_changed"] * 3),
    ],
)
def test_each_kind_of_difference_is_told_apart(play, edit, change, full, verdicts, regrade):
    path = edit(play(WORK, "RIGHT", max_turns=3), change)
    assert [statuses(path, mode=mode) for mode in ("full", "verdicts", "regrade")] == [[full], [verdicts], [regrade]]


def test_the_first_difference_is_shown(play, edit):
    path = edit(
        play("```python\nprint('a\\nb')\n```", "RIGHT", max_turns=3),
        lambda e: e["steps"][0].update(observation="a\nc\n"),
    )
    (result,) = assaygym.replay(path)
    assert result.difference == r"step 1's observation, at line 2, was recorded as 'a\nc\n' and is now 'a\nb\n'"


def test_a_salted_episode_needs_its_own_salt(play):
    play("RIGHT")
    path = play("RIGHT", salt="ours")
    assert statuses(path, salt="ours") == ["match", "match"]
    for salt in (None, "theirs"):
        with pytest.raises(ValueError, match="--salt"):
            statuses(path, salt=salt)


def test_a_file_of_format_version_1_opens_whole_and_replays():
    path = Path(__file__).with_name("format-version-1.jsonl")
    outcomes = [episode["verdict"]["outcome"] for episode in assaygym.read(path)]
    assert outcomes == ["success", "success", "success", "wrong_answer", "provider_error"]
    assert statuses(path, mode="verdicts", salt="kept") == ["match"] * 5


@pytest.mark.parametrize(
    ("recorded", "status", "nearly"),
    [
        ("[ 1.23456789 -2.5e-17] 7 v1.5\n", "match", False),
        ("[1.234567895   3.1e-16 ] 7 v1.5\n", "match", True),
        ("[ 1.2346 -2.5e-17] 7 v1.5\n", "output_differs", False),
        ("[-1.23456789 -2.5e-17] 7 v1.5\n", "output_differs", False),
        ("[ 1.23456789 -2.5e-17] 8 v1.5\n", "output_differs", False),
        ("[ 1.23456789] 7 v1.5\n", "output_differs", False),
    ],
)
def test_the_last_digits_of_a_float_may_differ_and_are_counted_apart(play, edit, recorded, status, nearly):
    path = play("```python\nprint('[ 1.23456789 -2.5e-17] 7 v1.5')\n```", "RIGHT", max_turns=3)
    (result,) = assaygym.replay(edit(path, lambda e: e["steps"][0].update(observation=recorded)))
    assert (result.status, result.last_digits_differ) == (status, nearly)
