import gymnasium as gym

import assaygym

EASY, HARD = "nasa/correlated-replicates-v0", "stem/bonnor-ebert-v0"


def test_each_familys_level_settles_where_the_policy_sometimes_fails():
    env = assaygym.Curriculum(gym.make("assay/mix-v0", envs={EASY: 1, HARD: 1}), window=4)
    env.reset(seed=0)
    played = {EASY: 0, HARD: 0}
    for _ in range(60):
        family, _, level, _ = env.reset()[1]["task_id"].split(":")
        played[family] += 1
        solves = family == EASY or level == "1" or (level == "2" and played[family] % 2)
        env.step(env.unwrapped.solution()[-1] if solves else "no idea")
    assert env.levels == {EASY: 2, HARD: 2}


def test_failures_lower_the_level_and_unscored_episodes_do_not():
    env = assaygym.Curriculum(gym.make(HARD, level=3), window=2)
    levels = []
    for outcome in ["provider_error"] * 3 + ["token_limit"] * 7:
        levels.append(env.reset(seed=0)[1]["task_id"].split(":")[2])
        env.unwrapped.abort(outcome)
    assert "".join(levels) == "3333322111"
