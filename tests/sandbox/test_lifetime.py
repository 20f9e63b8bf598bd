"""Zygotes come and go with their host, and leave nothing behind."""

import os
import shutil
import signal
import time

import pytest

SLEEPS = """
    tier_in_force(tier)
    print("ready")
    call = Call(f"open('made', 'w'); import time; time.sleep({nap}); print('woke')")
    try:
        print(run(call, tier=tier).output.strip())
    except KeyboardInterrupt:
        print("interrupted")
    input()
    print(run(Call("print('again')"), tier=tier).output.strip())
    input()
"""


@pytest.fixture
def sleeper(host, tier, eventually):
    """A host in the middle of a call, and the pid of that call."""

    def start(seconds=25):
        started = host(SLEEPS, tier=tier, nap=seconds)
        assert started.line() == "ready"

        def napping():
            return [pid for pid in started.running_calls() if os.path.exists(f"/proc/{pid}/cwd/made")]

        return started, eventually(napping)[0]

    return start


def test_a_host_that_exits_without_closing_anything_leaves_nothing(host, tier):
    started = host(
        "kept = Files({'a/b': b'x'}); print(run(Call('', files=kept), tier=tier).ending); input()", tier=tier
    )
    assert started.line() == "ok"
    assert not started.left_nothing()
    started.go_on()
    assert started.process.wait() == 0
    assert started.left_nothing()


def test_a_host_whose_group_is_killed_in_a_call_leaves_nothing(sleeper, eventually):
    started, _ = sleeper()
    os.killpg(started.process.pid, signal.SIGKILL)
    eventually(started.left_nothing)


def test_ctrl_c_ends_the_call_and_the_sandbox_goes_on(sleeper, eventually):
    started, call = sleeper()
    os.killpg(started.process.pid, signal.SIGINT)
    assert started.line() == "interrupted"
    eventually(lambda: call not in started.helpers())
    assert not list(started.folder.glob("*/scratch-*"))
    started.go_on()
    assert started.line() == "again"


def test_a_zygote_killed_in_a_call_is_replaced_and_the_call_succeeds(sleeper):
    started, call = sleeper(seconds=1)
    os.kill(started.parent_of(call), signal.SIGKILL)
    assert started.line() == "woke"
    assert call not in started.helpers()


def test_a_zygote_killed_again_and_again_in_one_call_is_never_the_programs_fault(sleeper, eventually):
    started, call = sleeper(seconds=1)
    seen = set()
    for _ in range(4):
        seen.add(call)
        os.kill(started.parent_of(call), signal.SIGKILL)
        call = eventually(lambda: set(started.running_calls()) - seen).pop()
    assert started.line() == "woke"


def test_many_threads_outlast_a_zygote_that_is_killed_repeatedly(host, tier):
    started = host(
        """
        import threading, time
        from concurrent.futures import ThreadPoolExecutor
        from assaygym.sandbox import pool
        done = threading.Event()
        def work(number):
            outputs = set()
            while not done.is_set():
                outputs.add(run(Call(f"print({number})"), tier=tier).output)
            return outputs == {f"{number}\\n"}
        tier_in_force(tier)
        with ThreadPoolExecutor(32) as threads:
            results = threads.map(work, range(32))
            for _ in range(5):
                time.sleep(0.3)
                if zygote := pool.current()._site.zygotes.get((tier, "numpy")):
                    zygote._process.kill()
            done.set()
        print(all(results))
        """,
        tier=tier,
    )
    assert started.line() == "True"


def test_a_call_is_not_blamed_if_its_zygotes_folder_is_removed_under_it(host, tier):
    started = host(
        """
        import threading
        from assaygym.sandbox import janitor, pool
        run(Call("pass"), tier=tier)
        folder = pool.current()._site.zygotes[tier, "numpy"]._folder
        threading.Timer(0.5, janitor.remove_tree, [str(folder)]).start()
        result = run(Call("import time; time.sleep(1.5); import numpy.ma; open('x', 'w'); print('ok')"), tier=tier)
        print(result.ending, result.output.strip())
        """,
        tier=tier,
    )
    assert started.line() == "ok ok"


def test_a_call_killed_once_from_outside_is_not_blamed(sleeper):
    started, call = sleeper(seconds=1)
    os.kill(call, signal.SIGKILL)
    assert started.line() == "woke"


@pytest.mark.parametrize("loss", ["every helper", "the workspace", "the staged files"])
def test_the_sandbox_recovers_from_a_loss_between_calls(host, tier, loss):
    started = host(
        """
        call = Call("import wave; print(open('given').read())", files=Files({"given": b"given"}))
        for _ in range(2):
            print(run(call, tier=tier).output.strip())
            input()
        """,
        tier=tier,
    )
    assert started.line() == "given"
    if loss == "every helper":
        for pid in started.helpers():
            if started.parent_of(pid) == started.process.pid:
                os.kill(pid, signal.SIGKILL)
    else:
        for folder in started.folder.glob("*" if loss == "the workspace" else "*/files-*"):
            shutil.rmtree(folder)
    started.go_on()
    assert started.line() == "given"
    started.go_on()
    assert started.process.wait() == 0
    assert started.left_nothing()


def test_a_fork_of_the_host_has_its_own_sandbox_and_spares_its_parents(host, tier, eventually):
    started = host(
        """
        import warnings
        warnings.filterwarnings("ignore", "This process .* is multi-threaded")
        call = Call("print(open('given').read())", files=Files({"given": b"given"}))
        run(call, tier=tier)
        if os.fork() == 0:
            print(started_tier(tier), run(call, tier=tier).output.strip())
            del call
            sys.exit()
        os.wait()
        print(started_tier(tier), run(call, tier=tier).output.strip())
        """,
        tier=tier,
    )
    assert [started.line(), started.line()] == ["None given", f"{tier} given"]
    eventually(started.left_nothing)


def test_a_fork_that_outlives_the_host_keeps_nothing_alive(host, tier, eventually):
    started = host(
        """
        import warnings
        warnings.filterwarnings("ignore", "This process .* is multi-threaded")
        print(run(Call(""), tier=tier).ending)
        if os.fork() == 0:
            input()
        os._exit(0)
        """,
        tier=tier,
    )
    assert started.line() == "ok"
    eventually(started.left_nothing)


def test_a_zygote_outlives_its_thread_and_ignores_the_hosts_settings(host, tier):
    started = host(
        """
        import signal, socket, threading
        socket.setdefaulttimeout(0.001)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        os.umask(0o077)
        from assaygym.sandbox import pool
        seen = []
        def ask():
            seen.append((run(Call(""), tier=tier).ending, pool.current()._site.zygotes[tier, "numpy"]))
        thread = threading.Thread(target=ask)
        thread.start(), thread.join(), ask()
        crash = run(Call("import os; os.abort()"), tier=tier)
        print(seen[0][0], seen[0] == seen[1], crash.ending)
        """,
        tier=tier,
    )
    assert started.line() == "ok True crash"


def test_awkward_scratch_and_a_lingering_program_are_cleared_away(host, tier, eventually):
    programs = [
        "import os; os.mkdir('closed', 0o300); open('closed/file', 'w')",
        "import os; os.umask(0o777); os.mkdir('closed')",
        "import os\nfor _ in range(1500): os.mkdir('deep'); os.chdir('deep')",
        "import os, struct\nos.write(5, struct.pack('<8sQ', b'ok', 0))\nwhile True: open(os.urandom(1).hex(), 'w')",
    ]
    started = host(
        "for code in programs: run(Call(code), tier=tier)\nprint('done')\ninput()", tier=tier, programs=programs
    )
    assert started.line() == "done"
    assert not list(started.folder.glob("*/scratch-*"))
    eventually(lambda: not started.running_calls())


def test_the_workspace_of_a_janitor_that_was_killed_goes_with_the_next_host(host, tier, eventually):
    started = host("input(); print(tier_in_force(tier))", tier=tier)
    abandoned = started.folder / "assaygym-sandbox-0123"
    (abandoned / "files-1").mkdir(parents=True)
    os.utime(abandoned, (time.time() - 3600,) * 2)
    started.go_on()
    assert started.line() == tier
    eventually(started.left_nothing)
