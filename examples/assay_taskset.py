"""A taskset for `verifiers`, which finds one by the name of a top-level module. With this folder on PYTHONPATH:

vf-eval assay-taskset --no-push --model my-model --client.base-url http://127.0.0.1:8000/v1 \
    --client.api-key-var OPENAI_API_KEY --env.taskset.env nasa/correlated-replicates-v0 --env.taskset.count 2
"""

from assaygym.rollouts.verifiers import AssayEpisodes, AssayHarness, AssayTaskset

__all__ = ["AssayEpisodes", "AssayHarness", "AssayTaskset"]
