import json

import pytest

from assaygym.tasks.bam import introductory_examples
from assaygym.tasks.hashing import split_of


@pytest.fixture(scope="module")
def examples(recordings):
    return {each["question_id"].partition("@")[2]: each for each in introductory_examples(source=recordings)}


def test_a_train_workpiece_gives_96_examples_and_the_test_workpiece_none(examples):
    assert [each["workpiece_id"] for each in examples.values()] == ["WID615"] * 96


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("L2_joint-statistics#2", {"leading": 20, "trailing": 0}),
        ("L2_joint-statistics#3", {"difference_a": 150}),
        ("L5_gas-volume#2", {"difference_l": 0.3}),
        ("L5_gas-volume#4", {"missing_variables": ["current_leading"]}),
        ("L1_path-geometry#3", {"complete": True, "excluded_segments": 0}),
        ("L1_cadence-audit#2", {"missing_values": 4}),
        ("L1_cadence-audit#4", {"span_ticks": 40_900_000}),
    ],
)
def test_the_answer_follows_from_the_recording(examples, question, answer):
    assert json.loads(examples[f"WID615_{question}"]["messages"][1]["content"])["answer"] == answer


def test_the_question_names_every_key_and_file_of_its_answer(examples):
    for example in examples.values():
        question, reply = (message["content"] for message in example["messages"])
        response = json.loads(reply)
        assert all(name in question for name in [*response["answer"], *response["evidence_files"]])


def test_generated_examples_come_from_train_workpieces():
    workpieces = {each["workpiece_id"] for each in introductory_examples(2, level=2)}
    assert len(workpieces) >= 7
    assert {split_of(workpiece) for workpiece in workpieces} == {"train"}


def test_the_amount_must_be_given():
    with pytest.raises(ValueError, match="episodes"):
        introductory_examples()
