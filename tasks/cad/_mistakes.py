"""The mistakes that any resized hole with a passage through it invites."""

from dataclasses import replace

from ..mistakes import Mistake, mistake
from ._edits import channel_blocked, never_fills
from ._task import EditProgram


def wrong_feature(program: EditProgram, noun: str) -> Mistake:
    """`program` is the solution for a neighbouring feature."""

    @mistake(f"Changes another {noun} than the one in the order.")
    def wrong_feature() -> EditProgram:
        return program

    return wrong_feature


def refilling_mistakes(passage: str) -> tuple[Mistake, Mistake]:
    return replace(channel_blocked, explanation=channel_blocked.explanation.replace("passage", passage)), never_fills
