"""Shielding gas of a workpiece's six passes, tabulated and ranked."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from ...graders import ListOf, Record
from ..mistakes import mistakes_in
from ._family import family_of
from ._generator.robot import FLOW_STEP_L_PER_MIN
from ._ledger import RANKING, RANKING_RULE, Ledger
from ._programs import gas, gas_table, ranking, reading, response
from ._question import Question
from ._recording import Recording
from ._response import COUNT, quantity
from .gas_volume import ANSWER, METHOD, VARIABLES, covered_minutes, gas_traits, gas_volume

TEXT = f"""\
Draw up a ledger of the shielding gas that was logged while the arc was on, for {{subject}}.

{METHOD}

`rows` holds these results for each pass, with its `layer`, in layer order. `workpiece_volume_l` is the sum of the six \
total volumes. {RANKING_RULE.format(value="total_volume_l")}"""

LEDGER = Ledger(
    value="total_volume_l",
    row=gas_volume,
    channel="gas_flow_leading",
    step=FLOW_STEP_L_PER_MIN,
    weights=partial(covered_minutes, side="leading"),
)


def gas_ledger(recordings: Sequence[Recording]) -> dict[str, Any]:
    table = LEDGER.table(recordings)
    volume_l = sum(row["total_volume_l"] for row in table["rows"])
    return {"rows": table["rows"], "workpiece_volume_l": volume_l, "ranking": table["ranking"]}


FAMILY = family_of(
    Question(
        name="gas-ledger",
        kind="robot",
        variables=VARIABLES,
        text=TEXT,
        answer=Record(
            fields={
                "rows": ListOf(item=Record(fields={"layer": COUNT, **ANSWER.fields})),
                "workpiece_volume_l": quantity(),
                "ranking": RANKING,
            }
        ),
        calculate=gas_ledger,
        program=gas_table.main,
        mistakes=mistakes_in(gas, ranking, reading, response),
        traits=gas_traits,
        ledger=LEDGER,
    )
)
