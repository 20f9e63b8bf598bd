"""Writes what verl needs into the current folder, and prints the settings to add to its command line."""

from pathlib import Path

from datasets import Dataset

from assaygym.rollouts import verl

ENV = "nasa/correlated-replicates-v0"

# The agent loop plays the first kind of row, over several turns. `compute_score` grades the second, which is one-step.
rows = verl.task_rows(ENV, 4, agent_loop=True, max_turns=4)
Dataset.from_list(rows).to_parquet("train.parquet")
Dataset.from_list(verl.task_rows(ENV, 2, split="validation")).to_parquet("validation.parquet")
Path("loops.yaml").write_text("- name: assaygym\n  _target_: assaygym.rollouts.verl_loop.AssayAgentLoop\n")

settings = [
    "data.train_files=train.parquet",
    "data.val_files=validation.parquet",
    "data.max_prompt_length=2048",
    "data.max_response_length=4096",
    f"actor_rollout_ref.rollout.agent.agent_loop_config_path={Path('loops.yaml').resolve()}",
    f"reward.custom_reward_function.path={verl.__file__}",
]
print(*settings)
