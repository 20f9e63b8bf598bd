"""Searches orders and dates together on a grid, then polishes the dates of the most promising orders."""

import json

import numpy as np

from ...expert import Script, run, submit_printed
from ...programs import assemble
from .search import as_design, beam_search, polish

#: The beam's width times the square of the number of bodies, which the search's cost follows.
EFFORT = 300_000


def find_tour() -> None:
    import simulator

    with open("requirement.json") as file:
        requirement = json.load(file)
    width = min(EFFORT // len(requirement["bodies"]) ** 2, 1200)
    orders, days = beam_search(simulator, requirement, width, step_days=6.0)
    distinct = np.sort(np.unique(orders, axis=0, return_index=True)[1])[:20]
    days, delta_v = polish(simulator, requirement, orders[distinct], days[distinct], steps=60)
    best = delta_v.round(4).argmin()
    design = as_design(orders[distinct[best]], days[best], requirement)
    print(f"Delta-v {simulator.evaluate(design, requirement):.0f} m/s")
    print(json.dumps(design))


def expert(prompt: str) -> Script:
    printed = yield run(
        "A flyby's burn depends only on the legs before and after it, so I grow tours leg by leg on a grid of dates, "
        "and keep a beam of those that have spent the least delta-v and time. The grid itself adds to every burn, so "
        "I then polish the dates of the best orders.",
        assemble(find_tour, last_line="find_tour()"),
    )
    yield submit_printed("That is the cheapest tour that the search found.", printed)
