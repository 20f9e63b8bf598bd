"""Mean of current-voltage products against the product of their means, in the middle of a pass."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...graders import Record
from ..mistakes import mistakes_in
from ._family import family_of
from ._programs import joint, reading, response, window
from ._question import Question
from ._recording import SIDES, VARIABLES, Recording
from ._response import COUNT, quantity

WINDOW_RULE = """\
With a = min(time) and D = max(time) − a in the process file, a row is in the window if D ≤ 4·(time − a) ≤ 3·D: the \
middle half of the duration, both ends included. A side's paired rows are those of the window in which its current \
and its voltage are both present. Every mean is taken over a side's paired rows, unweighted, whether or not the arc \
was burning."""

TEXT = f"""\
Compare the mean of the current-voltage products with the product of the means, for {{subject}}.

{WINDOW_RULE}
- `window_rows`: the number of rows in the window.
- For each side: `paired_rows`, their number; `mean_current_a`; `mean_voltage_v`; `mean_product_av`, the mean of \
current × voltage; `product_of_means_av`; and `difference_av`, the mean product minus the product of means. Without \
paired rows, these five values are null."""

_MEANS = ("mean_current_a", "mean_voltage_v", "mean_product_av", "product_of_means_av", "difference_av")
_SIDE = Record(fields={"paired_rows": COUNT, **dict.fromkeys(_MEANS, quantity(nullable=True))})


def in_window(recording: Recording) -> NDArray[np.bool_]:
    elapsed = recording.ticks - recording.ticks.min()
    duration = elapsed.max()
    return (duration <= 4 * elapsed) & (4 * elapsed <= 3 * duration)


def is_paired(recording: Recording, side: str) -> NDArray[np.bool_]:
    current, voltage = recording.channels[f"current_{side}"], recording.channels[f"voltage_{side}"]
    return in_window(recording) & np.isfinite(current) & np.isfinite(voltage)


def side_statistics(recording: Recording, side: str) -> dict[str, Any]:
    paired = is_paired(recording, side)
    current, voltage = recording.channels[f"current_{side}"][paired], recording.channels[f"voltage_{side}"][paired]
    if not paired.any():
        return {"paired_rows": 0, **dict.fromkeys(_MEANS)}
    mean_current, mean_voltage = float(current.mean()), float(voltage.mean())
    return {
        "paired_rows": len(current),
        "mean_current_a": mean_current,
        "mean_voltage_v": mean_voltage,
        "mean_product_av": float((current * voltage).mean()),
        "product_of_means_av": mean_current * mean_voltage,
        "difference_av": float(((current - mean_current) * (voltage - mean_voltage)).mean()),  # without cancellation
    }


def joint_statistics(recording: Recording) -> dict[str, Any]:
    return {
        "window_rows": int(in_window(recording).sum()),
        **{side: side_statistics(recording, side) for side in SIDES},
    }


def window_traits(recording: Recording) -> set[str]:
    sides = [side_statistics(recording, side) for side in SIDES]
    covariances = [(side["difference_av"], side["mean_product_av"]) for side in sides if side["paired_rows"]]
    has_pair = np.isfinite(recording.channels["current_leading"]) & np.isfinite(recording.channels["voltage_leading"])
    by_rows = in_window(Recording(np.arange(len(has_pair)), 1, {}))
    traits = {
        "uneven_cadence": (has_pair & by_rows).sum() != sides[0]["paired_rows"],
        "correlated": any(abs(covariance) > 1e-3 + 1e-5 * abs(product) for covariance, product in covariances),
        "pairs_outside_window": (has_pair & ~in_window(recording)).any(),
        "no_pairs": len(covariances) < len(sides),
    }
    return {name for name, holds in traits.items() if holds}


FAMILY = family_of(
    Question(
        name="joint-statistics",
        kind="process",
        variables=VARIABLES["process"],
        text=TEXT,
        answer=Record(fields={"window_rows": COUNT, **dict.fromkeys(SIDES, _SIDE)}),
        calculate=lambda recordings: joint_statistics(recordings[0]),
        program=joint.main,
        mistakes=mistakes_in(joint, window, reading, response),
        traits=window_traits,
        has_twins=True,
    )
)
