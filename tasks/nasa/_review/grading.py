"""The answer to a design review, and its score."""

from collections.abc import Mapping
from typing import Any

from ....graders import Integer, ListOf, Number, Record, Verdict
from ....graders.answer import find_answer

RESULT = Number("the result that the section should have printed, in its unit", relative=0.01)
MARGIN = Number("the corrected design margin", relative=0, absolute=0.01)
FINDING = Record(fields={"section": Integer("the section's number"), "result": RESULT})
ANSWER = Record(fields={"errors": ListOf("the root errors", item=FINDING, ordered=False), "margin": MARGIN})

#: The share of the score that the margin carries. The root errors share the rest equally.
MARGIN_SHARE = 0.4


def grade_review(reply: str, reference: Mapping[str, Any]) -> Verdict:
    """A root error counts only with its right result, so a guess earns nothing. Each false alarm halves the score."""
    try:
        answer, _ = find_answer(reply, merge_identical=True)
    except ValueError as fault:
        return Verdict("bad_format", feedback=f"No answer was read: {fault}.")
    if not ANSWER.fits(answer):
        return Verdict("bad_format", feedback="The object's keys or types differ from the schema.")

    due = {error["section"]: error["result"] for error in reference["errors"]}
    named = {error["section"]: error["result"] for error in answer["errors"]}
    found = sum(RESULT.matches(named.get(section), result) for section, result in due.items())
    false_alarms = len(answer["errors"]) - len(named.keys() & due.keys())  # naming a section again is one too
    margin_is_right = MARGIN.matches(answer["margin"], reference["margin"])
    share_found = found / len(due) if due else 1.0
    checks = {"errors_found": share_found, "no_false_alarm": float(not false_alarms), "margin": float(margin_is_right)}
    if found == len(due) and margin_is_right and not false_alarms:
        return Verdict("success", 1.0, checks, "The root errors and the margin are right.")

    # A sound report prints its own margin, so only a wholly right review of it earns anything.
    score = ((1 - MARGIN_SHARE) * share_found + MARGIN_SHARE * margin_is_right) * 0.5**false_alarms if due else 0.0
    feedback = (
        f"{found} of {len(due)} root errors were found, with {false_alarms} false alarms. The sections and their "
        f"results are {due}, and the margin is {reference['margin']}."
    )
    return Verdict("wrong_answer", score, checks, feedback)
