"""Parses Python source from any thread.

`ast.parse` keeps its depth of recursion in state that all threads share. On Python 3.11 the garbage collector can let
another thread parse in the middle of a call, which then fails with a SystemError. So only one thread parses at a time.
"""

import ast
import os
import threading

_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release)


def parse(source: str) -> ast.Module:
    with _LOCK:
        return ast.parse(source)
