"""An agent loop for verl, which plays the rows of `verl.task_rows(agent_loop=True)`. Only verl imports this."""

import asyncio
import json
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from uuid import uuid4

from verl.experimental.agent_loop.agent_loop import AgentLoopBase, AgentLoopOutput
from verl.utils.profiler import simple_timer

from ..envs.async_env import AsyncEnv
from ..envs.driver import Reply, context_is_full, reply_from_server, request_of
from ..envs.env import AssayEnv
from ..sandbox import Tier
from ..trajectories.rebuild import Rebuilder
from .turns import answer_to_last_reply, unscored_reason
from .verl import scores_of

# verl makes a new loop for every episode.
_rebuilder = lru_cache(maxsize=8)(Rebuilder)


class Unscored(RuntimeError):
    """Raised for an unscored episode. verl has no reward that means this, but it leaves out an episode that raises."""


@dataclass
class _Tokens:
    """An episode as verl trains on it. The mask and the log-probabilities cover what follows the prompt."""

    ids: list[int]
    mask: list[int] = field(default_factory=list)
    logprobs: list[float] | None = None
    routed_experts: Any = None
    from_server: dict[str, Any] = field(default_factory=dict)
    request_id: str = field(default_factory=lambda: uuid4().hex)


class AssayAgentLoop(AgentLoopBase):
    """Plays one episode for verl. Set `salt`, `source` and `sandbox` in its entry at `agent_loop_config_path`."""

    def __init__(
        self, *args: Any, salt: str | None = None, source: str | None = None, sandbox: Tier = "auto", **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self._rebuilder = _rebuilder(salt, source, sandbox)

    async def run(self, sampling_params: dict[str, Any], **row: Any) -> AgentLoopOutput:
        task, seconds = json.loads(row["reward_model"]["ground_truth"]), dict[str, float]()
        async with AsyncEnv(await asyncio.to_thread(self._rebuilder.reset_to, task)) as env:
            # The row's prompt may have been given a system message.
            messages, (_, tools) = list(row["raw_prompt"]), request_of(env.unwrapped)
            tokens = _Tokens(await self.ct_build_initial_tokens(messages, tools=tools))
            prompt_length = len(tokens.ids)
            if self._room(tokens) < 1:
                raise ValueError(f"the prompt of {task['task_id']} leaves no room for a reply: raise max_model_len")
            while env.unwrapped.episode.verdict is None:
                if len(tokens.mask) and not await self._add_answer(env.unwrapped, messages, tokens):
                    reply = context_is_full(env.messages(), "The response's tokens were used up.")
                else:
                    with simple_timer("generate_sequences", seconds):
                        reply = await self._generate(tokens, sampling_params)
                    messages.append({"role": "assistant", "content": reply.action})
                with simple_timer("tool_calls", seconds):
                    _, reward, _, _, info = await env.step(reply)
        if reward is None:
            raise Unscored(unscored_reason(env.unwrapped))
        return AgentLoopOutput(
            prompt_ids=tokens.ids[:prompt_length],
            response_ids=tokens.ids[prompt_length:],
            response_mask=tokens.mask,
            response_logprobs=tokens.logprobs,
            routed_experts=tokens.routed_experts,
            reward_score=reward,
            num_turns=len(messages),
            metrics=seconds,
            extra_fields={**tokens.from_server, "reward_extra_info": scores_of(reward, info)},
        )

    def _cap_text_prompt_length(self, prompt_ids: list[int]) -> list[int]:
        """Refuses a prompt that is too long. verl would cut off its beginning, which is where the problem is stated."""
        if len(prompt_ids) > (limit := self.rollout_config.prompt_length):
            raise ValueError(f"a prompt has {len(prompt_ids)} tokens, and data.max_prompt_length is {limit}: raise it")
        return prompt_ids

    def _room(self, tokens: _Tokens) -> int:
        """Returns how many more tokens may be generated. SGLang keeps one token of the context for itself."""
        room: int = self.rollout_config.response_length - len(tokens.mask)
        context = self.rollout_config.max_model_len
        return min(room, context - len(tokens.ids) - 1) if context else room

    async def _generate(self, tokens: _Tokens, sampling_params: dict[str, Any]) -> Reply:
        room = self._room(tokens)
        output = await self.server_manager.generate(
            request_id=tokens.request_id, prompt_ids=tokens.ids, sampling_params={**sampling_params, "max_tokens": room}
        )
        said = output.token_ids
        merged, tokens.mask, tokens.logprobs = await self.ct_merge_assistant_token(
            tokens.ids,
            said,
            tokens.mask,
            (tokens.logprobs or []) if output.log_probs else None,
            output.log_probs or None,
        )
        tokens.ids, tokens.routed_experts = merged.token_ids, output.routed_experts
        # The weights' oldest version is that of the first turn.
        oldest = {name: value for name, value in tokens.from_server.items() if name == "min_global_steps"}
        tokens.from_server = {**output.extra_fields, **oldest}

        # verl's vLLM server says "completed" of a reply that it cut off, too.
        finish_reason = "abort" if output.stop_reason == "aborted" else output.stop_reason
        if finish_reason == "completed" and len(said) >= room and said[-1] != self.tokenizer.eos_token_id:
            finish_reason = "length"
        # Special tokens may mark reasoning and calls, so only the one that ends the reply is dropped.
        text = self.tokenizer.decode(said if self.tokenizer.decode(said[-1:], skip_special_tokens=True) else said[:-1])
        return reply_from_server(text, finish_reason, {"output_tokens": len(said)})

    async def _add_answer(self, env: AssayEnv, messages: list[dict[str, Any]], tokens: _Tokens) -> bool:
        """Adds what the env said to the last reply, unless that would leave no room for another."""
        _, tools = request_of(env)
        answer = answer_to_last_reply(env, tool_role=tools is not None)
        merged, mask, logprobs = await self.ct_merge_context_msg(
            messages, messages + answer, tokens.ids, tokens.mask, tokens.logprobs, tools=tools
        )
        if self._room(_Tokens(merged.token_ids, mask)) < 1:
            return False
        tokens.ids, tokens.mask, tokens.logprobs = merged.token_ids, mask, logprobs
        messages += answer
        return True
