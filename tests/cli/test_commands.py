import io
import json
import subprocess
import sys

import gymnasium as gym
import pytest

from assaygym.cli.main import main

ENV = "stem/bonnor-ebert-v0"


@pytest.fixture
def assay(capsys, monkeypatch, tmp_path):
    """Runs a command line in a new folder, and returns its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("warnings.showwarning", None)

    def run(line, stdin=""):
        monkeypatch.setattr(sys, "argv", ["assay", *line.split()])
        monkeypatch.setattr(sys, "stdin", io.StringIO(stdin))
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code or 0, *capsys.readouterr()

    return run


def solution(env_id=ENV, seed=0):
    env = gym.make(env_id)
    env.reset(seed=seed)
    return env.unwrapped.solution()


def test_list_and_doctor_print_json(assay):
    rows = {row["id"]: row for row in json.loads(assay("list --json")[1])}
    assert (rows[ENV]["levels"], rows["bam/gas-ledger-v0"]["max_turns"]) == ([1, 2, 3], 10)
    assert json.loads(assay("doctor --json")[1])["tier"] in ("namespaces", "landlock")


def test_show_writes_the_public_half_only_and_overwrites_nothing(assay, tmp_path):
    assert assay("show nasa/detection-limit-log-v0 --seed 98765 --out task")[0] == 0
    assert sorted(path.name for path in (tmp_path / "task").iterdir()) == [
        "answer_schema.json",
        "plates.csv",
        "prompt.md",
    ]
    assert "98765" not in (tmp_path / "task" / "prompt.md").read_text()
    assert assay(f"show {ENV} --out task")[0] == 2


def test_grade_exits_by_the_verdict_and_reads_a_file_saved_on_windows(assay, tmp_path):
    (tmp_path / "reply.txt").write_text(f"\ufeff{solution()[-1]}\r\n")
    assert [assay(f"grade {ENV} --seed {seed} reply.txt")[0] for seed in (0, 1)] == [0, 1]
    (tmp_path / "work.py").write_text(solution("bam/gas-volume-v0")[0].removeprefix("```python").removesuffix("```"))
    assert assay("grade bam/gas-volume-v0 work.py")[0] == 0


def test_grade_gives_the_verdict_of_step(assay, tmp_path):
    (tmp_path / "reply.txt").write_text(f"```python\nx = 1\n```\nAnswer: {solution('bam/gas-volume-v0')[-1]}")
    assert assay("grade bam/gas-volume-v0 reply.txt --record run.jsonl")[0] == 0
    assert json.loads((tmp_path / "run.jsonl").read_text())["options"]["max_turns"] is None


def test_a_regrade_that_fails_keeps_its_target(assay, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "kept.jsonl").write_text("kept")
    assert assay("replay empty.jsonl --regrade --out kept.jsonl --force")[0] == 2
    assert (tmp_path / "kept.jsonl").read_text() == "kept"


def test_play_keeps_control_codes_from_the_terminal_and_records(assay, tmp_path):
    replies = f"```python\nprint('\\x1b[2J[red]')\n```\n.\n{solution()[-1]}\n"
    status, output, _ = assay(f"play {ENV} --max-turns 3 --record run.jsonl", replies)
    assert (status, "\x1b" in output, "\\x1b[2J[red]" in output) == (0, False, True)
    assert len(json.loads((tmp_path / "run.jsonl").read_text())["steps"]) == 2


def test_a_run_replays_in_a_new_process_and_an_altered_one_exits_1(assay, tmp_path):
    def replay():
        command = [sys.executable, "-c", "from assaygym.cli.main import main; main()", "replay", "run.jsonl"]
        return subprocess.run(command, capture_output=True, text=True)

    assert assay("run bam/gas-ledger-v0 --episodes 2 --policy reference --out run.jsonl")[0] == 0
    assert replay().returncode == 0
    path = tmp_path / "run.jsonl"
    path.write_text(path.read_text().replace('"reward": 1.0', '"reward": 0.0', 1))
    altered = replay()
    assert (altered.returncode, "the verdict differs" in altered.stdout, "1 of 2" in altered.stdout) == (1, True, True)


def test_regrading_writes_new_scores_beside_the_old(assay, tmp_path):
    assay(f"run {ENV} --episodes 1 --policy reference --out run.jsonl")
    path = tmp_path / "run.jsonl"
    failed = {"success": False, "score": 0.0, "checks": {}, "outcome": "wrong_answer"}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"verdict": failed}))
    assert assay("replay run.jsonl --regrade --out new.jsonl")[0] == 1
    (row,) = json.loads(assay("report new.jsonl --json")[1])
    assert (row["correct"], row["correct_when_regraded"]) == (0, 1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("show stem/bonnor-ebert", "did you mean stem/bonnor-ebert-v0"),
        (f"show {ENV} --level 7", "one of 1, 2, 3"),
        (f"show {ENV} --set colour", "key=value"),
        (f"show {ENV} --set max_episode_steps=3", "no family has"),
        (f"show {ENV} --seed x", "'--seed'"),
        ("show", "Missing argument"),
        (f"show {ENV} --limits hours=2", "a limit must be"),
        (f"grade {ENV} absent.txt", "absent.txt"),
        ("replay absent.jsonl", "absent.jsonl"),
        (f"play {ENV}", "input ended"),
    ],
)
def test_a_command_that_cannot_run_exits_2_with_a_line_that_says_why(assay, line, cause):
    status, _, errors = assay(line)
    assert (status, cause in errors.splitlines()[-1]) == (2, True)
