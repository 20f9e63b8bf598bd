"""verl's own config, dataset and rollout worker, with a scripted server in place of vLLM."""

import asyncio
import runpy
from pathlib import Path

import pytest

import assaygym
from assaygym.rollouts.verl import task_rows

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class Server:
    """Cuts a reply at `max_tokens` and calls it "completed", as verl's vLLM server does. None is an aborted request."""

    def __init__(self, tokenizer, replies):
        self.tokenizer, self.replies, self.prompts = tokenizer, list(replies), []

    async def generate(self, request_id, *, prompt_ids, sampling_params, **_):
        from verl.workers.rollout.replica import TokenOutput

        self.prompts.append(self.tokenizer.decode(prompt_ids))
        if (reply := self.replies.pop(0)) is None:
            return TokenOutput(token_ids=[], stop_reason="aborted")
        ids = self.tokenizer.encode(reply + self.tokenizer.eos_token)[: sampling_params["max_tokens"]]
        steps = dict.fromkeys(["min_global_steps", "max_global_steps"], len(self.prompts))
        return TokenOutput(token_ids=ids, log_probs=[-1.0] * len(ids), stop_reason="completed", extra_fields=steps)


@pytest.fixture
def configured(root, tmp_path, monkeypatch, hugging_face):
    """configured(*settings): verl's config, with the example's settings and then these."""
    import verl
    from hydra import compose, initialize_config_dir

    monkeypatch.chdir(tmp_path)
    settings = runpy.run_path(str(root / "examples" / "verl_setup.py"))["settings"]
    settings += [f"actor_rollout_ref.model.path={MODEL}", "actor_rollout_ref.rollout.name=vllm"]

    def config(*more):
        with initialize_config_dir(str(Path(verl.__file__).parent / "trainer" / "config"), version_base=None):
            return compose("ppo_trainer", [*settings, *more])

    return config


def first_row(path, tokenizer, config):
    from verl import DataProto
    from verl.utils.dataset.rl_dataset import RLHFDataset, collate_fn

    return DataProto.from_single_dict(collate_fn([RLHFDataset(path, tokenizer, config.data)[0]]))


@pytest.fixture
def play(configured, tokenizer):
    """play(rows, replies, *settings): verl's batch of the first row, and the prompts that the server was sent."""
    from datasets import Dataset
    from verl.experimental.agent_loop.agent_loop import AgentLoopWorker

    def run(rows, replies, *settings):
        if rows:
            Dataset.from_list(rows).to_parquet("train.parquet")
        config, server = configured(*settings), Server(tokenizer, replies)
        batch = first_row("train.parquet", tokenizer, config)
        return asyncio.run(AgentLoopWorker(config, server).generate_sequences(batch)), server.prompts

    return run


def reward(batch):
    return batch.batch["rm_scores"].sum().item()


def test_the_example_trains_on_the_models_tokens_alone(play, tokenizer, right_answer):
    replies = ["```python\nprint(6 * 7)\n```", right_answer()]
    batch, prompts = play(None, replies)
    assert (reward(batch), batch.non_tensor_batch["acc"][0]) == (1, 1)
    assert prompts[1].endswith("<|im_start|>user\n42\n<|im_end|>\n<|im_start|>assistant\n")
    mask = batch.batch["response_mask"][0]
    assert tokenizer.decode(batch.batch["responses"][0][mask == 1]) == "".join(f"{text}<|im_end|>" for text in replies)
    assert batch.batch["rollout_log_probs"][0].tolist() == (-mask).tolist()
    assert [batch.non_tensor_batch[name][0] for name in ("min_global_steps", "max_global_steps")] == [1, 2]


def test_verl_loads_compute_score_for_the_examples_one_step_rows(configured, tokenizer, right_answer):
    from verl.trainer.ppo.reward import get_custom_reward_fn

    config = configured()
    row = first_row("validation.parquet", tokenizer, config).non_tensor_batch
    task = {"data_source": row["data_source"][0], "ground_truth": row["reward_model"][0]["ground_truth"]}
    score = get_custom_reward_fn(config)
    replies = right_answer(split="validation"), right_answer()
    assert [score(solution_str=reply, **task)["score"] for reply in replies] == [1, 0]


def test_a_listed_task_of_an_outside_suite_is_played_with_its_salt(play, scales, right_answer):
    Path("loops.yaml").write_text(Path("loops.yaml").read_text() + "  salt: ours\n")
    tasks = assaygym.task_ids(scales.env, 1, seed=3)
    rows = task_rows(tasks=tasks, agent_loop=True, salt="ours")
    assert reward(play(rows, [scales.weigh, right_answer(scales.env, 3, salt="ours")])[0]) == 1


def test_under_the_native_protocol_the_template_gets_the_tools_and_their_results(play, scales, tokenizer):
    from trl.chat_template_utils import qwen2_5_chat_template

    tokenizer.chat_template = qwen2_5_chat_template
    tokenizer.save_pretrained("tokenizer")
    rows = task_rows(scales.env, 1, agent_loop=True, protocol="native")
    batch, prompts = play(rows, [scales.weigh, scales.right], "actor_rollout_ref.model.tokenizer_path=tokenizer")
    assert '"name": "weigh"' in prompts[0].partition("<tools>\n")[2]
    assert f"<tool_response>\n{scales.grams} g\n</tool_response>" in prompts[1]
    assert reward(batch) == 1


def test_a_reply_that_just_fits_is_read_and_one_that_is_cut_off_is_not(play, scales, tokenizer):
    rows, replies = task_rows(scales.env, 1, agent_loop=True), [scales.weigh, scales.right + " Or is it?"]
    batch, _ = play(rows, replies)
    needed = batch.batch["attention_mask"][0, 2048:].sum().item()
    assert reward(play(rows, replies, f"data.max_response_length={needed}")[0]) == 1
    assert reward(play(rows, replies, f"data.max_response_length={needed - 1}")[0]) == 0
    context = batch.batch["attention_mask"].sum().item() - 1
    assert reward(play(rows, replies, f"actor_rollout_ref.rollout.max_model_len={context}")[0]) == 0


def test_a_result_that_does_not_fit_ends_the_episode_at_the_models_last_token(play, scales, tokenizer):
    rows, length = task_rows(scales.env, 1, agent_loop=True), len(tokenizer.encode(scales.weigh)) + 1
    before = scales.closed
    batch, _ = play(rows, [scales.weigh], f"data.max_response_length={length + 3}")
    assert batch.batch["response_mask"][0].tolist() == [1] * length + [0] * 3
    assert (reward(batch), scales.closed - before) == (0, 1)


def test_a_long_prompt_is_refused(play):
    with pytest.raises(ValueError, match="max_prompt_length is 100"):
        play(None, [], "data.max_prompt_length=100", "data.filter_overlong_prompts=False")


@pytest.mark.parametrize(("reply", "outcome"), [(None, "provider_error"), ('{"grams": 1}', "infrastructure_error")])
def test_a_failure_that_is_not_the_models_raises_and_closes_the_episode(play, scales, reply, outcome):
    rows = task_rows(scales.env, 1, agent_loop=True)
    scales.break_grading()
    before = scales.closed
    with pytest.raises(RuntimeError, match=f"unscored .{outcome}"):
        play(rows, [scales.weigh, reply])
    assert scales.closed - before == 1


def test_the_episode_is_closed_if_the_server_raises(play, scales):
    rows = task_rows(scales.env, 1, agent_loop=True)
    before = scales.closed
    with pytest.raises(IndexError):
        play(rows, [scales.weigh])
    assert scales.closed - before == 1
