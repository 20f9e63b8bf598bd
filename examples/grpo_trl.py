"""GRPO with TRL, small enough for one CPU core: a 135M model learns to answer one family with a program.

GRPO needs some successes to learn from, and the arithmetic of the reference answers is beyond so small a model.
So it is first warmed up on a scripted teacher, who gets the formula wrong every other time; the reward has to tell the
two apart. A capable model needs only the `GRPOTrainer`.
"""

import itertools
import json
import re
from pathlib import Path
from statistics import fmean

from datasets import load_dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

import assaygym
from assaygym.rollouts.trl import reward_function, task_dataset

MODEL, ENV = "HuggingFaceTB/SmolLM2-135M-Instruct", "nasa/correlated-replicates-v0"
WARM_UP_TASKS, GRPO_STEPS, GROUP_SIZE, TEST_TASKS, MAX_TOKENS = 12, 3, 4, 12, 112
TRAINING = {"output_dir": "grpo", "save_strategy": "no", "logging_steps": 1, "report_to": "none"}
TRAINING |= {"use_cpu": True, "bf16": False, "gradient_checkpointing": False}
PROGRAM = """```python
import json
n, s, r = %s, %s, %s
k = 1 + %s * r
v = s * s / n
print(json.dumps(dict(mean_variance=v * k, standard_error=(v * k) ** 0.5, effective_sample_size=n / k, \
naive_standard_error=v ** 0.5)))
```"""
PARTNERS = itertools.cycle(["n", "(n - 1)"])


def teacher(messages):
    return PROGRAM % (*re.findall(r"\d+(?:\.\d+)?", messages[0]["content"])[:3], next(PARTNERS))


def mean_test_reward():
    """Of one sample for each test task, drawn as GRPO draws them."""
    set_seed(0)
    tasks = task_dataset(ENV, TEST_TASKS, split="test")[:]
    batch = tokenizer.apply_chat_template(
        tasks["prompt"], add_generation_prompt=True, padding=True, return_tensors="pt"
    )
    tokens = model.eval().generate(**batch, do_sample=True, top_k=0, max_new_tokens=MAX_TOKENS, use_cache=True)
    replies = tokenizer.batch_decode(tokens[:, batch["input_ids"].shape[1] :], skip_special_tokens=True)
    return fmean(score for score in reward(tasks["prompt"], replies, tasks["task"]) if score is not None)


tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
model = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
reward = reward_function()

assaygym.run(ENV, teacher, out="grpo/teacher.jsonl", episodes=WARM_UP_TASKS, workers=1, force=True)
assaygym.export("grpo/teacher.jsonl", "kto", "grpo/warm-up.jsonl", force=True)
# Prompt and completion are apart in this form, so that only the completion is learnt.
lessons = load_dataset("json", data_files="grpo/warm-up.jsonl", split="train").remove_columns("label")
warm_up = SFTConfig(
    num_train_epochs=1,
    per_device_train_batch_size=1,
    learning_rate=3e-4,
    train_sampling_strategy="sequential",
    **TRAINING,
)
SFTTrainer(model, warm_up, train_dataset=lessons, processing_class=tokenizer).train()
results = {"warmed_up": mean_test_reward()}
print(results)

config = GRPOConfig(
    max_steps=GRPO_STEPS,
    num_generations=GROUP_SIZE,
    per_device_train_batch_size=GROUP_SIZE,
    max_completion_length=MAX_TOKENS,
    learning_rate=1e-5,
    **TRAINING,
)
tasks = task_dataset(ENV, GRPO_STEPS, seed=WARM_UP_TASKS)
trainer = GRPOTrainer(model, reward, config, train_dataset=tasks, processing_class=tokenizer)
trainer.train()
results["after_grpo"] = mean_test_reward()

steps = [entry for entry in trainer.state.log_history if "reward" in entry]
results["steps"] = [{name: step[name] for name in ("reward", "reward_std", "grad_norm")} for step in steps]
Path("grpo/results.json").write_text(json.dumps(results), encoding="utf-8")
print(results)
