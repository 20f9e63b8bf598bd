import json
import re

import gymnasium as gym
import pytest

import assaygym
from assaygym import sandbox
from assaygym.rollouts.trl import environment_factory, task_dataset, task_rows

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:You are using 'environment_factory'")]

ENV = "nasa/correlated-replicates-v0"


def call(name, **arguments):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


def scripted_model(config, tokenizer, reply_to):
    """A real model in the gradient step, whose replies are `reply_to(slot, text so far)`."""
    import torch
    from transformers import LlamaForCausalLM

    def generate(input_ids, **_):
        replies = [reply_to(slot, text) + tokenizer.eos_token for slot, text in enumerate(tokenizer.decode(input_ids))]
        tokens = tokenizer(replies, padding=True, padding_side="right", return_tensors="pt")["input_ids"]
        return torch.cat([input_ids, tokens], dim=1)

    model = LlamaForCausalLM(config)
    model.generate = generate
    return model


def trainer_of(model, tokenizer, tasks, folder, **more):
    from trl import GRPOConfig, GRPOTrainer

    sizes = {"num_generations": 4, "per_device_train_batch_size": 4, "max_completion_length": 512, "max_steps": 2}
    config = GRPOConfig(str(folder), use_cpu=True, bf16=False, save_strategy="no", logging_steps=1, **sizes | more)
    factory = environment_factory(tasks)
    return GRPOTrainer(model, args=config, train_dataset=tasks, processing_class=tokenizer, environment_factory=factory)


def test_the_trainer_calls_tools_takes_our_reward_and_masks_our_fault(tiny_model, tmp_path, monkeypatch):
    env, run = gym.make(ENV), sandbox.run
    env.reset(seed=0)
    # The right rollouts can only get their answer from the tool's output.
    programs = [f"print({env.solution()[-1]!r})"] * 2 + ["print('{}')", "print('our fault')"]

    def reply_to(slot, text):
        outputs = [part.partition("\n</tool_response>")[0] for part in text.split("<tool_response>\n")[1:]]
        if not outputs:
            return call("python", code=programs[slot])
        return call("submit", answer=json.loads(outputs[0])) if outputs[-1].startswith("{") else "Done."

    def failing_on_one(request, *args):
        if "our fault" in request.code:
            raise assaygym.SandboxError("it cannot start")
        return run(request, *args)

    monkeypatch.setattr(sandbox, "run", failing_on_one)
    config, tokenizer = tiny_model
    tasks = task_dataset(ENV, 1, multi_turn=True)
    trainer = trainer_of(scripted_model(config, tokenizer, reply_to), tokenizer, tasks, tmp_path)
    with pytest.warns(UserWarning, match="unscored"):
        trainer.train()

    assert [rollout.get_reward() for rollout in trainer.environments] == [1, 1, 0, None]
    for step in trainer.state.log_history[:2]:
        assert (step["tools/call_frequency"], step["tools/failure_frequency"]) == (7 / 4, 0)
        assert step["reward"] == pytest.approx(2 / 3)
        assert step["grad_norm"] > 0


def test_in_a_mix_each_task_is_shown_its_own_tools_and_a_replys_calls_are_one_turn(tiny_model, outside_suite, tmp_path):
    def reply_to(slot, text):
        if '"name": "weigh"' not in text.partition("<tools>\n")[2].partition("</tools>")[0]:
            assert "Weigh the sample" not in text
            return "I do not know."
        readings = re.findall(r"(\d+) g\n</tool_response>", text)
        if len(readings) < 10:
            return "\n".join([call("weigh", pan="left")] * 5)
        return "Done." if "Submitted." in text else call("submit", answer={"grams": int(readings[0]) + slot % 2})

    config, tokenizer = tiny_model
    tasks = task_dataset(["bench/scales-v0", ENV], 1, multi_turn=True, max_turns=3)
    trainer = trainer_of(
        scripted_model(config, tokenizer, reply_to), tokenizer, tasks, tmp_path, max_completion_length=2000
    )
    trainer.train()
    assert sorted(step["reward"] for step in trainer.state.log_history[:2]) == [0, 0.5]


@pytest.mark.parametrize(
    ("envs", "expected"),
    [
        ([ENV], {"python": ["code"], "submit": ["answer"]}),
        (["cad/bore-resize-v0"], {"python": ["code"], "submit": ["code"], "test": ["code"]}),
        (["biogas/underspecified-v0"], {"ask": ["questions"], "python": ["code"], "submit": ["code"]}),
        (["bench/scales-v0"], {"python": ["code"], "submit": ["answer"], "weigh": ["pan", "times"]}),
    ],
)
def test_the_trainer_reads_a_schema_from_every_tool(tiny_model, outside_suite, tmp_path, envs, expected):
    from datasets import Dataset
    from transformers import LlamaForCausalLM
    from transformers.utils import get_json_schema

    config, tokenizer = tiny_model
    tasks = Dataset.from_list(task_rows(envs, 1, multi_turn=True))
    schemas = [
        get_json_schema(tool)["function"]
        for tool in trainer_of(LlamaForCausalLM(config), tokenizer, tasks, tmp_path).tools
    ]
    assert {schema["name"]: list(schema["parameters"]["properties"]) for schema in schemas} == expected
