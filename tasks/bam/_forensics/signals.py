"""The weld as it really ran, and the files that a faulty measuring chain makes of it."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np

from ...draws import Draws, require
from .._generator.waves import ramp
from .._generator.writer import Storage, write_recording
from .._recording import Floats, Recording
from .incidents import NOISE, RECORD_S, STEP_S, Event, Fault
from .rig import Polynomial, Rig

_LEVELS = {"current": (190, 380), "voltage": (22, 34), "gas_flow": (10, 30), "travel_speed": (6, 16)}
_KNOT_S = 0.4
_MARGIN_S = 6  # the weld runs before and after the records, further than any clock or lag reaches
_ECHO_KNOTS = 10
_TICK_NS = 10**6


class Weld:
    """Gives the true value of each channel at any moment. Free quantities wander smoothly between random knots."""

    def __init__(self, key: int, rig: Rig, events: Sequence[Event]) -> None:
        self._relations, self._events = rig.relations(), events
        self._levels: dict[str, float] = {}
        self._knots: dict[str, Floats] = {}
        for channel in (channel for channel in rig.channels if channel.is_free):
            rng = Draws(key, "wander", channel.name)
            self._knots[channel.name] = 2 * rng.uniform_array(round((RECORD_S + 2 * _MARGIN_S) / _KNOT_S)) - 1
            if channel.instrument in _LEVELS:
                self._levels[channel.name] = rng.decimal(*_LEVELS[channel.instrument], digits=1)
        for event in events:
            if event.echo_of_s is not None:
                source, target = (round((moment + _MARGIN_S) / _KNOT_S) for moment in (event.echo_of_s, event.start_s))
                knots = self._knots[event.channel]
                knots[target : target + _ECHO_KNOTS] = knots[source : source + _ECHO_KNOTS]

    def value(self, name: str, times_s: Floats) -> Floats:
        if name in self._relations:
            return self.polynomial(self._relations[name], times_s)
        position = (times_s + _MARGIN_S) / _KNOT_S
        index = position.astype(np.int64)
        part, knots = position - index, self._knots[name]
        wander = knots[index] + (knots[index + 1] - knots[index]) * part * part * (3 - 2 * part)
        if name not in self._levels:
            return 4 * wander  # the torch's lift, in mm about zero
        values = self._levels[name] * (1 + 0.1 * wander)
        for event in self._events:
            if event.channel == name:
                values = values * _stepping(times_s, event.start_s, event.factor)
        return values

    def polynomial(self, terms: Polynomial, times_s: Floats) -> Floats:
        """Multiplies and divides, since `power` differs between CPUs."""
        total = np.zeros(len(times_s))
        for coefficient, powers in terms:
            term = np.full(len(times_s), float(coefficient))
            for name, power in powers.items():
                values = self.value(name, times_s)
                for _ in range(abs(power)):
                    term = term * values if power > 0 else term / values
            total += term
        return total

    def integral(self, terms: Polynomial, start_s: float, end_s: float) -> float:
        """By the midpoint rule in steps of 10 ms, to five figures."""
        times_s = start_s + (np.arange(round((end_s - start_s) * 100)) + 0.5) / 100
        return float(f"{self.polynomial(terms, times_s).sum() / 100:.5g}")


def logged_file(key: int, rig: Rig, weld: Weld, faults: Sequence[Fault], logger: str) -> bytes:
    """Values are float32 and not a converter's steps, whose size would give a gain away."""
    rate_hz = dict(rig.rates_hz)[logger]
    ticks = np.arange(RECORD_S * rate_hz, dtype=np.int64) * (1000 // rate_hz)
    times_s = ticks / 1000
    for fault in faults:
        if fault.kind == "clock" and fault.subjects == (logger,):
            times_s = (times_s - fault.offset_s) / (1 + fault.drift_percent / 100)

    channels = sorted((channel for channel in rig.channels if channel.logger == logger), key=lambda each: each.name)
    readings = {channel.name: weld.value(channel.name, times_s - channel.lag_s) for channel in channels}
    for fault in faults:
        if fault.subjects[0] in readings:
            _spoil(readings, times_s, fault, rate_hz)
    for name in readings:  # last, so that a replayed stretch is no more exact than a real echo
        readings[name] *= 1 + NOISE * Draws(key, "noise", name).bell_array(len(ticks))

    start = datetime(2025, 1, 6, 7) + timedelta(days=key % 300, seconds=key % 30_000)
    units = {channel.name: channel.unit for channel in channels}
    recording, storage = Recording(ticks, _TICK_NS, readings), Storage(_TICK_NS, float_type="f4")
    return write_recording(recording, {}, start, storage, compress=False, units_by_prefix=units)


def _spoil(readings: dict[str, Floats], times_s: Floats, fault: Fault, rate_hz: int) -> None:
    name = fault.subjects[0]
    if fault.kind == "swapped":
        other = fault.subjects[1]
        readings[name], readings[other] = readings[other], readings[name]
    elif fault.kind == "repeated":
        start, end = np.searchsorted(times_s, [fault.start_s, fault.end_s])
        _replay(readings[name], start, end, rate_hz)
    elif fault.kind == "gain_step":
        readings[name] *= _stepping(times_s, fault.start_s, fault.factor)
    else:
        readings[name] *= fault.factor


def _replay(values: Floats, start: int, end: int, rate_hz: int) -> None:
    """Of the stretches 5 to 12 s earlier, copies the one that differs most, so that both ends of the fault show."""
    rows = np.arange(start - rate_hz // 10, end + rate_hz // 10)

    def contrast(shift: int) -> float:
        gap = np.abs(values[rows - shift] / values[rows] - 1)
        return float(min(gap[: rate_hz // 5].min(), gap[-(rate_hz // 5) :].min(), np.median(gap)))

    shift = max(range(5 * rate_hz, 12 * rate_hz, rate_hz // 20), key=contrast)
    require(contrast(shift) > 0.05, "a repeated stretch would be too like the truth")
    values[start:end] = values[start - shift : end - shift]


def _stepping(times_s: Floats, middle_s: float, factor: float) -> Floats:
    return 1 + (factor - 1) * ramp(times_s, middle_s - STEP_S / 2, STEP_S)
