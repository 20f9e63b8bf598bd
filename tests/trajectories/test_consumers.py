"""Our exports in the real libraries that read them."""

import json
import math
import subprocess

import gymnasium as gym
import pytest

import assaygym

pytestmark = pytest.mark.slow

ENV = "nasa/correlated-replicates-v0"
LOOK = "```python\nprint(6 * 7)\n```"
VALIDATE = """
import pathlib, sys
from harbor.models.trajectories import Trajectory
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    print(sum(len(step.tool_calls or []) for step in Trajectory.model_validate_json(path.read_bytes()).steps))
"""


def called(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": name, "type": "function", "function": function}],
    }


@pytest.fixture
def mixed(play):
    """mixed(padding): text episodes, then native ones, each a success and a failure. Padding lengthens the text."""

    def record(padding=0, text_tasks=1):
        for seed in range(text_tasks):
            for last in ("RIGHT", '{"wrong": 1}'):
                play(f"{'so ' * padding}\n{LOOK}", last, env=ENV, seed=seed, max_turns=3)
        for env_id in (ENV, "stem/bonnor-ebert-v0"):
            env = gym.make(env_id)
            env.reset(seed=0)
            for answer in (dict(env.task.private.reference), {"tiny": 2.25e-11, "huge": 10**30}):
                actions = called("python", code="6 * 7"), called("submit", answer=answer)
                provenance = {"system_prompt": "Be brief."}
                path = play(*actions, env=env_id, max_turns=3, protocol="native", provenance=provenance)
        return path

    return record


def loaded(episodes, format):
    from datasets import load_dataset

    out = episodes.with_name(f"{format}.jsonl")
    assaygym.export(episodes, format, out)
    return load_dataset("json", data_files=str(out), split="train"), out


def rounded(row):
    """`datasets` keeps ten decimals of a nested number."""
    return json.loads(json.dumps(row), parse_float=lambda text: float(f"{float(text):.5g}"))


@pytest.mark.parametrize(("padding", "text_tasks"), [(0, 1), (300_000, 14)], ids=["small", "over-10-MB"])
def test_datasets_loads_every_export_unchanged(hugging_face, mixed, padding, text_tasks):
    episodes = mixed(padding, text_tasks)
    for format, per_task in {"sft": 1, "dpo": 1, "reward": 1, "kto": 2, "atif": 2}.items():
        dataset, out = loaded(episodes, format)
        assert (out.stat().st_size > 11 << 20) == bool(padding)
        assert len(dataset) == per_task * (text_tasks + 2)
        written = [json.loads(line) for line in out.read_bytes().splitlines()]
        assert rounded(list(dataset)) == rounded(written), format


def test_a_loaded_row_in_a_chat_template_earns_its_label_again(tiny_model, mixed):
    _, tokenizer = tiny_model
    for row in loaded(mixed(), "kto")[0]:
        text = tokenizer.apply_chat_template(row["prompt"] + row["completion"], tokenize=False)
        assert '"arguments": "' not in text
        env = gym.make(row["task_id"].partition(":")[0], max_turns=3)
        env.reset(options={"task": row["task_id"]})
        last_reply = text.rpartition("<|im_start|>assistant\n")[2].partition("<|im_end|>")[0]
        assert env.step(last_reply)[1:3] == (row["label"], True)


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_datasets_loads_a_task_set_by_its_folder_and_never_a_cached_one(hugging_face, tmp_path, format):
    from datasets import load_dataset

    folder, envs = tmp_path / "tasks", [ENV, "bam/gas-volume-v0"]
    for private in (True, False):
        assaygym.export_tasks(envs, folder, 2, format=format, private=private, split="test", force=True)
        tasks = load_dataset(str(folder))["test"]
        assert list(tasks["env_id"]) == [ENV] * 2 + ["bam/gas-volume-v0"] * 2
        assert ("reference" in tasks.column_names) == private
        paths = json.loads(tasks[3]["files"]).values()
        assert paths and all((folder / path).is_file() for path in paths)


@pytest.mark.parametrize("format", ["reward", "dpo"])
def test_a_preference_trainer_learns_to_prefer_the_chosen_side(tiny_model, mixed, tmp_path, format):
    import trl
    from transformers import LlamaForCausalLM, LlamaForSequenceClassification, set_seed

    config, tokenizer = tiny_model
    episodes = mixed()
    assaygym.run(ENV, "mistakes", out=tmp_path / "mistakes.jsonl", episodes=1, seed=1)
    episodes.write_bytes(episodes.read_bytes() + (tmp_path / "mistakes.jsonl").read_bytes())
    pairs, _ = loaded(episodes, format)

    set_seed(0)
    config.num_labels = 1
    model, config_class, trainer_class = {
        "reward": (LlamaForSequenceClassification(config), trl.RewardConfig, trl.RewardTrainer),
        "dpo": (LlamaForCausalLM(config), trl.DPOConfig, trl.DPOTrainer),
    }[format]
    model.save_pretrained(tmp_path / "model")
    settings = {"max_steps": 3, "learning_rate": 1e-2, "max_length": 4096, "logging_steps": 1, "save_strategy": "no"}
    args = config_class(str(tmp_path / "out"), use_cpu=True, bf16=False, **settings)
    trainer = trainer_class(str(tmp_path / "model"), args=args, train_dataset=pairs, processing_class=tokenizer)
    assert len(trainer.train_dataset) == len(pairs) == 5
    trainer.train_dataset = trainer.train_dataset.select([0])  # DPO is slow on a CPU
    trainer.train()
    losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    assert losses[0] == pytest.approx(math.log(2), abs=0.02)
    assert losses[2] < losses[0]


def test_harbors_own_model_accepts_the_atif(root, mixed, play, tmp_path):
    mixed()
    play({"role": "assistant", "content": "RIGHT?", "reasoning_content": "Hm."}, env=ENV)
    play("<tool_call>{broken</tool_call>", "no action", env=ENV, max_turns=3, abort="token_limit")
    assaygym.export(tmp_path / "run.jsonl", "atif", tmp_path / "atif")
    python = root / ".venv-harbor" / "bin" / "python"
    calls = subprocess.check_output([python, "-c", VALIDATE, tmp_path / "atif"], text=True).split()
    assert (len(calls), calls.count("2")) == (8, 4)
