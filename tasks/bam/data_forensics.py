"""Faults of the measuring chain among real process events, on a drawn rig, and the corrected results."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...sandbox import Files
from ..draws import Draws
from ..family import Family, Options
from ..mistakes import mistakes_in
from ..programs import Function, assemble
from ..task import Attempt, Private, Public, Task
from ._forensics import inquiry, slips
from ._forensics.findings import answer_shape, finding_of, grade
from ._forensics.incidents import SMALLEST_STEP, Event, Fault, accomplices, draw_events, draw_faults
from ._forensics.prompt import prompt
from ._forensics.rig import ARC_POWER, WRONG_UNITS, Polynomial, Rig, draw_rig
from ._forensics.signals import Weld, logged_file

#: What may be asked for: its words, and its rate of growth a second.
TOTALS: dict[str, tuple[str, Polynomial]] = {
    "arc_energy_kj": ("the arc energy in kJ (the integral of arc voltage times current)", [(0.001, ARC_POWER)]),
    "charge_c": ("the charge in C that the welding current carried", [(1, {"current": 1})]),
    "shielding_gas_l": ("the shielding gas in litres that left the torch", [(1 / 60, {"gas_flow": 1})]),
    "wire_length_m": ("the length of wire in m that was fed", [(1 / 60, {"wire_feed": 1})]),
    "seam_length_mm": ("the length of seam in mm that was welded", [(1, {"travel_speed": 1})]),
}

METHOD = (
    "A real event keeps the rig's relations and a fault breaks them, so I align the clocks on the current, find the "
    "fewest swaps, signs and units that make the first seconds agree, cut out repeats that the other channels deny, "
    "and fit gain steps where the misfit jumps. Then I fill the gaps from the other channels, and integrate."
)


@dataclass(frozen=True)
class Difficulty:
    wires: int
    loggers: int
    quantities: int  # free ones, besides current and voltage
    spares: int  # instruments beyond two witnesses for each quantity
    lagging: int  # instruments whose stated lag looks like a clock's offset
    faults: int  # at most; there may be up to two fewer
    events: int
    step_sizes: tuple[float, float]  # of gain steps and real steps alike
    drifts: bool
    masking: bool
    accomplice: bool
    results: int

    @classmethod
    def at(cls, level: int) -> "Difficulty":
        smallest_step = round(SMALLEST_STEP + 0.009 * (10 - level), 3)
        return cls(
            wires=1 if level < 3 else 2,
            loggers=min(4, (level + 4) // 3),
            quantities=min(2, level // 3),
            spares=1 + level // 2,
            lagging=(level - 1) // 3,
            faults=level if level < 8 else level + 1,
            events=2 + level,
            step_sizes=(smallest_step, 2 * smallest_step),
            drifts=level >= 3,
            masking=level >= 5,
            accomplice=level >= 7,
            results=1 + level // 5,
        )


@dataclass(frozen=True)
class Ask:
    total: str
    side: str  # empty for all wires together
    start_s: int
    end_s: int


@dataclass(frozen=True)
class Case:
    workpiece: str
    key: int  # decides the levels, the wander and the noise
    rig: Rig
    faults: tuple[Fault, ...]
    events: tuple[Event, ...]
    asks: tuple[Ask, ...]


def draw(rng: Draws, level: int) -> Case:
    size = Difficulty.at(level)
    rig = draw_rig(
        rng,
        wires=size.wires,
        loggers=size.loggers,
        quantities=size.quantities,
        spares=size.spares,
        lagging=size.lagging,
    )
    count = rng.integer(max(size.faults - 2, (size.faults + 1) // 2), size.faults)
    faults = draw_faults(rng, rig, count, size.step_sizes, drifts=size.drifts)
    events = draw_events(rng, rig, faults, size.events, size.step_sizes, masking=size.masking)
    if size.accomplice:
        faults += accomplices(rng, rig, faults)

    # The results are drawn apart from the faults, so that what is asked tells nothing of them.
    asks = []
    for total in rng.sample([total for total, (_, rate) in TOTALS.items() if rig.spelled(rate, "")], size.results):
        side = "" if total == "seam_length_mm" else rng.choice(("", *rig.sides))
        asks.append(Ask(total, side, rng.integer(8, 35), rng.integer(60, 84)))
    workpiece = f"WID{rng.integer(100_000, 999_999)}"
    return Case(workpiece, rng.word(), rig, tuple(faults), tuple(events), tuple(asks))


def build(case: Case, level: int, options: Options) -> Task:
    rig, weld = case.rig, Weld(case.key, case.rig, case.events)
    paths = {logger: f"{case.workpiece}_{logger}.nc" for logger, _ in rig.rates_hz}
    files = {path: logged_file(case.key, rig, weld, case.faults, logger) for logger, path in paths.items()}
    integrals = {ask.total: (rig.spelled(TOTALS[ask.total][1], ask.side), ask.start_s, ask.end_s) for ask in case.asks}
    reference = {
        "faults": [finding_of(fault) for fault in case.faults],
        "results": {total: weld.integral(*integral) for total, integral in integrals.items()},
    }

    def program(swap: Mapping[Function, Function]) -> str:
        units = {channel.name: channel.unit for channel in rig.channels}
        constants = {
            "FILES": paths,
            "UNITS": units,
            "LAGS_S": {channel.name: channel.lag_s for channel in rig.channels if channel.lag_s},
            "RELATIONS": rig.relations(),
            "WRONG_UNITS": {unit: others for unit, others in WRONG_UNITS.items() if unit in units.values()},
            "RESULTS": integrals,
        }
        return assemble(inquiry.main, constants=constants, swap=swap, last_line="main()")

    def mistakes() -> dict[str, Attempt]:
        traits = {None, *(fault.kind for fault in case.faults), *("drift" for f in case.faults if f.drift_percent)}
        return {
            slip.name: Attempt(program=program(slip.swap), explanation=slip.explanation)
            for slip in mistakes_in(slips)
            if slip.when in traits
        }

    text = prompt(case.workpiece, rig, paths, {ask.total: _meaning(ask, rig) for ask in case.asks})
    return Task(
        Public(text, answer=answer_shape(integrals), describes_answer=True, files=Files(files), libraries="scipy"),
        Private(
            grade=lambda reply, runner: grade(reply, reference),
            solution=lambda: Attempt(program=program({}), explanation=METHOD),
            mistakes=mistakes,
            reference=reference,
        ),
        unit=case.workpiece,
    )


def _meaning(ask: Ask, rig: Rig) -> str:
    text = f"{TOTALS[ask.total][0]} from {ask.start_s} s to {ask.end_s} s"
    if len(rig.sides) == 1 or ask.total == "seam_length_mm":
        return text
    return f"{text}, for the {ask.side} wire alone" if ask.side else f"{text}, for both wires together"


FAMILY = Family(
    draw=draw,
    build=build,
    unit=lambda case: case.workpiece,
    levels=tuple(range(1, 11)),
    max_turns=20,
    unsolvable=lambda setup: None if setup.tools else "its recordings can be read by a program only; leave tools on",
    reward="partial",
    persistent=True,
)
