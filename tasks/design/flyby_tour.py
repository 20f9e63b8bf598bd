"""The order and dates of gravity assists that visit every planet of a drawn system with the least delta-v."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...graders import ListOf, Marks, Number, Record, Text
from ...graders.marks import rounded_down, rounded_up
from ..draws import Draws, require
from ..task import Task
from ._family import Design, Requirement, design_family, design_task
from ._flyby import simulator
from ._flyby.expert import expert
from ._flyby.planting import Encounter, Launch, draw_encounter, draw_launch, plant
from ._flyby.plot import plot
from ._flyby.search import as_design, beam_search, polish

#: For each leg. Less than this is lost in the corrections that navigation needs anyway.
LIMIT_M_S = 0.25


@dataclass(frozen=True)
class Difficulty:
    targets: int  # at most 62, since the search keeps the visited bodies as the bits of one integer

    @classmethod
    def of(cls, level: int) -> Self:
        return cls(targets=2 + level + round(0.48 * level**2))


@dataclass(frozen=True)
class Case:
    star_gm_km3_s2: float
    last_launch_day: int
    launch: Launch
    encounters: tuple[Encounter, ...]
    spare_launcher_km_s: float
    spare_days: int


def draw(rng: Draws, level: int) -> Case:
    targets, last_launch_day = Difficulty.of(level).targets, rng.integer(60, 120, 10)
    return Case(
        star_gm_km3_s2=rng.integer(110, 150) * 1e9,
        last_launch_day=last_launch_day,
        launch=draw_launch(rng, last_launch_day),
        encounters=tuple(draw_encounter(rng) for _ in range(targets + 1)),
        spare_launcher_km_s=rng.decimal(0.1, 0.6, 1),
        spare_days=rng.integer(20, 60 + 6 * targets),
    )


def planted(case: Case) -> tuple[Design, Requirement]:
    """The witness and the requirement. Bodies are named and listed by the size of their orbits, not by their visits."""
    elements, days = plant(case.launch, case.encounters, case.star_gm_km3_s2)
    outwards = np.argsort(elements[:, 0], kind="stable")
    bodies = [
        {
            "name": f"P{place}",
            **dict(zip(simulator.ELEMENTS, elements[visit].tolist(), strict=True)),
            "gm_km3_s2": case.encounters[visit].gm_km3_s2,
            "closest_km": case.encounters[visit].closest_km,
        }
        for place, visit in enumerate(outwards, 1)
    ]
    order = np.argsort(outwards)
    requirement: Requirement = {
        "star_gm_km3_s2": case.star_gm_km3_s2,
        "home": bodies[order[0]]["name"],
        "launcher_km_s": round(case.launch.heading_km_s[0] + case.spare_launcher_km_s, 1),
        "last_launch_day": case.last_launch_day,
        "last_day": round(days[-1]) + case.spare_days,
        "bodies": bodies,
    }
    return as_design(order, days, requirement), requirement


def shortcuts(requirement: Requirement) -> dict[str, tuple[str, Design]]:
    def searched(width: int, steps: int) -> Design:
        orders, days = beam_search(simulator, requirement, width, step_days=10.0)
        require(len(orders), "a cheap search runs into a dead end")
        return as_design(orders[0], polish(simulator, requirement, orders[:1], days[:1], steps)[0][0], requirement)

    return {
        "greedy": ("Always flies the cheapest next leg, on a grid of dates.", searched(1, 0)),
        "one-local-search": ("Polishes the dates of the greedy tour, and never changes its order.", searched(1, 8)),
        "narrow-beam": ("Keeps only four partial tours at a time, and polishes the best.", searched(4, 8)),
    }


def build(case: Case, level: int) -> Task:
    witness, requirement = planted(case)
    cheap, targets = shortcuts(requirement), len(case.encounters) - 1
    baseline = rounded_down(min(simulator.evaluate(design, requirement) for _, design in cheap.values()))
    par = rounded_up(simulator.evaluate(witness, requirement))
    require(par < baseline / 15, "a cheap approach comes close to par")
    text = f"""
Plan a tour of a planetary system. A spacecraft is launched from {requirement["home"]} between day 0 and day \
{case.last_launch_day}, and flies past each of the other {targets} planets exactly once, in any order, by day \
{requirement["last_day"]}. Use as little delta-v as you can.

The planets follow fixed Kepler orbits about a star with GM = {case.star_gm_km3_s2:.2e} km³/s². requirement.json holds \
the figures given here, and lists the `bodies`. Each has its `name`, its elements (semi-major axis `a_au`, \
eccentricity `e`, `inclination_deg`, longitude of the ascending node `node_deg`, argument of periapsis \
`periapsis_deg`, and `mean_anomaly_deg` on day 0), its `gm_km3_s2`, and `closest_km`, the least distance from its \
centre at which it may be passed. An au is {simulator.AU_KM:,} km and a day is 86,400 s.

The model is patched conics. Between two visits the spacecraft coasts under the star's gravity alone, from one \
planet's centre to the next, on the Lambert arc of less than one revolution that runs anticlockwise as seen from +z, \
as the planets do. A leg lasts at least {simulator.SHORTEST_LEG_DAYS:g} days, stays at least \
{simulator.NEAREST_TO_STAR_AU:g} au from the star, and has a transfer angle at least {simulator.COLLINEAR_DEG:g} \
degrees away from 0, 180 and 360.

The delta-v, in m/s, is the sum of these burns, in which velocities are relative to the planet:
- The launcher gives up to {requirement["launcher_km_s"]} km/s in any direction for free. Any speed beyond it is a burn.
- A flyby takes no time. Gravity keeps the incoming speed u, and turns the velocity in any direction by up to \
δ = 2 arcsin(1 / (1 + closest_km · u² / GM)), with the planet's GM. One burn then makes up the difference from the \
next leg's outgoing velocity. If that has the speed w and lies at the angle θ from the incoming velocity, the burn is \
√(u² + w² - 2 u w cos(max(0, θ - δ))).
- The last planet is passed at any speed, with no burn.

Give the {targets + 1} `bodies` in the order of their visits, beginning with {requirement["home"]}, and the \
{targets + 1} `days` of those visits, beginning with the launch. Days need not be whole; keep two or three decimals.
"""
    return design_task(
        text,
        measure="the delta-v in m/s",
        answer=Record(fields={"bodies": ListOf(item=Text()), "days": ListOf(item=Number())}),
        simulator=simulator,
        requirement=requirement,
        marks=Marks(baseline, par, LIMIT_M_S * targets),
        witness=witness,
        shortcuts=lambda: cheap,
        plot=plot,
    )


FAMILY = design_family(draw, build, expert)
