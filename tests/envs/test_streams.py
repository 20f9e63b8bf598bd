"""Which tasks come, and in which order: lists, shards, members with their own options, and checkpoints."""

import asyncio
import json
import threading

import gymnasium as gym
import pytest

import assaygym
from assaygym.rollouts import trl, verl

EASY, HARD = "nasa/correlated-replicates-v0", "stem/bonnor-ebert-v0"
LISTED = [f"{HARD}:train:2:5", f"{EASY}:test:1:3", f"{EASY}:train:2:9"]


@pytest.fixture
def questions(tmp_path):
    rows = [{"question_id": n, "question": f"Which is {n}?", "options": ["x", str(n)], "answer": "B"} for n in range(9)]
    (tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "questions.jsonl"


@pytest.fixture
def members(questions):
    return {EASY: 2, HARD: {"level": 2}, "nasa/mmlu-pro-v0": {"weight": 1, "source": questions}}


def test_a_list_feeds_the_mix_the_vector_env_the_runner_and_the_trainers(tmp_path):
    path = tmp_path / "tasks.txt"
    path.write_bytes("\r\n".join(["\ufeff# the band", LISTED[0].upper(), "", *LISTED[1:], f" {LISTED[0]} "]).encode())
    mix = assaygym.RecordTrajectory(gym.make("assay/mix-v0", tasks=path), tmp_path / "mix.jsonl")
    assert [mix.reset(seed=seed)[1]["task_id"] for seed in range(3)] == LISTED
    assert {mix.reset()[1]["task_id"] for _ in range(30)} == set(LISTED)
    mix.step("no idea")
    assert assaygym.replay(tmp_path / "mix.jsonl")[0].matches
    assert list(gym.make_vec("assay/mix-v0", 3, tasks=LISTED).reset(seed=0)[1]["task_id"]) == LISTED
    assaygym.run(tasks=path, out=tmp_path / "run.jsonl", workers=1)
    assert [episode["task_id"] for episode in assaygym.read(tmp_path / "run.jsonl")] == LISTED
    assert [row["task_id"] for row in trl.task_rows(tasks=iter(LISTED), multi_turn=True)] == LISTED
    assert [row["extra_info"]["task_id"] for row in verl.task_rows("nasa/*", tasks=path)] == LISTED[1:]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "no task id"),
        ([LISTED[0], "nonsense"], "tasks:2"),
        (["no/such-v0:train:1:0"], "no family"),
        ([f"{HARD}:train:9:0"], "level"),
    ],
)
def test_a_bad_list_is_refused_at_once(lines, message):
    with pytest.raises(ValueError, match=message):
        assaygym.task_ids(tasks=lines)


def test_shards_share_no_task(members):
    for options, each in [({"envs": members}, 60), ({"tasks": LISTED}, 9)]:
        ranks = [gym.make("assay/mix-v0", shard=(rank, 2), **options).stream for rank in range(2)]
        first, second = ({stream.pick(seed) for seed in range(each)} for stream in ranks)
        assert first and second and not first & second
    with pytest.raises(ValueError, match="3 tasks cannot"):
        gym.make("assay/mix-v0", tasks=LISTED, shard=(0, 4))


def test_members_keep_their_own_level_and_source_and_replay(members, questions, tmp_path):
    for _ in range(2):
        summary = assaygym.run("assay/mix-v0", envs=members, salt="ours", episodes=12, out=tmp_path / "run.jsonl")
    assert (summary.mean_reward, summary.episodes) == (1, summary.resumed)
    played = {tuple(episode["task_id"].split(":")[:3]) for episode in assaygym.read(tmp_path / "run.jsonl")}
    assert played == {(EASY, "train", "1"), (HARD, "train", "2"), ("nasa/mmlu-pro-v0", "all", "1")}
    assert questions.name not in (tmp_path / "run.jsonl").read_text()
    assert all(result.matches for result in assaygym.replay(tmp_path / "run.jsonl", salt="ours", source=questions))


def test_a_checkpoint_resumes_groups_a_curriculum_a_mix_and_a_shard_together(members, tmp_path):
    def make(name):
        envs = gym.make_vec("assay/mix-v0", 4, group_size=2, envs=members, shard=(1, 2), max_turns=3)
        return assaygym.RecordVectorTrajectory(assaygym.Curriculum(envs, window=4), tmp_path / name)

    def train(envs, steps):
        for step in steps:
            right = [actions[-1] for actions in envs.call("solution")]
            observations, rewards, _, _, info = envs.step(
                ["Hm." if (step + n) % 3 == 0 else right[n] for n in range(4)]
            )
            yield observations, list(rewards), list(info["task_id"]), list(info["waiting"])

    whole, resumed = make("whole.jsonl"), make("resumed.jsonl")
    whole.reset(seed=0)
    *_, last = train(whole, range(3))
    observations, info = resumed.load_state_dict(json.loads(json.dumps(whole.state_dict())))
    assert (observations, list(info["waiting"])) == (last[0], last[3]) and any(last[3])
    assert not (tmp_path / "resumed.jsonl").read_text()
    assert list(train(resumed, range(3, 24))) == list(train(whole, range(3, 24)))
    assert resumed.env.levels == whole.env.levels == {EASY: 2, HARD: 3}


def test_a_curriculum_is_promoted_as_early_after_a_checkpoint():
    saved, restored = (assaygym.Curriculum(gym.make(EASY), window=4) for _ in range(2))
    for env, episodes in [(saved, 3), (restored, 1)]:
        restored.load_state_dict(saved.state_dict())
        for _ in range(episodes):
            env.reset()
            env.step(env.unwrapped.solution()[-1])
    assert (saved.levels, restored.levels) == ({}, {EASY: 2})
    with pytest.raises(ValueError, match="Curriculum"):
        gym.make(EASY).load_state_dict(saved.state_dict())


def test_slow_async_episodes_do_not_hold_up_another(outside_suite, monkeypatch):
    released = threading.Event()

    async def play(action):
        async with assaygym.AsyncEnv("bench/scales-v0") as env:
            await env.reset(seed=0)
            return await env.step(env.unwrapped.solution()[action])

    async def main():
        await play(0)
        monkeypatch.setattr("bench_tasks.scales.Scales.call", lambda *args: str(released.wait(60)))
        slow = [asyncio.create_task(play(0)) for _ in range(40)]
        await asyncio.sleep(0.1)
        assert (await play(-1))[2] and not any(task.done() for task in slow)
        released.set()
        assert {result[0] for result in await asyncio.gather(*slow)} == {"True"}

    asyncio.run(main())
