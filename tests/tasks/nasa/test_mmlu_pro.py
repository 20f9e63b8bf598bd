import json

import gymnasium as gym
import pyarrow
import pytest
from pyarrow import parquet

import assaygym

ROW = {"question_id": 7, "question": "Which is a noble gas?", "options": ["N", "O", "Ar"], "answer": "C"}
ROW |= {"answer_index": 2, "category": "chemistry", "src": "ours"}


def made(path, text=None):
    if text is not None:
        path.write_bytes(text.encode())
    return gym.make("nasa/mmlu-pro-v0", source=path)


def test_every_shared_question_keeps_its_id_order_and_key(shared):
    path = shared / "mmlu-pro" / "questions.jsonl"
    env = made(path)
    rows = [json.loads(line) for line in path.open(encoding="utf-8")]
    assert len(assaygym.task_ids("nasa/mmlu-pro-v0", source=path)) == len(rows) == 600
    for row in rows:
        prompt, _ = env.reset(options={"task": str(row["question_id"])})
        assert f"A. {row['options'][0]}\nB. {row['options'][1]}\n" in prompt
        assert env.task.tags == {
            "origin": "imported",
            "topic": row["category"],
            "collection": "challenge",
            "src": row["src"],
        }
        assert env.step({"answer": row["answer"]})[1] == 1.0


@pytest.mark.parametrize(
    ("reply", "outcome", "score"),
    [
        ('{"answer": "C"}', "success", 1),
        ('{"answer": "A"}', "wrong_answer", 0),
        ("C", "bad_format", 0.5),
        ("I think C", "bad_format", 0),
    ],
)
def test_a_choice_is_graded_for_content_and_format(tmp_path, reply, outcome, score):
    env = made(tmp_path / "q.jsonl", json.dumps(ROW))
    env.reset(seed=0)
    info = env.step(reply)[4]
    assert (info["outcome"], info["score"]) == (outcome, score)


def test_the_right_option_offered_twice_is_right_under_both_letters(tmp_path):
    env = made(tmp_path / "q.jsonl", json.dumps(ROW | {"options": ["Ar", "O", "Ar"]}))
    env.reset(seed=0)
    assert list(env.mistakes()) == ["option-b"]
    assert env.step({"answer": "A"})[1] == 1.0


def test_parquet_and_a_file_saved_on_windows_give_the_clean_files_task(tmp_path):
    clean = made(tmp_path / "clean.jsonl", json.dumps(ROW)).reset(seed=0)
    parquet.write_table(pyarrow.Table.from_pylist([ROW]), tmp_path / "q.PARQUET")
    typed = {name.upper(): value for name, value in (ROW | {"answer": "c", "question_id": 7.0}).items()}
    assert made(tmp_path / "q.PARQUET").reset(seed=0) == clean
    assert made(tmp_path / "saved.jsonl", f"\ufeff\r\n{json.dumps(typed)}\r\n\r\n").reset(seed=0) == clean


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (json.dumps(ROW | {"question_id": 8, "answer_index": 0}), "disagree"),
        (json.dumps(ROW | {"question_id": 8, "answer": "D"}), "one of its 3 options"),
        (json.dumps(ROW | {"question": "Another?"}), "question_id 7"),
        ('{"question_id": 8}', "question: Field required"),
        (json.dumps(ROW | {"question_id": 8, "options": ["Ar"], "answer": "A", "answer_index": 0}), "at least 2"),
        (json.dumps(ROW | {"question_id": 8, "options": ["N", None, "Ar"]}), "options"),
        (json.dumps(ROW | {"question_id": 8, "answer": 1}), "one of its 3 options"),
        (json.dumps(ROW)[:40], "JSON Lines"),
        ("[" * 100_000, "JSON Lines"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_bad_row_is_left_out_and_named_by_its_line(tmp_path, second, cause):
    with pytest.warns(UserWarning, match=f"left out.*q.jsonl:2: .*{cause}"):
        env = made(tmp_path / "q.jsonl", f"{json.dumps(ROW)}\n{second}\n{json.dumps(ROW | {'question_id': 9})}")
    assert [env.reset(seed=seed)[1]["task_id"][-1] for seed in range(3)] == ["7", "9", "7"]


def test_a_file_with_no_sound_row_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"q\.jsonl:1: .*JSON Lines"):
        made(tmp_path / "q.jsonl", "question,options\nWhy?,none")


def classic(number, answer):
    row = {"question": f"Question {number}?", "subject": "anatomy", "choices": ["w", "x", "y", "z"], "answer": answer}
    return json.dumps(row) + "\n"


@pytest.mark.parametrize(("answer", "letter"), [(0, "A"), (3, "D"), (2.0, "C"), ("1", "B"), ("b", "B")])
def test_classic_mmlu_loads_and_counts_its_choices_from_zero(tmp_path, answer, letter):
    env = made(tmp_path / "q.jsonl", classic(1, answer))
    prompt, _ = env.reset(seed=0)
    assert "A. w\nB. x\nC. y\nD. z" in prompt and env.task.tags["topic"] == "anatomy"
    assert env.step({"answer": letter})[1] == 1.0


def test_a_question_with_two_keys_is_left_out_under_both(tmp_path):
    with pytest.warns(UserWarning, match="2 in all.*different answers"):
        env = made(tmp_path / "q.jsonl", classic(1, 0) + classic(2, 0) + classic(1, 1))
    assert all("Question 2?" in env.reset(seed=seed)[0] for seed in range(2))


def test_answers_that_count_from_one_are_refused(tmp_path):
    with pytest.raises(ValueError, match="from 1"):
        made(tmp_path / "q.jsonl", "".join(classic(number, 1 + number % 4) for number in range(8)))


@pytest.mark.parametrize(("reply", "score"), [("C", 1), ("A", 0), ('So: {"answer": "C"}', 1), ("I think C", 0)])
def test_under_content_grading_the_letter_is_enough_and_prose_is_not_guessed_at(tmp_path, reply, score):
    (tmp_path / "q.jsonl").write_text(json.dumps(ROW))
    env = gym.make("nasa/mmlu-pro-v0", source=tmp_path / "q.jsonl", grading="content")
    env.reset(seed=0)
    assert env.step(reply)[4]["score"] == score


def test_without_a_source_it_says_how_to_get_the_file():
    with pytest.raises(ValueError, match="hf download TIGER-Lab/MMLU-Pro"):
        gym.make("nasa/mmlu-pro-v0")
