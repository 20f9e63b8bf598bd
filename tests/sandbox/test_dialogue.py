"""A program answers the host many times, and is charged for its own time and its own failures only."""

import os
import signal
import time

import pytest

from assaygym import sandbox
from assaygym.sandbox import Call, Limits, pool

ANSWERS = "def collect(namespace, data): return namespace['answer'](data)"
COUNTS = "seen = 0\ndef answer(data):\n    global seen\n    seen += 1\n    return data + b'%d' % seen"


@pytest.fixture
def converse(tier):
    return lambda code, talk, seconds=20: sandbox.converse(Call(code, collect=ANSWERS), talk, Limits(seconds), tier)


def thrice(exchange):
    return [exchange(data) for data in (b"a", b"", b"c")]


def test_each_exchange_is_answered_and_each_dialogue_starts_clean(converse):
    for _ in range(2):
        result, replies = converse(COUNTS, thrice)
        assert (result.ending, replies) == ("ok", [b"a1", b"2", b"c3"])


def test_large_messages_and_much_printing_are_fine(converse):
    data = os.urandom(3 << 20)
    code = "def answer(data):\n    print('x' * 500_000 + 'end')\n    return data"
    result, same = converse(code, lambda exchange: [exchange(data) == data for _ in range(2)])
    assert same == [True, True]
    assert result.stdout.endswith("xend\n")


@pytest.mark.parametrize(
    ("deed", "ending", "words"),
    [
        ("1 / 0", "error", "line 3, in answer\n    1 / 0\nZeroDivisionError"),
        ("exit()", "error", "SystemExit"),
        ("os._exit(0)", "error", "abruptly"),
        ("os.abort()", "crash", "Aborted"),
        ("while True: pass", "time", "time limit"),
        ("time.sleep(600)", "time", "time limit"),
        ("while True: os.write(5, bytes(4096))", "error", "belongs to the sandbox"),
        ("os.write(5, struct.pack('<8sII', b'ok', 0, 1))", "error", "belongs to the sandbox"),
        ("bytes(1 << 31)", "memory", "out of memory"),
    ],
)
def test_a_failure_ends_the_talk(converse, deed, ending, words):
    code = f"import os, struct, time\ndef answer(data):\n    {deed}\n    return data"
    result, replies = converse(code, thrice, seconds=0.2)
    assert (result.ending, replies) == (ending, None)
    assert words in result.output


def test_a_talk_that_was_cut_short_never_ends_well(converse):
    code = "import os, struct\ndef answer(data): os.write(5, struct.pack('<8sII', b'ok', 0, 1)); os._exit(0)"
    result, replies = converse(code, thrice)
    assert (result.ending, replies) == ("error", None)


def test_a_program_that_fails_to_load_is_not_talked_to(converse):
    result, _ = converse("def", lambda exchange: pytest.fail("there is nobody to talk to"))
    assert result.ending == "error"


@pytest.mark.parametrize("delay", ["sum(range(10_000))", "time.sleep(0.01)"])
def test_small_delays_add_up(converse, delay):
    code = f"import time\ndef answer(data):\n    {delay}\n    return data"
    result, _ = converse(code, lambda exchange: [exchange(b"") for _ in range(100_000)], seconds=0.1)
    assert result.ending == "time"


def test_the_hosts_time_is_free(converse):
    def dawdle(exchange):
        for _ in range(25):
            time.sleep(0.06)
            last = exchange(b"")
        return last

    assert converse(COUNTS, dawdle, seconds=0.1)[1] == b"25"


def test_an_exception_of_the_talk_passes_through_at_once(converse):
    errors = []

    def fail(exchange):
        errors.append(OSError("the plant's own"))
        raise errors[0]

    with pytest.raises(OSError, match="the plant's own") as caught:
        converse(COUNTS, fail)
    assert errors == [caught.value]


def test_the_talk_starts_again_when_the_zygote_is_killed(converse, tier):
    kills = [1, 2]

    def talk(exchange):
        first = exchange(b"")
        if kills:
            kills.pop()
            os.kill(pool.current()._site.zygotes[tier, "numpy"]._process.pid, signal.SIGKILL)
            while True:
                exchange(b"")
        return first, exchange(b"")

    assert converse(COUNTS, talk)[1] == (b"1", b"2")


def test_a_talk_can_make_calls_of_its_own(converse):
    def nest(depth):
        return converse(COUNTS, lambda exchange: exchange(nest(depth - 1)))[1] if depth else b""

    assert nest(sandbox.concurrency() + 1) == b"1" * (sandbox.concurrency() + 1)
