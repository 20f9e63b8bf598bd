"""Feeds at random in the trials, fits the substrates and kinetics to the logs, and controls with the fitted model.

It does not look for the feeders' batches, so it bears their rounding, or feeds all or nothing if they are large.
"""

import ast
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ....graders.json_objects import last_object
from ...expert import Script, run, submit_program
from ...parsing import parse
from ...programs import assemble
from .._family import trial
from . import adm1, simulator
from .adm1 import Kinetics
from .controllers import FITTED, ROUGH, Controller, program
from .simulator import STEPS, Array, Plant, Substrate, advance, measurable, start

SEED = 0
ALL_OR_NOTHING = False
TRIALS = 1
MOST_TRIALS = 4
FIT_STEPS = 8
#: If a batch can pass this share of the limit, its unknown rounding is worse than feeding all or nothing.
LARGE_BATCH = 0.22


class RandomFeeder:
    """Feeds each open substrate in random bursts, and eases off if the pH falls.

    Nothing and the whole limit are the only feeds that do not depend on the size of a batch.
    """

    def __init__(self) -> None:
        self.rng = np.random.default_rng(SEED)

    def step(self, reading: Mapping[str, Any]) -> Array:
        limits = reading["limit_today"]
        chances = self.rng.random(len(limits))
        shares = 2 * (chances < 1 / 3) if ALL_OR_NOTHING else chances**2
        return limits * shares * (reading["ph"] > 6.9)


def unknowns(sheet: Mapping[str, Any], scores: Array) -> tuple[Any, Any, Any]:
    """Substrates, kinetics, and each trial's loss of activity. A score of 1 is the top of a range."""
    count = len(sheet["usual_feeds"])
    low, high = np.array([row for ranges in sheet["substrates"] for row in ranges] + sheet["kinetics"]).T[..., None]
    share = (scores[: len(low)] + 1) / 2
    values = np.where(low > 0, low * (high / np.maximum(low, 1e-9)) ** share, high * share)
    return values[:-6].reshape(count, 6, -1), values[-6:], sheet["activity_loss"] * (scores[len(low) :] + 1) / 2


def residuals(sheet: Mapping[str, Any], logs: Array, scores: Array) -> Array:
    """The misfits in units of their noise, and then the prior's, for each column of scores."""
    substrates, kinetics, loss = unknowns(sheet, scores)
    plant = Plant([Substrate(*rows) for rows in substrates], Kinetics(*kinetics), sheet["usual_feeds"])
    state, rows = start(plant), []
    for step in range(STEPS):
        rows.append([np.broadcast_to(value, loss.shape) for value in measurable(state)])
        feeds = np.minimum(logs[step, -len(substrates) :].T, sheet["pumps"]).T[..., None]
        state = advance(plant, state, list(feeds), [1.0] * len(feeds), 1 - loss * step / STEPS)
    model, seen, delay = np.array(rows), logs[..., None], sheet["lab_delay_steps"]
    meters = (model[:, :2] / seen[:, 1:3] - 1) / np.reshape(
        [sheet["meter_noise"] + 2e-3, sheet["co2_noise"]], (2, 1, 1)
    )
    liquid = (model[:-delay, 2:4] / seen[delay:, 4:6] - 1)[~np.isnan(logs[delay:, 4, 0])]
    methane = model[:-delay, 0] / seen[delay:, 6] - 1
    # The strengths wander, so much of a step's misfit in methane is that of the step before.
    fresh = methane[1:] - 0.7 * methane[:-1]
    misfits = [fresh / 4e-4, meters, (model[:, 4] - seen[:, 3]) / 0.01, liquid / 0.03, scores * 3**0.5]
    return np.vstack([misfit.reshape(-1, scores.shape[1]) for misfit in misfits])


def identify() -> None:
    sheet = json.loads(Path("data_sheet.json").read_text())
    logs = np.stack([np.genfromtxt(f"trial_{n + 1}.csv", delimiter=",")[1:] for n in range(TRIALS)], axis=-1)
    count = len(sheet["usual_feeds"])
    scores = np.zeros((6 * count + 6 + TRIALS, 1))
    for number in range(FIT_STEPS):
        table = residuals(sheet, logs, scores + 1e-4 * np.eye(len(scores), len(scores) + 1, 1))
        jacobian = (table[:, 1:] - table[:, :1]) / 1e-4
        damping = 3e3 * 0.1**number * np.eye(len(scores))
        scores = (scores - np.linalg.solve(jacobian.T @ jacobian + damping, jacobian.T @ table[:, :1])).clip(-1.1, 1.1)
    substrates, kinetics, _ = unknowns(sheet, scores)
    fit = {"substrates": substrates[..., 0].clip(0).round(4).tolist(), "kinetics": kinetics[:, 0].round(3).tolist()}
    print(json.dumps(sheet | fit))


def importing(source: str) -> str:
    """The program with an import of the task's own files in place of its copy of the simulator."""
    given, kept = vars(adm1) | vars(simulator), []
    for node in parse(source).body:
        target = node.targets[0] if isinstance(node, ast.Assign) else node
        name = getattr(target, "name", None) or ast.unparse(target).strip("(").partition(",")[0]
        if name not in given and not name.startswith(("import math", "from operator", "from typing")):
            kept.append(ast.unparse(node))
    body = "\n\n".join(kept)
    names = sorted({node.id for node in ast.walk(parse(body)) if isinstance(node, ast.Name)} & set(given) - {"np"})
    return f"from simulator import {', '.join(names)}\n{body}\n"


def expert(prompt: str) -> Script:
    trials = min(int(re.findall(r"you have (\d+) trial run", prompt)[0]), MOST_TRIALS)
    has_batches = "batch_ranges" in prompt
    feeders = [
        assemble(RandomFeeder, constants={"SEED": seed, "ALL_OR_NOTHING": has_batches}) for seed in range(trials)
    ]
    yield trial(
        "I ignore the demand at first, and feed in random bursts, so that each substrate's response stands out.",
        *(feeder.replace("RandomFeeder", "Controller") for feeder in feeders),
    )
    observation = yield run(
        "I fit the substrates and the kinetics to all the logs by damped Gauss-Newton steps, with the data sheet's "
        "ranges as a prior. The simulator takes arrays, so one pass gives the whole Jacobian.",
        importing(assemble(identify, constants={"TRIALS": trials}, last_line="identify()")),
    )
    model, tuning, remark = json.loads(last_object(observation) or "{}"), FITTED, ""
    if "batch_ranges" in model and model["batch_ranges"][0][1] > LARGE_BATCH * model["pumps"][0]:
        model["batches"] = model["pumps"]
        remark = " I do not know the batches, so I feed each substrate's whole limit or nothing."
    elif has_batches:
        tuning = ROUGH
    yield submit_program(
        "I run the fitted model beside the plant, correct it with the meter and the late laboratory values, and plan "
        f"the feeds a day ahead within their limits.{remark}",
        importing(program(Controller, model, tuning)),
    )
