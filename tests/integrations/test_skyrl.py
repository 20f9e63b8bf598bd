"""SkyRL's own config, dataset and generator, with a scripted engine in place of vLLM."""

import asyncio
import runpy
import sys
from types import SimpleNamespace

import pytest
import typing_extensions

import assaygym


@pytest.fixture(autouse=True)
def skyrl(hugging_face, monkeypatch):
    """SkyRL asks for Python 3.12. Its generator runs on 3.11, but that pydantic refuses 3.11's TypedDict."""
    with monkeypatch.context() as patch:
        if sys.version_info < (3, 12):
            patch.setattr("typing.TypedDict", typing_extensions.TypedDict)
        import skyrl.tinker.types
    from assaygym.rollouts import skyrl

    return skyrl


class Engine:
    """`scripts` has each rollout's replies. One is text, or (text, stop reason)."""

    def __init__(self, tokenizer, scripts):
        self.tokenizer, self.prompts = tokenizer, []
        self.scripts = {f"{place // 2}_{place % 2}": list(script) for place, script in enumerate(scripts)}

    async def generate(self, request, model=None):
        self.prompts.append(self.tokenizer.decode(request["prompt_token_ids"][0]))
        reply = self.scripts[request["session_ids"][0]].pop(0)
        text, reason = (reply, "stop") if isinstance(reply, str) else reply
        ids = self.tokenizer.encode(text + (self.tokenizer.eos_token if reason == "stop" else ""))
        return {"responses": [text], "response_ids": [ids], "stop_reasons": [reason]}

    async def finish_session(self, session_id):
        pass


@pytest.fixture
def play(root, tokenizer):
    """play(row, *scripts, **settings): the generator's output and the engine's prompts. Two scripts make a group."""
    from skyrl.train.config import EnvironmentConfig, GeneratorConfig
    from skyrl.train.generators.base import TrajectoryID

    experiment = runpy.run_path(str(root / "examples" / "skyrl_setup.py"))["PlaysAssay"]()

    def run(row, *scripts, **settings):
        config = SimpleNamespace(generator=GeneratorConfig(), environment=EnvironmentConfig())
        engine = Engine(tokenizer, scripts)
        config.generator.sampling_params.logprobs = None
        vars(config.generator).update({"max_input_length": 4096, **settings})
        batch = {
            "prompts": [row["prompt"] for _ in scripts],
            "env_classes": [row["env_class"] for _ in scripts],
            "env_extras": [{"task": row["task"]} for _ in scripts],
            "trajectory_ids": [TrajectoryID(str(place // 2), place % 2) for place in range(len(scripts))],
        }
        return asyncio.run(experiment.get_generator(config, tokenizer, engine).generate(batch)), engine.prompts

    return run


def rewards(output):
    return [sum(tokens) for tokens in output["rewards"]]


def test_the_example_trains_on_the_models_tokens_alone(play, root, tokenizer, right_answer, tmp_path, monkeypatch):
    from skyrl.train.dataset import PromptDataset

    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(root / "examples" / "skyrl_setup.py"), run_name="__main__")
    prompt, env_class, extras, _ = PromptDataset(["train.parquet"], tokenizer, 4096, num_workers=1)[0]
    replies = ["```python\nprint(6 * 7)\n```", right_answer()]
    output, prompts = play({"prompt": prompt, "env_class": env_class, **extras}, replies, [right_answer(seed=1)])
    assert rewards(output) == [1, 0]
    assert output["rollout_metrics"]["environment/success"] == 0.5
    assert prompts[-1].endswith("<|im_start|>user\n42\n<|im_end|>\n<|im_start|>assistant\n")
    trained = [token for token, kept in zip(output["response_ids"][0], output["loss_masks"][0], strict=True) if kept]
    assert tokenizer.decode(trained) == "".join(f"{text}<|im_end|>" for text in replies)


def test_a_cut_off_reply_to_a_listed_task_of_an_outside_suite_is_not_read(skyrl, play, scales):
    (row,) = skyrl.task_rows(tasks=assaygym.task_ids(scales.env, 1))
    before = scales.closed
    output, _ = play(row, [scales.weigh, scales.right], [scales.weigh, (scales.right, "length")])
    assert rewards(output) == [1, 0]
    assert [seen["token_limit"] for seen in output["env_metrics"]] == [0, 1]
    assert scales.closed - before == 2


@pytest.mark.parametrize(
    ("reply", "step_wise"), [(("", "abort"), False), (("It is", "abort"), True), ('{"grams": 1}', False)]
)
def test_a_failure_that_is_not_the_models_masks_its_group_alone(skyrl, play, scales, reply, step_wise):
    (row,), right = skyrl.task_rows(scales.env, 1), [scales.weigh, scales.right]
    scales.break_grading()
    with pytest.warns(UserWarning, match="unscored"):
        output, _ = play(row, [scales.weigh, reply], right, right, right, step_wise_trajectories=step_wise)
    half = 4 if step_wise else 2
    assert [any(mask) for mask in output["loss_masks"]] == [False] * half + [True] * half


def test_a_long_prompt_is_refused_and_a_long_conversation_earns_nothing(skyrl, play, scales, tokenizer):
    (row,) = skyrl.task_rows(scales.env, 1)
    length = len(tokenizer.apply_chat_template(row["prompt"], add_generation_prompt=True, return_dict=False))
    with pytest.raises(ValueError, match=f"has {length} tokens"):
        play(row, [], max_input_length=length - 1)
    output, _ = play(row, [scales.weigh], max_input_length=length)
    assert (rewards(output), output["env_metrics"][0]["token_limit"]) == ([0], 1)


def test_the_episode_is_closed_if_the_engine_raises(skyrl, play, scales):
    (row,) = skyrl.task_rows(scales.env, 1)
    before = scales.closed
    with pytest.raises(IndexError):
        play(row, [scales.weigh])
    assert scales.closed - before == 1


def test_what_would_give_wrong_rewards_is_refused(skyrl, play, scales):
    import skyrl_gym

    (row,) = skyrl.task_rows(scales.env, 1)
    with pytest.raises(ValueError, match="batched=false"):
        play(row, [], batched=True)
    with pytest.raises(ValueError, match="AssayGenerator"):
        skyrl_gym.make("assaygym", env_config={}, extras=row)
    with pytest.raises(ValueError, match="no tool schemas"):
        skyrl.task_rows(scales.env, 1, protocol="native")
