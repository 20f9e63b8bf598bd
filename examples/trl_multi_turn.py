"""One GRPO step of tool use over several turns. Give the name of a model whose chat template has tools."""

import sys

from trl import GRPOConfig, GRPOTrainer

from assaygym.rollouts.trl import environment_factory, task_dataset


def train(model, tokenizer=None, **settings):
    tasks = task_dataset("nasa/correlated-replicates-v0", 1, multi_turn=True, max_turns=4)
    sizes = {"num_generations": 2, "per_device_train_batch_size": 2, "max_completion_length": 1024, "max_steps": 1}
    config = GRPOConfig("out", max_tool_calling_iterations=4, logging_steps=1, report_to="none", **sizes, **settings)
    factory = environment_factory(tasks)
    trainer = GRPOTrainer(
        model, args=config, train_dataset=tasks, processing_class=tokenizer, environment_factory=factory
    )
    trainer.train()
    return trainer.state.log_history[0]


if __name__ == "__main__":
    print(train(sys.argv[1]))
