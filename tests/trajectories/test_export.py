import json

import gymnasium as gym
import pytest
from PIL import Image
from pyarrow import parquet

import assaygym

WRONG = '{"mass_msun": 1}'
LOOK = "```python\nprint('looking')\n```"


@pytest.fixture
def exported(tmp_path):
    def rows(path, format, **options):
        assaygym.export(path, format, tmp_path / "out.jsonl", force=True, **options)
        return [json.loads(line) for line in (tmp_path / "out.jsonl").open(encoding="utf-8")]

    return rows


def roles(messages):
    return [message["role"] for message in messages]


def test_sft_keeps_each_success_once_and_kto_each_scored_episode(play, exported):
    for actions in ([LOOK, "RIGHT"], [LOOK, "RIGHT"], [WRONG]):
        play(*actions, max_turns=3, provenance={"system_prompt": "Be brief."})
    path = play(abort="infrastructure_error")
    (row,) = exported(path, "sft")
    assert roles(row["messages"]) == ["system", "user", "assistant", "tool", "assistant"]
    assert (row["task_id"], row["score"], row["origin"]) == ("stem/bonnor-ebert-v0:train:1:0", 1.0, "observed")
    assert [row["label"] for row in exported(path, "kto")] == [True, False]


@pytest.mark.parametrize("format", ["dpo", "reward"])
def test_a_pair_splits_at_the_first_turn_that_differs(play, exported, format):
    play(LOOK, "RIGHT", max_turns=3)
    (row,) = exported(play(LOOK, WRONG, max_turns=3), format)
    assert roles(row["prompt"]) == ["user", "assistant", "tool"]
    assert row["rejected"] == [{"role": "assistant", "content": WRONG}]
    assert (row["kind"], row["chosen_score"], row["rejected_score"]) == ("samples", 1.0, 0.0)


def test_no_pair_crosses_tasks_options_or_models(play, exported):
    play("RIGHT")
    play(WRONG, seed=1)
    play(WRONG, reward="partial")
    play(abort="provider_error")
    with pytest.raises(ValueError, match="nothing to export"):
        exported(play(WRONG, provenance={"policy": "another"}), "dpo")


def test_named_mistakes_are_paired_with_the_solution_and_can_be_capped(tmp_path, exported):
    assaygym.run("stem/bonnor-ebert-v0", "mistakes", episodes=2, out=tmp_path / "wrong.jsonl")
    rows = exported(tmp_path / "wrong.jsonl", "dpo")
    assert sorted(row["category"] for row in rows) == ["adiabatic-sound-speed"] * 2 + ["rayleigh-jeans"] * 2
    for row in rows:
        env = gym.make("stem/all-v0")
        assert (row["origin"], json.loads(row["rejected_checks"])["flux_jy"]) == ("authored", 0.0)
        assert row["explanation"].endswith(".")
        for side, reward in (("chosen", 1.0), ("rejected", 0.0)):
            env.reset(options={"task": row["task_id"]})
            assert env.step(row[side][0])[1] == reward
    assert len(exported(tmp_path / "wrong.jsonl", "dpo", max_pairs=1)) == 2


def test_a_failed_first_proposal_is_paired_with_its_repair_and_reported(play, exported):
    no_op = "def edit(shape, value):\n    return shape"
    test = f"<tool_call>{json.dumps({'name': 'test', 'arguments': {'code': no_op}})}</tool_call>"
    path = play(LOOK, test, "RIGHT", env="cad/bore-resize-v0")
    (row,) = exported(path, "dpo")
    assert (row["kind"], roles(row["prompt"]), row["rejected_outcome"]) == (
        "repair",
        ["user", "assistant", "tool"],
        "wrong_answer",
    )
    assert row["rejected"] == [{"role": "assistant", "content": f"```python\n{no_op}\n```"}]
    (scores,) = assaygym.report(path, proposals=True)
    assert (scores.proposals, scores.first_proposals_correct, scores.their_final_submissions_correct) == (1, 0, 1)


@pytest.mark.parametrize("format", ["sft", "kto", "atif"])
def test_reasoning_is_kept_unless_it_is_stripped(play, exported, format):
    thought = {"role": "assistant", "content": LOOK, "reasoning_content": "musing"}
    path = play(thought, "<think>musing</think>RIGHT", max_turns=3)
    assert json.dumps(exported(path, format)).count("musing") == 2
    assert "musing" not in json.dumps(exported(path, format, strip_reasoning=True))


@pytest.mark.parametrize("split", ["validation", "test"])
def test_held_out_episodes_are_refused_unless_asked_for(play, exported, tmp_path, split):
    path = play("RIGHT", split=split)
    with pytest.raises(ValueError, match=f"{split} episode"):
        exported(path, "sft")
    assert not (tmp_path / "out.jsonl").exists()
    assert len(exported(path, "sft", allow_held_out=True)) == 1


def test_an_export_overwrites_nothing_by_accident(play, tmp_path):
    path = play("RIGHT")
    (tmp_path / "kept").write_text("kept")
    with pytest.raises(FileExistsError):
        assaygym.export(path, "sft", tmp_path / "kept")
    with pytest.raises(ValueError, match="also an input"):
        assaygym.export(path, "sft", path, force=True)


def test_atif_ties_each_result_to_its_call(play, exported):
    (row,) = exported(play(LOOK, "RIGHT", max_turns=3), "atif")
    assert [(step["step_id"], step["source"]) for step in row["steps"]] == [(1, "user"), (2, "agent"), (3, "agent")]
    (call,), (result,) = row["steps"][1]["tool_calls"], row["steps"][1]["observation"]["results"]
    assert result == {"content": "looking\n", "source_call_id": call["tool_call_id"]}
    assert (call["function_name"], row["extra"]["reward"]) == ("python", 1.0)


def test_exported_tasks_hold_the_public_half_alone_unless_asked(tmp_path):
    env = "nasa/detection-limit-log-v0"
    assaygym.export_tasks(env, tmp_path / "private", 2, format="parquet", private=True)
    assaygym.export_tasks(env, tmp_path / "public", 2)
    private = parquet.read_table(tmp_path / "private" / "tasks.parquet").to_pylist()
    public = [json.loads(line) for line in (tmp_path / "public" / "tasks.jsonl").open()]
    assert private[1].keys() - public[1].keys() == {"reference", "reference_files", "solution", "unit", "tags"}
    assert public[1].items() <= private[1].items()
    assert (tmp_path / "public" / json.loads(public[1]["files"])["plates.csv"]).read_text().startswith("plate,run")


def test_the_manifest_shows_what_changed(tmp_path):
    assaygym.export_tasks("nasa/detection-limit-log-v0", tmp_path, 1)
    assert assaygym.check_manifest(tmp_path) == []
    (tmp_path / "tasks.jsonl").write_text("{}")
    (tmp_path / "README.md").rename(tmp_path / "notes.md")
    expected = ["README.md is missing", "notes.md is not in the manifest", "tasks.jsonl has changed"]
    assert assaygym.check_manifest(tmp_path) == expected


@pytest.mark.parametrize("key", ["reasoning_content", "thinking", "inline"])
def test_reasoning_goes_where_the_chat_template_looks_for_it(play, exported, key):
    thought = {"role": "assistant", "content": LOOK, "reasoning": "musing"}
    path = play(thought, f"[THINK]musing[/THINK]{LOOK}</s>", "RIGHT", max_turns=3)
    (row,) = exported(path, "sft", reasoning_key=key)
    said = {"content": f"<think>musing</think>{LOOK}"} if key == "inline" else {"content": LOOK, key: "musing"}
    assert row["messages"][1] == row["messages"][3] == {"role": "assistant", **said}


def test_atif_in_a_folder_keeps_tools_usage_and_tiny_numbers(play, tmp_path):
    answer = {"mass_msun": 1e-30}
    submit = f"<tool_call>{json.dumps({'name': 'submit', 'arguments': {'answer': answer}})}</tool_call>"
    assaygym.export(
        play(submit, protocol="native", provenance={"usage": {"input_tokens": 7}}), "atif", tmp_path / "atif"
    )
    row = json.loads((tmp_path / "atif" / "trajectory-000001.json").read_text())
    assert row["steps"][1]["tool_calls"][0]["arguments"] == {"answer": answer}
    assert (row["agent"]["tool_definitions"][0]["function"]["name"], row["final_metrics"]["total_prompt_tokens"]) == (
        "submit",
        7,
    )


def test_a_split_can_be_taken_from_a_run_of_all_splits(play, exported):
    for seed in range(8, 20):
        path = play("RIGHT", seed=seed, split="all")
    training = [episode["task_id"] for episode in assaygym.read(path) if episode["split"] == "train"]
    assert 0 < len(training) < 12 and [row["task_id"] for row in exported(path, "sft", split="train")] == training


def test_a_reply_that_was_only_cut_off_is_no_rejected_side(play, exported):
    play("RIGHT")
    play(abort="token_limit")
    assert [row["rejected_outcome"] for row in exported(play(WRONG), "dpo")] == ["bad_format"]


def test_pictures_are_exported_in_the_order_of_their_places(play, exported):
    plot = "```python\nimport matplotlib.pyplot as plt\nplt.figure(figsize=(1, 1), dpi=20)\nplt.plot([1]);\n```"
    options = {"env": "biogas/specified-v0", "modality": "image", "persistent": True, "max_turns": 3}
    play(plot, "RIGHT", **options)
    path = play(plot, "```python\nBiogasPlant()\n```", **options)
    for format, column in [("sft", "messages"), ("dpo", "prompt")]:
        (row,) = exported(path, format, pictures=True)
        assert [[part["type"] for part in message["content"]] for message in row[column][:3]] == [
            ["text", "image"],
            ["text"],
            ["text", "image"],
        ]
        sketch, figure = (Image.open(image).width for image in row["images"])
        assert sketch > figure
