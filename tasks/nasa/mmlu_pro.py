"""MMLU-Pro questions from the user's file, with each one's id, origin and option order."""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from string import ascii_uppercase
from typing import Self

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from ...graders.choice import choice_shape, grade_choice
from ..family import Entry, Family, Options
from ..hashing import digest_of, split_of
from ..requirements import require_extra
from ..task import Attempt, Private, Public, Task


class Question(BaseModel, frozen=True, coerce_numbers_to_str=True):
    """A row in the Hub's columns. Either `answer` or `answer_index` may be absent."""

    question_id: str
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
    private = Private(
        grade=lambda reply, runner: max((grade_choice(reply, labels, twin) for twin in twins), key=lambda v: v.score),
        solution=lambda: Attempt({"answer": right}),
        mistakes=lambda: wrong,
        reference={"answer": right},
    )
    public = Public(text, answer=choice_shape(labels), describes_answer=True, bare_answer=True, libraries="scipy")
    tags = {"topic": question.category, "collection": "challenge", "src": question.src}
    return Task(public, private, unit=f"mmlu-pro-{question.question_id}", tags=tags)


def load(path: Path) -> Mapping[str, Entry]:
    entries: dict[str, Entry] = {}
    for place, row in _rows(path):
        if not isinstance(row, dict):
            raise ValueError(f"{place}: a question is a JSON object, on a line of its own")
        try:
            question = Question.model_validate({name.strip().lower(): value for name, value in row.items()})
        except ValidationError as error:
            first = error.errors()[0]
            raise ValueError(": ".join(map(str, [place, *first["loc"], first["msg"]]))) from None
        fingerprint = digest_of(question.question_id, question.question, question.options, question.right)
        entry = Entry(split_of(question.question), fingerprint, partial(build, question))
        if entries.setdefault(question.question_id, entry).fingerprint != fingerprint:
            raise ValueError(f"{place}: another question has the question_id {question.question_id}")
    return entries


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
        try:
            if text := line.decode("utf-8-sig").strip():
                yield f"{path}:{number}", json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path}:{number}: the file must be UTF-8 JSON Lines, or .parquet: {error}") from None


FAMILY = Family(
    load=load,
    source_help=(
        "a JSONL or Parquet file in the columns of TIGER-Lab/MMLU-Pro; get one with "
        "`hf download TIGER-Lab/MMLU-Pro data/test-00000-of-00001.parquet --repo-type dataset --local-dir .`"
    ),
)
