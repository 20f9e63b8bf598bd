"""Designs a lens by a longer run of the search, with nothing but the requirement to go on."""

import json

from ...expert import Script, run, submit_printed
from ...programs import assemble
from .search import as_design, finish, search

#: The search's length, in random starts times elements.
EFFORT = 110


def design_lens() -> None:
    with open("requirement.json") as file:
        requirement = json.load(file)
    starts = min(EFFORT // requirement["max_elements"], 24)
    lens = finish(search(requirement, starts, changes=5 * starts // 2, seed=0), requirement, steps=25)
    print(f"RMS spot radius about {1000 * lens.merit:.2f} micrometres")
    print(json.dumps(as_design(lens, requirement)))


def expert(prompt: str) -> Script:
    printed = yield run(
        "A lens has many local minima, so I race several random starts, with crowns in the positive elements and "
        "flints in the negative ones. Damped least squares works on the ray errors, with the rules as penalties. Then "
        "I try other glasses and reversed elements in the winner, and finish on more rays with stiffer penalties.",
        assemble(design_lens, last_line="design_lens()"),
    )
    yield submit_printed("That is the best lens that the search found.", printed)
