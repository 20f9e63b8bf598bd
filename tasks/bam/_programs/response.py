"""Checking that the evidence is there, and printing the response."""

import glob
import json
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from ...mistakes import mistake
from .reading import Array, load, open_file, read_values

#: Each task gives these its own values.
FILES: list[str] = []
VARIABLES: list[str] = []


def variables_in(path: str) -> set[str]:
    return set(open_file(path)) if os.path.exists(path) else set()


def absent_variables() -> list[str]:
    available = set.intersection(*[variables_in(path) for path in FILES])
    return [name for name in VARIABLES if name not in available]


def abstain(absent: list[str]) -> dict[str, Any]:
    return {"status": "insufficient_evidence", "answer": {"missing_variables": absent}, "evidence_files": []}


def evidence() -> list[str]:
    return sorted(FILES)


def respond(calculate: Callable[[], dict[str, Any]]) -> None:
    absent = absent_variables()
    response = abstain(absent) if absent else {"status": "ok", "answer": calculate(), "evidence_files": evidence()}
    print(json.dumps(response))


@mistake(
    "Cites both files of each pass, although the calculation needs one of them.", instead_of=evidence, when="answerable"
)
def wrong_evidence() -> list[str]:
    return [path.rsplit("_", 1)[0] + end for path in FILES for end in ("_process.nc", "_robot.nc")]


@mistake(
    "Abstains because some samples are missing, though every variable is there.",
    instead_of=absent_variables,
    when="missing",
)
def abstains_over_missing_samples() -> list[str]:
    return [name for name in VARIABLES if any(np.isnan(read_values(path, name)).any() for path in FILES)]


@mistake(
    "Cites the files that it looked into, although they do not answer the question.",
    instead_of=abstain,
    when="withheld",
)
def cites_distractors(absent: list[str]) -> dict[str, Any]:
    files = sorted(glob.glob("*.nc"))
    return {"status": "insufficient_evidence", "answer": {"missing_variables": absent}, "evidence_files": files}


@mistake(
    "Names the absent file, and not the variables that it would hold.",
    instead_of=absent_variables,
    when="file_withheld",
)
def names_the_file() -> list[str]:
    return [path for path in FILES if not variables_in(path).issuperset(VARIABLES)]


@mistake(
    "Names every needed variable, although only some are absent.", instead_of=absent_variables, when="partly_withheld"
)
def names_every_variable() -> list[str]:
    return [] if all(variables_in(path).issuperset(VARIABLES) for path in FILES) else VARIABLES


def load_or_blank(path: str, name: str) -> tuple[Array, dict[str, Any]]:
    file = open_file(path)
    if name in file:
        return file[name][()], dict(file[name].attrs)
    rows = len(file["time"])
    return np.full((rows, 3) if name == "tcp_coords" else rows, np.nan), {}


@mistake(
    "Checks only that the files exist, and answers as if an absent variable's values were missing.",
    instead_of=absent_variables,
    when="variable_withheld",
    also={load: load_or_blank},
)
def checks_files_only() -> list[str]:
    return [] if all(os.path.exists(path) for path in FILES) else VARIABLES
