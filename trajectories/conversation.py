"""An episode as a conversation for a trainer: a prompt, then turns that each start with the assistant."""

import json
from dataclasses import dataclass
from typing import Any

from ..envs.replies import Action, ToolCall, content_text, reasoning_of, visible_text
from .columns import loadable
from .format import Message, Trajectory, VerdictRecord, replies_of
from .proposals import calls_in

Turn = list[Message]


@dataclass(frozen=True)
class Conversation:
    prompt: list[Message]
    turns: list[Turn]
    verdict: VerdictRecord

    def from_turn(self, start: int) -> list[Message]:
        return [message for turn in self.turns[start:] for message in turn]

    def before_turn(self, end: int) -> list[Message]:
        return self.prompt + [message for turn in self.turns[:end] for message in turn]

    def spoken(self) -> list[Any]:
        """What the assistant said in each turn, without the calls' ids, which differ by chance."""
        said = [turn[0] for turn in self.turns]
        return [
            [item["content"], *(json.dumps(call["function"]) for call in item.get("tool_calls", []))] for item in said
        ]


def conversation_of(episode: Trajectory, strip_reasoning: bool) -> Conversation:
    """Every message has text for its content, and the last is the assistant's."""
    system_prompt = episode["provenance"].get("system_prompt")
    prompt = [{"role": "system", "content": system_prompt}] if system_prompt else []
    turns = []
    for step in episode["steps"]:
        action = step["action"]
        said: Message = {"role": "assistant", "content": visible_text(action) if strip_reasoning else _full(action)}
        if isinstance(action, dict) and isinstance(action.get("tool_calls"), list) and action["tool_calls"]:
            said["tool_calls"] = [_call(call) for call in calls_in(step)]
        turns.append([said, *(_reply(reply) for reply in replies_of(step))])
    del turns[-1][1:]
    verdict = episode.get("regraded", episode["verdict"])
    return Conversation([*prompt, {"role": "user", "content": episode["prompt"]}], turns, verdict)


def _full(action: Action) -> str:
    reasoning = reasoning_of(action)
    return f"<think>{reasoning}</think>" * bool(reasoning) + content_text(action)


def _call(call: ToolCall) -> dict[str, Any]:
    """Chat templates take the arguments as an object, and would quote OpenAI's JSON text a second time."""
    arguments = {name: loadable(value) for name, value in (call.arguments or {}).items()}
    return {"id": call.id or "", "type": "function", "function": {"name": call.name, "arguments": arguments}}


def _reply(reply: Message) -> Message:
    identity = {key: reply[key] for key in ("tool_call_id", "name")} if "tool_call_id" in reply else {}
    return {"role": reply["role"], "content": reply["content"], **identity}
