"""An exception from a grader or a tool leaves an episode unscored, so nothing that a model sends may cause one."""

import json
from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st

from assaygym.graders import Integer, ListOf, Number, OneOf, Rational, Record, Text, grade_answer
from assaygym.graders.choice import grade_choice
from assaygym.graders.plant.graph import SCORABLE
from assaygym.tasks.biogas._grading.running import grade_serialised
from assaygym.tasks.biogas._operator.oracle import Oracle
from assaygym.tasks.supply import Supply

#: Stands for JSON text that `json.dumps` cannot write.
RAW = {"@digits": "9" * 5000, "@large": "1e999", "@deep": "[" * 900 + "]" * 900, "@deeper": '{"a":' * 50_000}
TEXT = st.text(st.characters(exclude_categories=()), max_size=8) | st.sampled_from(["\ud800", "\0", "1/0", "2/4", *RAW])
NUMBERS = st.integers(-3, 3) | st.floats() | st.sampled_from([10**400, -(10**308), 10**4000, 1.7e308])
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)


def written(value):
    text = json.dumps(value, ensure_ascii=False)
    for mark, raw in RAW.items():
        text = text.replace(f'"{mark}"', raw)
    return text


def spoiled(data, value):
    """The value with something else at one place, however deep."""
    if isinstance(value, dict | list) and value and data.draw(st.integers(0, 9)):
        copy = value.copy()
        key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        copy[key] = spoiled(data, value[key])
        return copy
    return data.draw(VALUES)


@cache
def task_of(env_id):
    supply = Supply(env_id, level=2)
    return supply.build(supply.pick(0)).task


def assert_recordable(verdict):
    assert 0 <= verdict.score <= 1 and (verdict.score == 1) == verdict.success
    json.dumps([verdict.feedback, verdict.checks], ensure_ascii=False, allow_nan=False).encode()


ANY_ORDER = {
    "nulls": (Number(nullable=True), [2.0, None, 1.0]),
    "fractions": (Rational(nullable=True), ["1/2", 3, None]),
    "records": (Record(fields={"n": Integer()}), [{"n": 2}, {"n": 1}]),
    "mixed": (OneOf(alternatives=(Integer(), Text())), ["a", 1]),
}
SHAPE = Record(
    fields={name: ListOf(item=item, ordered=False) for name, (item, _) in ANY_ORDER.items()}
    | {"free": Number(weight=0)}
)
REFERENCE = {name: value for name, (_, value) in ANY_ORDER.items()} | {"free": 1.0}


def test_lists_of_any_kind_match_in_any_order_and_a_weightless_field_still_counts():
    backwards = REFERENCE | {name: value[::-1] for name, (_, value) in ANY_ORDER.items()}
    assert grade_answer(json.dumps(backwards), SHAPE, REFERENCE).success
    assert grade_answer(json.dumps(backwards | {"free": 2}), SHAPE, REFERENCE).outcome == "wrong_answer"


@settings(max_examples=150)
@given(st.data(), st.booleans())
def test_no_answer_makes_a_shape_or_a_choice_raise(data, bare):
    assert_recordable(grade_answer(written(spoiled(data, REFERENCE)), SHAPE, REFERENCE, bare=bare))
    assert_recordable(grade_choice(written(spoiled(data, {"answer": "A"})), "AB", "A", bare=bare))
    assert_recordable(grade_choice(data.draw(TEXT), ["A", "B"], "A", bare=bare))


@given(st.data())
def test_no_response_makes_the_welding_grader_raise(data):
    private = task_of("bam/gas-ledger-v0").private
    assert_recordable(private.grade(written(spoiled(data, private.reference)), None))


@settings(max_examples=150)
@given(st.data())
def test_no_forged_plant_makes_the_plant_grader_raise(data):
    point = task_of("biogas/underspecified-v0").point
    plant = point.reference.plant()
    kept = data.draw(st.lists(st.sampled_from(plant.components), unique_by=lambda each: each.id, max_size=9))
    kinds = [data.draw(st.just(each.kind) | st.sampled_from([*SCORABLE, "\ud800"])) for each in kept]
    ids = st.sampled_from([each.id for each in kept] or ["F1"])
    pipe = st.fixed_dictionaries({"from": ids, "to": ids, "type": st.sampled_from(["gas", "liquid", "\ud800"])})
    forged = {
        "components": [
            {"component_id": each.id, "component_type": kind, **each.values}
            for each, kind in zip(kept, kinds, strict=True)
        ],
        "connections": data.draw(st.lists(pipe, max_size=8)),
    }
    for text in (written(forged), written(spoiled(data, forged))):
        assert_recordable(grade_serialised(point, text.encode(errors="surrogatepass")))
    assert_recordable(grade_serialised(point, data.draw(st.binary(max_size=12))))


WORDS = ["F1", "tank", "chp", "sep", "source", "where", "gas", "V_gas", "and", "temperature", "9" * 300, "٣", "(", "."]
QUESTIONS = st.lists(st.sampled_from(WORDS) | TEXT, max_size=6).map(" ".join)


@settings(max_examples=150)
@given(VALUES | st.lists(QUESTIONS | st.fixed_dictionaries({"field": QUESTIONS | VALUES, "question": QUESTIONS})))
def test_no_question_makes_the_oracle_raise(asked):
    assert Oracle(task_of("biogas/underspecified-v0").point)(asked).encode()
