"""Groups of rollouts on one task each, and their advantages, as a GRPO-style trainer needs them."""

import gymnasium as gym
import numpy as np

GROUPS, GROUP_SIZE = 2, 4

envs = gym.make_vec("assaygym:nasa/correlated-replicates-v0", GROUPS * GROUP_SIZE, group_size=GROUP_SIZE)
prompts, info = envs.reset(seed=0)

for _ in range(3):
    # In place of a model's replies to `prompts`, the first slot of each group is right and the others err.
    replies = [next(iter(mistakes.values()))[-1] for mistakes in envs.call("mistakes")]
    replies[::GROUP_SIZE] = [solution[-1] for solution in envs.call("solution")[::GROUP_SIZE]]

    # These episodes have one step, so `prompts` already holds the next tasks.
    prompts, rewards, terminated, truncated, info = envs.step(replies)
    scored = np.ma.array(rewards, mask=info["unscored"]).reshape(GROUPS, GROUP_SIZE)
    advantages = (scored - scored.mean(axis=1, keepdims=True)).filled(0)
    print(advantages.tolist())

envs.close()
