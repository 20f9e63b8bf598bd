"""One confined process that keeps its variables and files from cell to cell, and is stopped in between."""

import errno
import math
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, replace

from . import pool
from .bytecode import request_for
from .call import NO_FILES, Call, Files, Libraries, Limits, Result, SandboxError, Tier
from .delivery import deliver
from .execution import Execution
from .pictures import checked_pictures

_GONE = "its variables, its imports and the files that it wrote are gone, but the task's files remain."
_ENDED = f"The notebook has ended: {_GONE}"
_ENDED_IDLE = f"The notebook ended before this call, which ran in a new one: {_GONE}"
#: A program can cause these, by filling its scratch or by moving things while files are delivered.
_OBSTRUCTED = (errno.ENOSPC, errno.EEXIST, errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.ENOTEMPTY, errno.ELOOP)


@dataclass(frozen=True)
class _Cell:
    number: int
    code: str
    files: Files
    seconds: float


class Notebook:
    """Runs one cell at a time. The process starts with the first cell, and ends when this is closed or dropped."""

    def __init__(
        self,
        libraries: Libraries = "numpy",
        modules: Mapping[str, str] | None = None,
        limits: Limits = pool.DEFAULT_LIMITS,
        tier: Tier = "auto",
    ) -> None:
        self._call = Call("", libraries, modules=dict(modules or {}), echo=True)
        self._limits = limits
        self._tier = tier
        self._count = 0
        self._history: list[tuple[_Cell, str]] = []  # the cells that made the present state, and how each ended
        self._execution: Execution | None = None
        self._files = NO_FILES  # those that the process has

    def run(self, code: str, files: Files, seconds: float) -> Result:
        """Runs a cell for at most `seconds` of CPU time. Nothing that the cell does makes this raise.

        `files` is all of the read-only files. If they have changed, the cell starts in the working directory again.
        """
        if not 0 < seconds < math.inf:
            raise ValueError(f"a cell needs a positive number of seconds, not {seconds!r}")
        tier = pool.tier_in_force(self._tier)
        cell = _Cell(self._count + 1, code, files, seconds)
        self._crash: Result | None = None
        self._was_lost = False
        result = pool.current().judge(lambda: self._try(cell, tier), self._call.libraries, tier)
        self._count += 1
        output = f"{_ENDED_IDLE}\n{result.output}" if self._was_lost else result.output
        if self._execution:
            self._history.append((cell, result.ending))
        else:
            self._history.clear()
            output += ("\n" if output and not output.endswith("\n") else "") + _ENDED
        return replace(result, output=output)

    def close(self) -> None:
        """Frees the process and forgets its state."""
        self._drop()
        self._history.clear()

    def _drop(self) -> None:
        if self._execution:
            self._execution = None
            self._free()

    def _try(self, cell: _Cell, tier: str) -> Result:
        if self._execution and self._execution.is_inherited():
            self._drop()
        try:
            with pool.current().slot(self._call.libraries, tier):
                if not self._execution and not self._rebuild(tier):
                    # A program must not escape the blame for a crash by being unrepeatable.
                    if self._crash:
                        self._drop()
                        return self._crash
                    raise SandboxError("The notebook was lost, and its cells did not end the same way again.")
                result = self._play(cell, tier)
                if result is None:
                    self._was_lost = True
                    self.close()
                    result = self._play(cell, tier)
        except BaseException:
            self._drop()
            raise
        assert result
        if result.ending == "crash":
            self._crash = result
        return result

    def _rebuild(self, tier: str) -> bool:
        """Restores the state by running the earlier cells again. They get extra time, and it is not charged."""
        for cell, ending in self._history:
            result = self._play(replace(cell, seconds=2 * cell.seconds + 1), tier)
            if not (result and self._execution and result.ending == ending):
                return False
        return True

    def _play(self, cell: _Cell, tier: str) -> Result | None:
        """Runs one cell. Returns None if the process turns out to have died, though its zygote lives."""
        call, has_new_files = replace(self._call, code=cell.code, files=cell.files), False
        if self._execution:
            call = replace(call, modules={})
            if not self._execution.resume(cell.seconds):
                return None
            try:
                has_new_files = deliver(self._execution.working_directory, self._files, cell.files)
            except OSError as error:
                if error.errno not in _OBSTRUCTED:
                    raise
                self._execution.check_the_host()
                return None
        else:
            limits = replace(self._limits, seconds=float(cell.seconds))
            self._execution = pool.current().start(call, limits, tier, lasting=True)
            self._free = weakref.finalize(self, self._execution.close)
            self._free.atexit = False
        self._files = cell.files
        program = request_for(call)
        program["cell"], program["goes_home"] = cell.number, has_new_files
        self._execution.ask(program)
        result, pictures = self._execution.pause()
        if pictures is None:
            self._drop()
            return result
        return replace(result, figures=checked_pictures(pictures))
