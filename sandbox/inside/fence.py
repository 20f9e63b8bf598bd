"""The landlock tier. A call stays in the host's own file system, and Landlock puts nearly all of it out of reach."""

import os
import posix

from . import kernel, landlock, paths
from .protocol import WORK, WORK_FD, Confinement, ZygotePlan
from .view import DEVICES


class Fence:
    """The enclosure of the landlock tier. The rules that all calls share are made once, in the zygote."""

    def __init__(self, plan: ZygotePlan) -> None:
        if not landlock.ABI:
            raise OSError("this kernel has no Landlock (it needs Linux 5.13 or later, with Landlock enabled)")
        readable = {part for path in plan["visible"] for part in landlock.around(path, plan["hidden"])}
        self._rules = [landlock.rule(path, landlock.READ) for path in [*readable, *DEVICES, plan["folder"] + "/shelf"]]
        self._rules.append(landlock.rule(os.devnull, landlock.EDIT))

    def prepare(self) -> None:
        """Starts this child's ruleset with the shared rules."""
        landlock.begin(self._rules)

    def enter(self, confinement: Confinement) -> None:
        """Adds the call's scratch folder and borrowed files to the ruleset, and enforces it."""
        posix.chdir(confinement["scratch"])
        os.dup2(posix.open(".", os.O_PATH), WORK_FD)
        rules = [landlock.rule(source, landlock.READ) for source in confinement["borrowed"].values()]
        kernel.drop_privileges()
        landlock.enforce([*rules, landlock.rule(".", landlock.EDIT)])
        paths.ALIASES[confinement["scratch"]] = WORK
        for name, source in confinement["borrowed"].items():
            paths.ALIASES[source] = f"{WORK}/{name}"
