"""Leading minus trailing current-voltage product of a workpiece's six passes, tabulated and ranked."""

from typing import Any

import numpy as np

from ...graders import ListOf, Record
from ..mistakes import mistakes_in
from ._family import family_of
from ._generator.process import CURRENT_STEP_A
from ._ledger import RANKING, RANKING_RULE, Ledger
from ._programs import electrical_table, ranking, reading, response, window
from ._question import Question
from ._recording import SIDES, VARIABLES, Floats, Recording
from ._response import COUNT, quantity
from .joint_statistics import WINDOW_RULE, is_paired, side_statistics, window_traits

TEXT = f"""\
Draw up a ledger of the two sides' mean current-voltage products, for {{subject}}. Each pass has its own window, and \
layer 1 is treated like the others, although only one wire burns in it.

{WINDOW_RULE}

`rows` holds, for each pass in layer order:
- `layer`.
- `<side>_paired_rows`: the number of that side's paired rows.
- `<side>_mean_product_av`: the mean of current × voltage, or null without paired rows.
- `leading_minus_trailing_av`: the signed difference of the two, or null if either is null.

{RANKING_RULE.format(value="leading_minus_trailing_av")}"""

_ROW = Record(
    fields={
        "layer": COUNT,
        **{f"{side}_paired_rows": COUNT for side in SIDES},
        **{f"{side}_mean_product_av": quantity(nullable=True) for side in SIDES},
        "leading_minus_trailing_av": quantity(nullable=True),
    }
)


def electrical_row(recording: Recording) -> dict[str, Any]:
    sides = {side: side_statistics(recording, side) for side in SIDES}
    row = {f"{side}_{name}": sides[side][name] for name in ("paired_rows", "mean_product_av") for side in SIDES}
    leading, trailing = (sides[side]["mean_product_av"] for side in SIDES)
    return row | {"leading_minus_trailing_av": None if None in (leading, trailing) else leading - trailing}


def _weights_of_leading_current(recording: Recording) -> Floats:
    paired = is_paired(recording, "leading")
    return np.where(paired, recording.channels["voltage_leading"], 0.0) / paired.sum()


def _traits(recording: Recording) -> set[str]:
    row = electrical_row(recording)
    difference, trailing = row["leading_minus_trailing_av"] or 0, row["trailing_mean_product_av"] or 0
    traits = {
        "negative_difference": difference < -1e-3,
        "idle_trailing_wire": difference and 1e-3 + 2e-6 * abs(difference) < abs(trailing) < 1,
    }
    return window_traits(recording) | {name for name, holds in traits.items() if holds}


LEDGER = Ledger(
    value="leading_minus_trailing_av",
    row=electrical_row,
    channel="current_leading",
    step=CURRENT_STEP_A,
    weights=_weights_of_leading_current,
)

FAMILY = family_of(
    Question(
        name="electrical-ledger",
        kind="process",
        variables=VARIABLES["process"],
        text=TEXT,
        answer=Record(fields={"rows": ListOf(item=_ROW), "ranking": RANKING}),
        calculate=LEDGER.table,
        program=electrical_table.main,
        mistakes=mistakes_in(electrical_table, window, ranking, reading, response),
        traits=_traits,
        ledger=LEDGER,
    )
)
