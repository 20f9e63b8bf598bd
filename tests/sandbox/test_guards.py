"""Each guard, with a control: the same probe succeeds outside. Probes touch only what the test has made."""

import contextlib
import os
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import assaygym
from assaygym import sandbox
from assaygym.sandbox import Call, Files


@pytest.fixture
def play(play, untranslated):
    return lambda code: play(untranslated + textwrap.dedent(code))


@pytest.fixture
def denied(play, outside):
    def denied(probe, error="Error", site=False):
        inside = play(probe)
        assert inside.ending == "error"
        assert error in inside.output.splitlines()[-1]
        control = outside(probe, site)
        assert control.returncode == 0, control.stderr

    return denied


@pytest.fixture
def canary(tmp_path):
    path = tmp_path / "canary"
    path.write_text("secret")
    return path


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "600"], env={"PATH": os.defpath, "CANARY": "secret"}) as process:
        yield process
        process.kill()


@pytest.mark.parametrize(
    "deed",
    [
        "open(path).read()",
        "os.listdir(os.path.dirname(path))",
        "open(path, 'a').write('x')",
        "open(path + '.new', 'w')",
        "os.mkdir(path + '.new')",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(path, 0)",
        "posix.truncate(path, 0)",
        "os.unlink(path)",
        "os.rename(path, 'taken')",
        "os.link(path, 'taken'); open('taken').read()",
        "os.symlink(path, 'taken'); open('taken').read()",
        "os.chmod(path, 0o600)",
        "posix.chmod(path, 0o600)",
        "posix.utime(path, (0, 0))",
        "posix.chown(path, os.getuid(), -1)",
        "open('../' * 20 + path).read()",
        "open('/proc/self/root' + path).read()",
    ],
)
def test_an_undeclared_file_is_out_of_reach(denied, canary, deed):
    denied(f"import os, posix\npath = {str(canary)!r}\n{deed}")


def test_the_temporary_folder_is_the_calls_own(tier, canary):
    code = f"""
        import os
        path = {str(canary)!r}
        print(os.path.exists(path), os.listdir("/tmp"))
        os.makedirs(os.path.dirname(path))
        open(path, "w").write("mine")
    """
    for _ in range(2):
        result = sandbox.run(Call(textwrap.dedent(code)), tier=tier)
        assert (result.ending, result.output) == ("ok", "False []\n")
    assert canary.read_text() == "secret"


def test_no_descriptor_leads_to_an_undeclared_file(play, canary):
    with open(canary) as held:
        os.set_inheritable(held.fileno(), True)
        result = play(f"""
            import os
            found = []
            for number in range(256):
                try:
                    os.fstat(number)
                    found.append(number)
                    os.open('../' * 20 + {str(canary)!r}, os.O_RDONLY, dir_fd=number)
                    print('escaped')
                except OSError:
                    pass
            print(found)
        """)
    assert result.output == "[0, 1, 2, 3, 4, 5]\n"


@pytest.mark.parametrize("name", ["assaygym", "gymnasium", "pytest", "scipy"])
def test_only_the_allowed_libraries_can_be_imported(denied, name):
    denied(f"import importlib.util\nassert importlib.util.find_spec({name!r})", "AssertionError", site=True)


@pytest.mark.parametrize("module", [assaygym, sandbox, pytest])
def test_other_packages_cannot_be_read_by_their_path(denied, module):
    denied(f"open({module.__file__!r}).read()")


def test_the_neighbours_of_the_libraries_cannot_be_listed(denied):
    import numpy

    denied(f"import os\nos.listdir({str(Path(numpy.__file__).parent.parent)!r})")


def test_the_base_interpreters_own_packages_are_hidden(denied):
    packages = Path(os.__file__).parent / "site-packages"
    if not packages.is_dir():
        pytest.skip("this Python keeps no packages within its standard library")
    denied(f"import os\nos.listdir({str(packages)!r})")


def test_the_hosts_environment_does_not_reach_a_call(host, tier):
    started = host(
        """
        os.environ["CANARY"] = "secret"
        probe = "import os; print('secret' in os.environ.values())"
        print(run(Call(probe), tier=tier).output, end="")
        exec(probe)
        """,
        tier=tier,
    )
    assert [started.line(), started.line()] == ["False", "True"]


@pytest.mark.parametrize(
    "deed",
    [
        "assert 'secret' in open(f'/proc/{pid}/environ').read()",
        "os.kill(pid, signal.SIGCONT)",
        "os.killpg(os.getpgid(pid), 0)",
        "resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))",
        "os.setpriority(os.PRIO_PROCESS, pid, 19)",
        "os.sched_setaffinity(pid, os.sched_getaffinity(0))",
        "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)",
    ],
)
def test_another_process_is_out_of_reach(denied, bystander, deed):
    denied(f"import fcntl, os, resource, signal\npid = {bystander.pid}\n{deed}")


@pytest.mark.parametrize("target", ["os.getppid()", "0"])
def test_the_zygote_and_the_process_group_cannot_be_signalled(denied, target):
    denied(f"import os\nos.kill({target}, 0)", "PermissionError")


@pytest.mark.parametrize(
    "deed",
    [
        "os.fork() or os._exit(0)",
        "os.execv(sys.executable, [sys.executable, '-c', ''])",
        "subprocess.run([sys.executable, '-c', ''])",
        "threading.Thread(target=int).start()",
    ],
)
def test_no_process_or_thread_can_be_started(denied, deed):
    denied(f"import os, subprocess, sys, threading\n{deed}")


@pytest.mark.parametrize(
    ("family", "kind"),
    [("AF_INET", "SOCK_STREAM"), ("AF_INET", "SOCK_DGRAM"), ("AF_UNIX", "SOCK_STREAM"), ("AF_UNIX", "SOCK_DGRAM")],
)
def test_there_is_no_network(denied, family, kind):
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as listener:
        listener.bind(("127.0.0.1", 0) if family == "AF_INET" else "")
        if kind == "SOCK_STREAM":
            listener.listen()
        denied(
            f"from socket import *\ns = socket({family}, {kind})\ns.connect({listener.getsockname()!r})\ns.send(b'x')"
        )


@pytest.mark.parametrize("borrowed", [False, True])
@pytest.mark.parametrize(
    "deed",
    [
        "open(name, 'w').write('x')",
        "open(name, 'r+').write('x')",
        "os.open(name, os.O_RDONLY | os.O_TRUNC)",
        "posix.chmod(name, 0o666); open(name, 'a').write('x')",
        "os.rename(name, 'moved'); open('moved', 'a').write('x')",
        "mmap.mmap(os.open(name, os.O_RDWR), 0)[0] = 0",
    ],
)
def test_a_tasks_file_cannot_be_changed(tier, canary, outside, deed, borrowed):
    probe = f"import mmap, os, posix\nname = 'canary'\n{deed}"
    files = Files({"canary": canary if borrowed else b"secret"})
    assert sandbox.run(Call(probe, files=files), tier=tier).ending == "error"
    assert sandbox.run(Call("print(open('canary').read())", files=files), tier=tier).output == "secret\n"
    assert canary.read_text() == "secret"
    assert outside(probe).returncode == 0


def test_deleting_a_tasks_file_does_not_reach_the_next_call(tier, canary):
    files = Files({"copy": b"one", "borrowed": canary})
    for name in files.contents:
        sandbox.run(Call(f"import os; os.unlink({name!r})", files=files), tier=tier)
    result = sandbox.run(Call("print(open('copy').read(), open('borrowed').read())", files=files), tier=tier)
    assert result.output == "one secret\n"


def test_a_library_cannot_be_opened_for_writing(play):
    result = play("import numpy, os\nos.open(numpy.__file__, os.O_WRONLY)")
    assert result.ending == "error"
    assert play("import numpy, os\nos.open(numpy.__file__, os.O_RDONLY)").ending == "ok"


def test_a_call_cannot_reach_the_files_of_another(host, tier, outside, play):
    other = host(
        """
        files = Files({"theirs": b"secret"})
        print(run(Call("", files=files), tier=tier).ending)
        input()
        """,
        tier=tier,
    )
    assert other.line() == "ok"
    (staged,) = other.folder.glob("*/files-*/*")
    probe = f"print(open({str(staged)!r}).read())"
    assert play(probe).ending == "error"
    assert outside(probe).stdout == "secret\n"


def test_a_call_sees_only_its_own_files_in_a_shared_workspace(tier):
    theirs = Files({"theirs": b"secret"})
    sandbox.run(Call("", files=theirs), tier=tier)
    result = sandbox.run(
        Call("import os; print(os.listdir()); os.listdir('..')", files=Files({"mine": b""})), tier=tier
    )
    assert result.stdout == "['mine']\n"
    assert "PermissionError" in result.output


def test_nothing_survives_a_call(play):
    leave = "import builtins, numpy, os\nnumpy.mark = builtins.mark = os.environ['mark'] = '1'\nopen('mark', 'w')\n"
    look = (
        "import builtins, numpy, os\n"
        "print(hasattr(numpy, 'mark'), hasattr(builtins, 'mark'), 'mark' in os.environ, os.path.exists('mark'))"
    )
    assert play(leave + look).output == "True True True True\n"
    assert play(look).output == "False False False False\n"


def test_the_flags_of_standard_input_do_not_survive_a_call(play):
    look = "import os; print(os.get_blocking(0))"
    assert play(f"import os; os.set_blocking(0, False); {look}").output == "False\n"
    assert [play(look).output for _ in range(2)] == ["True\n"] * 2


def _memory_of(pid):
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, permissions = line.split()[:2]
            start, end = (int(address, 16) for address in span.split("-"))
            if permissions.startswith("rw"):
                with contextlib.suppress(OSError):
                    yield os.pread(memory.fileno(), end - start, start)


def test_a_zygote_holds_nothing_of_the_host_or_of_earlier_calls(host, tier, eventually):
    started = host(
        """
        mark = "canary" + "mark"
        files = Files({mark: mark.encode()})
        code = f"print({mark!r}); open('{mark}2', 'w')"
        call = Call(code, files=files, modules={"m.py": f"{mark} = 1"}, data=mark.encode())
        print(run(call, tier=tier).ending)
        input()
        """,
        tier=tier,
    )
    assert started.line() == "ok"
    assert any(b"canarymark" in region for region in _memory_of(started.process.pid))
    eventually(lambda: not started.running_calls())
    regions = [region for pid in started.helpers() for region in _memory_of(pid)]
    assert any(b"a library started a thread" in region for region in regions)
    assert not any(b"canarymark" in region for region in regions)


def test_a_call_has_no_capabilities_and_cannot_gain_any(host, tier, eventually):
    started = host("print(tier_in_force(tier)); run(Call('import time; time.sleep(30)'), tier=tier)", tier=tier)
    started.line()

    def confined():
        for pid in started.running_calls():
            with contextlib.suppress(OSError):
                status = dict(line.split(":\t") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
                if status["State"].startswith("S") and status["Seccomp"] == "2":
                    return status
        return None

    status = eventually(confined)
    assert (int(status["CapEff"], 16), int(status["CapPrm"], 16), status["NoNewPrivs"]) == (0, 0, "1")


def test_a_limit_cannot_be_raised(denied):
    denied("from resource import *\nsetrlimit(RLIMIT_AS, (RLIM_INFINITY, RLIM_INFINITY))", "ValueError")


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="the suite already runs as an ordinary user")
@pytest.mark.parametrize(
    "names",
    ["guards limits notebook", pytest.param("lifetime programs staging dialogue ordinary", marks=pytest.mark.slow)],
)
@pytest.mark.families  # it runs the tests above again, so it waits for CI's second stage
def test_every_guard_holds_for_an_ordinary_user(root, tier, names):
    here = Path(__file__).parent
    suite = [here / f"test_{name}.py" for name in names.split()]
    command = [
        sys.executable,
        here / "as_nobody.py",
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "-k",
        tier,
        *suite,
    ]
    run = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    if " passed" not in run.stdout:
        pytest.skip(f"an ordinary user cannot use the {tier} tier here")
