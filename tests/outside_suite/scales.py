"""A mass that must be weighed before it is reported."""

import json
import re

import numpy as np

from assaygym import Attachment, Attempt, Family, Private, Public, Referee, Task, Tool, ToolError, ToolResult, Verdict
from assaygym.graders import Integer, Record, grade_answer
from assaygym.tasks.expert import Turn
from assaygym.tasks.figures import png

ANSWER = Record(fields={"grams": Integer()})
PARAMETERS = {"pan": {"type": "string", "enum": ["left", "right"]}, "times": {"type": "integer", "minimum": 1}}
WEIGH = Tool("weigh", "Weighs the sample.", {"type": "object", "properties": PARAMETERS, "required": ["pan"]})
CLOSED = []


class Scales(Referee):
    def __init__(self, grams):
        self.grams, self.weighings = grams, 0

    def call(self, name, arguments):
        if self.weighings == 12:
            raise ToolError("The battery is flat.")
        self.weighings += 1
        log = {"log.txt": f"{self.grams} g, weighing {self.weighings}".encode()}
        dial = Attachment("dial.png", "image/png", png(np.zeros((8, 8, 3), np.uint8)))
        return ToolResult(
            f"{self.grams * arguments.get('times', 1)} g", log, (dial,) if arguments["pan"] == "right" else ()
        )

    def grade(self, submission, runner):
        if not self.weighings:
            return Verdict("wrong_answer", feedback="Nothing was weighed.")
        return grade_answer(submission, ANSWER, {"grams": self.grams})

    def close(self):
        CLOSED.append(self.grams)


def build(grams, level, options):
    calls = (("weigh", {"pan": "left"}),)
    private = Private(
        start=lambda runner: Scales(grams),
        solution=lambda: Attempt({"grams": grams}, calls=calls),
        mistakes=lambda: {"off-by-one": Attempt({"grams": grams + 1}, calls=calls, explanation="Misreads the dial.")},
        reference={"grams": grams},
    )
    return Task(Public("Weigh the sample.", answer=ANSWER, tools=(WEIGH,)), private)


def expert(prompt):
    reading = yield Turn("I weigh it.", (("weigh", {"pan": "left"}),))
    yield Turn("I report that.", (("submit", {"answer": {"grams": json.loads(re.match(r"\d+", reading)[0])}}),))


FAMILY = Family(lambda rng, level: rng.integer(100, 10**6), build, levels=(1, 2, 7), max_turns=5, expert=expert)
