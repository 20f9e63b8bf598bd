"""An episode as a conversation for a trainer: a prompt, then turns that each start with the assistant."""

import json
from dataclasses import dataclass
from typing import Any

from ..envs.call_forms import ToolCall
from ..envs.replies import Action, all_reasoning, visible_text
from ..envs.replies import reasoning_of as reasoning_of
from .columns import loadable
from .format import Message, Trajectory, VerdictRecord, replies_of
from .proposals import calls_in

#: In place of a key for reasoning: it stays in the content, between `<think>` and `</think>`.
INLINE = "inline"


@dataclass(frozen=True)
class Conversation:
    prompt: list[Message]
    turns: list[list[Message]]
    verdict: VerdictRecord

    def from_turn(self, start: int) -> list[Message]:
        return [message for turn in self.turns[start:] for message in turn]

    def before_turn(self, end: int) -> list[Message]:
        return self.prompt + [message for turn in self.turns[:end] for message in turn]

    def spoken(self) -> list[Any]:
        """Returns what the assistant said in each turn, without the ids of its calls, which differ by chance."""
        said = [turn[0] for turn in self.turns]
        return [
            {**item, "tool_calls": [json.dumps(call["function"]) for call in item.get("tool_calls", [])]}
            for item in said
        ]


def conversation_of(episode: Trajectory, reasoning_key: str | None) -> Conversation:
    """Returns the episode as a conversation that ends with the assistant's message.

    Reasoning goes under `reasoning_key`, or is left out if that is None.
    """
    system_prompt = episode["provenance"].get("system_prompt")
    prompt = [{"role": "system", "content": system_prompt}] if system_prompt else []
    turns = []
    for step in episode["steps"]:
        action = step["action"]
        said = _said(action, episode["options"].get("open_reasoning"), reasoning_key)
        if isinstance(action, dict) and isinstance(action.get("tool_calls"), list) and action["tool_calls"]:
            said["tool_calls"] = [_call(call) for call in calls_in(step)]
        turns.append([said, *(_reply(reply) for reply in replies_of(step))])
    del turns[-1][1:]
    verdict = episode.get("regraded", episode["verdict"])
    return Conversation([*prompt, {"role": "user", "content": episode["prompt"]}], turns, verdict)


def _said(action: Action, open_reasoning: str | None, reasoning_key: str | None) -> Message:
    text, reasoning = visible_text(action, open_reasoning), all_reasoning(action, open_reasoning)
    if not reasoning or reasoning_key is None:
        return {"role": "assistant", "content": text}
    if reasoning_key == INLINE:
        return {"role": "assistant", "content": f"<think>{reasoning}</think>{text}"}
    return {"role": "assistant", "content": text.lstrip("\n"), reasoning_key: reasoning}


def _call(call: ToolCall) -> dict[str, Any]:
    """Writes a call with its arguments as an object. Chat templates would quote OpenAI's JSON text a second time."""
    arguments = {name: loadable(value) for name, value in (call.arguments or {}).items()}
    return {"id": call.id or "", "type": "function", "function": {"name": call.name, "arguments": arguments}}


def _reply(reply: Message) -> Message:
    identity = {key: reply[key] for key in ("tool_call_id", "name")} if "tool_call_id" in reply else {}
    pictures = {"pictures": reply["pictures"]} if "pictures" in reply else {}
    return {"role": reply["role"], "content": reply["content"], **identity, **pictures}
