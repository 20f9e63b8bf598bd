"""MMLU-Pro questions from the user's file, with each one's id, origin and option order."""

import codecs
import json
import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from string import ascii_uppercase
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from ...graders.choice import choice_shape, grade_choice
from ..family import Entry, Family, Options
from ..hashing import digest_of, split_of
from ..requirements import require_extra
from ..task import Attempt, Private, Public, Task
from ._family import OPTIONS, is_strict

#: Classic MMLU's names for the columns.
_CLASSIC = {"choices": "options", "subject": "category"}
_ROWS_NAMED = 20


class Question(BaseModel, frozen=True, coerce_numbers_to_str=True):
    """A row in the Hub's columns. Either `answer` or `answer_index` may be absent."""

    question_id: str = ""
    question: str = Field(min_length=1)
    options: tuple[str, ...] = Field(min_length=2, max_length=len(ascii_uppercase))
    answer: str | None = None
    answer_index: int | None = None
    category: str = ""
    src: str = ""

    @property
    def labels(self) -> list[str]:
        return list(ascii_uppercase[: len(self.options)])

    @property
    def right(self) -> str:
        return self.answer or dict(enumerate(self.labels)).get(
            -1 if self.answer_index is None else self.answer_index, ""
        )

    @property
    def name(self) -> str:
        """Its id or, where it has none, one that does not depend on its place in the file."""
        return self.question_id or digest_of(self.question, self.options)[:12]

    @field_validator("answer")
    @classmethod
    def _in_capitals(cls, answer: str | None) -> str | None:
        return answer and answer.strip().upper()

    @model_validator(mode="after")
    def _has_one_key(self) -> Self:
        if self.right not in self.labels:
            raise ValueError(f"answer or answer_index must name one of its {len(self.options)} options")
        if self.answer_index not in (None, self.labels.index(self.right)):
            raise ValueError(f"answer {self.answer} and answer_index {self.answer_index} disagree")
        return self


def build(question: Question, options: Options) -> Task:
    labels, right = question.labels, question.right
    texts = dict(zip(labels, question.options, strict=True))
    listing = "\n".join(f"{label}. {text}" for label, text in texts.items())
    text = f'{question.question}\n\n{listing}\n\nThe answer is the JSON object {{"answer": "<letter>"}}.'
    # A few rows offer their right option twice, and then either letter is right.
    twins = [label for label in labels if texts[label].strip() == texts[right].strip()]
    wrong = {
        f"option-{label.lower()}": Attempt({"answer": label}, explanation=f"Chooses the distractor {label}.")
        for label in labels
        if label not in twins
    }
    bare = is_strict(options)
    private = Private(
        grade=lambda reply, runner: max(
            (grade_choice(reply, labels, twin, bare=bare) for twin in twins), key=lambda verdict: verdict.score
        ),
        solution=lambda: Attempt({"answer": right}),
        mistakes=lambda: wrong,
        reference={"answer": right},
    )
    public = Public(text, answer=choice_shape(labels), describes_answer=True, bare_answer=bare, libraries="scipy")
    tags = {"topic": question.category, "collection": "challenge", "src": question.src}
    return Task(public, private, unit=f"mmlu-pro-{question.name}", tags=tags)


def load(path: Path) -> Mapping[str, Entry]:
    """Published files have a few faulty rows. A warning names them, and the rest loads."""
    questions: dict[str, tuple[str, Question]] = {}
    faults: dict[str, str] = {}
    indices = []
    for place, row in _rows(path):
        try:
            columns = _columns(row)
            indices.append((columns.get("answer_index"), columns.get("options")))
            question = Question.model_validate(columns)
        except ValidationError as error:
            faults[place] = ": ".join(map(str, [*error.errors()[0]["loc"], error.errors()[0]["msg"]]))
        except (ValueError, RecursionError) as error:
            faults[place] = f"the file must be UTF-8 JSON Lines of questions, or .parquet: {error}"
        else:
            first_place, first = questions.setdefault(question.name, (place, question))
            if (first.question, first.options) != (question.question, question.options):
                faults[place] = f"another question has the question_id {question.name}"
            elif first.right != question.right:
                faults[place] = faults[first_place] = "the question is there twice, with different answers"
    _require_counting_from_zero(path, indices)

    sound = {name: question for name, (place, question) in questions.items() if place not in faults}
    named = [f"{place}: {fault}" for place, fault in faults.items()]
    if named and not sound:
        raise ValueError(named[0])
    if named:
        named[_ROWS_NAMED:] = [place.removeprefix(str(path)).strip(":, ") for place in list(faults)[_ROWS_NAMED:]]
        warnings.warn(f"these rows are left out, {len(faults)} in all: {'; '.join(named)}", stacklevel=1)
    return {
        name: Entry(
            split_of(each.question), digest_of(name, each.question, each.options, each.right), partial(build, each)
        )
        for name, each in sound.items()
    }


def _columns(row: object) -> dict[str, Any]:
    """The row under MMLU-Pro's names. An `answer` that is a number counts the options from 0, as in classic MMLU."""
    row = json.loads(row.decode("utf-8-sig")) if isinstance(row, bytes) else row
    if not isinstance(row, dict):
        raise ValueError("a question is a JSON object, on a line of its own")
    columns = {name.strip().lower(): value for name, value in row.items() if value is not None}
    columns |= {name: int(value) for name, value in columns.items() if type(value) is float and value.is_integer()}
    columns = {ours: columns[theirs] for theirs, ours in _CLASSIC.items() if theirs in columns} | columns
    answer = columns.get("answer")
    is_number = type(answer) is int or (isinstance(answer, str) and answer.strip().isdecimal())
    if is_number and str(columns.setdefault("answer_index", answer)) == str(answer):
        del columns["answer"]
    return columns


def _require_counting_from_zero(path: Path, indices: list[tuple[Any, Any]]) -> None:
    """In a file that counts from 1, the rows that seem sound would all reward the wrong option."""
    past_the_end = sum(isinstance(options, list) and str(index) == str(len(options)) for index, options in indices)
    if past_the_end > 1 and not any(index in (0, "0") for index, _ in indices):
        raise ValueError(f"the answers in {path} seem to count the options from 1; count from 0, or give letters")


def _rows(path: Path) -> Iterator[tuple[str, object]]:
    if not path.is_file():
        raise ValueError(f"{path} is not a file; the source is {FAMILY.source_help}")
    if path.suffix.lower() == ".parquet":
        require_extra("parquet", "pyarrow", "Parquet")
        from pyarrow import parquet

        rows = parquet.read_table(path).to_pylist()
        yield from ((f"{path}, row {number}", row) for number, row in enumerate(rows, 1))
        return
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if line.removeprefix(codecs.BOM_UTF8).strip():
            yield f"{path}:{number}", line


FAMILY = Family(
    load=load,
    options=OPTIONS,
    source_help=(
        "a JSONL or Parquet file in the columns of TIGER-Lab/MMLU-Pro or of classic MMLU; get one with "
        "`hf download TIGER-Lab/MMLU-Pro data/test-00000-of-00001.parquet --repo-type dataset --local-dir .`"
    ),
)
