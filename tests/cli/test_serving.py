"""What `assay serve` and `assay mcp` do before they need their extras. tests/integrations has the rest."""

import subprocess
import sys

import pytest

import assaygym
from assaygym.cli.main import main
from assaygym.envs.registration import make
from assaygym.rollouts.mcp_episode import next_episode
from assaygym.rollouts.serve_guard import address_of

STEM = "stem/bonnor-ebert-v0"


@pytest.fixture
def refusal(monkeypatch, capsys):
    """refusal(*arguments): the one line with which the command exits 2, where no extra is installed."""
    for module in ("openenv", "mcp_types"):
        monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delenv("ASSAY_TOKEN", raising=False)
    monkeypatch.setattr("warnings.showwarning", None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["assay", *arguments])
        with pytest.raises(SystemExit, match="2"):
            main()
        [line] = capsys.readouterr().err.splitlines()
        return line

    return run


@pytest.mark.parametrize("command", ["serve", "mcp"])
def test_a_missing_extra_names_the_install_command(refusal, command):
    assert f'pip install ".[{command}]"' in refusal(command, STEM)


def test_the_command_line_imports_neither_package():
    check = "import sys, assaygym.cli.main; assert not {'openenv', 'mcp', 'uvicorn', 'fastapi'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1"])
def test_any_address_but_loopback_needs_a_token(refusal, monkeypatch, host):
    assert "ASSAY_TOKEN" in refusal("serve", STEM, "--host", host)
    monkeypatch.setenv("ASSAY_TOKEN", " ")
    assert "ASSAY_TOKEN" in refusal("serve", STEM, "--host", host)
    assert str(address_of(host, "s3cret")) == host


def test_loopback_needs_no_token_and_a_name_is_not_looked_up():
    assert all(address_of(host, None).is_loopback for host in ("127.0.0.1", "::1", "Localhost"))
    with pytest.raises(ValueError, match="IP address"):
        address_of("", "s3cret")


def test_without_a_record_each_start_draws_anew_and_a_fixed_task_is_refused():
    drawn = set()
    for _ in range(3):
        with next_episode(make(STEM), None, None, "agent") as sitting:
            drawn.add(sitting.env.episode.built.id)
    assert len(drawn) == 3
    for env, seed in [(make(STEM), 0), (make(STEM, tasks=[f"{STEM}:train:1:4"]), None)]:
        with pytest.raises(ValueError, match="--record"), next_episode(env, None, seed, "agent"):
            pass


def test_a_list_is_played_once_by_one_server_at_a_time(tmp_path):
    tasks, record = [f"{STEM}:train:1:{seed}" for seed in (4, 9)], tmp_path / "agent.jsonl"
    env = make(STEM, tasks=tasks, protocol="native")
    with next_episode(env, record, None, "agent"):  # nothing is shown, so no task is used up
        with pytest.raises(ValueError, match="another run"), next_episode(env, record, None, "agent"):
            pass
        assert record.read_text() == ""
    for _ in tasks:
        with next_episode(env, record, None, "agent") as sitting:
            sitting.begin()
    with pytest.raises(ValueError, match="every task has been played"), next_episode(env, record, None, "agent"):
        pass
    assert [episode["task_id"] for episode in assaygym.read(record)] == tasks
