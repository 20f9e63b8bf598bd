"""The gas volume of one pass."""

from typing import Any

import numpy as np

from ...mistakes import mistake
from .reading import Array, read_ticks, read_values, tick_nanoseconds
from .response import FILES, respond


def read_log(path: str) -> tuple[Array, dict[str, Array]]:
    names = ("arc_on", "gas_flow_leading", "gas_flow_trailing")
    return read_ticks(path), {name: read_values(path, name) for name in names}


def interval_seconds(path: str, ticks: Array) -> Array:
    return (ticks[1:] - ticks[:-1]) * tick_nanoseconds(path) / 1e9


def is_active(dt: Array, state: Array) -> Array:
    return (dt > 0) & (state[:-1] == 1)


def held_flow(flow: Array) -> Array:
    return flow[:-1]


def litres(flow: Array, dt: Array) -> float:
    return float(np.sum(flow * dt / 60))


def coverage(covered: float, active: float) -> float | None:
    return covered / active if active > 0 else None


def total_litres(sides: list[dict[str, Any]]) -> float:
    return float(sum(side["volume_l"] for side in sides))


def pass_gas(path: str) -> dict[str, Any]:
    ticks, log = read_log(path)
    dt = interval_seconds(path, ticks)
    active = is_active(dt, log["arc_on"])
    duration = float(dt[active].sum())
    result: dict[str, Any] = {"active_intervals": int(active.sum()), "active_duration_s": duration}
    result["nonpositive_intervals"] = int((dt <= 0).sum())
    for side in ("leading", "trailing"):
        flow = held_flow(log["gas_flow_" + side])
        covered = active & ~np.isnan(flow)
        seconds = float(dt[covered].sum())
        result[side] = {"volume_l": litres(flow[covered], dt[covered]), "covered_duration_s": seconds}
        result[side]["coverage_fraction"] = coverage(seconds, duration)
    result["total_volume_l"] = total_litres([result["leading"], result["trailing"]])
    return result


def main() -> None:
    """Integrate the gas flow over the log's intervals, holding each reading, and convert the sum to litres. If a file
    or a variable is missing, report that in place of an answer.
    """
    respond(lambda: pass_gas(FILES[0]))


@mistake("Holds the flow of each interval's right row, not its left.", instead_of=held_flow, when="flow_drifts")
def right_row_hold(flow: Array) -> Array:
    return flow[1:]


@mistake("Integrates the whole log, whether or not the arc was on.", instead_of=is_active, when="arc_off")
def no_gating(dt: Array, state: Array) -> Array:
    return dt > 0


@mistake("Multiplies litres per minute by seconds.", instead_of=litres, when="gas_used")
def wrong_time_unit(flow: Array, dt: Array) -> float:
    return float(np.sum(flow * dt))


@mistake("Demands that the arc be on at both ends of an interval.", instead_of=is_active, when="weld")
def gates_on_both_rows(dt: Array, state: Array) -> Array:
    return (dt > 0) & (state[:-1] == 1) & (state[1:] == 1)


@mistake(
    "Counts all from the first ignition to the last arc-on row, dropouts included.",
    instead_of=is_active,
    when="dropout",
)
def bridges_dropouts(dt: Array, state: Array) -> Array:
    on = state[:-1] == 1
    return (dt > 0) & (np.cumsum(on) > 0) & (np.cumsum(on[::-1])[::-1] > 0)


@mistake("Takes any positive state for a burning arc.", instead_of=is_active, when="other_state")
def any_positive_state(dt: Array, state: Array) -> Array:
    return (dt > 0) & (state[:-1] > 0)


@mistake("Takes a missing state for a burning arc.", instead_of=is_active, when="missing_state")
def missing_state_is_on(dt: Array, state: Array) -> Array:
    return (dt > 0) & (np.nan_to_num(state[:-1], nan=1) == 1)


@mistake("Counts intervals of zero length as active.", instead_of=is_active, when="repeated")
def counts_repeated_ticks(dt: Array, state: Array) -> Array:
    return (dt >= 0) & (state[:-1] == 1)


@mistake("Lets a backward step of the clock subtract time and gas.", instead_of=is_active, when="backward")
def counts_backward_ticks(dt: Array, state: Array) -> Array:
    return (dt != 0) & (state[:-1] == 1)


@mistake("Sorts the rows by time first.", instead_of=read_log, when="backward")
def sorts_rows(path: str) -> tuple[Array, dict[str, Array]]:
    names = ("arc_on", "gas_flow_leading", "gas_flow_trailing")
    ticks = read_ticks(path)
    order = np.argsort(ticks, kind="stable")
    return ticks[order], {name: read_values(path, name)[order] for name in names}


@mistake(
    "Caps each interval at the usual cadence, so gaps are not held in full.", instead_of=interval_seconds, when="gap"
)
def caps_gaps(path: str, ticks: Array) -> Array:
    steps = np.diff(ticks)
    return np.minimum(steps, np.median(steps)) * tick_nanoseconds(path) / 1e9


@mistake("Assumes that every robot file counts in milliseconds.", instead_of=interval_seconds, when="other_time_unit")
def assumes_milliseconds(path: str, ticks: Array) -> Array:
    return (ticks[1:] - ticks[:-1]) / 1000


@mistake("Carries the last logged flow over missing samples.", instead_of=held_flow, when="missing")
def fills_missing_flow(flow: Array) -> Array:
    latest = np.maximum.accumulate(np.where(np.isnan(flow), 0, np.arange(len(flow))))
    return flow[latest][:-1]


@mistake("Clips negative flows to zero.", instead_of=held_flow, when="negative")
def clips_negative_flow(flow: Array) -> Array:
    return flow[:-1].clip(0)


@mistake("Scales each side's volume up for the time that it does not cover.", instead_of=total_litres, when="missing")
def scales_for_coverage(sides: list[dict[str, Any]]) -> float:
    return float(sum(side["volume_l"] / (side["coverage_fraction"] or 1) for side in sides))


@mistake("Reports a coverage of zero where it is undefined.", instead_of=coverage, when="no_arc")
def zero_for_null(covered: float, active: float) -> float | None:
    return covered / active if active > 0 else 0.0
