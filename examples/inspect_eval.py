"""Evaluates a model with Inspect. Give its name, such as openai/my-model."""

import sys

import inspect_ai

options = {"env": "nasa/correlated-replicates-v0", "episodes": 2, "split": "test", "max_turns": 4}
(log,) = inspect_ai.eval("assaygym/assay", sys.argv[1], task_args=options, display="none")
print("mean reward:", log.results.scores[0].metrics["mean"].value)
