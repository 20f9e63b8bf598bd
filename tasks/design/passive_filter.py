"""A network of lossy catalogue parts, topology free, that follows a drawn response in magnitude and delay."""

from dataclasses import dataclass

import numpy as np

from ...graders import Integer, ListOf, Marks, Number, Record, Text
from ...graders.marks import rounded_down, rounded_up
from ..draws import Draws, require
from ..task import Task
from ._family import Requirement, design_family, design_task
from ._filter import shortcuts, simulator
from ._filter.expert import expert
from ._filter.fitting import as_design
from ._filter.planting import bend, draw_topology, planted, right_half_plane_zeros_mhz
from ._filter.plot import plot

FREQUENCY_MHZ = tuple(step / 20 for step in range(40, 241))


@dataclass(frozen=True)
class Difficulty:
    nodes: int  # of the planted network, not counting ground
    parts: int  # likewise
    spare_parts: int  # how many more a design may have
    bend: float  # the RMS relative distance from the planted network's response to the required one
    allows_ladder: bool  # whether that response may be of minimum phase, as a ladder's always is
    par_over_limit: int


def difficulty(level: int) -> Difficulty:
    nodes = 1 + level + level**3 // 140
    return Difficulty(
        nodes=nodes,
        parts=3 * nodes - 2,
        spare_parts=min(1 + level, 4, 10 - level),
        bend=round(0.02 * 0.75 ** max(level - 4, 0), 4),
        allows_ladder=level < 4,
        par_over_limit=15 + 5 * level,
    )


@dataclass(frozen=True)
class Case:
    topology: tuple[tuple[str, int, int], ...]
    values_key: int  # starts the stream from which the parts' values are drawn
    inductor_q: int
    capacitor_q: int
    bend: tuple[tuple[float, float], ...]


def draw(rng: Draws, level: int) -> Case:
    size = difficulty(level)
    return Case(
        topology=tuple(draw_topology(rng, size.nodes, size.parts)),
        values_key=rng.word(),
        inductor_q=rng.integer(35, 50),
        capacitor_q=rng.integer(200, 400, 10),
        bend=tuple((rng.decimal(-1, 1), rng.decimal(-1, 1)) for _ in range(4)),
    )


PROMPT = """\
Design a passive filter of at most {max_parts} resistors, inductors and capacitors that follows a required response, \
in magnitude and in delay, from 2 to 12 MHz. The topology is yours to choose: any part may join any two nodes, so \
bridges and meshes are allowed as well as ladders.

Node 0 is ground. A source of 50 ohms drives node 1, and a load of 50 ohms is on node 2. Both return to ground, and \
neither counts as a part. Inner nodes take any numbers from 3 to 999. The filter's response S21 is twice the voltage \
at node 2 over the source's open-circuit voltage, with time going as exp(+jωt), so that a delay is a falling phase.

requirement.json lists 201 frequencies, 50 kHz apart (`frequency_mhz`), and at each the required gain (`gain_db`) and \
phase (`phase_deg`). The phase is unwrapped, and minus its slope against ω is the required group delay. Together they \
give the target T = 10^(gain_db / 20) exp(j phase). The error at one frequency is |S21 / T − 1|, so 0.087 dB of gain \
and 0.57° of phase each count as about 0.01. Make the RMS of this error over the 201 frequencies as small as you can. \
Do not expect any network to meet the target exactly.

Every value comes from the catalogue, which stocks every value of three significant figures (1.00, 1.01, \
1.02, ... 9.99, times a power of ten):
- "R": a resistor, in ohms, from 1 to 99900. It is ideal.
- "L": an inductor, in nanohenries, from 10 to 999000. It has a resistance of ω₀L / {inductor_q} in series.
- "C": a capacitor, in picofarads, from 1 to 99900. It has a conductance of ω₀C / {capacitor_q} in parallel.
Here ω₀ is 2π × 5 MHz, so the resistance and the conductance are the same at all frequencies. The file gives the two \
divisors as `inductor_q` and `capacitor_q`, and the part count as `max_parts`. Values are exact, and there are no \
strays and no mutual inductance.

Each part joins two different nodes, and parts may be in parallel. No node may float: node 2 and every inner node \
need a path through parts to node 1 that does not pass through ground. A nearly singular network is refused too: at \
each frequency the nodal admittance matrix, with the source and the load, must have a 1-norm condition number of at \
most 1e8.

An example of the form of a design: {{"parts": [{{"kind": "L", "from": 1, "to": 2, "value": 1500}}, \
{{"kind": "C", "from": 2, "to": 0, "value": 332}}]}}
"""

PART = Record(
    fields={
        "kind": Text(choices=("R", "L", "C")),
        "from": Integer("A node"),
        "to": Integer("Another node"),
        "value": Number("Ohms, nanohenries or picofarads"),
    }
)

SHORTCUTS = {
    "attenuator": ("matches only the mean level, with one resistor", shortcuts.attenuator),
    "ladder": ("fits a classical ladder, whose delay is tied to its gain", shortcuts.ladder),
    "greedy": ("adds the best part each time, and never revises a value", shortcuts.greedy),
}


def build(case: Case, level: int) -> Task:
    size = difficulty(level)
    requirement: Requirement = {
        "max_parts": size.parts + size.spare_parts,
        "inductor_q": case.inductor_q,
        "capacitor_q": case.capacitor_q,
        "frequency_mhz": list(FREQUENCY_MHZ),
    }
    parts = planted(Draws("values", case.values_key), list(case.topology), requirement)
    require(size.allows_ladder or right_half_plane_zeros_mhz(parts, requirement), "a ladder could have this response")
    wanted = simulator.response(parts, requirement) * bend(case.bend, size.bend, len(FREQUENCY_MHZ))
    require(np.abs(np.log(wanted[1:] / wanted[:-1])).max() < 0.5, "the frequencies do not resolve a notch")
    requirement["gain_db"] = ((20 * np.log10(np.abs(wanted))).round(4) + 0.0).tolist()
    requirement["phase_deg"] = (np.degrees(np.unwrap(np.angle(wanted))).round(3) + 0.0).tolist()

    witness = as_design(parts)
    cheap = {name: (why, as_design(approach(requirement))) for name, (why, approach) in SHORTCUTS.items()}
    baseline = rounded_down(min(simulator.evaluate(design, requirement) for _, design in cheap.values()))
    par = rounded_up(simulator.evaluate(witness, requirement))
    require(baseline > 5.01 * par, "a cheap approach comes close to par")
    return design_task(
        PROMPT.format(**requirement),
        measure="the RMS error",
        answer=Record(fields={"parts": ListOf(item=PART)}),
        simulator=simulator,
        requirement=requirement,
        marks=Marks(baseline, par, limit=rounded_down(par / size.par_over_limit)),
        witness=witness,
        shortcuts=lambda: cheap,
        plot=plot,
    )


FAMILY = design_family(draw, build, expert)
