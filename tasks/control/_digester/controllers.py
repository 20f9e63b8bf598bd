"""Controllers for the sandbox. The witness, the expert and the baseline differ in the model that they are given."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...programs import assemble
from .adm1 import Kinetics
from .simulator import PREVIEW_STEPS, STEPS, STEPS_PER_DAY, Array, Plant, State, Substrate, advance, start

#: What is known of the plant, and how far to trust it. Each program has its own.
MODEL: Any = None
TUNING: Any = None

#: `doubt` is that of each substrate's strength, and `wander` that of the model's error in a step, in m³/d. A miss of
#: `tolerance` m³/d costs as much as moving one feed by its whole limit.
FIRM = {"doubt": 0.002, "wander": 0.5, "tolerance": 3.0}
FITTED = {"doubt": 0.005, "wander": 1.0, "tolerance": 5.0}
ROUGH = {"doubt": 0.005, "wander": 30.0, "tolerance": 10.0}
WARY = {"doubt": 0.15, "wander": 50.0, "tolerance": 40.0}
USUAL_SHARE = 1 / 3
LAB_METHANE_NOISE = 3e-4
SIMULATED_STEPS = 2


def pulse_responses(plant: Plant) -> Array:
    """By step and substrate, the methane that follows from 1 m³/d more of feed in the first step."""
    count, first = len(plant.substrates), start(plant)
    flows = []
    for pulse in np.eye(count + 1, count):
        state = first
        for step in range(2 * STEPS_PER_DAY):
            state = advance(plant, state, (plant.usual_feeds + pulse * (step == 0)).tolist(), [1.0] * count)
            flows.append(state.methane)
    table = np.reshape(flows, (count + 1, -1))
    early = (table[:-1] - table[-1]).T
    fading = np.clip(early[-1] / early[-2], 0, 0.97)
    return np.vstack([early, early[-1] * fading ** np.arange(1, STEPS)[:, None]])


def bounded_shares(gains: Array, wanted: Array) -> Array:
    """Shares of the limits, near the usual one, that give the wanted flows. One that passes a bound is held there."""
    shares, free = np.full(gains.shape[1], USUAL_SHARE), np.ones(gains.shape[1], bool)
    while True:
        shares[free], moving = USUAL_SHARE, gains[:, free]
        weights = moving @ moving.T + TUNING["tolerance"] ** 2 * np.diag(4.0 ** np.arange(len(wanted)).clip(0, 2))
        shares[free] += np.linalg.solve(weights, wanted - gains @ shares) @ moving
        beyond = np.maximum(-shares, shares - 1)
        if beyond.max() <= 0:
            return shares
        free &= beyond < beyond.max() / 2
        shares = shares.clip(0, 1)


def in_whole_batches(gains: Array, wanted: Array, limits: Array) -> Array:
    """A plan whose first feeds are whole batches. The coarsest is rounded first, and those left make up for it."""
    batches, free = MODEL["batches"], limits.ravel().copy()
    rounded = np.zeros(len(free))
    for place in sorted(np.flatnonzero(limits[0]), key=lambda place: -gains[0, place] * batches[place]):
        feed = free[place] * bounded_shares(gains * free, wanted - gains @ rounded)[place]
        rounded[place], free[place] = batches[place] * round(feed / batches[place]), 0
        rounded = np.minimum(rounded, limits.ravel())
    return (rounded + free * bounded_shares(gains * free, wanted - gains @ rounded)).reshape(limits.shape)


class Controller:
    """Predictive control. ADM1 runs beside the plant, and a regression explains the gap between the two.

    It puts the gap down to an error in each substrate's strength and to an offset that takes a random walk.
    """

    def __init__(self) -> None:
        substrates = [Substrate(*row) for row in MODEL["substrates"]]
        self.plant = Plant(substrates, Kinetics(*MODEL["kinetics"]), MODEL["usual_feeds"])
        self.state, self.pulses = start(self.plant), pulse_responses(self.plant)
        self.ones, self.errors, self.offset = [1.0] * len(substrates), np.zeros(len(substrates)), 0.0
        self.feeds = np.tile(self.plant.usual_feeds, (STEPS + PREVIEW_STEPS, 1))  # those given, then those planned
        # By the step of the reading: the model's methane, the best measurement of it, and that one's relative noise.
        self.modelled, self.measured, self.noise = np.zeros((3, STEPS))
        self.sources = np.zeros((STEPS, len(substrates)))  # the methane that came from each substrate
        self.walk = TUNING["wander"] ** 2 * (10 + np.minimum.outer(np.arange(STEPS), np.arange(STEPS)))
        lags = np.subtract.outer(np.arange(STEPS + PREVIEW_STEPS), np.arange(STEPS + PREVIEW_STEPS))
        self.effects = self.pulses[lags.clip(0)] * (lags >= 0)[..., None]  # by step, step of feeding and substrate

    def correct(self, reading: Mapping[str, Any]) -> None:
        now, seen = reading["step"], slice(reading["step"] + 1)
        self.modelled[now] = self.state.methane
        self.measured[now], self.noise[now] = reading["methane"], MODEL["meter_noise"]
        if reading["lab_methane"] is not None:
            then = now - MODEL["lab_delay_steps"]
            self.measured[then], self.noise[then] = reading["lab_methane"], LAB_METHANE_NOISE
        if now:
            self.sources[now] = (self.effects[now - 1] * self.feeds).sum(axis=0)
        doubts, noise = TUNING["doubt"] * self.sources[seen], (self.noise * self.modelled)[seen]
        covariance = doubts @ doubts.T + self.walk[seen, seen] + np.diag(noise**2)
        weights = np.linalg.solve(covariance, (self.measured - self.modelled)[seen])
        self.errors, self.offset = TUNING["doubt"] * weights @ doubts, self.walk[now, seen] @ weights

    def after(self, state: State, step: int) -> State:
        activity = 1 - MODEL["activity_loss"] / 2 * step / STEPS
        return advance(self.plant, state, self.feeds[step].tolist(), self.ones, activity)

    def forecast(self, now: int) -> Array:
        """The methane under the present plan: from ADM1 for the first steps, and from the pulse responses after."""
        effects = self.effects[now : now + PREVIEW_STEPS]
        flows, state = np.einsum("kjs,js->k", effects, self.feeds - self.plant.usual_feeds), self.state
        for ahead in range(SIMULATED_STEPS):
            state = self.after(state, now + ahead)
            flows[ahead:] += state.methane - flows[ahead]
        return flows + np.einsum("kjs,js->k", effects, self.feeds * self.errors) + self.offset

    def step(self, reading: Mapping[str, Any]) -> Array:
        now = reading["step"]
        self.correct(reading)
        ahead = slice(now, now + PREVIEW_STEPS)
        is_today = np.arange(PREVIEW_STEPS)[:, None] + now % STEPS_PER_DAY < STEPS_PER_DAY
        limits = np.where(is_today, reading["limit_today"], reading["limit_tomorrow"])
        gains = (self.effects[ahead, ahead] * (1 + self.errors).clip(0.5, 2)).reshape(PREVIEW_STEPS, -1)
        wanted = reading["demand"] - self.forecast(now) + gains @ self.feeds[ahead].ravel()
        if MODEL.get("batches"):
            self.feeds[ahead] = in_whole_batches(gains, wanted, limits)
        else:
            self.feeds[ahead] = limits * bounded_shares(gains * limits.ravel(), wanted).reshape(limits.shape)
        self.state = self.after(self.state, now)
        # A command at the limit could be rounded down, but one far above it gives the limit exactly.
        return np.where(self.feeds[now] < limits[0], self.feeds[now], 2 * limits[0])


class ProportionalIntegral:
    """Moves all open feeds together, by the gap between the coming demand and the last flow."""

    def __init__(self) -> None:
        self.share = USUAL_SHARE

    def step(self, reading: Mapping[str, Any]) -> Array:
        gap = 1 - reading["methane"] / reading["demand"][:2].mean()
        self.share = min(max(self.share + TUNING["integral"] * gap, 0), 1)
        return (self.share + TUNING["proportional"] * gap) * reading["limit_today"]


def program(controller: type, model: Mapping[str, Any], tuning: Mapping[str, float]) -> str:
    source = assemble(controller, constants={"MODEL": model, "TUNING": tuning})
    return source.replace(f"class {controller.__name__}:", "class Controller:")
