"""Current and voltage of both wires at 10 kHz.

The levels and the short-circuit statistics follow published logs. The shapes are drawn to match, not simulated.
"""

import numpy as np

from ...draws import Draws
from .._recording import SIDES, Floats, Recording
from .plan import Pass
from .waves import decay, on_steps, ramp, wave

ROWS_PER_MS = 10
CURRENT_STEP_A = 1000 / 32768
VOLTAGE_STEP_V = 100 / 32768

_MEAN_CURRENT_A = {"leading": 390, "trailing": 350}


def process_recording(weld: Pass, rng: Draws, tick_ns: int) -> Recording:
    """As in the real files, one row without values follows the regular ones, 1 or 4 ms late."""
    rows = (weld.process.before_ms + weld.arc_ms + weld.process.after_ms) * ROWS_PER_MS + rng.integer(0, 9)
    clock_ms = np.arange(rows) / ROWS_PER_MS
    ticks_ns = (clock_ms * 1e6).astype(np.int64)  # the logger truncates, which leaves a jitter of 1 ns
    ticks_ns = np.append(ticks_ns, ticks_ns[-1] + rng.choice((1, 4)) * 10**6)

    channels = {}
    since_ignition_ms = clock_ms - weld.process.before_ms
    pulse_hz = rng.integer(210, 270)  # one clock drives both sources, so that their pulses alternate
    for index, (side, mode) in enumerate(zip(SIDES, weld.modes, strict=True)):
        current, voltage = _idle(clock_ms, rng)
        if mode != "idle":
            lit = slice(*np.searchsorted(since_ignition_ms, [30 * index, weld.arc_ms - 20 * index]))
            arc_ms = since_ignition_ms[lit] - 30 * index
            mean_a = _MEAN_CURRENT_A[side] + rng.integer(-15, 15)
            if mode == "pulsed":
                arc = _pulsed(since_ignition_ms[lit] * (pulse_hz / 1000) + 0.5 * index, mean_a, rng)
            else:
                arc = _short_circuiting(len(arc_ms), mean_a, rng)
            current[lit], voltage[lit] = _from_ignition_to_crater(arc_ms, *arc, rng)
        channels[f"current_{side}"] = np.append(on_steps(current, CURRENT_STEP_A), np.nan)
        channels[f"voltage_{side}"] = np.append(on_steps(voltage, VOLTAGE_STEP_V), np.nan)
    return Recording((ticks_ns + tick_ns // 2) // tick_ns, tick_ns, channels)


def _idle(clock_ms: Floats, rng: Draws) -> tuple[Floats, Floats]:
    """Sensor offsets and noise. Mains hum on both channels keeps even their covariance well above the tolerance."""
    hum = np.resize(wave(clock_ms[: 20 * ROWS_PER_MS] / 20), len(clock_ms))
    noise = rng.bell_array(len(clock_ms))
    current = rng.decimal(0.2, 0.9) + rng.decimal(0.2, 0.5) * hum + 0.15 * noise
    voltage = rng.decimal(0.05, 0.2) + rng.decimal(0.04, 0.08) * hum + 0.02 * noise[::-1]
    return current, voltage


def _pulsed(cycles: Floats, mean_a: float, rng: Draws) -> tuple[Floats, Floats]:
    """Trapezoid pulses on a background current. Voltage follows the arc's characteristic, plus L·dI/dt."""
    peak_a, background_a = rng.integer(530, 590), rng.integer(130, 170)
    duty = (mean_a - background_a) / (peak_a - background_a)
    phase = cycles - np.floor(cycles)
    current = background_a + (peak_a - background_a) * (ramp(phase, 0, 0.14) - ramp(phase, duty - 0.03, 0.2))
    voltage = rng.decimal(33, 35) + 0.04 * (current - mean_a) + 0.05 * np.diff(current, prepend=current[0])
    return current, voltage


def _short_circuiting(rows: int, mean_a: float, rng: Draws) -> tuple[Floats, Floats]:
    """About 137 irregular shorts a second, for 18% of the time. Current climbs in each and relaxes in the arc."""
    count = rows // 50 + 1
    short_rows = 9 + np.floor(9 * rng.uniform_array(count))
    cycle_rows = (short_rows + 42 + np.floor(37 * rng.uniform_array(count))).astype(np.int64)
    cycle = np.repeat(np.arange(count), cycle_rows)[:rows]
    since_short = np.arange(rows) - (np.cumsum(cycle_rows) - cycle_rows)[cycle]
    since_arc = since_short - short_rows[cycle]
    shorted = since_arc < 0

    relaxing = decay(since_arc, 40) * (1 - since_arc / (cycle_rows - short_rows)[cycle])
    surge_a = 19 * np.where(shorted, since_short + 1, short_rows[cycle] * relaxing)
    current = mean_a - 62 + surge_a
    reignition_v = (8 + 16 * rng.uniform_array(count))[cycle] * decay(since_arc, 1.5)
    voltage = np.where(shorted, 2 + 0.014 * current, rng.decimal(37, 39) + 0.018 * surge_a + reignition_v)
    return current, voltage


def _from_ignition_to_crater(arc_ms: Floats, current: Floats, voltage: Floats, rng: Draws) -> tuple[Floats, Floats]:
    """Open-circuit voltage until the wire touches, a starting short, the weld with its weave, and the downslope."""
    touch_ms = rng.integer(12, 30)
    downslope = ramp(arc_ms, arc_ms[-1] - 120, 120)
    stick_out = wave(arc_ms * 0.0016)  # the torch nears a side wall twice in each weave
    current = current * (1 + 0.015 * stick_out - 0.7 * downslope) + 4 * rng.bell_array(len(arc_ms))
    voltage = voltage * (1 - 0.02 * stick_out - 0.35 * downslope) + 0.45 * rng.bell_array(len(arc_ms))

    waiting, shorted = slice(touch_ms * ROWS_PER_MS), slice(touch_ms * ROWS_PER_MS, (touch_ms + 6) * ROWS_PER_MS)
    current[waiting] = 0.5 + 0.2 * rng.bell_array(waiting.stop)
    voltage[waiting] = rng.integer(63, 74) + 0.2 * rng.bell_array(waiting.stop)
    current[shorted] = rng.integer(570, 620) * ramp(arc_ms[shorted], touch_ms, 2)
    voltage[shorted] = 2 + 0.014 * current[shorted]
    return current, voltage


def video_channels(recording: Recording) -> dict[str, Floats]:
    """The camera's variables, which no task needs. It runs at 50 frames a second."""
    rows = len(recording.ticks)
    return {"video_frame": (np.arange(rows) // (20 * ROWS_PER_MS)).astype(np.float64), "video_recording": np.ones(rows)}
