"""Writes SkyRL's training data into the current folder, and has the method that your `BasePPOExp` must override."""

from datasets import Dataset

from assaygym.rollouts.skyrl import AssayGenerator, task_rows


class PlaysAssay:
    """Use it as `class Experiment(PlaysAssay, BasePPOExp)`. With LoRA, pass `policy_model_name` too."""

    def get_generator(self, cfg, tokenizer, inference_engine_client):
        return AssayGenerator(cfg.generator, cfg.environment.skyrl_gym, inference_engine_client, tokenizer)


if __name__ == "__main__":
    Dataset.from_list(task_rows("nasa/correlated-replicates-v0", 4, max_turns=4)).to_parquet("train.parquet")
