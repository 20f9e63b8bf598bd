"""Connects SkyRL: dataset rows, and a generator that plays our episodes.

Importing this registers the env `assaygym`.
"""

import asyncio
import copy
import json
import warnings
from collections.abc import Sequence
from typing import Any

import skyrl_gym
from skyrl.train.generators.skyrl_gym_generator import SkyRLGymGenerator
from skyrl_gym.envs.base_text_env import BaseTextEnv

from ..envs.driver import Usage, context_is_full, reply_from_server, take_turn
from ..envs.env import AssayEnv
from ..sandbox import Tier
from ..trajectories.rebuild import Rebuilder
from ..trajectories.store import PathLike
from .rows import handle_of, started
from .turns import answer_to_last_reply, unscored_reason

ENV_CLASS = "assaygym"


def task_rows(
    env: str | Sequence[str] | None = None, count: int | None = None, *, seed: int = 0, **options: Any
) -> list[dict[str, Any]]:
    """Returns rows that are ready for Parquet. The options are those of `gym.make`.

    The column `task` rebuilds the task, and holds no answer.
    """
    if options.get("protocol") == "native":
        raise ValueError('SkyRL gives the chat template no tool schemas; use protocol="text"')
    return [
        {
            "prompt": made.messages(),
            "env_class": ENV_CLASS,
            "data_source": made.episode.built.id.family,
            "task": handle_of(made),
        }
        for made in started(env, count, seed, options)
    ]


class AssayGenerator(SkyRLGymGenerator):
    """SkyRL's generator, extended to tell the env when a reply was cut off, and to mask unscored episodes."""

    def __init__(
        self,
        *args: Any,
        salt: str | None = None,
        source: PathLike | None = None,
        sandbox: Tier = "auto",
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        if self.batched:
            raise ValueError("set generator.batched=false: a batched generator plays one turn, and reads cut replies")
        self._rebuilder = Rebuilder(salt, source, sandbox)

    async def generate(self, input_batch: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        """Plays a batch.

        If an episode is unscored, its whole group is masked, since its zero would shift their advantages.
        """
        output = await super().generate(input_batch, *args, **kwargs)
        trajectories = output.get("trajectory_ids") or input_batch.get("trajectory_ids")
        groups = [item.instance_id for item in trajectories] if trajectories else range(len(output["loss_masks"]))
        spoilt = {group for group, seen in zip(groups, output["env_metrics"], strict=True) if seen.get("unscored")}
        for place, group in enumerate(groups):
            if group in spoilt:
                output["loss_masks"][place] = [0] * len(output["loss_masks"][place])
        return output

    async def agent_loop(
        self, prompt: Any, env_class: str, env_extras: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if env_class != ENV_CLASS:
            return await super().agent_loop(prompt, env_class, env_extras, *args, **kwargs)
        config = self.generator_cfg
        tokens = self.tokenizer.apply_chat_template(
            prompt, add_generation_prompt=True, return_dict=False, **config.chat_template_kwargs
        )
        if len(tokens) > config.max_input_length:
            raise ValueError(
                f"a prompt has {len(tokens)} tokens, and generator.max_input_length is {config.max_input_length}: "
                "raise it"
            )
        with await asyncio.to_thread(self._rebuilder.reset_to, json.loads(env_extras["task"])) as env:
            # The episode has a generator of its own, so that it can see how the engine ended each of its replies.
            own = copy.copy(self)
            own.inference_engine_client = engine = _WatchedEngine(self.inference_engine_client)
            extras = {**env_extras, "assay_env": env, "assay_engine": engine}
            return await SkyRLGymGenerator.agent_loop(own, prompt, env_class, extras, *args, **kwargs)


class _WatchedEngine:
    """Wraps SkyRL's inference client, and remembers why its last reply ended."""

    def __init__(self, client: Any) -> None:
        self._client, self.finish_reason, self.usage = client, None, Usage()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client, name)

    async def generate(self, *args: Any, **kwargs: Any) -> Any:
        output = await self._client.generate(*args, **kwargs)
        self.finish_reason, self.usage = output["stop_reasons"][0], {"output_tokens": len(output["response_ids"][0])}
        return output


class _TextEnv(BaseTextEnv):
    def __init__(self, env_config: object, extras: dict[str, Any]) -> None:
        super().__init__()
        if "assay_env" not in extras:
            raise ValueError("these rows need assaygym.rollouts.skyrl.AssayGenerator: return it from get_generator")
        self._env: AssayEnv = extras["assay_env"]
        self._engine: _WatchedEngine = extras["assay_engine"]

    def step(self, action: str) -> dict[str, Any]:
        _, reward, *_ = take_turn(self._env, reply_from_server(action, self._engine.finish_reason, self._engine.usage))
        if reward is None:
            warnings.warn(f"{unscored_reason(self._env)} Its group is masked.", stacklevel=1)
        done = self._env.episode.verdict is not None
        observations = [] if done else answer_to_last_reply(self._env)
        return {"observations": observations, "reward": reward or 0.0, "done": done, "metadata": {}}

    def get_metrics(self) -> dict[str, float]:
        """Returns the episode's figures. If it is still open, SkyRL has stopped it for passing `max_input_length`."""
        take_turn(self._env, context_is_full(self._env.messages(), "The conversation grew too long."))
        _, reward, _, _, info = self._env.last_result()
        if reward is None:
            return {"unscored": 1.0}
        cut_off = float(info["outcome"] == "token_limit")
        return {"unscored": 0.0, "success": float(info["success"]), "score": info["score"], "token_limit": cut_off}


skyrl_gym.register(ENV_CLASS, _TextEnv)
