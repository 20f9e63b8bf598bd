"""An expert is a scripted policy that sees only observations and acts only through `step`.

It is a generator. It is given the prompt, yields a `Turn` for each reply, and is sent the observation that the reply
got. Its episodes are the demonstrations, so each turn says in a sentence or two what it does, and why.

A task without marks needs no such script: see `Task.demonstration`.
"""

import json
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from typing import Any

from ..graders.json_objects import last_object


@dataclass(frozen=True)
class Turn:
    """One reply of an expert: a remark, and up to eight calls, each a tool's name with its arguments."""

    remark: str
    calls: tuple[tuple[str, Mapping[str, Any]], ...]


Script = Generator[Turn, str, None]
Expert = Callable[[str], Script]


def run(remark: str, program: str) -> Turn:
    """Makes a turn that runs a program. Keep the program self-contained, so that it also works without a notebook."""
    return Turn(remark, (("python", {"code": program}),))


def submit_printed(remark: str, observation: str) -> Turn:
    """Makes a turn that submits the last JSON object that a program printed, or an empty one if it printed none."""
    return Turn(remark, (("submit", {"answer": json.loads(last_object(observation) or "{}")}),))


def submit_program(remark: str, program: str) -> Turn:
    return Turn(remark, (("submit", {"code": program}),))
