"""Faults of level 2. Each is put where it changes an answer, on rows that no other fault touches.

A fault's name is what a mistake asks for: see `_mistakes.py`.
"""

from collections.abc import Callable, Mapping

import numpy as np

from ...draws import Draws
from .._recording import SIDES, Kind, Recording
from .plan import Pass
from .process import CURRENT_STEP_A, ROWS_PER_MS, VOLTAGE_STEP_V
from .robot import ROWS_PER_POSITION
from .waves import on_steps

#: Changes a recording from a row on, within about 65 ms (process) or 100 ms (robot).
Fault = Callable[[Recording, int, Draws], None]


def draw_faults(kind: Kind, rng: Draws) -> set[str]:
    if kind == "robot" and rng.chance(0.03):
        return {"no_arc"}
    names = [*_PROCESS_FAULTS, *_PROCESS_ENDINGS] if kind == "process" else [*_ROBOT_FAULTS]
    faults = {name for name in [*names, "dropout"] if rng.chance(0.6)} | {"missing"}
    if kind == "process" and rng.chance(0.06):
        faults.add("dead_channel")
    return faults


def spoil(recording: Recording, kind: Kind, weld: Pass, faults: set[str], rng: Draws) -> None:
    if kind == "process":
        middle = (weld.process.before_ms + weld.arc_ms // 2) * ROWS_PER_MS
        _place(recording, _PROCESS_FAULTS, _arc_goes_out, faults, middle, weld.arc_ms * ROWS_PER_MS // 22, rng)
        for name, fault in _PROCESS_ENDINGS.items():
            if name in faults:
                fault(recording, -1, rng)
        if "dead_channel" in faults:
            recording.channels[rng.choice(("current_trailing", "voltage_trailing"))][:] = np.nan
    elif "no_arc" in faults:
        recording.channels["arc_on"][:] = 0
    else:
        middle = weld.robot.before_ms + weld.arc_ms // 2
        _place(recording, _ROBOT_FAULTS, _arc_state_drops, faults, middle, weld.arc_ms // 15, rng)


def _place(
    recording: Recording,
    table: Mapping[str, Fault],
    dropout: Fault,
    faults: set[str],
    middle: int,
    spacing: int,
    rng: Draws,
) -> None:
    """Deals out slots around the middle of the arc. The middle is the dropout's, so that both files agree on it."""
    slots = rng.shuffled(list(table.items()))
    slots.insert(len(slots) // 2, ("dropout", dropout))
    for slot, (name, fault) in reversed(list(enumerate(slots, -(len(table) // 2)))):  # lost rows shift no later slot
        if name in faults:
            fault(recording, middle + slot * spacing, rng)


def _lose_rows(recording: Recording, row: int, count: int) -> None:
    lost = slice(row, row + count)
    recording.ticks = np.delete(recording.ticks, lost)
    recording.channels = {name: np.delete(values, lost, axis=0) for name, values in recording.channels.items()}


def _gap(fewest: int, most: int) -> Fault:
    return lambda recording, row, rng: _lose_rows(recording, row, rng.integer(fewest, most))


def _stalled_clock(fewest: int, most: int) -> Fault:
    def stall(recording: Recording, row: int, rng: Draws) -> None:
        recording.ticks[row : row + rng.integer(fewest, most)] = recording.ticks[row]

    return stall


def _clock_set_back(fewest_ms: int, most_ms: int, delay_rows: int) -> Fault:
    def set_back(recording: Recording, row: int, rng: Draws) -> None:
        recording.ticks[row + delay_rows :] -= rng.integer(fewest_ms, most_ms) * 10**6 // recording.tick_ns

    return set_back


def _unpaired_samples(recording: Recording, row: int, rng: Draws) -> None:
    for index, values in enumerate(recording.channels.values()):
        start = row + 150 * index + rng.integer(0, 20)
        values[start : start + rng.integer(15, 120)] = np.nan


def _overflowing_samples(recording: Recording, row: int, rng: Draws) -> None:
    values = recording.channels[rng.choice(("current_leading", "voltage_leading"))]
    values[row : row + rng.integer(1, 9)] = rng.choice((np.inf, -np.inf))


def _two_equal_gaps(recording: Recording, row: int, rng: Draws) -> None:
    count = rng.integer(160, 250)
    for start in (row + 320, row + 1):
        _lose_rows(recording, start, count)
        recording.ticks[start] = recording.ticks[start - 1] + (count + 1) * 10**5 // recording.tick_ns  # no jitter


def _negative_voltage(recording: Recording, row: int, rng: Draws) -> None:
    count = rng.integer(10, 30)
    undershoot_v = -rng.integer(5, 20) + rng.bell_array(count)
    recording.channels["voltage_leading"][row : row + count] = on_steps(undershoot_v, VOLTAGE_STEP_V)


def _arc_goes_out(recording: Recording, row: int, rng: Draws) -> None:
    """The leading source falls back to its open-circuit voltage. Its current is a true zero, not a missing value."""
    count = rng.integer(40, 60) * ROWS_PER_MS
    open_circuit_v = rng.integer(63, 74) + 0.2 * rng.bell_array(count)
    recording.channels["current_leading"][row : row + count] = on_steps(0.03 * rng.bell_array(count), CURRENT_STEP_A)
    recording.channels["voltage_leading"][row : row + count] = on_steps(open_circuit_v, VOLTAGE_STEP_V)


def _stray_last_tick(recording: Recording, row: int, rng: Draws) -> None:
    recording.ticks[row] = recording.ticks[row - rng.integer(30, 120)]


def _partly_filled_last_row(recording: Recording, row: int, rng: Draws) -> None:
    for name in rng.sample(("current_leading", "voltage_leading"), rng.integer(1, 2)):
        recording.channels[name][row] = recording.channels[name][row - 1]


def _rows_on_the_window_edges(recording: Recording, row: int, rng: Draws) -> None:
    ticks = recording.ticks
    ticks[ticks.argmax()] += -np.ptp(ticks) % 4
    for quarters in (1, 3):
        edge = ticks.min() + np.ptp(ticks) // 4 * quarters
        ticks[np.abs(ticks - edge).argmin()] = edge


def _missing_flows(recording: Recording, row: int, rng: Draws) -> None:
    for side in SIDES:
        start = row + rng.integer(0, 30)
        recording.channels[f"gas_flow_{side}"][start : start + rng.integer(10, 60)] = np.nan


def _negative_flow(recording: Recording, row: int, rng: Draws) -> None:
    recording.channels[f"gas_flow_{rng.choice(SIDES)}"][row : row + rng.integer(20, 60)] = rng.decimal(-5, -2)


def _state(value: float, fewest: int, most: int) -> Fault:
    def set_state(recording: Recording, row: int, rng: Draws) -> None:
        recording.channels["arc_on"][row : row + rng.integer(fewest, most)] = value

    return set_state


def _next_position(row: int) -> int:
    return row + -row % ROWS_PER_POSITION


def _flickering_state(recording: Recording, row: int, rng: Draws) -> None:
    start = _next_position(row) + 2
    recording.channels["arc_on"][start : start + rng.integer(1, 4)] = 0


def _lost_positions(*positions: int) -> Fault:
    def lose(recording: Recording, row: int, rng: Draws) -> None:
        recording.channels["tcp_coords"][_next_position(row) + ROWS_PER_POSITION * np.array(positions)] = np.nan

    return lose


def _lost_axis(recording: Recording, row: int, rng: Draws) -> None:
    recording.channels["tcp_coords"][_next_position(row) + 2 * ROWS_PER_POSITION, rng.integer(1, 2)] = np.nan


_arc_state_drops = _state(0, 40, 60)

_PROCESS_FAULTS: dict[str, Fault] = {
    "missing": _unpaired_samples,
    "infinite": _overflowing_samples,
    "repeated": _stalled_clock(3, 30),
    "backward": _clock_set_back(30, 50, delay_rows=550),  # further than any gap is long
    "gap": _gap(50, 150),
    "equal_gaps": _two_equal_gaps,
    "negative": _negative_voltage,
}
_PROCESS_ENDINGS: dict[str, Fault] = {
    "stray_last_tick": _stray_last_tick,
    "partial_last_row": _partly_filled_last_row,
    "window_edges": _rows_on_the_window_edges,  # last, once the clock is settled
}
_ROBOT_FAULTS: dict[str, Fault] = {
    "missing": _missing_flows,
    "missing_state": _state(np.nan, 20, 50),
    "other_state": _state(2, 20, 50),
    "flicker": _flickering_state,
    "repeated": _stalled_clock(17, 30),  # long enough for two positions to share a tick
    "backward": _clock_set_back(20, 60, delay_rows=70),
    "gap": _gap(30, 90),
    "negative": _negative_flow,
    "one_position_lost": _lost_positions(2, 5, 8),
    "two_positions_lost": _lost_positions(2, 3),
    "axis_lost": _lost_axis,
}
