import json
import runpy

import pytest

import assaygym
from assaygym.rollouts.trl import task_dataset

PICTURED = {"env": "biogas/specified-v0", "modality": "image"}


@pytest.mark.filterwarnings("ignore:You are using 'environment_factory'")
def test_the_example_takes_a_step_on_unequal_rewards(root, tiny_model, right_answer, tmp_path, monkeypatch):
    scripted = runpy.run_path(str(root / "tests" / "rollouts" / "test_trl.py"))
    answers = [json.loads(right_answer(seed=seed)) for seed in (0, 1)]

    def reply_to(slot, text):
        return "Done." if "Submitted." in text else scripted["call"]("submit", answer=answers[slot])

    monkeypatch.chdir(tmp_path)
    config, tokenizer = tiny_model
    train = runpy.run_path(str(root / "examples" / "trl_multi_turn.py"))["train"]
    model = scripted["scripted_model"](config, tokenizer, reply_to)
    step = train(model, tokenizer, use_cpu=True, bf16=False, save_strategy="no")
    assert step["reward"] == 0.5
    assert step["grad_norm"] > 0


def pictures_in(messages):
    return [part["image"] for message in messages for part in message["content"] if part["type"] == "image"]


def test_trl_places_the_picture_of_a_task(hugging_face):
    from trl.data_utils import prepare_multimodal_messages

    (row,) = task_dataset(count=1, pictures=True, **PICTURED)
    (picture,) = pictures_in(prepare_multimodal_messages(row["prompt"], row["images"]))
    assert min(picture.size) > 100


def test_trls_collator_for_vision_models_loads_an_export(tokenizer, tmp_path):
    from datasets import load_dataset
    from transformers import CLIPImageProcessorPil, LlavaProcessor
    from trl.trainer.sft_trainer import DataCollatorForVisionLanguageModeling

    assaygym.run(policy="reference", out=tmp_path / "run.jsonl", episodes=1, **PICTURED)
    assaygym.export(tmp_path / "run.jsonl", format="sft", out=tmp_path / "sft.jsonl", pictures=True)
    rows = load_dataset("json", data_files=str(tmp_path / "sft.jsonl"), split="train")

    tokenizer.add_tokens(["<image>"], special_tokens=True)
    template = "{% for m in messages %}{% for p in m.content %}{{ p.text or '<image>' }}{% endfor %}{% endfor %}"
    processor = LlavaProcessor(CLIPImageProcessorPil(), tokenizer, patch_size=112, chat_template=template)
    batch = DataCollatorForVisionLanguageModeling(processor)(list(rows))
    assert batch["pixel_values"].shape == (1, 3, 224, 224)
    assert tokenizer.decode(batch["input_ids"][0]).count("<image>") == (224 // 112) ** 2
