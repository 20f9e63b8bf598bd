"""Shielding gas logged while the arc was on, in one pass."""

from typing import Any

import numpy as np

from ...graders import Record
from ..mistakes import mistakes_in
from ._family import family_of
from ._programs import gas, reading, response
from ._question import Question
from ._recording import SIDES, Floats, Recording
from ._response import COUNT, quantity

VARIABLES = ("arc_on", "gas_flow_leading", "gas_flow_trailing")

METHOD = """\
Interval i joins stored rows i and i+1 of the robot file, so the last row starts none; its length is dt. It is \
active if dt > 0 and `arc_on` equals 1 in row i. The state in row i+1 is irrelevant, and a missing state is inactive. \
An active interval is covered for a side if that side's flow in row i is present. That flow is held over the whole \
interval, however long it is. Negative flows count as they are, and missing flows are never filled in.
- `active_intervals`, `active_duration_s`: the number of active intervals, and their total length.
- `nonpositive_intervals`: the number of intervals with dt ≤ 0 in the whole file, active or not.
- For each side: `volume_l`, the sum of flow × dt over its covered intervals, in litres; `covered_duration_s`, their \
total length; `coverage_fraction`, covered ÷ active duration, or null if nothing is active.
- `total_volume_l`: the sum of both sides' volumes, not scaled for coverage."""

_SIDE = Record(
    fields={
        "volume_l": quantity(),
        "covered_duration_s": quantity(guessable=True),
        "coverage_fraction": quantity(nullable=True, guessable=True),
    }
)
ANSWER = Record(
    fields={
        "active_intervals": COUNT,
        "active_duration_s": quantity(),
        "nonpositive_intervals": COUNT,
        **dict.fromkeys(SIDES, _SIDE),
        "total_volume_l": quantity(),
    }
)


def active_seconds(recording: Recording) -> Floats:
    """For each row, the length of the interval that it starts if that is active, and otherwise 0."""
    steps = np.diff(recording.ticks, append=recording.ticks[-1])
    return np.where((steps > 0) & (recording.channels["arc_on"] == 1), steps * (recording.tick_ns / 1e9), 0.0)


def covered_minutes(recording: Recording, side: str) -> Floats:
    return np.where(np.isfinite(recording.channels[f"gas_flow_{side}"]), active_seconds(recording) / 60, 0.0)


def gas_volume(recording: Recording) -> dict[str, Any]:
    seconds = active_seconds(recording)
    duration_s = float(seconds.sum())
    answer: dict[str, Any] = {
        "active_intervals": int(np.count_nonzero(seconds)),
        "active_duration_s": duration_s,
        "nonpositive_intervals": int(np.count_nonzero(np.diff(recording.ticks) <= 0)),
    }
    for side in SIDES:
        flow = recording.channels[f"gas_flow_{side}"]
        present = np.isfinite(flow)
        covered_s = float(seconds[present].sum())
        answer[side] = {
            "volume_l": float((flow[present] * seconds[present]).sum() / 60),
            "covered_duration_s": covered_s,
            "coverage_fraction": covered_s / duration_s if duration_s else None,
        }
    return answer | {"total_volume_l": sum(answer[side]["volume_l"] for side in SIDES)}


def gas_traits(recording: Recording) -> set[str]:
    answer = gas_volume(recording)
    flows = np.column_stack([recording.channels[f"gas_flow_{side}"] for side in SIDES])
    flow = np.where(np.isfinite(flows), flows, 0).sum(axis=1)
    traits = {
        "gas_used": abs(answer["total_volume_l"]) > 1e-3,
        "flow_drifts": abs((np.diff(flow) * active_seconds(recording)[:-1]).sum() / 60) > 1.5e-4,
        "arc_off": answer["active_intervals"] + answer["nonpositive_intervals"] < len(flow) - 1,
    }
    return {name for name, holds in traits.items() if holds}


FAMILY = family_of(
    Question(
        name="gas-volume",
        kind="robot",
        variables=VARIABLES,
        text="Reconstruct the shielding gas that was logged while the arc was on, for {subject}.\n\n" + METHOD,
        answer=ANSWER,
        calculate=lambda recordings: gas_volume(recordings[0]),
        program=gas.main,
        mistakes=mistakes_in(gas, reading, response),
        traits=gas_traits,
    )
)
