"""One episode in a plain Gymnasium loop, recorded and then replayed."""

import gymnasium as gym

import assaygym

env = assaygym.RecordTrajectory(gym.make("bam/gas-volume-v0"), "episodes.jsonl", policy="reference")
observation, info = env.reset(seed=0)
print(observation)

# The task's own solution stands in for a model, which would answer `env.unwrapped.messages()`.
replies = iter(env.unwrapped.solution())
terminated = truncated = False
while not (terminated or truncated):
    observation, reward, terminated, truncated, info = env.step(next(replies))
    print(observation)

print(f"{info['outcome']}, reward {reward}")
print("replays:", all(result.matches for result in assaygym.replay("episodes.jsonl")))
