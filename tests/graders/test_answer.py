import json
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assaygym.envs.replies import visible_text
from assaygym.graders import Boolean, Integer, ListOf, Number, OneOf, Rational, Record, Text, grade_answer, grade_choice
from assaygym.graders.json_objects import last_object

CASES = [json.loads(line) for line in Path(__file__).with_name("answer-cases.jsonl").open(encoding="utf-8")]
SHAPES = {float: Number(absolute=1e-12), int: Integer(), bool: Boolean()}


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_each_model_labelled_case_gets_its_verdict(case):
    reply, expected = visible_text(case["response"]), case["expected"]
    if "answer" in expected:
        verdict = grade_choice(reply, list("ABCDEFGHIJ"), expected["answer"])
    else:
        shape = Record(fields={name: SHAPES[type(value)] for name, value in expected.items()})
        verdict = grade_answer(reply, shape, expected, bare=True)
    assert verdict.checks["content_correct"] == case["content_correct"]
    assert verdict.checks["format_ok"] == case["format_ok"]
    assert verdict.success == (case["content_correct"] and case["format_ok"])


def grade(shape, reference, value):
    return grade_answer(json.dumps({"x": value}), Record(fields={"x": shape}), {"x": reference})


@pytest.mark.parametrize(
    ("shape", "reference", "right", "wrong"),
    [
        (Number(), 5.0, [5, 5.004], [25, -5, "5", True, [5]]),
        (Number(absolute=1e-4), 2.2e-10, [2.2e-10], [2.2e-11, 0, 1e-30]),
        (Number(nullable=True), None, [None], [0, "null", []]),
        (Rational(), "100/47", ["100/47", "200/94"], ["100/0", "2.127", 100 / 47, "100/47\n", "50*2/47", "١٠٠/47"]),
        (Rational(), "3", [3, "6/2"], [True, "-3"]),
        (ListOf(item=Integer()), [1, 2], [[1.0, 2]], [[2, 1], [1], [1, 2, 2], [True, 2]]),
        (ListOf(item=Text(), ordered=False), ["a", "b"], [["b", "a"]], [["a", "a"], ["a", "b", "b"], ["a", 1]]),
    ],
)
def test_a_field_passes_by_its_own_rule(shape, reference, right, wrong):
    assert [grade(shape, reference, value).success for value in right] == [True] * len(right)
    assert [grade(shape, reference, value).score for value in wrong] == [0] * len(wrong)


def test_guessable_fields_count_only_with_the_numbers_behind_them():
    shape = Record(fields={"a": Number(), "b": Number(), "go": Boolean(), "faults": Integer()})
    reference = {"a": 1.0, "b": 2.0, "go": True, "faults": 0}

    def score(**changes):
        return grade_answer(json.dumps(reference | changes), shape, reference).score

    assert (score(a=9, b=9), score(b=9), score(go=False)) == (0, 0.25, 0.75)


def test_an_answer_of_guessable_fields_alone_is_all_or_nothing():
    refusal = Record(fields={"status": Text(), "missing": ListOf(item=Text(), guessable=True)})
    shape = OneOf(alternatives=(Record(fields={"status": Text(), "mean": Number()}), refusal))
    verdict = grade_answer('{"status": "no", "missing": ["u"]}', shape, {"status": "no", "missing": ["i"]})
    assert (verdict.outcome, verdict.score) == ("wrong_answer", 0)


def test_prose_halves_the_score_only_where_a_bare_object_is_demanded():
    shape, reply = Record(fields={"x": Number()}), 'So {"x": 1.0}, that is {"x": 1}.'
    assert grade_answer(reply, shape, {"x": 1.0}).success
    assert grade_answer('So {"x": 1}.', shape, {"x": 1.0}, bare=True).score == 0.5
    assert not grade_answer('{"x": 1} or {"x": true}', shape, {"x": 1.0}).success


def test_the_last_printed_object_is_found_among_progress_lines():
    assert last_object('{"step": 1}\n50% {done}\n{"a": {"b": "}"}}\nbye {') == '{"a": {"b": "}"}}'
    for cut in range(1, 25):
        assert last_object('{"key": [10, {"b": 2}, 3]}'[:cut] + '\n{"a": 1}\n') == '{"a": 1}'


@pytest.mark.parametrize("piece", ['{"a":', '{"', '{ "\\', '{"a":1}', '{"a":[', "{", '{"a":"', '{"a":x'])
def test_a_megabyte_of_openings_gets_a_verdict(piece):
    reply = piece * (2**20 // len(piece))
    assert not grade_answer(reply, Record(fields={"x": Number()}), {"x": 1.0}).success


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.floats(-9, 9) | st.sampled_from(["a", "1/2", "b"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("kx"), inner),
)


@given(JSON)
def test_a_shape_accepts_just_what_its_json_schema_does(value):
    leaves = [Number(nullable=True), Integer(), Boolean(), Text(choices=("a",)), Rational(), ListOf(item=Number())]
    for shape in [*leaves, Record(fields={"k": Integer()}), OneOf(alternatives=(Boolean(), Text()))]:
        assert shape.fits(value) == jsonschema.Draft202012Validator(shape.schema()).is_valid(value)
