import os
import sys

import pytest

from assaygym import sandbox
from assaygym.sandbox import Call, Files, SandboxError, staging
from assaygym.sandbox.workspace import Workspace

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


@pytest.fixture
def stages():
    workspace = Workspace()
    yield staging.Staging(workspace)
    workspace.close()


def path_of(stages, files):
    with stages.hold(files) as stage:
        return stage.copies["a"]


def test_files_are_written_once_and_removed_with_their_object(stages):
    files = Files({"a": b"x"})
    path = path_of(stages, files)
    assert path_of(stages, files) == path
    assert os.path.exists(path)
    del files
    assert not os.path.exists(os.path.dirname(path))


def test_past_the_bound_the_least_recently_used_idle_files_go_and_come_back(stages, monkeypatch):
    monkeypatch.setattr(staging, "MAX_STAGED_BYTES", 350_000)
    busy, old, recent, new = (Files({"a": bytes(100_000)}) for _ in range(4))
    with stages.hold(busy) as held:
        paths = [held.copies["a"], *(path_of(stages, files) for files in (recent, old, recent, new))]
        assert [os.path.exists(path) for path in paths] == [True, True, False, True, True]
    assert os.path.getsize(path_of(stages, old)) == 100_000


@pytest.mark.parametrize("names", [["../a"], ["/a"], ["a//b"], [""], ["a\0"], ["a", "a/b"]])
def test_a_name_that_is_not_a_plain_relative_path_is_refused(tier, names):
    with pytest.raises(ValueError, match="sandbox file"):
        sandbox.run(Call("", files=Files(dict.fromkeys(names, b""))), tier=tier)


def test_a_users_file_that_has_gone_is_not_the_programs_fault(tier, tmp_path):
    path = tmp_path / "run.nc"
    path.touch()
    call = Call("open('data/run.nc')", files=Files({"data/run.nc": path}))
    assert sandbox.run(call, tier=tier).ending == "ok"
    path.unlink()
    with pytest.raises(SandboxError, match=r"run\.nc"):
        sandbox.run(call, tier=tier)


def test_a_users_file_that_the_sandbox_cannot_read_is_not_the_programs_fault(tier, tmp_path):
    path = tmp_path / "run.nc"
    path.touch(mode=0)
    with pytest.raises(SandboxError, match=r"Permission denied.*run\.nc"):
        sandbox.run(Call("open('run.nc')", files=Files({"run.nc": path})), tier=tier)
