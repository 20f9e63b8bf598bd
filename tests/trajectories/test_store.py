import fcntl
import gzip
import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import assaygym
from assaygym.trajectories import store

APPENDER = """
import sys
from assaygym.trajectories import store
episode, = store.read(sys.argv[1])
episode["prompt"] *= 100
for number in range(int(sys.argv[3])):
    store.append(sys.argv[2], episode)
    print(number, flush=True)
"""


def appender(source, target, count, prelude=""):
    command = [sys.executable, "-c", prelude + APPENDER, source, target, str(count)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_processes_append_whole_lines_to_one_file(play, tmp_path):
    source, target = play("RIGHT"), tmp_path / "all.jsonl"
    for process in [appender(source, target, 40) for _ in range(3)]:
        process.communicate()
    assert len(list(assaygym.read(target))) == 120


@pytest.mark.filterwarnings("ignore::assaygym.trajectories.store.TornLine")
def test_every_finished_episode_outlives_kill_9(play, tmp_path):
    process = appender(play("RIGHT"), tmp_path / "all.jsonl", 2000)
    finished = [process.stdout.readline() for _ in range(20)]
    process.send_signal(signal.SIGKILL)
    finished += process.communicate()[0].split()
    assert len(list(assaygym.read(tmp_path / "all.jsonl"))) >= len(finished)


@pytest.mark.filterwarnings("error")
def test_a_full_disk_raises_and_leaves_only_whole_episodes(play, tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))"
    finished, errors = appender(play("RIGHT"), tmp_path / "all.jsonl", 50, limit).communicate()
    assert "OSError" in errors
    assert len(list(assaygym.read(tmp_path / "all.jsonl"))) == len(finished.split()) > 0


def test_a_torn_line_is_reported_and_spoils_no_later_episode(play):
    path = play("RIGHT")
    path.write_bytes(path.read_bytes() + path.read_bytes()[:300])
    play("no idea")
    with pytest.warns(store.TornLine, match="run.jsonl:2"):
        assert [episode["verdict"]["success"] for episode in assaygym.read(path)] == [True, False]


def test_gzip_and_a_file_saved_on_windows_read_like_the_clean_one(play, tmp_path):
    clean = play("RIGHT")
    (tmp_path / "run.JSONL.GZ").write_bytes(gzip.compress(clean.read_bytes()))
    (tmp_path / "saved.jsonl").write_bytes(b"\xef\xbb\xbf\r\n" + clean.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert list(assaygym.read(tmp_path / "run.JSONL.GZ", tmp_path / "saved.jsonl")) == list(assaygym.read(clean)) * 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda episode: episode.update(format_version=2), "format_version 2 is unknown.*upgrade"),
        (lambda episode: episode.pop("format_version"), "not a trajectory"),
        (lambda episode: episode["steps"][0].pop("reward"), "steps.0.reward: Field required"),
    ],
)
def test_a_line_that_is_no_episode_is_named(play, edit, change, message):
    with pytest.raises(ValueError, match=f"run.jsonl:1: .*{message}"):
        list(assaygym.read(edit(play("RIGHT"), change)))


@pytest.mark.filterwarnings("ignore::assaygym.trajectories.store.TornLine")
def test_a_line_cut_anywhere_is_torn_and_one_with_a_typo_is_an_error(play):
    path = play("🧪 null")
    line = path.read_text().strip()
    for cut in range(2, len(line)):
        path.write_text(line[:cut])
        assert list(assaygym.read(path)) == []
    for typo in (line.replace('"reward": 0.0', '"reward": 0,0'), line[:-1] + ",}"):
        path.write_text(typo)
        with pytest.raises(ValueError, match="not JSON Lines"):
            list(assaygym.read(path))


def test_labels_are_made_readable_or_refused_before_any_step(play, tmp_path):
    labels = {"policy": tmp_path, "system_prompt": None, "sampling": {"temperature": np.float32(0.5)}}
    (episode,) = assaygym.read(play("RIGHT", provenance=labels))
    assert (episode["provenance"]["policy"], episode["provenance"]["sampling"]) == (str(tmp_path), {"temperature": 0.5})
    with pytest.raises(ValueError, match="sampling"):
        play(provenance={"sampling": 0.5})


@pytest.mark.parametrize("text", ["my notes\n", '{"question_id": 7}\n'])
def test_another_kind_of_file_is_not_appended_to(play, tmp_path, text):
    (tmp_path / "run.jsonl").write_text(text)
    with pytest.raises(ValueError, match="not a trajectory file"):
        play("RIGHT")
    assert (tmp_path / "run.jsonl").read_text() == text


def test_a_record_holds_no_salt_feedback_or_reference(play):
    path = play('{"mass_msun": 1}', salt="our private string")
    env = assaygym.envs.registration.make("stem/bonnor-ebert-v0", salt="our private string")
    env.reset(seed=0)
    secrets = ["our private string", "feedback", json.dumps(env.task.private.reference["radius_au"])[:6]]
    assert [secret for secret in secrets if secret in path.read_text()] == []


@pytest.mark.parametrize(
    "change",
    [
        lambda e: e["verdict"].update(score=float("nan")),
        lambda e: e["verdict"].update(score=5.0),
        lambda e: e["verdict"].update(outcome="wrong_answer"),
        lambda e: e["verdict"].update(checks={"x": float("inf")}),
        lambda e: e.update(regraded={**e["verdict"], "success": False}),
        lambda e: e["steps"][0].update(reward=-1.0),
        lambda e: e["provenance"].update(usage={"input_tokens": 10**400}),
        lambda e: e["provenance"].update(usage={"cost": float("nan")}),
        lambda e: e.update(task_id="none"),
    ],
)
def test_a_record_that_no_episode_could_have_given_is_refused_with_its_line(play, edit, change):
    with pytest.raises(ValueError, match=r"\.jsonl:1: "):
        list(assaygym.read(edit(play("RIGHT"), change)))


def test_a_lock_is_free_although_a_process_that_shares_it_lives_on(tmp_path):
    """A duplicated descriptor shares the lock just as a forked worker's does."""
    with (tmp_path / "run.jsonl").open("ab") as file, store._locked(file):
        inherited = os.dup(file.fileno())
    with (tmp_path / "run.jsonl").open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    os.close(inherited)
