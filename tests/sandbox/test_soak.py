import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

SOAK = """
    from concurrent.futures import ThreadPoolExecutor
    from assaygym.sandbox import zygote
    zygote.MOST_FORKERS = 2
    limits = Limits(memory_mb=32, scratch_mb=1)
    failures = [
        ("import os; os.abort()", limits, "crash"),
        ("bytearray(1 << 30)", limits, "memory"),
        ("open('big', 'wb').write(bytes(2 << 20))", limits, "scratch"),
        ("while True: pass", Limits(seconds=0.02), "time"),
    ]
    def wrong(number):
        files = Files({"data/number": str(number).encode()})
        if number % 10:
            return run(Call("print(open('data/number').read())", files=files), limits, tier).output != f"{number}\\n"
        code, its_limits, ending = failures[number // 10 % 4]
        return run(Call(code, files=files), its_limits, tier).ending != ending
    with ThreadPoolExecutor(2) as threads:
        for thousands in (range(1), range(1, 10)):
            print(sum(sum(threads.map(wrong, range(1000 * each, 1000 * each + 1000))) for each in thousands))
            input()
"""


def test_ten_thousand_calls_leave_nothing_and_take_no_more_memory(host, tier, eventually):
    started = host(SOAK, tier=tier)

    def pids():
        return [started.process.pid, *started.helpers()]

    def descriptors():
        return sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids())

    def holdings():
        assert started.line() == "0"
        # A janitor, two forkers and a spare of each; with namespaces, the zygote's parent too.
        eventually(lambda: not started.running_calls() and len(started.helpers()) == (6 if tier == "namespaces" else 5))
        pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in pids())
        return pages, sorted(started.folder.glob("*/*"))

    early_pages, early_folders = holdings()
    early_descriptors = descriptors()
    started.go_on()
    late_pages, late_folders = holdings()
    assert late_pages <= 1.1 * early_pages
    assert late_folders == early_folders
    eventually(lambda: descriptors() <= early_descriptors)  # a forker may still be reaping the last call
    started.go_on()
    started.process.wait()
    assert started.left_nothing()


def test_a_program_near_its_limit_still_finishes_on_a_machine_oversubscribed_four_times(play):
    code = "import time\nwhile time.process_time() < 1.6: pass\nprint('right')"
    with ExitStack() as running:
        for _ in range(4 * os.cpu_count()):
            # In a session of its own, each gets the same share of the machine as the call.
            hog = subprocess.Popen([sys.executable, "-c", "while True: pass"], start_new_session=True)
            running.enter_context(hog)
            running.callback(hog.kill)
        result = play(code, limits={"seconds": 2})
    assert (result.ending, result.output) == ("ok", "right\n")
