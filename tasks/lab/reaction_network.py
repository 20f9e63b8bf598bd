"""Find a reaction mechanism with hidden species from a few runs, and predict mixtures that cannot be run."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np

from ...graders import Marks
from ...graders.marks import rounded_down, rounded_up
from ...sandbox import Files
from ..draws import Draws, Redraw, require
from ..task import Task
from ._family import Column, Experiment, Instrument, Study, lab_family, lab_task, mean_absolute_error
from ._kinetics.estimates import FASTEST, SLOWEST, by_superposition, knowing_the_structure
from ._kinetics.expert import CHANNELS, SETUP_COST, even_plan, expert, runs_of
from ._kinetics.plot import plot
from ._kinetics.search import search
from ._kinetics.simulator import JUDGED_TIMES, NONE, SAMPLE_TIMES, Reaction, concentrations, sides, with_hidden

MIXTURES = 6
HEAVIEST = 4
#: The hidden species at level 10. Nothing else makes the search for a mechanism so rugged.
MOST_HIDDEN = 4
#: Par is this many times the witness's error: the one that it has, or the one to be expected if that is more.
PAR_SLACK = 1.5
PAR_OVER_LIMIT = 20


@dataclass(frozen=True)
class Difficulty:
    visible: int
    hidden: int
    reactions: int
    budget: int
    noise_mmol_per_l: float

    @classmethod
    def of(cls, level: int) -> "Difficulty":
        return cls(
            visible=round(3 + 0.8 * level),
            hidden=max(1, round(MOST_HIDDEN * (level - 3) / 7)) if level > 1 else 0,
            reactions=round(2 + level + 0.16 * level**2),
            budget=22 + 8 * level,
            noise_mmol_per_l=(4 + level) / 1000,
        )

    @property
    def names(self) -> list[str]:
        return list(ascii_uppercase[: self.visible])

    @property
    def most_charged(self) -> int:
        return (self.visible + 1) // 2


@dataclass(frozen=True)
class Case:
    reactions: tuple[Reaction, ...]
    rates: tuple[float, ...]
    mixtures: tuple[tuple[float, ...], ...]


def draw(rng: Draws, level: int) -> Case:
    """Each hidden species is made from earlier species and used up again, and each visible one takes part."""
    size = Difficulty.of(level)
    species = size.visible + size.hidden
    mass = {NONE: 0} | {each: rng.integer(1, HEAVIEST) for each in range(species)}
    every_side, reactions = sides(species), list[Reaction]()

    def side_from(options: Sequence[tuple[int, int]]) -> tuple[int, int]:
        single = rng.chance(0.4)
        return rng.choice([side for side in options if (side[1] == NONE) == single] or options)

    def add(lefts: Sequence[tuple[int, int]], rights: Sequence[tuple[int, int]]) -> None:
        for _ in range(20):
            a, b = side_from(lefts)
            balanced = [(c, d) for c, d in rights if mass[c] + mass[d] == mass[a] + mass[b]]
            if new := [side for side in balanced if {a, b} & {*side} <= {NONE} and (a, b, *side) not in reactions]:
                reactions.append((a, b, *side_from(new)))
                return
        raise Redraw("these masses leave too few reactions")

    for hidden in range(size.visible, species):
        add(sides(hidden), [side for side in sides(hidden + 1) if hidden in side])
        add([side for side in sides(hidden + 1) if hidden in side], sides(hidden))
    while len(reactions) < size.reactions:
        idle = set(range(size.visible)).difference(*reactions)
        add([side for side in every_side if not idle or idle & {*side}], every_side)
    require(set(range(species)) <= set().union(*reactions), "a species takes no part")
    require(any(reaction[1] != NONE for reaction in reactions), "the network is linear")
    rates = tuple(rng.scientific(SLOWEST, FASTEST) for _ in reactions)
    mixtures = tuple(tuple(rng.decimal(0.1, 2) for _ in range(size.visible)) for _ in range(MIXTURES))
    return Case(tuple(reactions), rates, mixtures)


def reactor(case: Case, size: Difficulty) -> Instrument:
    names = size.names

    def read(experiment: Experiment, noise: Draws) -> list[Column]:
        charge = with_hidden([[experiment["charge"].get(name, 0) for name in names]], size.hidden)
        exact = concentrations(case.reactions, np.array(case.rates), charge, SAMPLE_TIMES)[0]
        noisy = exact + size.noise_mmol_per_l * noise.bell_array(exact.size).reshape(exact.shape)
        readings = [Column(name, noisy[:, names.index(name)], 3) for name in experiment["read"]]
        return [Column("time_min", SAMPLE_TIMES, 1), *readings]

    charge = {
        "type": "object",
        "description": "The starting concentration in mmol/L, by species. Leave out those that are not charged.",
        "propertyNames": {"enum": names},
        "additionalProperties": {"type": "number", "minimum": 0, "maximum": 1},
        "maxProperties": size.most_charged,
    }
    channels = {"type": "array", "items": {"enum": names}, "minItems": 1, "maxItems": CHANNELS, "uniqueItems": True}
    return Instrument(
        "Runs the reactor once from a charge, and reads some species at the sample times.",
        {
            "type": "object",
            "properties": {"charge": charge, "read": channels},
            "required": ["charge", "read"],
            "additionalProperties": False,
        },
        size.budget,
        system=case,
        read=read,
        cost=lambda experiment: SETUP_COST + len(experiment["read"]),
        priced_by=("read",),
    )


def build(case: Case, level: int) -> Task:
    size = Difficulty.of(level)
    names, visible, noise = size.names, size.visible, size.noise_mmol_per_l
    rates, mixtures = np.array(case.rates), with_hidden(case.mixtures, size.hidden)
    judged = concentrations(case.reactions, rates, mixtures, JUDGED_TIMES)
    require(not size.hidden or judged[..., visible:].mean() > 0.3, "the hidden species hardly matter")
    truth = judged[..., :visible].reshape(-1, visible)

    instrument, plan = reactor(case, size), even_plan(names, size.most_charged, size.budget)
    tables = instrument.data(plan)
    runs = runs_of(plan, tables, names, size.hidden)
    witness, expected, spread = knowing_the_structure(case.reactions, rates, runs, mixtures, visible, noise)
    # Hardly any large network shows all its reactions in so few runs, so this is asked of the small ones alone.
    require(level > 5 or spread < 0.25, "the witness would lean on a reaction that its runs hardly show")
    unchanged, superposed = (
        np.repeat(case.mixtures, len(JUDGED_TIMES), axis=0),
        by_superposition(runs, mixtures, visible),
    )
    cheap = [unchanged, superposed, (unchanged + superposed) / 2]
    baseline = rounded_down(min(mean_absolute_error(predictions, truth) for predictions in cheap))
    par = rounded_up(PAR_SLACK * max(expected, mean_absolute_error(witness, truth)))
    require(baseline > 8 * par, "knowing the mechanism gains too little")

    def shortcuts() -> dict[str, Study]:
        studies = {
            "nothing-reacts": Study([], unchanged, "It takes each mixture to stay as it was charged."),
            "superposition": Study(
                plan, superposed, "It adds up the charges' effects, as if the kinetics were linear."
            ),
        }
        if size.hidden:
            with np.errstate(all="ignore"):
                model = search(runs_of(plan, tables, names, 0), 0, size.reactions, noise, fits=size.reactions)
            fitted = concentrations(model.reactions, model.rates, np.array(case.mixtures), JUDGED_TIMES)
            flaw = "It makes one greedy search for a mechanism, and leaves out the hidden species."
            studies["no-hidden-species"] = Study(plan, fitted.reshape(-1, visible), flaw)
        return studies

    table = "".join(",".join(map(str, row)) + "\n" for row in [names, *case.mixtures])
    return lab_task(
        _prompt(size),
        measure="the mean absolute error",
        instrument=instrument,
        truth=truth,
        error=mean_absolute_error,
        marks=Marks(baseline, par, float(f"{par / PAR_OVER_LIMIT:.3g}")),
        witness=Study(plan, witness),
        shortcuts=shortcuts,
        plot=lambda figure, predictions: plot(figure, predictions, case.reactions, rates, mixtures, names),
        files=Files({"mixtures.csv": table.encode()}),
    )


def _prompt(size: Difficulty) -> str:
    hidden = (
        " These can be neither charged nor read, and start every run at zero. Each is made by at least one reaction "
        "and used up by at least one."
    )
    early, late = JUDGED_TIMES
    return f"""\
An unknown network of reactions runs in a closed, stirred reactor at constant volume and temperature. Find out how it \
works, and predict what it does with mixtures that you cannot try.

These species can be charged and read: {", ".join(size.names)}. The number of hidden species is \
{size.hidden}.{hidden if size.hidden else ""}

The network has {size.reactions} reactions, and every species takes part. Each reaction is irreversible, and turns one \
or two molecules into one or two: P -> R, P -> R + S, P + Q -> R or P + Q -> R + S. The two molecules on one side may \
be of one species, but no species is on both sides. The reverse of a reaction, if it occurs, counts as another \
reaction. Each species has an unknown mass, a whole number from 1 to {HEAVIEST}, and every reaction conserves mass.

The kinetics are mass action. A reaction runs at the rate k[P] or k[P][Q], and each molecule in it is used up or made \
at that rate. So P + P -> R runs at k[P]^2, and uses up P at 2k[P]^2. Concentrations are in mmol/L and times in \
minutes. In these units each k was drawn from {SLOWEST} to {FASTEST}, evenly on a logarithmic scale.

A call of measure is one run. It charges at most {size.most_charged} species, each at up to 1 mmol/L, into the empty \
reactor at time 0. It reads up to {CHANNELS} species of your choice, charged or not, at \
{", ".join(map(str, SAMPLE_TIMES))} minutes. A run costs {SETUP_COST} units, and 1 more for each species read. Each \
reading has independent, nearly Gaussian noise with a standard deviation of {size.noise_mmol_per_l} mmol/L, and is \
rounded to 0.001 mmol/L. Charges and times are exact.

The {MIXTURES} rows of mixtures.csv are the charges to be predicted. Each holds all {size.visible} named species, \
drawn evenly from 0.1 to 2 mmol/L. Predict their concentrations at {early} and at {late} minutes, with a column for \
each named species in alphabetical order. The rows are mixture 1 at {early} minute, mixture 1 at {late} minutes, \
mixture 2 at {early} minute, and so on. You are judged by the mean absolute error of all these numbers against the \
true concentrations, in mmol/L."""


FAMILY = lab_family(
    draw, build, expert, most_calls=lambda level: Difficulty.of(level).budget // (SETUP_COST + CHANNELS)
)
