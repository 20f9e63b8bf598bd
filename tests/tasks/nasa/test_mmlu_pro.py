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
    typed = {name.upper(): value for name, value in (ROW | {"answer": "c"}).items()}
    assert made(tmp_path / "q.PARQUET").reset(seed=0) == clean
    assert made(tmp_path / "saved.jsonl", f"\ufeff\r\n{json.dumps(typed)}\r\n\r\n").reset(seed=0) == clean


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (json.dumps(ROW | {"question_id": 8, "answer_index": 0}), "disagree"),
        (json.dumps(ROW | {"question_id": 8, "answer": "D"}), "one of its 3 options"),
        (json.dumps(ROW | {"question": "Another?"}), "question_id 7"),
        ('{"question_id": 8}', "question: Field required"),
        ("question,options", "JSON Lines"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, second, cause):
    with pytest.raises(ValueError, match=f"q.jsonl:2: .*{cause}"):
        made(tmp_path / "q.jsonl", f"{json.dumps(ROW)}\n{second}")


def test_without_a_source_it_says_how_to_get_the_file():
    with pytest.raises(ValueError, match="hf download TIGER-Lab/MMLU-Pro"):
        gym.make("nasa/mmlu-pro-v0")
