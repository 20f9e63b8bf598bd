"""Sample count, largest interval and missing values of a process recording, from its integer timestamps."""

from typing import Any

import numpy as np

from ...graders import Boolean, Integer, Record
from ..mistakes import mistakes_in
from ._family import family_of
from ._programs import cadence, reading, response
from ._question import Question
from ._recording import VARIABLES, Recording
from ._response import COUNT

CHANNELS = VARIABLES["process"]

TEXT = """\
Audit the sampling of the process file of {subject}. Report what is recorded, and assign no physical cause.

Use the whole file. Interval i joins stored rows i and i+1, and its length is time[i+1] − time[i].
- `sample_count`: the number of rows.
- `first_tick`, `last_tick`: `time` in the first and the last row, exactly as stored.
- `largest_interval_ns`: the largest positive interval, in nanoseconds. `largest_interval_left_index`: its i, the \
lowest if several are equally large. `largest_interval_is_final`: whether that interval ends in the last row. Without \
a positive interval, all three are null.
- `nonpositive_intervals`: the number of intervals of zero or negative length.
- `missing_counts`: the number of missing values in each of the four electrical channels.
- `final_row_all_missing`: whether all four are missing in the last row."""

ANSWER = Record(
    fields={
        "sample_count": Integer(),
        "first_tick": COUNT,
        "last_tick": Integer(),
        "largest_interval_ns": Integer(nullable=True, guessable=True),
        "largest_interval_left_index": Integer(nullable=True),
        "largest_interval_is_final": Boolean(nullable=True),
        "nonpositive_intervals": COUNT,
        "missing_counts": Record(fields=dict.fromkeys(CHANNELS, COUNT)),
        "final_row_all_missing": Boolean(),
    }
)


def cadence_audit(recording: Recording) -> dict[str, Any]:
    steps = np.diff(recording.ticks)
    left = int(steps.argmax()) if (steps > 0).any() else None
    missing = {name: ~np.isfinite(recording.channels[name]) for name in CHANNELS}
    return {
        "sample_count": len(recording.ticks),
        "first_tick": int(recording.ticks[0]),
        "last_tick": int(recording.ticks[-1]),
        "largest_interval_ns": None if left is None else int(steps[left]) * recording.tick_ns,
        "largest_interval_left_index": left,
        "largest_interval_is_final": None if left is None else left == len(steps) - 1,
        "nonpositive_intervals": int((steps <= 0).sum()),
        "missing_counts": {name: int(rows.sum()) for name, rows in missing.items()},
        "final_row_all_missing": all(rows[-1] for rows in missing.values()),
    }


def _traits(recording: Recording) -> set[str]:
    answer = cadence_audit(recording)
    traits = {
        "positive_interval": answer["largest_interval_ns"] is not None,
        "empty_last_row": answer["final_row_all_missing"] and answer["sample_count"] > 1,
        "inexact_as_float": any(int(float(answer[name])) != answer[name] for name in ("first_tick", "last_tick")),
    }
    return {name for name, holds in traits.items() if holds}


FAMILY = family_of(
    Question(
        name="cadence-audit",
        kind="process",
        variables=CHANNELS,
        text=TEXT,
        answer=ANSWER,
        calculate=lambda recordings: cadence_audit(recordings[0]),
        program=cadence.main,
        # Packing changes no count, so ignoring it is no mistake here.
        mistakes=tuple(each for each in mistakes_in(cadence, reading, response) if each is not reading.ignores_packing),
        traits=_traits,
    )
)
