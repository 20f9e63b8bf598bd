import errno
import multiprocessing
import os
import resource
import stat
import sys

import pytest

from assaygym.sandbox.cache_folder import cache_folder
from assaygym.tasks import disk_cache

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cache serves the sandbox, which needs Linux")


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("ASSAY_CACHE", str(tmp_path))
    return tmp_path / "assaygym-cache"


def ask(key, answer):
    """The cached answer to a key, or else this one."""
    return disk_cache.remembered([key], lambda: answer)


def test_the_test_suite_has_no_cache_unless_a_test_makes_one():
    assert cache_folder() is None


def test_work_is_done_once_for_the_same_inputs_and_is_private_to_the_user(folder):
    assert [ask(b"a", b"first"), ask(b"a", b"second"), ask(b"b", b""), ask(b"b", b"x")] == [b"first"] * 2 + [b""] * 2
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())] == [0o700, 0o600, 0o600]


def test_inputs_that_are_divided_differently_are_different(folder):
    disk_cache.remembered([b"ab", b"c"], lambda: b"first")
    assert disk_cache.remembered([b"a", b"bc"], lambda: b"second") == b"second"


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-1], lambda data: data[:-1] + b"?", lambda data: bytes(len(data))],
    ids=["empty", "cut short", "a byte changed", "zeroed"],
)
def test_a_damaged_entry_is_a_miss_and_is_replaced(folder, damage):
    ask(b"a", b"first")
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [ask(b"a", b"second"), ask(b"a", b"third")] == [b"second", b"second"]


def test_an_entry_under_the_name_of_another_is_a_miss(folder):
    ask(b"a", b"for a")
    (first,) = folder.iterdir()
    ask(b"b", b"for b")
    (second,) = set(folder.iterdir()) - {first}
    first.replace(second)
    assert ask(b"b", b"anew") == b"anew"


def test_the_least_recently_used_entries_and_stale_drafts_go_and_other_files_stay(folder, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAX_BYTES", 650_000)
    for key in (b"a", b"b"):
        ask(key, key * 200_000)
    (folder / "draft-left.entry").write_bytes(bytes(200_000))
    (folder / "notes.txt").write_text("mine")
    for path in folder.iterdir():
        os.utime(path, (1, 1))
    ask(b"a", b"")
    for key in (b"c", b"d"):
        ask(key, key * 200_000)
    assert len(ask(b"too large", bytes(700_000))) == 700_000
    assert sum(path.stat().st_size for path in folder.iterdir()) <= 650_000
    assert [ask(key, b"-")[:1] for key in (b"a", b"c", b"d", b"b")] == [b"a", b"c", b"d", b"-"]
    assert (folder / "notes.txt").exists()


def test_a_write_that_runs_out_of_room_is_no_error_and_leaves_nothing(folder):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))
    try:
        result = ask(b"a", bytes(50_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert result == bytes(50_000) and not list(folder.iterdir())


def test_a_read_only_cache_serves_what_it_holds(folder, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.EROFS, "Read-only file system")

    ask(b"a", b"first")
    with monkeypatch.context() as patch:  # Modes would not stop the superuser.
        for name in ("open", "utime", "mkdir"):
            patch.setattr(os, name, refuse)
        answers = [ask(b"a", b"second"), ask(b"b", b"third"), ask(b"b", b"fourth")]
    assert answers == [b"first", b"third", b"fourth"]


def test_a_folder_that_cannot_be_made_is_no_error(folder):
    folder.write_text("a file is in the way")
    assert ask(b"a", b"first") == b"first"


def test_a_folder_that_others_can_open_is_not_used(folder):
    ask(b"a", b"first")
    folder.chmod(0o770)
    with pytest.warns(UserWarning, match="mode 700"):
        assert ask(b"a", b"second") == b"second"


def test_one_variable_moves_the_cache_or_turns_it_off(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    for setting, parent in [("", tmp_path / ".cache"), ("~/big", tmp_path / "big"), (" OFF", None)]:
        monkeypatch.setenv("ASSAY_CACHE", setting)
        assert cache_folder() == (parent and parent / "assaygym-cache")
    monkeypatch.setenv("ASSAY_CACHE", "0")
    with pytest.warns(UserWarning, match="absolute path or off"):
        assert cache_folder() is None


def test_bypassed_work_neither_reads_nor_writes(folder):
    ask(b"a", b"first")
    with disk_cache.bypassed():
        assert ask(b"a", b"second") == b"second"
    assert ask(b"a", b"third") == b"first"


def churn():
    for turn in range(200):
        key = bytes([(turn + os.getpid()) % 7])
        assert ask(key, key * 150_000) == key * 150_000


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_processes_that_write_read_and_trim_at_once_get_whole_entries(folder, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAX_BYTES", 500_000)
    workers = [multiprocessing.get_context("fork").Process(target=churn) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0, 0, 0]
    assert 0 < sum(path.stat().st_size for path in folder.iterdir()) <= 500_000
