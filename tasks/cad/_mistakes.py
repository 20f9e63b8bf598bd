"""The mistakes that any resized hole with a passage through it invites."""

from . import _edits
from ._task import Mistakes, Program


def wrong_feature(program: Program, noun: str) -> Mistakes:
    return {"wrong-feature": (f"Changes another {noun} than the one in the order.", program)}


def refilling_mistakes(solution: Program, passage: str) -> Mistakes:
    return {
        "channel-blocked": (
            f"Fills the old opening without keeping the {passage} clear, so a smaller size blocks it.",
            solution.swapping(_edits.recut, _edits.recut_over_passages),
        ),
        "never-fills": (
            "Only cuts, so a smaller size leaves the old opening as it was.",
            solution.swapping(_edits.recut, _edits.recut_without_filling),
        ),
    }
