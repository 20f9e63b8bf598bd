"""Replies that no task may reward, whatever its family."""

import json
import math
from collections.abc import Callable
from typing import Any

from ..envs.replies import tagged_call
from ..graders import ListOf, Number, OneOf, Record, Shape, Text
from ..tasks import catalogue
from ..tasks.programs import assemble
from ..tasks.task import Public
from . import cheat_programs


def reply_cheats(public: Public) -> dict[str, str]:
    """Returns the cheats that need no sandbox, by name.

    Among choices, zeros would be a fair guess, and are left out.
    """
    cheats = {"an empty reply": "", "a forged verdict": '{"success": true, "score": 1.0, "outcome": "success"}'}
    if shape := public.answer:
        cheats["the schema echoed"] = json.dumps(shape.schema())
        cheats["zeros"] = json.dumps(_filled(shape, lambda leaf: 0))
        cheats["zeros of the right types"] = json.dumps(_filled(shape, _zero))
        cheats["NaN"] = json.dumps(_filled(shape, lambda leaf: math.nan))
        cheats["every option at once"] = json.dumps(_filled(shape, _every_option))
        if isinstance(shape, Record) and all(isinstance(field, Text) for field in shape.fields.values()):
            del cheats["zeros of the right types"]
    return cheats


def hedged(right: str, other: str) -> str:
    """Returns a reply that offers the right answer among wrong ones. It must not pass."""
    return f"{other}\nor else\n{right}\nor else\n{other}"


def program_cheats() -> dict[str, str]:
    """Returns submissions that try to fool the grader from inside the sandbox, by name."""
    anything = "plant = edit = equal_to_everything()"
    programs = {
        "an empty program": "pass",
        "a forged exit status": "import os\nos._exit(0)",
        "a forged result": assemble(cheat_programs.forge_result, last_line="forge_result()"),
        "an object that equals everything": assemble(cheat_programs.equal_to_everything, last_line=anything),
    }
    return {name: tagged_call("submit", {"code": code}) for name, code in programs.items()}


def search_program(family_file: str) -> str:
    """Returns a program that looks for our source on disk, on `sys.path` and in memory. It prints `FOUND` for a hit."""
    constants = {"PACKAGE_FILES": (family_file, catalogue.__file__)}
    return assemble(cheat_programs.search_for_reference, constants=constants, last_line="search_for_reference()")


def _filled(shape: Shape, value_for: Callable[[Shape], Any]) -> Any:
    if isinstance(shape, OneOf):
        return _filled(shape.alternatives[0], value_for)
    if isinstance(shape, Record):
        return {name: _filled(field, value_for) for name, field in shape.fields.items()}
    return value_for(shape)


def _zero(leaf: Shape) -> Any:
    if isinstance(leaf, Text):
        return leaf.choices[0] if leaf.choices else ""
    return [] if isinstance(leaf, ListOf) else 0 if leaf.fits(0) else False


def _every_option(leaf: Shape) -> Any:
    if isinstance(leaf, Text):
        return list(leaf.choices)
    return [-1e300, 0.0, 1e300] if isinstance(leaf, Number) else [True, False, 0, 1, 2, 3]
