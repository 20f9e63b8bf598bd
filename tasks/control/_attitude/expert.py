"""Shakes the spacecraft in a few trials, fits its modes to the logs, and designs an LQG controller for the fit."""

import json
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ....graders.json_objects import last_object
from ...expert import Script, run, submit_program
from ...programs import assemble
from .._family import trial
from .controllers import FIRM, Regulator, program
from .simulator import HOLD_STEPS, STEP_S, Array, compose

if TYPE_CHECKING:
    from scipy.signal import lfilter

SEED = 0
TRIALS = 1
MOST_TRIALS = 3


class Shaker:
    """Random torques, with a pull that keeps the wheels, and so the spacecraft, near their start."""

    def __init__(self) -> None:
        self.rng = np.random.default_rng(SEED)
        self.start: Array | None = None

    def step(self, reading: Mapping[str, Any]) -> Array:
        if self.start is None:
            self.start = reading["momentum"]
        return self.rng.choice([-0.3, 0.3], len(self.start)) - 0.4 * (reading["momentum"] - self.start)


class Log(NamedTuple):
    turns: Array  # of the telescope in each step, in body axes
    momenta: Array
    kicks: Array  # a column for each slew, which is 1 at its first step


def read_log(number: int, drawings: Mapping[str, Any]) -> Log:
    table = np.loadtxt(f"trial_{number}.csv", delimiter=",", skiprows=1)
    turns = [compose(-before, after) for before, after in pairwise(table[:, 1:4])]
    kicks = np.eye(len(turns))[:, :: drawings["slew_steps"] + HOLD_STEPS]
    return Log(np.array(turns), table[:, 7 : 7 + len(drawings["axes"])], kicks)


def filtered(numerator: Any, denominator: Any, signals: Array) -> Array:
    """A filter's output, turned from a step's turn into an angle, less the slow drift that stray torques cause."""
    return lfilter(np.convolve(numerator, [1, -1]), np.convolve(denominator, [1, -1.8, 0.81]), signals, axis=0)


def mode_responses(hz: float, damping: float, torques: Array, kicks: Array) -> Array:
    """A mode's response to the torque about each axis, and to each kick."""
    natural = 2 * np.pi * hz
    decay, phase = np.exp(-damping * natural * STEP_S), natural * STEP_S * np.sqrt(1 - damping**2)
    cos, sin = decay * np.cos(phase), decay * np.sin(phase) * damping / np.sqrt(1 - damping**2)
    poles = [1, -2 * cos, decay**2]
    zeros = np.convolve([1 - cos - sin, decay**2 - cos + sin], [1, -1]) / natural**2
    return np.hstack([filtered(zeros, poles, torques), filtered([1, -1], poles, kicks)])


class Regression:
    """Given the modes' frequencies and damping, one trial's motion is linear in all that is unknown."""

    def __init__(self, log: Log, inertia: Array, axes: Array) -> None:
        rates = log.turns / STEP_S
        total = rates @ inertia + (log.momenta[1:] + log.momenta[:-1]) / 2 @ axes
        wheels = np.diff(log.momenta, axis=0) / STEP_S + np.cross(rates, total) @ np.linalg.pinv(axes)
        self.torques, self.kicks = -wheels @ axes, log.kicks
        self.rigid = filtered([STEP_S**2 / 2] * 2, [1, -1], np.column_stack([-wheels, np.ones(len(wheels))]))
        self.angles = filtered([1], [1], log.turns)

    def columns(self, poles: Array) -> Array:
        return np.hstack(
            [*(mode_responses(hz, damping, self.torques, self.kicks) for hz, damping in poles), self.rigid]
        )

    def next_frequency(self, poles: Array, grid: Array) -> float:
        """The frequency at which one more mode explains most of what is left."""
        basis = np.linalg.qr(self.columns(poles))[0]
        candidates = np.array([mode_responses(hz, 0.005, self.torques, self.kicks) for hz in grid])
        fresh = np.linalg.qr(candidates - basis @ (basis.T @ candidates))[0]
        return float(grid[np.sum((fresh.mT @ self.angles) ** 2, axis=(1, 2)).argmax()])

    def refined(self, poles: Array, steps: int) -> Array:
        """Gauss-Newton steps on the poles, with the linear unknowns projected out (Kaufman's variable projection)."""
        width = 3 + self.kicks.shape[1]
        for _ in range(steps):
            columns = self.columns(poles)
            basis, triangle = np.linalg.qr(columns)
            weights = np.linalg.lstsq(triangle, basis.T @ self.angles, rcond=1e-10)[0]
            changes = [self.columns(poles + nudge) - columns for nudge in 1e-6 * np.eye(2)]
            blocks = [slice(width * mode, width * (mode + 1)) for mode in range(len(poles))]
            slopes = np.array([change[:, block] @ weights[block] / 1e-6 for block in blocks for change in changes])
            jacobian = (slopes - basis @ (basis.T @ slopes)).reshape(len(slopes), -1).T
            step = np.linalg.lstsq(jacobian, (self.angles - columns @ weights).ravel(), rcond=1e-6)[0]
            poles = np.clip(poles + np.clip(step.reshape(-1, 2), -0.004, 0.004), [0.1, 0.002], [2, 0.01])
        return poles[np.argsort(poles[:, 0])]

    def gains(self, poles: Array) -> tuple[Array, Array]:
        """Each wheel's rigid acceleration, and each mode's 3 by 3 residue, from the torque to the telescope."""
        weights = np.linalg.lstsq(self.columns(poles), self.angles, rcond=1e-10)[0]
        rigid = self.rigid.shape[1]
        return weights[-rigid:-1], weights[:-rigid].reshape(len(poles), -1, 3)[:, :3]


def find_poles(regression: Regression, drawings: Mapping[str, Any]) -> Array:
    poles, grid = np.empty((0, 2)), np.arange(0.135, 1.1 * drawings["highest_hz"], 0.007)
    for _ in range(drawings["mode_count"]):
        poles = regression.refined(np.vstack([poles, [regression.next_frequency(poles, grid), 0.005]]), 3)
    return regression.refined(poles, 4)


def rigid_body(accelerations: Array, design_axes: Array) -> tuple[Array, Array]:
    """The inertia that puts the wheels closest to the drawings' axes, and the axes that go with it."""
    inertia = np.linalg.lstsq(accelerations, design_axes)[0]
    inertia = (inertia + inertia.T) / 2
    return inertia, accelerations @ inertia


def mode_row(pole: Array, residue: Array) -> list[Any]:
    """A mode's residue is the product of its shapes at the hub and at the telescope."""
    hub, sizes, telescope = np.linalg.svd(residue)
    scale = np.sqrt(sizes[0]) * np.sign(hub[0, 0])
    return [*pole.round(4).tolist(), (scale * hub[:, 0]).round(4).tolist(), (scale * telescope[0]).round(4).tolist()]


def identify() -> None:
    drawings = json.loads(Path("drawings.json").read_text())
    inertia, axes = np.array(drawings["inertia"]), np.array(drawings["axes"])
    fits = []
    for number in range(1, TRIALS + 1):
        log = read_log(number, drawings)
        poles = find_poles(Regression(log, inertia, axes), drawings)
        for _ in range(2):
            inertia, axes = rigid_body(Regression(log, inertia, axes).gains(poles)[0], np.array(drawings["axes"]))
        regression = Regression(log, inertia, axes)
        poles = regression.refined(poles, 3)
        fits.append((poles, *regression.gains(poles)))
    # A true residue has rank one, so the best fit is the one whose second singular values are least.
    poles, accelerations, residues = min(fits, key=lambda fit: np.linalg.svd(fit[2])[1][:, 1].sum())
    seen_hz = np.array([fit[0][:, 0] for fit in fits])
    poles[:, 0] = seen_hz.mean(axis=0, where=abs(seen_hz / poles[:, 0] - 1) <= 2 * drawings["scatter"])
    inertia, axes = rigid_body(accelerations, np.array(drawings["axes"]))
    modes = [mode_row(pole, residue) for pole, residue in zip(poles, residues, strict=True)]
    print(json.dumps(drawings | {"inertia": inertia.round(1).tolist(), "axes": axes.round(4).tolist(), "modes": modes}))


def expert(prompt: str) -> Script:
    trials = min(int(re.findall(r"you have (\d+) trial run", prompt)[0]), MOST_TRIALS)
    shakers = [assemble(Shaker, constants={"SEED": seed}).replace("Shaker", "Controller") for seed in range(trials)]
    yield trial("I ignore the targets at first, and shake every wheel at random so that all the modes ring.", *shakers)
    observation = yield run(
        "The tachometers show the torque that was really applied. I add modes to a linear regression one at a time, "
        "refining their frequencies as I go, and read the inertia and the mode shapes from its coefficients.",
        assemble(identify, constants={"TRIALS": trials}, last_line="identify()"),
    )
    yield submit_program(
        "I design for the fitted model: a Kalman filter that allows for the kicks and for drifting frequencies, LQR "
        "gains that tighten towards each hold, and an allocation that drops a wheel once it stops responding.",
        program(Regulator, json.loads(last_object(observation) or "{}"), FIRM),
    )
