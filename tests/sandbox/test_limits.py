"""Limits, crashes and forgeries: each ends the call with a name, and none reaches the host."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from assaygym.sandbox import Limits

BRIEF = {"seconds": 0.2}
RETURNS_DATA = "def collect(namespace, data): return data"


@pytest.mark.parametrize(
    "code",
    [
        "while True: pass",
        "import signal\nfor number in (1, 2, 14, 15, 24): signal.signal(number, signal.SIG_IGN)\nwhile True: pass",
        "import os\nos.closerange(0, 256)\nwhile True: pass",
        "import time; time.sleep(600)",
        "import os, signal; os.kill(os.getpid(), signal.SIGSTOP)",
    ],
)
def test_a_program_that_never_ends_is_stopped(play, code):
    result = play("print('began')\n" + code, limits=BRIEF)
    assert (result.ending, result.output) == ("time", "began\nThe program was stopped at its time limit.")


def test_a_huge_power_from_a_thread_ends_at_the_limit(play):
    with ThreadPoolExecutor() as threads:
        result = threads.submit(play, "9**9**9**9", limits=BRIEF).result()
    assert result.ending == "time"
    assert result.cpu_seconds >= 0.2


def test_an_endless_loop_that_prints_ends_with_its_output_capped(play):
    result = play("while True: print('x' * 1000)", limits=BRIEF | {"output_bytes": 500})
    assert result.ending == "time"
    assert 500 <= len(result.output) < 600


def test_cpu_time_is_measured_and_a_short_sleep_is_free(play):
    result = play("import time\ntime.sleep(0.5)\nwhile time.process_time() < 0.1: pass", limits={"seconds": 0.4})
    assert result.ending == "ok"
    assert 0.1 <= result.cpu_seconds < 0.4


@pytest.mark.parametrize(
    "code",
    [
        "bytearray(100 << 20)",
        "import numpy; numpy.empty(100 << 20, 'u1')",
        "import mmap; mmap.mmap(-1, 100 << 20)",
        "held = None\nfor number in range(1_200_000): held = (held, number)",
    ],
)
def test_memory_is_limited(play, code):
    result = play(code, limits={"memory_mb": 32})
    assert result.ending == "memory"
    assert result.output.endswith("The program ran out of memory (the limit is 32 MB).")
    assert play(code, limits={"memory_mb": 200}).ending == "ok"


@pytest.mark.parametrize(
    "code",
    [
        "open('big', 'wb').write(bytes(3 << 20))",
        "for name in 'abcdef': open(name, 'wb').write(bytes(1 << 19))",
        "import numpy; numpy.save('big', numpy.ones(400_000))",
        "for name in 'abcdef': open('/tmp/' + name, 'wb').write(bytes(1 << 19))",
    ],
)
def test_scratch_is_limited(play, code):
    result = play(code, limits={"scratch_mb": 2})
    assert (result.ending, result.output) == ("scratch", "The program filled its scratch space (the limit is 2 MB).")
    assert play(code, limits={"scratch_mb": 4}).ending == "ok"


def test_deleted_files_that_are_held_open_count_as_scratch(play):
    code = """
        import tempfile, time
        held = [tempfile.TemporaryFile(buffering=0) for _ in range(6)]
        for file in held:
            file.write(bytes(1 << 19))
        time.sleep(20)
    """
    assert play(code, limits={"scratch_mb": 2}).ending == "scratch"


def test_the_number_of_files_in_scratch_is_limited(play):
    assert play("for number in range(4200): open(str(number), 'w').close()").ending == "scratch"


@pytest.mark.parametrize(
    ("kind", "ceiling", "flag", "lower"),
    [
        ("FSIZE", 8 << 20, "-f", {"scratch_mb": 8}),
        ("AS", 900 << 20, "-v", {"memory_mb": 100}),
        ("DATA", 900 << 20, "-d", {"memory_mb": 100}),
        ("CPU", 20, "-t", {"seconds": 10}),
    ],
)
def test_a_host_limit_below_the_stated_one_is_refused_and_not_charged(host, tier, kind, ceiling, flag, lower):
    started = host(
        """
        import resource
        resource.setrlimit(getattr(resource, "RLIMIT_" + kind), (ceiling, ceiling))
        try:
            print(run(Call(""), tier=tier))
        except SandboxError as error:
            print(error)
        print(run(Call(""), Limits(**lower), tier).ending)
        """,
        tier=tier,
        kind=kind,
        ceiling=ceiling,
        lower=lower,
    )
    assert f"`ulimit {flag}` is too low for the limit {next(iter(lower))}" in started.line()
    assert started.line() == "ok"


def test_the_hosts_soft_limits_do_not_reach_a_program(host, tier):
    started = host(
        """
        from resource import *
        for kind, value in [(RLIMIT_FSIZE, 1 << 20), (RLIMIT_DATA, 300 << 20), (RLIMIT_STACK, 1 << 20)]:
            setrlimit(kind, (value, getrlimit(kind)[1]))
        code = "bytearray(400 << 20); open('b', 'wb').write(bytes(2 << 20)); import resource; resource.getrlimit(3)[0]"
        print(run(Call(code, echo=True), tier=tier).output)
        """,
        tier=tier,
    )
    assert started.line() == str(8 << 20)


def test_a_tasks_files_do_not_count_as_scratch(play):
    assert play("open('small', 'w').write('x')", {"big": bytes(3 << 20)}, {"scratch_mb": 1}).ending == "ok"


def test_past_the_output_limit_the_head_and_the_tail_are_kept(play):
    result = play("for number in range(20_000): print(number)\nprint('answer')", limits={"output_bytes": 100})
    printed = "".join(f"{number}\n" for number in range(20_000)) + "answer\n"
    assert result.ending == "ok"
    assert result.output == f"{printed[:50]}\n[... {len(printed) - 100} bytes left out ...]\n{printed[-50:]}"


def test_a_flood_on_one_stream_does_not_hide_the_other(play):
    assert play("print('x' * 100_000)\n1 / 0").output.endswith("ZeroDivisionError: division by zero\n")
    result = play("import sys\nprint('answer')\nprint('x' * 100_000, file=sys.stderr)")
    assert result.stdout == "answer\n"
    assert result.output.startswith("answer\nxxx")
    assert len(result.output) < Limits().output_bytes + 100


@pytest.mark.parametrize(("size", "ending"), [(32 << 20, "ok"), ((32 << 20) + 1, "error")])
def test_collected_bytes_are_limited(play, size, ending):
    result = play("", collect=f"def collect(namespace, data): return bytes({size})")
    assert result.ending == ending
    assert result.collected == (bytes(size) if ending == "ok" else None)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("import ctypes; ctypes.string_at(0)", "Segmentation fault"),
        ("import os; os.abort()", "Aborted"),
        ("import os; os.kill(os.getpid(), 9)", "Killed"),
        ("import signal; signal.setitimer(signal.ITIMER_REAL, 0.01); signal.pause()", "Alarm clock"),
    ],
)
def test_a_crash_is_the_programs_and_the_next_call_works(play, code, reason):
    result = play("print('began')\n" + code)
    assert (result.ending, result.output) == ("crash", f"began\nThe interpreter crashed: {reason}.")
    assert play("print(1)").output == "1\n"


@pytest.mark.parametrize("status", [0, 1, 137, 139])
def test_a_forged_exit_status_gives_no_result(play, status):
    result = play(f"import os; os._exit({status})", collect=RETURNS_DATA, data=b"result")
    assert (result.ending, result.collected) == ("error", None)


@pytest.mark.parametrize(
    "message",
    [
        "b'junk'",
        "pack('<8sQ', b'time', 0)",
        "pack('<8sQ', b'ok', 1 << 60)",
        "pack('<8sQ', b'ok', 40 << 20) + bytes(40 << 20)",
    ],
)
def test_a_malformed_report_is_an_error(play, message):
    code = f"import os\nfrom struct import pack\nwith open(5, 'wb') as channel: channel.write({message})\nos._exit(0)"
    result = play(code, collect=RETURNS_DATA)
    assert (result.ending, result.collected) == ("error", None)
