"""The expert: it surveys with half of its tests, and spends the rest where its flight predictions are least sure."""

import csv
import json
import re
from pathlib import Path

import numpy as np

from ....graders.json_objects import last_object
from ...expert import Script, run, submit_printed
from ...programs import assemble
from .._family import measuring
from .correlation import MISSING_RANGE, NOISE_K, Model, correlate, from_drawings
from .planning import SENSORS, SETUP_COST, Test, readings_of, sharpest_tests, survey
from .simulator import SHROUDS, Loads, temperatures

KINDS = ("conductive", "radiative")
SEARCH_STEPS = 100


def node_names(units: int, buried: int) -> list[str]:
    counts = {"U": units, "B": buried, "S": SHROUDS}
    return [f"{letter}{number + 1}" for letter, count in counts.items() for number in range(count)]


def correlated(plan: list[Test], units: int, buried: int, missing: int) -> tuple[Model, Loads]:
    names, rows = node_names(units, buried), list(csv.DictReader(Path("drawings.csv").read_text().splitlines()))
    paths = np.array([[names.index(row["from"]), names.index(row["to"]), KINDS.index(row["kind"])] for row in rows])
    drawings = from_drawings(paths, np.array([float(row["value"]) for row in rows]))
    tables = [np.loadtxt(f"measurement-{number + 1}.csv", delimiter=",", skiprows=1) for number in range(len(plan))]
    model = correlate(drawings, readings_of(plan, tables, units + buried), missing, SEARCH_STEPS)
    for (first, second, kind), value in zip(model.paths[len(rows) :], model.values[len(rows) :], strict=True):
        if value > MISSING_RANGE[kind][0] / 2:
            print(f"Missing: {names[first]} to {names[second]}, {KINDS[kind]}, {value:.3f}")
    print(f"RMS residual {model.residual_k:.3f} K, against noise of {NOISE_K} K")
    flight = np.loadtxt("flight.csv", delimiter=",", skiprows=1)
    return model, Loads(flight[:, :SHROUDS], np.pad(flight[:, SHROUDS:], ((0, 0), (0, buried))))


def propose(plan: list[Test], units: int, buried: int, missing: int, count: int) -> None:
    model, flight = correlated(plan, units, buried, missing)
    print(json.dumps({"tests": sharpest_tests(model, flight, units, count)}))


def predict(plan: list[Test], units: int, buried: int, missing: int) -> None:
    model, flight = correlated(plan, units, buried, missing)
    print(json.dumps({"predictions": temperatures(model.paths, model.values, flight)[:, :units].round(3).tolist()}))


def expert(prompt: str) -> Script:
    units, buried, missing, budget = (
        int(re.findall(pattern, prompt)[0])
        for pattern in (r"has (\d+) units", r"buried nodes is (\d+)", r"miss (\d+) paths", r"tool is (\d+) units")
    )
    tests, facts = budget // (SETUP_COST + SENSORS), f"{units}, {buried}, {missing}"
    plan = survey(units, tests // 2)
    for turn in measuring("I spend half of the budget on a survey that heats and reads every unit.", plan):
        yield turn
    for count in (tests // 4, tests - tests // 2 - tests // 4):
        printed = yield run(
            "I correlate the model, with every path that is not drawn as a suspect. Then I look for the heaters, "
            "shrouds and sensors that would remove most uncertainty from the flight cases.",
            assemble(propose, last_line=f"propose({plan}, {facts}, {count})"),
        )
        chosen = json.loads(last_object(printed) or "{}").get("tests", [])
        plan += chosen
        for turn in measuring("I run the tests that should tell me most.", chosen):
            yield turn
    printed = yield run(
        "The budget is spent. I correlate the model with all the tests, and solve the flight cases.",
        assemble(predict, last_line=f"predict({plan}, {facts})"),
    )
    yield submit_printed("These are the correlated model's flight temperatures.", printed)
