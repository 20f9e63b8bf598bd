"""A zygote's forkers and its stock of spares: they work side by side, stay bounded, and end together."""

import contextlib
import os
import signal
from pathlib import Path

import pytest

FORKERS = 5  # more than the faults that one call outlasts

# Every spare is made to seem late, so each call adds a forker until there are as many as the cores allow.
STOCKED = """
import warnings
from assaygym.sandbox import pool, process
warnings.filterwarnings("ignore", "This process .* is multi-threaded")
pool.concurrency = lambda: cores
process.Process.is_late = lambda self: True
notebook = Notebook(tier=tier)
notebook.run("kept = 42", NO_FILES, 5)
def call(code="print('ok')"):
    return run(Call(code), tier=tier).output.strip()
def zygote():
    return pool.current()._site.zygotes[tier, "numpy"]
for _ in range(12):
    call()
print("ready")
while line := input():
    print(eval(line))
"""


class Stocked:
    """A host whose zygote has all its forkers and spares, and one idle notebook."""

    def __init__(self, started, eventually, count):
        self.host = started
        assert started.line() == "ready"
        self.notebook = int(self.ask("notebook._execution._meter.pid"))

        def settled():
            # This comes first, or the process of the last call could be counted as a spare just before it ends.
            if started.running_calls() != [self.notebook]:
                return False
            parents = {pid: started.parent_of(pid) for pid in started.helpers()}
            leaves = {pid for pid in parents if parents[pid] in parents and pid not in parents.values()}
            self.spares = sorted(leaves - {self.notebook})
            self.forkers = {parents[pid] for pid in self.spares}
            self.copies = sorted(pid for pid in self.forkers if parents[pid] in self.forkers)
            return len(self.spares) == len(self.forkers) == count

        eventually(settled)

    def ask(self, expression):
        print(expression, file=self.host.process.stdin, flush=True)
        return self.host.line()

    def are_gone(self):
        return not {*self.forkers, *self.spares} & set(self.host.helpers())


@pytest.fixture
def stocked(host, tier, eventually):
    return lambda cores=FORKERS: Stocked(host(STOCKED, tier=tier, cores=cores), eventually, min(cores, 8))


def test_calls_are_spread_over_at_most_eight_forkers_and_all_end_with_the_host(stocked):
    stock = stocked(cores=64)
    assert stock.ask("len({call('import os; print(os.getppid())') for _ in range(16)})") == "8"
    assert stock.ask("len({call('import random; print(random.random())') for _ in range(8)})") == "1"
    stock.host.go_on()
    assert stock.host.process.wait() == 0
    assert stock.host.left_nothing()


def test_a_fork_does_not_wait_for_another_forker(stocked):
    stock = stocked()
    for pid in stock.copies:
        os.kill(pid, signal.SIGSTOP)
    try:
        stock.ask(
            "len(queued := [process.Process(each) for each in zygote().forkers if each is not zygote()._control])"
        )
        assert stock.ask("(last := process.Process(zygote()._control)).channel.recv(1)") == "b'p'"
        assert stock.ask("[bool(__import__('select').select([each.channel], [], [], 0)[0]) for each in queued]") == str(
            [False] * (FORKERS - 1)
        )
    finally:
        for pid in stock.copies:
            os.kill(pid, signal.SIGCONT)


def test_spares_that_die_cost_neither_a_call_nor_the_zygote(stocked):
    stock = stocked()
    for pid in stock.spares:
        os.kill(pid, signal.SIGKILL)
    assert stock.ask("{call() for _ in range(6)}") == "{'ok'}"
    assert stock.forkers <= set(stock.host.helpers())


@pytest.mark.parametrize("victim", ["the first forker", "a copy"])
def test_when_one_forker_is_killed_all_end_with_their_spares_and_nobody_is_blamed(stocked, eventually, victim):
    stock = stocked()
    os.kill(stock.copies[0] if victim == "a copy" else stock.host.parent_of(stock.copies[0]), signal.SIGKILL)
    eventually(stock.are_gone)
    assert stock.ask("call(), notebook.run('kept', NO_FILES, 5).output.strip()") == "('ok', '42')"


def test_a_copy_holds_no_descriptor_of_another_forkers_children(stocked):
    def sockets_of(pid):
        found = set()
        for entry in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):  # it may still be closing those of its last call
                found.add(os.readlink(entry))
        return {link for link in found if link.startswith("socket")}

    sockets = [sockets_of(pid) for pid in stocked().copies]
    assert all(sockets) and sum(map(len, sockets)) == len(set().union(*sockets))


def test_a_fork_of_the_host_neither_uses_the_stock_nor_keeps_it_alive(stocked, eventually):
    stock = stocked()
    assert stock.ask("os.wait()[1] if os.fork() else os._exit(call() != 'ok')") == "0"
    assert set(stock.spares) <= set(stock.host.helpers())
    stock.ask("os.fork() or os._exit(len(os.read(0, 1)))")  # this one lives until the test closes its input
    stock.host.process.kill()
    eventually(stock.are_gone)


def test_a_forker_has_fewer_mappings_of_numpy_to_copy_than_a_plain_process(stocked):
    def mappings(pid):
        return Path(f"/proc/{pid}/maps").read_text().count("_multiarray_umath")

    assert 0 < mappings(stocked().copies[0]) < mappings("self")
