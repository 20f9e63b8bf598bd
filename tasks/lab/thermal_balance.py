"""Find the heat paths that a spacecraft's drawings miss from a few balance tests, and predict its flight cases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...graders import Marks
from ...graders.marks import rounded_down, rounded_up
from ...sandbox import Files
from ..draws import Draws, require
from ..task import Task
from ._family import Array, Column, Experiment, Instrument, Study, lab_family, lab_task, rms_error
from ._thermal.correlation import MISSING_RANGE, NOISE_K, TOLERANCE, Known, Model, correlate, from_drawings
from ._thermal.expert import KINDS, SEARCH_STEPS, expert, node_names
from ._thermal.planning import (
    COLDEST_K,
    HEATER_W,
    HEATERS,
    HOTTEST_K,
    SENSORS,
    SETUP_COST,
    Test,
    loads_of,
    readings_of,
    sharpest_tests,
    spread_of,
    survey,
)
from ._thermal.plot import plot
from ._thermal.simulator import CONDUCTIVE, RADIATIVE, SHROUDS, STEFAN_BOLTZMANN, Loads, possible_paths, temperatures

FLIGHT_CASES = 6
DRAWN_RANGE = ((0.15, 1.0), (0.03, 0.2))
#: The paths that the drawings miss at level 10. The more there are for one budget, the harder each is to single out.
MOST_MISSING = 96
#: Par is this many times the witness's error: the one that it has, or the one to be expected if that is more.
PAR_SLACK = 2
PAR_OVER_LIMIT = 20


@dataclass(frozen=True)
class Difficulty:
    units: int
    buried: int
    missing: int
    tests: int

    @classmethod
    def of(cls, level: int) -> "Difficulty":
        climb = (level - 1) / 9
        missing, tests = round(2 + (MOST_MISSING - 2) * climb**1.6), round(10 + 45 * climb**1.2)
        return cls(units=3 + 3 * level, buried=level - 1, missing=missing, tests=tests)

    @property
    def nodes(self) -> int:
        return self.units + self.buried


@dataclass(frozen=True)
class Case:
    """`paths` has the drawn ones first. A flight case is the shrouds' temperatures, and then the units' powers."""

    paths: tuple[tuple[int, int, int], ...]
    drawn_values: tuple[float, ...]
    true_over_drawn: tuple[float, ...]
    missing_values: tuple[float, ...]
    flight: tuple[tuple[int, ...], ...]

    @property
    def values(self) -> Array:
        return np.concatenate([np.multiply(self.drawn_values, self.true_over_drawn), self.missing_values])


def draw(rng: Draws, level: int) -> Case:
    """A tree of mounts holds the nodes together, half of them are radiators, and further paths close loops."""
    size = Difficulty.of(level)
    nodes, order = size.nodes, rng.shuffled(range(size.nodes))
    mounts = [(node, rng.choice(order[:place])) for place, node in enumerate(order) if place]
    paths = [(min(ends), max(ends), CONDUCTIVE) for ends in mounts]
    radiators = rng.sample(order, nodes // 2)
    paths += [(node, nodes + place % SHROUDS, RADIATIVE) for place, node in enumerate(radiators)]
    free = [[path for path in possible_paths(nodes) if path[2] == kind and path not in paths] for kind in (0, 1)]
    loops = nodes // 3
    more = [free[place % 2].pop(rng.integer(0, len(free[place % 2]) - 1)) for place in range(loops + size.missing)]
    drawn, missing = sorted(paths + more[:loops]), more[loops:]

    def flight_case() -> tuple[int, ...]:
        sinks_k = [rng.integer(3, 280) for _ in range(SHROUDS)]
        return (*sinks_k, *(rng.integer(3, 20) if rng.chance(0.7) else 0 for _ in range(size.units)))

    return Case(
        paths=(*drawn, *missing),
        drawn_values=tuple(rng.scientific(*DRAWN_RANGE[kind], figures=2) for *_, kind in drawn),
        true_over_drawn=tuple(rng.scientific(1 / TOLERANCE, TOLERANCE, figures=5) for _ in drawn),
        missing_values=tuple(rng.scientific(*MISSING_RANGE[kind], figures=5) for *_, kind in missing),
        flight=tuple(flight_case() for _ in range(FLIGHT_CASES)),
    )


def chamber(case: Case, size: Difficulty) -> Instrument:
    names, paths, values = node_names(size.units, size.buried)[: size.units], np.array(case.paths), case.values

    def read(test: Experiment, noise: Draws) -> list[Column]:
        kelvin = temperatures(paths, values, loads_of([dict(test)], size.nodes))[0, : size.units]
        noisy = kelvin + NOISE_K * noise.bell_array(size.units)
        return [Column(f"{name}_k", [noisy[names.index(name)]], 3) for name in test["sensors"]]

    properties = {
        "shrouds_k": {
            "type": "array",
            "description": "The temperatures of S1, S2 and S3 in K.",
            "items": {"type": "number", "minimum": COLDEST_K, "maximum": HOTTEST_K},
            "minItems": SHROUDS,
            "maxItems": SHROUDS,
        },
        "heaters_w": {
            "type": "object",
            "description": "The heater power in W, by unit. Leave out those that are off.",
            "propertyNames": {"enum": names},
            "additionalProperties": {"type": "number", "minimum": 0, "maximum": HEATER_W},
            "maxProperties": HEATERS,
        },
        "sensors": {"type": "array", "items": {"enum": names}, "minItems": 1, "maxItems": SENSORS, "uniqueItems": True},
    }
    return Instrument(
        "Sets the shrouds and heaters, waits for the steady state, and reads the temperatures of some units.",
        {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False},
        budget=size.tests * (SETUP_COST + SENSORS),
        system=case,
        read=read,
        cost=lambda test: SETUP_COST + len(test["sensors"]),
        priced_by=("sensors",),
    )


def build(case: Case, level: int) -> Task:
    size, instrument = Difficulty.of(level), chamber(case, Difficulty.of(level))
    units, names, paths = size.units, node_names(size.units, size.buried), np.array(case.paths)
    drawn, missing = np.split(paths, [-size.missing])
    cases = np.array(case.flight, float)
    flight = Loads(cases[:, :SHROUDS], np.pad(cases[:, SHROUDS:], ((0, 0), (0, size.buried))))
    truth = temperatures(paths, case.values, flight)[:, :units]
    require(truth.max() < 450, "a unit would overheat in flight")

    def fitted(known: Known, plan: list[Test], sought: int, steps: int, sparse: bool = True) -> Model:
        return correlate(known, readings_of(plan, instrument.data(plan), size.nodes), sought, steps, sparse)

    def predicted(model: Model) -> Array:
        return temperatures(model.paths, model.values, flight)[:, :units]

    # The witness is told where the missing paths are. Of their values, it knows the stated range and its readings.
    drawings, (low, high) = from_drawings(drawn, np.array(case.drawn_values)), np.array(MISSING_RANGE)[missing[:, 2]].T
    structure = Known(paths, np.concatenate([drawings.low, low]), np.concatenate([drawings.high, high]))
    plan = survey(units, size.tests // 2)
    plan += sharpest_tests(fitted(structure, plan, 0, steps=15), flight, units, size.tests - len(plan))
    witness = fitted(structure, plan, 0, steps=25)
    require(witness.residual_k < 1.2 * NOISE_K, "the witness's fit has not converged")
    expected = np.sqrt(np.sum(spread_of(witness, flight, units) ** 2) / truth.size)
    par = rounded_up(PAR_SLACK * max(expected, rms_error(predicted(witness), truth)))

    as_drawn, even = temperatures(drawn, np.array(case.drawn_values), flight)[:, :units], survey(units, size.tests)
    cheap = {
        "trusts-the-drawings": Study([], as_drawn, "It solves the model on the drawings, and tests nothing."),
        "adds-no-paths": Study(
            even, predicted(fitted(drawings, even, 0, steps=6)), "It adjusts the drawn paths, and looks for no others."
        ),
        "adds-every-path": Study(
            even,
            predicted(fitted(drawings, even, size.missing, steps=12, sparse=False)),
            "It spreads the missing heat over all possible paths, by ridge regression.",
        ),
    }
    baseline = rounded_down(min(rms_error(np.asarray(study.predictions), truth) for study in cheap.values()))
    require(baseline > 25 * par, "finding the missing paths gains too little")

    def shortcuts() -> dict[str, Study]:
        narrow = [even[0] | {"shrouds_k": [(COLDEST_K, HOTTEST_K)[test % 2]] * SHROUDS} for test in range(size.tests)]
        flaw = "It fits its readings closely, but only repeats a cold and a hot test with the same heaters and sensors."
        model = fitted(drawings, narrow, size.missing, SEARCH_STEPS // 2)
        return cheap | {"one-setup": Study(narrow, predicted(model), flaw)}

    listed = [(names[a], names[b], KINDS[kind], v) for (a, b, kind), v in zip(drawn, case.drawn_values, strict=True)]
    header = [f"{name}_k" for name in names[-SHROUDS:]] + [f"{name}_w" for name in names[:units]]
    files = {"drawings.csv": _csv(("from", "to", "kind", "value"), *listed), "flight.csv": _csv(header, *case.flight)}
    return lab_task(
        _prompt(size),
        measure="the RMS error",
        instrument=instrument,
        truth=truth,
        marks=Marks(baseline, par, float(f"{par / PAR_OVER_LIMIT:.3g}")),
        witness=Study(plan, predicted(witness)),
        shortcuts=shortcuts,
        plot=lambda figure, predictions: plot(figure, names, drawn, missing, truth, as_drawn, predictions, par),
        files=Files(files),
    )


def _csv(*rows: Sequence[object]) -> bytes:
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


def _prompt(size: Difficulty) -> str:
    buried = " These are named B1, B2 and so on. They have no heater or sensor, and never dissipate."
    (least_g, most_g), (least_r, most_r) = MISSING_RANGE
    return f"""\
A spacecraft is in the vacuum chamber for its thermal balance test. Its drawings miss some of the paths that heat \
takes. Correlate the thermal model with tests of your choice, and predict the temperatures in flight.

The spacecraft has {size.units} units, U1 to U{size.units}, each with a heater and a place for a sensor. The number of \
buried nodes is {size.buried}.{buried if size.buried else ""} Each unit and each buried node has one temperature. \
Around them stand three shrouds, S1, S2 and S3, whose temperatures are imposed.

A conductive path of value G, in W/K, carries G (Ta - Tb) watts from its end a to its end b. A radiative path of value \
R, in m^2, carries sigma R (Ta^4 - Tb^4), with sigma = {STEFAN_BOLTZMANN} W/(m^2 K^4). Emissivities and view factors \
are part of R. Only steady states matter: the heat that leaves a unit or a buried node equals the power put into it. \
The paths and their values are the same in every test and in flight.

drawings.csv lists the drawn paths, with the columns from, to, kind and value. All of them exist, but each true value \
is the listed one times its own factor from 1/{TOLERANCE} to {TOLERANCE}. The drawings miss {size.missing} paths, half \
of each kind as nearly as can be, placed at random. A missing conductive path has {least_g} to {most_g} W/K, and may \
join any two units or buried nodes. A missing radiative path has {least_r} to {most_r} m^2, and may also join one of \
them to a shroud. Two ends share at most one path of each kind. The factors and the missing values were drawn evenly \
on a logarithmic scale.

A call of measure is one test. It sets each shroud from {COLDEST_K} to {HOTTEST_K} K, runs at most {HEATERS} heaters \
at up to {HEATER_W} W each, and reads up to {SENSORS} units of your choice, heated or not, once in the steady state. \
Nothing else dissipates, and no temperature does harm. A test costs {SETUP_COST} units of budget, and 1 more for each \
sensor. Its file has one row, with a column such as U1_k for each sensor, in the order that you gave. Each reading has \
independent, nearly Gaussian noise with a standard deviation of {NOISE_K} K, and is rounded to 0.001 K. Powers and \
shroud temperatures are exact. You may choose each test after seeing the earlier ones.

The {FLIGHT_CASES} rows of flight.csv are the cases to be predicted. Each gives the temperatures, in K, of the sinks \
that take the places of S1, S2 and S3, and then the power of each unit in W. Predict the steady temperatures in K, \
with a row for each case in that order, and a column for each unit from U1 to U{size.units}. You are judged by the \
root-mean-square (RMS) error of all these numbers against the true temperatures, in K."""


FAMILY = lab_family(draw, build, expert, most_calls=lambda level: Difficulty.of(level).tests)
