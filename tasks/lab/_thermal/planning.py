"""Chooses tests: a survey that needs no model, and the tests that most sharpen a model's flight predictions."""

from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np

from .correlation import NOISE_K, Model, Readings
from .simulator import SHROUDS, Array, Loads, sensitivities, temperatures

#: The arguments of one call of `measure`.
Test = dict[str, Any]

HEATERS, SENSORS, SETUP_COST = 3, 4, 2
HEATER_W, COLDEST_K, HOTTEST_K = 25, 100, 350


def survey(units: int, count: int, seed: int = 0) -> list[Test]:
    """Heats and reads all units about equally often, under mixed shrouds. Two sensors sit on heated units."""
    rng, plan = Random(seed), []  # only `random()` gives the same stream under every version of Python
    heated = {f"U{unit + 1}": 0 for unit in range(units)}
    read = dict(heated)
    for _ in range(count):
        heaters = sorted(heated, key=lambda name: heated[name] + rng.random())[:HEATERS]
        least_read = sorted(read, key=lambda name: read[name] + rng.random())
        sensors = [name for name in least_read if name in heaters][:2]
        sensors += [name for name in least_read if name not in heaters][: SENSORS - 2]
        heated.update({name: heated[name] + 1 for name in heaters})
        read.update({name: read[name] + 1 for name in sensors})
        shrouds = [COLDEST_K if rng.random() < 0.6 else HOTTEST_K for _ in range(SHROUDS)]
        plan.append({"shrouds_k": shrouds, "heaters_w": dict.fromkeys(heaters, HEATER_W), "sensors": sensors})
    return plan


def loads_of(plan: Sequence[Test], nodes: int) -> Loads:
    power = [[test["heaters_w"].get(f"U{node + 1}", 0) for node in range(nodes)] for test in plan]
    return Loads(np.array([test["shrouds_k"] for test in plan], float), np.array(power, float))


def readings_of(plan: Sequence[Test], tables: Sequence[Array], nodes: int) -> Readings:
    sensors = [[int(name[1:]) - 1 for name in test["sensors"]] for test in plan]
    return Readings(loads_of(plan, nodes), np.array(sensors), np.vstack(tables))


def spread_of(model: Model, loads: Loads, units: int) -> Array:
    """How far each unit's temperature moves, in K, with each independent direction of the model's uncertainty."""
    # The least doubtful paths are left out, which bounds the work.
    doubtful = np.sort(np.argsort(-model.variances * np.sum(model.slopes**2, axis=0))[:300])
    deviations = np.sqrt(model.variances[doubtful])
    seen = model.slopes[:, doubtful] * deviations / NOISE_K
    root = deviations[:, None] * np.linalg.inv(np.linalg.cholesky(seen.T @ seen + np.eye(len(doubtful)))).T
    kelvin, every_unit = temperatures(model.paths, model.values, loads), np.arange(units)[None]
    return sensitivities(model.paths, model.values, kelvin, every_unit, model.paths[doubtful]) @ root


def sharpest_tests(model: Model, flight: Loads, units: int, count: int) -> list[Test]:
    """From a pool of settings, takes one by one the tests and sensors that remove most variance from the flight."""
    pool = survey(units, 48, seed=len(model.slopes))
    offered = spread_of(model, loads_of(pool, flight.power_w.shape[1]), units) / NOISE_K
    wanted = np.vstack(list(spread_of(model, flight, units)))
    left, plan = np.eye(wanted.shape[1]), []  # `left` shrinks each direction that a chosen reading measures

    def gains(readings: Array) -> Array:
        removed = np.sum((readings @ (wanted @ left).T) ** 2, axis=-1) / (1 + np.sum(readings**2, axis=-1))
        # An unheated dead end is as warm as its mount. The earlier of equal choices wins, whatever the rounding.
        return removed * (1 - 1e-6 * np.arange(removed.size).reshape(removed.shape))

    for _ in range(count):
        best = np.sort(gains(offered @ left))[:, -SENSORS:].sum(axis=1).argmax()
        sensors: list[int] = []
        for _ in range(SENSORS):
            sensors.append(next(unit for unit in np.argsort(-gains(offered[best] @ left)) if unit not in sensors))
            reading = offered[best, sensors[-1]] @ left
            length = np.sqrt(1 + reading @ reading)
            left -= np.outer(left @ reading, reading) / (length * (1 + length))
        plan.append(pool[best] | {"sensors": [f"U{unit + 1}" for unit in sensors]})
    return plan
